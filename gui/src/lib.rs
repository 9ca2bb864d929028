//! Internal to Halfarrow: the editor.
