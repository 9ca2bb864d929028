//! Numbers that come as rows and not as formulas: data files, interpolation, and noise.

mod header;
mod noise;
mod number;
mod rows;
mod sheet;
mod spline;
#[cfg(test)]
mod tests;
mod title;

use std::fmt;
use std::sync::Arc;

pub use noise::{Noise, SEQUENCE_BITS};
pub use sheet::{Column, Sheet};
pub use spline::{Interpolation, Spline};

/// Gives the text of a file that a model names, or else why there is none, to follow "cannot be read: ".
#[derive(Clone, Default)]
pub struct Files(Option<Arc<Resolver>>);

type Resolver = dyn Fn(&str) -> Result<String, String> + Send + Sync;

impl Files {
    pub fn new(resolver: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(resolver)))
    }

    pub fn read(&self, name: &str) -> Result<String, String> {
        self.0.as_ref().ok_or("the model has no folder until it is saved")?(name)
    }
}

/// Where a model is kept is no part of its value.
impl PartialEq for Files {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Files")
    }
}
