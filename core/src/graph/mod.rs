//! The flat, checked bond graph: every name is resolved, and every bond has its port.

mod blocks;
mod build;
mod changes;
mod formula;
mod grid;
mod groups;
mod laws;
mod loops;
mod modes;
mod names;
mod outputs;
mod parameters;
mod parsed;
mod resolve;
mod set;
mod signals;
mod site;
mod skeleton;
mod state_space;
mod sticking;
mod table;
mod variables;
mod wiring;

use std::sync::Arc;

pub use blocks::{Pid, Sampling, SignalLaw};
pub use build::build_graph;
pub use formula::{Formula, Term, Variable};
pub use grid::Grid;
pub use groups::Members;
pub use halfarrow_model::Role;
use halfarrow_model::units::Domain;
use halfarrow_model::{Kind, Model, Ports};
pub use loops::LoopFunction;
pub(crate) use modes::number;
pub use modes::{ElementMode, Mode, Modes};
pub use set::set_values;
pub(crate) use skeleton::skeleton;
pub use state_space::StateSpace;
pub use table::Table;

use crate::components::{Expansion, Namespace, Slot};

/// It dereferences to its [`GraphData`], and cannot be edited: a change is a named function that gives a new graph.
/// A graph that came with errors is incomplete, and serves only to show causality.
#[derive(Clone, Debug, Default)]
pub struct Graph(Arc<GraphData>);

/// Elements, bonds, signals and events are in file order. The further outputs of blocks follow the signals.
#[derive(Clone, Debug, Default)]
pub struct GraphData {
    /// Each comes after those that it reads.
    pub parameters: Vec<Parameter>,
    /// In the order of the parameters.
    pub declared_units: Vec<DeclaredUnit>,
    /// The sources that are inputs, then the entries of `inputs`.
    pub inputs: Vec<Input>,
    pub elements: Vec<Element>,
    /// The elements that have modes, in order.
    pub switched: Vec<ElementId>,
    pub bonds: Vec<Bond>,
    pub signals: Vec<Signal>,
    pub events: Vec<Event>,
    pub assumptions: Vec<Named>,
    /// What the caller asked to see, each under the text that was typed.
    pub outputs: Vec<Named>,
    /// Where the model has components.
    pub expansion: Option<Arc<Expansion>>,
    /// Kept so that outputs can be read later.
    names: Option<Arc<build::Names>>,
}

macro_rules! ids {
    ($($id:ident => $item:ident in $list:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub usize);

        impl std::ops::Index<$id> for GraphData {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}

ids!(ParameterId => Parameter in parameters, InputId => Input in inputs, ElementId => Element in elements,
    BondId => Bond in bonds, SignalId => Signal in signals);

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub value: Option<Formula>,
    /// The element whose plain value this is.
    pub element: Option<ElementId>,
}

#[derive(Clone, Debug)]
pub struct DeclaredUnit {
    pub parameter: ParameterId,
    /// Something that has the unit.
    pub like: Formula,
}

impl DeclaredUnit {
    pub fn is_fixed(&self) -> bool {
        matches!(self.like, Formula::Leaf(Term::Quantity(_)))
    }
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    /// Reads only time and parameters.
    pub waveform: Option<Formula>,
    pub source: Option<ElementId>,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    pub kind: Kind,
    /// By port number; a junction's are in bond order. The bond of a one-port R, C or I points into it.
    pub ports: Vec<BondId>,
    pub law: Law,
    pub initial: Vec<(Variable, Formula)>,
    /// As declared in the file.
    pub domain: Option<Domain>,
}

#[derive(Clone, Debug)]
pub enum Law {
    /// A junction's, or one that could not be read.
    None,
    /// For a plain value, its parameter; for a source that is an input, that input. An `inverse` is a reciprocal.
    Value(Formula),
    /// The two sides of each `law`.
    Equations(Vec<[Formula; 2]>),
    Energy(Formula),
    Modes(Box<Modes>),
}

impl Law {
    /// Every formula in it.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::None => vec![],
            Self::Value(formula) | Self::Energy(formula) => vec![formula],
            Self::Equations(equations) => equations.iter().flatten().collect(),
            Self::Modes(modes) => modes.formulas().collect(),
        }
    }

    fn formulas_mut(&mut self) -> Vec<&mut Formula> {
        match self {
            Self::None => vec![],
            Self::Value(formula) | Self::Energy(formula) => vec![formula],
            Self::Equations(equations) => equations.iter_mut().flatten().collect(),
            Self::Modes(modes) => Vec::from_iter(modes.all.iter_mut().flat_map(|mode| {
                let exits = mode.exits.iter_mut().map(|(_, when)| when);
                mode.laws.iter_mut().flatten().chain(exits).chain(&mut mode.restitution)
            })),
        }
    }
}

