//! Units and domains, inferred across the graph.
//!
//! The graph is read twice. The first reading checks: it uses only the units that were given, and each use of a bare
//! number may have a unit of its own. The second labels: it adds the units of each domain, gives a bare parameter one
//! unit throughout, and complains of nothing. Both go by name, so the order of the file changes no result.

mod domains;
mod expression;
mod groups;
mod laws;
mod messages;
mod signals;
mod solver;
#[cfg(test)]
mod tests;
mod turns;
mod vote;

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Domain, Unit};
use halfarrow_symbolic::Function;

use self::expression::Measure;
use self::groups::{Declared, Groups, declared_domains};
use self::solver::{Monomial, Solver};
use super::answers::{Label, Units};
use crate::graph::{BondId, ElementId, Formula, Graph, InputId, ParameterId, Role, SignalId, Term, Variable};

/// Fills in each bond's domain, and checks every unit that is given. The graph may be incomplete.
pub fn infer_units(graph: &mut Graph) -> (Units, Vec<Diagnostic>) {
    let (units, diagnostics, domains) = infer(graph);
    graph.edit().bonds.iter_mut().zip(domains).for_each(|(bond, domain)| bond.domain = domain);
    (units, diagnostics)
}

/// The same for a graph that has gained outputs. Its domains stay, since the equations depend on them.
pub(crate) fn check_units(graph: &Graph) -> (Units, Vec<Diagnostic>) {
    let (units, diagnostics, _) = infer(graph);
    (units, diagnostics)
}

/// The domains are by bond.
fn infer(graph: &Graph) -> (Units, Vec<Diagnostic>, Vec<Option<Domain>>) {
    let has_units = given_units(graph).next().is_some();
    if !has_units && graph.elements.iter().all(|element| element.domain.is_none() && !element.kind.has_heat_port()) {
        return Default::default();
    }
    let mut inference = Inference::new(graph);
    if has_units {
        inference.read_graph();
        inference.report_conflicts();
        inference.check_power();
    }
    inference.settle_domains();
    if has_units {
        inference.check_turns();
    }
    inference.is_labelling = true;
    inference.read_graph();
    inference.check_initial_temperatures();
    let units = inference.labels();
    let Inference { groups, domains, diagnostics, .. } = inference;
    (units, diagnostics, graph.bond_ids().map(|id| domains[groups.group(id)]).collect())
}

struct Inference<'a> {
    graph: &'a Graph,
    /// The elements by name.
    order: Vec<ElementId>,
    groups: Groups,
    declared: Declared,
    /// By group.
    domains: Vec<Option<Domain>>,
    /// By group: the element whose unit best shows its domain.
    witnesses: Vec<Option<ElementId>>,
    /// By region: whether the file excuses it from carrying power.
    is_pseudo: Vec<bool>,
    /// By region: whether effort times flow is known to be a power.
    carries_power: Vec<bool>,
    has_celsius: bool,
    /// By parameter.
    values: Vec<Option<f64>>,
    parameters: Vec<Measure>,
    inputs: Vec<Measure>,
    signals: Vec<Measure>,
    outputs: Vec<Measure>,
    solver: Solver,
    is_labelling: bool,
    /// What is being read.
    place: Place,
    /// By the solver's tag.
    claims: Vec<Claim>,
    diagnostics: Vec<Diagnostic>,
}

/// A part of the model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    Parameter(ParameterId),
    Input(InputId),
    Element(ElementId),
    Initial(Variable),
    Signal(SignalId),
    Event(usize),
    Assumption(usize),
    Output(usize),
}

/// That what was `found` at a place is what is `needed` there.
struct Claim {
    place: Place,
    demand: Demand,
    found: Monomial,
    needed: Monomial,
}

/// Why two dimensions must agree.
#[derive(Clone, Copy, Debug)]
enum Demand {
    Sum,
    Exponent,
    Argument(Function),
    Arguments(Function),
    /// An element's `value` suits its bonds.
    Value,
    Sides,
    Energy,
    /// A two-port passes on what it is given.
    Power,
    /// A parameter has the unit that is declared for it.
    Declared,
    /// A key's value suits what it is for.
    Key(&'static str),
}

impl<'a> Inference<'a> {
    fn new(graph: &'a Graph) -> Self {
        let order = by_name(&graph.elements, |element| &element.name).into_iter().map(ElementId).collect::<Vec<_>>();
        let groups = Groups::new(graph);
        let mut diagnostics = Vec::new();
        let declared = declared_domains(graph, &groups, &order, &mut diagnostics);
        let count = graph.bonds.len();
        let mut is_pseudo = vec![false; count];
        for element in &graph.elements {
            for (port, &bond) in element.ports.iter().enumerate() {
                let says_so = element.domain.is_some_and(Domain::is_pseudo);
                is_pseudo[groups.region(bond)] |= if element.kind.has_heat_port() { port == 1 } else { says_so };
            }
        }
        Self {
            graph,
            order,
            groups,
            domains: declared.iter().map(|entry| entry.map(|(domain, _)| domain)).collect(),
            declared,
            witnesses: vec![None; count],
            is_pseudo,
            carries_power: vec![false; count],
            has_celsius: given_units(graph).any(|unit| unit.is_absolute),
            values: Vec::new(),
            parameters: Vec::new(),
            inputs: Vec::new(),
            signals: Vec::new(),
            outputs: Vec::new(),
            solver: Solver::with_unknowns(2 * count),
            is_labelling: false,
            place: Place::Output(0),
            claims: Vec::new(),
            diagnostics,
        }
    }

