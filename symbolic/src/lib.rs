//! Internal to Halfarrow: expressions and their algebra.
