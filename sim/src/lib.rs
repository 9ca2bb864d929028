//! Internal to Halfarrow: simulation and the energy audit.
