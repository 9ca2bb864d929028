//! The energy audit as people read it.

mod text;

pub use text::audit_text;