    /// What is surest comes first, since a conflict is laid at the door of the last claim that it needs.
    fn read_graph(&mut self) {
        self.read_parameters();
        self.read_fixed_values();
        self.read_initials();
        self.read_signals();
        self.read_relative_units();
        self.read_laws();
        self.read_events_and_outputs();
    }

    fn demand(&mut self, found: &Monomial, needed: &Monomial, demand: Demand) {
        if self.is_labelling {
            return self.assume(found, needed);
        }
        self.solver.require(found.clone().times(needed, -1.0), self.claims.len());
        self.claims.push(Claim { place: self.place, demand, found: found.clone(), needed: needed.clone() });
    }

    /// Makes two dimensions equal if they can be.
    fn assume(&mut self, a: &Monomial, b: &Monomial) {
        self.solver.require(a.clone().times(b, -1.0), usize::MAX);
    }

    /// In an instance whose bonds all turn, what has the dimension of energy is a torque.
    fn with_torques(&self, mut parameters: Vec<Option<Label>>) -> Vec<Option<Label>> {
        let mut turns = rustc_hash::FxHashMap::default();
        for (element, (instance, _)) in
            self.graph.elements.iter().filter_map(|element| Some((element, element.name.rsplit_once('.')?)))
        {
            let is_rotary = |&bond: &BondId| self.domains[self.groups.group(bond)] == Some(Domain::Rotation);
            *turns.entry(instance).or_insert(true) &= element.ports.iter().all(is_rotary);
        }
        for (label, parameter) in parameters.iter_mut().zip(&self.graph.parameters) {
            if let Some((label, (instance, _))) = label.as_mut().zip(parameter.name.rsplit_once('.')) {
                label.is_rotary |=
                    label.dimension == halfarrow_model::units::dimension::JOULE && turns.get(instance) == Some(&true);
            }
        }
        parameters
    }

    fn labels(&self) -> Units {
        let label = |measure: &Measure| {
            let dimension = self.solver.resolve(measure.firm()?)?;
            Some(Label { dimension, is_rotary: measure.reads_as_rotary() })
        };
        let labels = |measures: &[Measure]| measures.iter().map(label).collect();
        let side = |aspect| {
            self.graph.bond_ids().map(|bond| self.solver.resolve(&self.groups.monomial(bond, aspect))).collect()
        };
        let value = |id| self.solver.resolve(&self.needed_value(id)?);
        Units {
            efforts: side(Aspect::Effort),
            flows: side(Aspect::Flow),
            values: self.graph.element_ids().map(value).collect(),
            parameters: self.with_torques(labels(&self.parameters)),
            inputs: labels(&self.inputs),
            signals: labels(&self.signals),
            outputs: labels(&self.outputs),
        }
    }
}

pub(super) fn aspect_of(role: Role) -> Option<Aspect> {
    match role {
        Role::Effort => Some(Aspect::Effort),
        Role::Flow => Some(Aspect::Flow),
        Role::Displacement => Some(Aspect::Displacement),
        Role::Momentum => Some(Aspect::Momentum),
        Role::Power | Role::Energy => None,
    }
}

fn by_name<T>(items: &[T], name: impl Fn(&T) -> &String) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..items.len()).collect();
    indices.sort_by_key(|&index| name(&items[index]));
    indices
}

fn given_units(graph: &Graph) -> impl Iterator<Item = &Unit> {
    let parameters = graph.parameters.iter().flat_map(|parameter| &parameter.value);
    let inputs = graph.inputs.iter().flat_map(|input| &input.waveform);
    let laws = graph.elements.iter().flat_map(|element| element.law.formulas());
    let initials = graph.elements.iter().flat_map(|element| &element.initial).map(|(_, formula)| formula);
    let signals = graph.signals.iter().flat_map(|signal| signal.block.formulas());
    let events = graph
        .events
        .iter()
        .flat_map(|event| event.set.iter().map(|(_, formula)| formula).chain([&event.when]).chain(&event.dwell));
    let named = graph.assumptions.iter().chain(&graph.outputs).map(|named| &named.formula);
    let formulas = parameters.chain(inputs).chain(laws).chain(initials).chain(signals).chain(events).chain(named);
    formulas.flat_map(Formula::leaves).filter_map(|term| match term {
        Term::Quantity(quantity) => quantity.unit.as_ref(),
        _ => None,
    })
}
