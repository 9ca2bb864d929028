//! The options that several jobs share.

mod run;
mod symbols;

use std::fmt::Display;
use std::ops::Deref;
use std::str::FromStr;

pub use run::RunOptions;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use symbols::{Ends, Symbols, View};
pub(crate) use symbols::{budget, pade_order};

/// A data file or a workbook, which the front end has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataFile {
    /// What messages call it. It may choose a workbook's sheet, as `log.xlsx#Run 2` does.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// A value that is read from text with `parse`, and serialised as that text.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed<T> {
    text: String,
    value: T,
}

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        Ok(Self { value: text.parse()?, text: text.into() })
    }
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Serialize for Parsed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

pub(crate) fn values<T: Clone>(parsed: &[Parsed<T>]) -> Vec<T> {
    parsed.iter().map(|parsed| parsed.value.clone()).collect()
}
