//! Internal to Halfarrow: models, causality, equations and linear analysis.
