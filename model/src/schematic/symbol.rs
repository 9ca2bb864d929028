//! The symbols of a schematic. The built-in ones are in `library/symbols.json`, and a component may have one of its own.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::definition::Definition;
use crate::file::{Bond, Element};
use crate::kind::Kind;
use crate::units::Domain;

/// Lengths are in points from its centre, with y downward.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Symbol {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub sort: Sort,
    /// The type of the element that it stands for.
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub element: String,
    /// A new part's name, before its number.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stem: String,
    /// An example of its value, which for a spring is the `inverse`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    #[serde(rename = "inverse", skip_serializing_if = "is_default")]
    pub is_inverse: bool,
    /// That of its terminals which have none, unless their wires give them another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual_domain: Option<Domain>,
    pub terminals: IndexMap<String, Terminal>,
    /// Terminals that are one node, as both sides of a mass are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<Vec<String>>,
    /// By port: the two terminals whose difference it takes. A null is the reference. A one-port's name is empty.
    pub ports: IndexMap<String, [Option<String>; 2]>,
    /// The ports whose sign follows the way that the part points, as a force's does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub directed: Vec<String>,
    /// Whether it looks and acts the same with its two terminals exchanged.
    #[serde(rename = "symmetric", skip_serializing_if = "is_default")]
    pub is_symmetric: bool,
    /// SVG path data: what is stroked, and what is filled.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub line: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fill: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Element,
    /// A ground, a wall or an open tank.
    Reference,
    /// Where wires meet.
    Dot,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terminal {
    pub at: [f64; 2],
    /// Those of one part that have none share a domain, which their wires give them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<Domain>,
}

/// A component's `symbol`.
#[derive(Clone, Debug, PartialEq)]
pub enum SymbolChoice {
    BuiltIn(String),
    Own(Arc<Symbol>),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// By name. A library part's has the part's name.
pub fn symbols() -> &'static IndexMap<String, Arc<Symbol>> {
    static SYMBOLS: LazyLock<IndexMap<String, Arc<Symbol>>> = LazyLock::new(|| {
        let all: IndexMap<String, Symbol> =
            serde_json::from_str(include_str!("../../../library/symbols.json")).expect("a test reads the symbols");
        all.into_iter().map(|(name, symbol)| (name, Arc::new(symbol))).collect()
    });
    &SYMBOLS
}

impl Symbol {
    /// The component's own, or the library's for it, or else a box.
    pub fn of_component(definition: &Definition) -> Option<Arc<Self>> {
        match &definition.model.symbol {
            Some(SymbolChoice::Own(symbol)) => Some(symbol.clone()),
            Some(SymbolChoice::BuiltIn(name)) => symbols().get(name.trim()).cloned(),
            None => {
                let is_in_library = definition.place.is_none() && definition.file.is_none();
                let built_in = symbols().get(&definition.identity).filter(|_| is_in_library);
                Some(built_in.cloned().unwrap_or_else(|| Arc::new(Self::boxed(definition))))
            }
        }
    }

    /// Power comes in on the left and goes out on the right. An electrical port has two terminals.
    fn boxed(definition: &Definition) -> Self {
        let mut symbol = Self { title: definition.model.name.clone().unwrap_or_default(), ..Self::default() };
        let mut sides = [Vec::new(), Vec::new()];
        for port in definition.ports() {
            let domain = definition.model.elements[port.name].domain;
            let minus = (domain == Some(Domain::Electrical)).then(|| format!("{}_minus", port.name));
            let terminals = [Some(port.name.to_owned()), minus];
            sides[usize::from(!port.is_inward)].extend(terminals.iter().flatten().map(|name| (name.clone(), domain)));
            symbol.ports.insert(port.name.into(), terminals);
        }
        let half = 10.0 * sides.iter().map(Vec::len).max().unwrap_or(0) as f64 + 10.0;
        symbol.line = format!("M-30 {}h60V{half}h-60z", -half);
        for (terminals, x) in sides.into_iter().zip([-40.0, 40.0]) {
            let top = -10.0 * (terminals.len() as f64 - 1.0);
            for (place, (name, domain)) in terminals.into_iter().enumerate() {
                let y = top + 20.0 * place as f64;
                symbol.line += &format!("M{x} {y}H{}", 0.75 * x);
                symbol.terminals.insert(name, Terminal { at: [x, y], domain });
            }
        }
        symbol
    }

    /// A new element of its type, with no value. `None` for a reference or a dot.
    pub fn new_element(&self) -> Option<Element> {
        (self.sort == Sort::Element).then(|| match Kind::from_name(&self.element) {
            Some(kind) => Element { is_inverse: self.is_inverse, ..Element::new(kind) },
            None => Element::instance_of(&self.element),
        })
    }

    /// The place among the terminals of the one that the end of a wire names.
    pub fn terminal_of(&self, end: &str) -> Option<usize> {
        match Bond::split_end(end).1 {
            Some(terminal) => self.terminals.get_index_of(terminal),
            None => (!self.terminals.is_empty()).then_some(0),
        }
    }
}
