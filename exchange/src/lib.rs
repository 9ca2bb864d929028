//! Internal to Halfarrow: layout, drawing and reports.
