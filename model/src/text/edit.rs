//! Changes to the model that a hint proposes, where the file has a key and the editor a control.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// A clause: give an element's value as the reciprocal.
    UseInverse,
    /// A clause: the opposite.
    UseValue,
    /// A clause: make a noise block binary.
    UseBinaryNoise,
    /// A clause: declare a parameter of this name, perhaps with no value.
    DeclareSymbol(String),
    /// A noun: an example of an event's condition.
    Condition,
    /// An adverb: how a table's rows are written.
    Points,
    /// A noun: an example of an initial temperature.
    InitialTemperature,
    /// A noun: what marks a pseudo bond.
    PseudoDomain,
}

impl Edit {
    /// For someone who writes the model file.
    pub fn in_file(&self) -> String {
        match self {
            Self::UseInverse => "write `inverse` in place of `value`".into(),
            Self::UseValue => "write `value` in place of `inverse`".into(),
            Self::UseBinaryNoise => r#"add "kind": "prbs""#.into(),
            Self::DeclareSymbol(name) => {
                format!(r#"declare it under `parameters`; "{name}": null makes it a symbol with no value"#)
            }
            Self::Condition => r#""when": "height < 0""#.into(),
            Self::Points => r#"as "points": [[0, 0], [1, 2.5]]"#.into(),
            Self::InitialTemperature => r#"`"initial": {"e": "20 °C"}`"#.into(),
            Self::PseudoDomain => r#"`"domain": "pseudo"`"#.into(),
        }
    }
}