/// The half arrow points at `to`. A bond that had to be turned round already is.
#[derive(Clone, Debug)]
pub struct Bond {
    pub from: ElementId,
    pub to: ElementId,
    pub name: Option<String>,
    /// Its place in the file's list, counted from 1. Those within instances follow.
    pub number: usize,
    pub is_turned: bool,
    /// Declared, spread through junctions, or inferred from units.
    pub domain: Option<Domain>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    pub block: SignalLaw,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub when: Formula,
    /// Each target is a store's or junction's variable, an integrator or a mode.
    pub set: Vec<(Term, Formula)>,
    pub stop: bool,
    pub dwell: Option<Formula>,
    pub at_start: bool,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub formula: Formula,
}

impl GraphData {
    pub fn element_ids(&self) -> impl Iterator<Item = ElementId> + use<> {
        (0..self.elements.len()).map(ElementId)
    }

    pub fn bond_ids(&self) -> impl Iterator<Item = BondId> + use<> {
        (0..self.bonds.len()).map(BondId)
    }

    /// The model that has this graph's elements at the same indices: `model`, with its components written out.
    pub fn flat<'a>(&'a self, model: &'a Model) -> &'a Model {
        self.expansion.as_ref().map_or(model, |expansion| &expansion.model)
    }

    /// Where an expression of [`Self::flat`] was written.
    pub fn namespace<'a>(&'a self, owner: &'a str, slot: Slot) -> Namespace<'a> {
        self.expansion.as_ref().map(|expansion| expansion.namespace(owner, slot)).unwrap_or_default()
    }

    /// A bond's index among those that are written in the instance `scope`, or for "" in the model itself.
    pub fn bond_within(&self, number: usize, scope: &str) -> Option<usize> {
        let Some(expansion) = &self.expansion else { return scope.is_empty().then_some(number - 1) };
        expansion.routes.get(number - 1)?.origins.iter().find(|origin| origin.0 == scope).map(|origin| origin.1)
    }

    /// The other way round.
    pub fn written_bond(&self, index: usize, scope: &str) -> Option<BondId> {
        self.bond_ids().find(|&id| self.bond_within(self[id].number, scope) == Some(index))
    }

    /// What the element is in its domain: "spring".
    pub fn noun(&self, id: ElementId) -> String {
        self[id].kind.noun_in(self[id].ports.first().and_then(|&bond| self[bond].domain))
    }

    /// The variable as a user writes it: `J.p`, `K.e2`, `shaft.f`.
    pub fn variable_name(&self, variable: Variable) -> String {
        let element = &self[variable.element];
        let is_numbered =
            !element.kind.is_junction() && (element.ports.len() > 1 || element.kind.ports() == Ports::Numbered);
        let is_of_port = !matches!(variable.role, Role::Power | Role::Energy);
        let number = if is_numbered && is_of_port { (variable.port + 1).to_string() } else { String::new() };
        format!("{}.{}{number}", element.name, variable.role.name())
    }
}

impl Element {
    pub fn is_inverse(&self) -> bool {
        matches!(self.law, Law::Value(Formula::Reciprocal(_)))
    }
}

impl Bond {
    pub fn other_end(&self, end: ElementId) -> ElementId {
        if self.from == end { self.to } else { self.from }
    }
}

#[cfg(test)]
mod tests;
