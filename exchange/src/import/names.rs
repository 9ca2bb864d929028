//! Names of our own for what another program has named.

use std::collections::HashSet;

use halfarrow_symbolic::{is_name, normal_name};

/// Elements, parameters and signals all draw on one of these, since a plain value declares its element's name.
#[derive(Clone)]
pub struct Names(HashSet<String>);

impl Default for Names {
    /// Inside a law, the last four are the element's own.
    fn default() -> Self {
        Self(["t", "s", "pi", "and", "or", "not", "e", "f", "p", "q"].map(String::from).into())
    }
}

impl Names {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// As like the wish as it can be, and unlike all before it.
    pub fn claim(&mut self, wish: &str) -> String {
        let spelt = |character: char| match character {
            '+' => 'p',
            '-' => 'n',
            _ if is_name(&format!("x{character}")) => character,
            _ => '_',
        };
        let mut stem = String::from_iter(normal_name(wish).chars().map(spelt));
        if !is_name(&format!("{stem}_")) || stem.is_empty() {
            stem.insert(0, 'j');
        }
        let mut wishes = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        wishes.find(|candidate| self.0.insert(candidate.clone())).unwrap_or(stem)
    }
}
