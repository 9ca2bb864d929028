//! Expressions as lines of text or LaTeX, with names for what they share.

mod lines;
mod page;

pub use lines::{Line, Section, Topic, WIDTH, latex_text, plain_text};
pub use page::{Naming, Page, Writer, taken_names};
