//! The leaves of a model file, kept as they were spelt.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// A number, quantity or expression. A number keeps its digits, so that 0.1 stays exactly a tenth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    text: String,
    is_quoted: bool,
}

impl Value {
    /// What a user typed. It is saved without quotes if it is a JSON number.
    pub fn typed(text: &str) -> Self {
        let text = text.trim();
        let is_number = text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        Self { text: text.to_owned(), is_quoted: !is_number }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn quoted(text: String) -> Self {
        Self { text, is_quoted: true }
    }

    pub(super) fn to_json(&self) -> String {
        if self.is_quoted { super::json::quote(&self.text) } else { self.text.clone() }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::typed(text)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_json()).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let json = super::json::Json(raw.get());
        let value = if json.is_number() {
            Some(Self::typed(json.0))
        } else {
            json.string().map(|text| Self::quoted(text.into()))
        };
        value.ok_or_else(|| serde::de::Error::custom("a value is a number, or a quantity or expression in quotes"))
    }
}

impl schemars::JsonSchema for Value {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["number", "string"]})
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// Valid JSON that is carried from load to save without being read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawJson(pub(super) String);

impl RawJson {
    /// What a user typed. The error says why it is not JSON.
    pub fn typed(text: String) -> Result<Self, String> {
        serde_json::from_str::<serde::de::IgnoredAny>(&text).map_err(|error| format!("This is not JSON: {error}."))?;
        Ok(Self(text.replace('\r', "")))
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}
