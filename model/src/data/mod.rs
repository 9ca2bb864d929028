//! Numbers that come as rows and not as formulas: data files, interpolation, and noise.

mod clock;
mod columns;
mod footer;
mod header;
mod noise;
mod number;
mod rows;
mod sheet;
mod spelling;
mod spline;
#[cfg(test)]
mod tests;
mod text;
mod title;
mod workbook;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

pub use columns::Column;
pub use noise::{Noise, SEQUENCE_BITS};
pub use sheet::{Layout, Sheet};
pub use spline::{Interpolation, Spline};
pub use text::decode;
pub use workbook::split_sheet;

use crate::diagnostic::{Code, Diagnostic};

pub const MAX_FILE_BYTES: usize = 256 << 20;

/// Gives the bytes of a file that a model names.
#[derive(Clone, Default)]
pub struct Files {
    resolver: Option<Arc<Resolver>>,
    asked: Arc<Mutex<BTreeSet<String>>>,
}

type Resolver = dyn Fn(&str) -> Result<Vec<u8>, Unreadable> + Send + Sync;

/// Why a file has nothing to give. It is written to follow "cannot be read: ".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    TooLarge,
    Other(String),
}

impl Files {
    pub fn new(resolver: impl Fn(&str) -> Result<Vec<u8>, Unreadable> + Send + Sync + 'static) -> Self {
        Self { resolver: Some(Arc::new(resolver)), asked: Arc::default() }
    }

    pub fn read(&self, name: &str) -> Result<String, Unreadable> {
        Ok(decode(&self.read_bytes(name)?).into_owned())
    }

    pub fn read_bytes(&self, name: &str) -> Result<Vec<u8>, Unreadable> {
        let no_folder = || Unreadable::Other("the model is not in a file, so it has no folder to look in".into());
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
        self.resolver.as_ref().ok_or_else(no_folder)?(name)
    }

    /// Every name that this or a clone of it was asked for. They include the files that a component's file names.
    pub fn asked(&self) -> BTreeSet<String> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Unreadable {
    pub fn code(&self) -> Code {
        if *self == Self::TooLarge { Code::Limit } else { Code::File }
    }

    pub fn fault(&self, name: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(self.code(), format!("`{name}` cannot be read: {self}"))
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooLarge => "it is past the limit of 256 MB",
            Self::Other(why) => why,
        })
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
