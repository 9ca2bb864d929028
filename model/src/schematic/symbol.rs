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
    /// What a new part starts with, where no value describes it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub law: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub energy: String,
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
    /// Whether it is drawn the same however the part is turned, as an open tank is.
    #[serde(rename = "upright", skip_serializing_if = "is_default")]
    pub is_upright: bool,
    /// SVG path data: what is stroked, and what is filled. Each filled shape is convex.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub line: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fill: String,
    /// More that is stroked, and that has the `motion` in a run.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub moving: String,
    #[serde(skip_serializing_if = "is_default")]
    pub motion: Motion,
    #[serde(skip_serializing_if = "is_default")]
    pub pivot: [f64; 2],
    /// The left, top, right and bottom of a space that can hold its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside: Option<[f64; 4]>,
}

/// How a symbol moves in a run. Its first and last terminals are those of translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    /// `moving` goes with the last terminal, and the rest with the first if the symbol is all mechanical.
    #[default]
    Carry,
    /// `moving` goes with the last terminal, and the rest stays.
    Slide,
    /// Between the first terminal and the last.
    Stretch,
    /// About the pivot, as far as the last terminal moves.
    Swing,
    /// About the pivot with the first terminal. It hangs straight down where the last terminal is lowest.
    Crank,
    /// About the pivot, as a wheel that is seen from the front. It turns with its shaft, or with its rope.
    Spin,
    /// The same, seen nearly from the side.
    Roll,
    /// About the pivot until it is level, while the part conducts.
    Close,
    /// The `inside` fills with what the part holds.
    Fill,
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

    /// Why it cannot be drawn.
    pub fn fault(&self) -> Option<String> {
        const LARGEST: f64 = 10_000.0;
        let paths = [("line", &self.line), ("fill", &self.fill), ("moving", &self.moving)];
        // Before any is parsed, since the work on an arc grows with its radius. Its two flags may touch the next number.
        let is_huge = |path: &str| {
            let path = path.to_lowercase().replace("e-", "-");
            let mut words = path.split(|character: char| !character.is_ascii_digit() && character != '.');
            path.contains('e') || words.any(|word| word.find('.').unwrap_or(word.len()) > 6)
        };
        let mut lengths =
            self.terminals.values().flat_map(|it| it.at).chain(self.pivot).chain(self.inside.into_iter().flatten());
        if lengths.any(|length| length.abs() > LARGEST) {
            return Some(format!("it reaches more than {LARGEST} points from its centre"));
        }
        paths.into_iter().find_map(|(key, path)| {
            if is_huge(path) {
                return Some(format!("its `{key}` is no SVG path of plain numbers below a million"));
            }
            kurbo::BezPath::from_svg(path).err().map(|fault| format!("its `{key}` is no SVG path: {fault}"))
        })
    }

    /// A new element of its type, with no value. `None` for a reference or a dot.
    pub fn new_element(&self) -> Option<Element> {
        (self.sort == Sort::Element).then(|| match Kind::from_name(&self.element) {
            Some(kind) => Element {
                is_inverse: self.is_inverse,
                law: Vec::from_iter((!self.law.is_empty()).then(|| self.law.clone())),
                energy: (!self.energy.is_empty()).then(|| self.energy.as_str().into()),
                ..Element::new(kind)
            },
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
