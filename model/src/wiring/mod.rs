//! The block diagram that a model's expressions describe. It is derived from them, and never stored.

mod build;
mod slot;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use kurbo::Point;
pub use slot::{Excerpt, Slot, as_operand};

use crate::definition::Definition;
use crate::edit::Part;
use crate::file::{BlockKind, Bond, Model};

/// Stands in an expression for a wire that is still to be drawn.
pub const OPEN: &str = "?";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wiring {
    /// The model's elements in its order, and then the inputs, signals and operators that are drawn.
    pub nodes: Vec<Node>,
    pub wires: Vec<Wire>,
    pub element_count: usize,
    signals: HashMap<String, usize>,
    elements: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its name. An operator within an expression has none, and goes by whose expression that is: `drive/sum2` is the
    /// second sum of the signal `drive`, and `heater.gain` the first gain of the element `heater`.
    pub key: String,
    pub form: Form,
    /// The text that an operator or an expression signal stands for.
    pub source: Option<Excerpt>,
    pub inlets: Vec<Inlet>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Element,
    /// An instance that has only signal ports.
    SignalPart,
    Input,
    Block(BlockKind),
    Sum,
    /// With the factor's text.
    Gain(String),
    /// With the texts of the least and the greatest value.
    Limit([String; 2]),
    /// Any other expression that reads signals or variables.
    Formula,
    /// An expression of time and parameters.
    Source,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inlet {
    /// The key of a block or an instance. Other nodes' inlets have none.
    pub key: String,
    /// Whether a sum subtracts it.
    pub is_negative: bool,
    /// Where it is written. A formula may read one name several times.
    pub uses: Vec<Excerpt>,
    /// `None` while it is open.
    pub wire: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wire {
    pub from: usize,
    pub to: usize,
    pub inlet: usize,
    /// What it carries: the name that is read, and then those that this is only another name for. The output of an
    /// operator has none.
    pub names: Vec<String>,
}

impl Wiring {
    /// `known` is the model's own definition.
    pub fn new(model: &Model, known: &Arc<Definition>) -> Self {
        build::build(model, known)
    }

    /// Of a model that is no other's component.
    pub fn of_root(model: &Model) -> Self {
        Self::new(model, &Definition::root(model, &model.files))
    }

    pub fn part(&self, node: usize) -> Part {
        let key = self.nodes[node].key.clone();
        if node < self.element_count { Part::Element(key) } else { Part::Signal(key) }
    }

    pub fn node_of(&self, part: &Part) -> Option<usize> {
        match part {
            Part::Element(name) => self.elements.get(name).copied(),
            Part::Signal(key) => self.signals.get(key).copied(),
            _ => None,
        }
    }

    /// Whether it takes no bonds.
    pub fn is_signal(&self, node: usize) -> bool {
        self.nodes[node].form != Form::Element
    }

    /// Whether it is an operator within an expression.
    pub fn is_unnamed(&self, node: usize) -> bool {
        node >= self.element_count && owner(&self.nodes[node].key) != self.part(node)
    }

    /// By node: the position that the file gives it.
    pub fn given_positions(&self, model: &Model) -> Vec<Option<Point>> {
        let table = |node| if node < self.element_count { &model.layout.positions } else { &model.layout.signals };
        let given = self.nodes.iter().enumerate().map(|(index, node)| table(index).get(&node.key));
        given.map(|at| at.map(|&[x, y]| Point::new(x, y))).collect()
    }

    /// Writes a position for each node into the model.
    pub fn pin(&self, model: &mut Model, positions: &[Point]) {
        let mut placed = self.nodes.iter().zip(positions).map(|(node, at)| (node.key.clone(), [at.x, at.y]));
        model.layout.positions.extend(placed.by_ref().take(self.element_count));
        let signals = indexmap::IndexMap::<_, _>::from_iter(placed);
        model.layout.signals.retain(|key, _| signals.contains_key(key));
        model.layout.signals.extend(signals);
    }

    /// The nodes that it reads.
    pub fn sources(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].inlets.iter().filter_map(|inlet| Some(self.wires[inlet.wire?].from))
    }

    /// Whether its output, if `reader` took it, would be feedback: it comes from `reader`, or from measurements alone.
    pub fn is_feedback(&self, node: usize, reader: usize) -> bool {
        let upstream = self.reach(node, |at| Vec::from_iter(self.sources(at).filter(|_| self.is_signal(at))));
        let has = |wanted: &[Form]| self.nodes.iter().zip(&upstream).any(|(it, &is)| is && wanted.contains(&it.form));
        upstream[reader] || (has(&[Form::Element]) && !has(&[Form::Input, Form::Source]))
    }

    /// The name at which to cut the feedback loop that a wire lies in. For the output of an operator it is the next
    /// name along the loop, if cutting there opens just the same loops.
    pub fn cut_at(&self, model: &Model, mut wire: usize) -> Option<&str> {
        let mut next = vec![vec![]; self.nodes.len()];
        self.wires.iter().for_each(|wire| next[wire.from].push(wire.to));
        let index = |end: &str| model.elements.get_index_of(Bond::split_end(end).0);
        for (a, b) in model.bonds.iter().filter_map(|bond| index(&bond.from).zip(index(&bond.to))) {
            next[a].push(b);
            next[b].push(a);
        }
        let downstream = self.reach(self.wires[wire].to, |at| next[at].clone());
        if !downstream[self.wires[wire].from] {
            return None;
        }
        for _ in &self.wires {
            let Wire { to, ref names, .. } = self.wires[wire];
            if let Some(name) = names.first() {
                return Some(name);
            } else if !self.is_signal(to) || self.sources(to).filter(|&source| downstream[source]).count() > 1 {
                return None;
            }
            wire = self.wires.iter().position(|wire| wire.from == to)?;
            if self.wires.iter().any(|other| other.from == to && other.names != self.wires[wire].names) {
                return None;
            }
        }
        None
    }

    /// By node: whether any number of steps lead to it from `start`.
    fn reach(&self, start: usize, step: impl Fn(usize) -> Vec<usize>) -> Vec<bool> {
        let mut seen = vec![false; self.nodes.len()];
        let mut unread = vec![start];
        while let Some(node) = unread.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                unread.extend(step(node));
            }
        }
        seen
    }
}

/// The element, input or signal that a node's key belongs to.
pub fn owner(key: &str) -> Part {
    match key.find(['.', '/']) {
        Some(end) if key[end..].starts_with('.') => Part::Element(key[..end].into()),
        end => Part::Signal(key[..end.unwrap_or(key.len())].into()),
    }
}

impl Form {
    /// The word for it, from which names and keys are made.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Element => "element",
            Self::SignalPart => "part",
            Self::Input => "input",
            Self::Block(kind) => kind.name(),
            Self::Sum => "sum",
            Self::Gain(_) => "gain",
            Self::Limit(_) => "limit",
            Self::Formula => "expression",
            Self::Source => "source",
        }
    }
}
