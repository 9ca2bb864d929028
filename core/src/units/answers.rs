//! What is known of each quantity's unit, for labelling results.

use halfarrow_model::ValueUnit;
use halfarrow_model::units::dimension::SECOND;
use halfarrow_model::units::text::unit_text;
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Dimension, Domain, Unit};
use halfarrow_symbolic::Tree;

use super::infer::aspect_of;
use crate::graph::{BondId, ElementId, Formula, Graph, Role, Term, Variable};

/// Every method takes the graph that was inferred from, and gives `None` where nothing is known.
/// A unit is in SI, as engineers write it; that of a pure number is `1`.
#[derive(Clone, Debug, Default)]
pub struct Units {
    /// By bond.
    pub(super) efforts: Vec<Option<Dimension>>,
    pub(super) flows: Vec<Option<Dimension>>,
    /// By element.
    pub(super) values: Vec<Option<Dimension>>,
    pub(super) parameters: Vec<Option<Label>>,
    pub(super) inputs: Vec<Option<Label>>,
    pub(super) signals: Vec<Option<Label>>,
    pub(super) outputs: Vec<Option<Label>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Label {
    pub dimension: Dimension,
    pub is_rotary: bool,
}

impl Units {
    /// The unit of a parameter, input, signal or variable: `N·m·s`.
    pub fn of_term(&self, graph: &Graph, term: &Term) -> Option<String> {
        let unit_of = |element: Option<ElementId>| element.and_then(|element| self.of_value(graph, element));
        match *term {
            Term::Quantity(ref quantity) => quantity.unit.as_ref().map(Unit::text),
            Term::Pi | Term::Laplace => None,
            Term::Time => Some("s".into()),
            Term::Parameter(id) => {
                let declared = graph.declared_units.binary_search_by_key(&id, |declared| declared.parameter);
                let written = graph[id].value.iter().chain(declared.ok().map(|at| &graph.declared_units[at].like));
                let per_angle = written.filter_map(written_unit).find(|unit| unit.is_per_angle());
                per_angle
                    .map(Unit::text)
                    .or_else(|| unit_of(graph[id].element))
                    .or_else(|| text(&self.parameters, id.0))
            }
            Term::Input(id) => unit_of(graph[id].source).or_else(|| text(&self.inputs, id.0)),
            Term::Signal(id) => match &graph[id].block {
                crate::graph::SignalLaw::Expression(Tree::Leaf(variable @ Term::Variable(_))) => {
                    self.of_term(graph, variable)
                }
                _ => text(&self.signals, id.0),
            },
            Term::Memory(id, number) => text(&self.signals, id.0).filter(|_| graph[id].block.is_integral_term(number)),
            Term::Variable(variable) => self.on_bond(graph, bond_of(graph, variable)?, variable.role),
            Term::Bond(bond, role) => self.on_bond(graph, bond, role),
        }
    }

    /// The unit of an element's `value`, or of its `inverse` if it has that.
    pub fn of_value(&self, graph: &Graph, element: ElementId) -> Option<String> {
        let dimension = (*self.values.get(element.0)?)?;
        let element = &graph[element];
        let domains = || element.ports.iter().map(|&bond| graph[bond].domain);
        let written = if element.is_inverse() { dimension.pow(-1.0) } else { dimension };
        Some(match element.kind.value_aspect() {
            Some(aspect) if element.is_inverse() => domains()
                .next()?
                .filter(|&domain| aspect.dimension(domain) == Some(dimension))
                .map_or_else(|| unit_text(written, false), |domain| aspect.reciprocal_unit(domain)),
            Some(aspect) => in_domain(aspect, domains().next()?, dimension),
            None => {
                let turns = domains().any(|domain| domain == Some(Domain::Rotation));
                unit_text(written, turns && dimension != Dimension::NONE)
            }
        })
    }

    /// The unit that an element's `value` should have: its domain's, even if it has been given another or none.
    pub fn due_to_value(&self, graph: &Graph, element: ElementId) -> Option<String> {
        let bond = graph[element].ports.first().copied();
        let usual = graph[element].kind.value_aspect().zip(bond.and_then(|bond| graph[bond].domain));
        let usual = usual.map(|(aspect, domain)| match graph[element].is_inverse() {
            true => aspect.reciprocal_unit(domain),
            false => aspect.unit(domain).into(),
        });
        usual.filter(|unit| !unit.is_empty()).or_else(|| self.of_value(graph, element))
    }

    /// The same for a variable.
    pub fn due_to_variable(&self, graph: &Graph, variable: Variable) -> Option<String> {
        let inferred = || self.of_term(graph, &Term::Variable(variable));
        domain_unit(graph, bond_of(graph, variable), aspect_of(variable.role)).or_else(inferred)
    }

    /// The unit of an entry of the graph's `outputs`.
    pub fn of_output(&self, index: usize) -> Option<String> {
        text(&self.outputs, index)
    }

    /// "angular momentum", or just "momentum" where the domain is not known.
    pub fn describe_variable(&self, graph: &Graph, variable: Variable) -> &'static str {
        let domain = bond_of(graph, variable).and_then(|bond| graph[bond].domain);
        match (aspect_of(variable.role), variable.role, domain) {
            (Some(aspect), ..) => aspect.word(domain),
            (_, Role::Power, Some(Domain::Thermal)) => "heat flow",
            (_, _, Some(Domain::Thermal)) => "heat",
            (_, Role::Power, _) => "power",
            _ => "energy",
        }
    }

    /// "moment of inertia", or just "inertance" where the domain is not known.
    pub fn describe_value(&self, graph: &Graph, element: ElementId) -> &'static str {
        let element = &graph[element];
        let domain = element.ports.first().and_then(|&bond| graph[bond].domain);
        match element.kind.description().value {
            Some(ValueUnit::Of(aspect)) if element.is_inverse() => {
                aspect.reciprocal_word(domain.unwrap_or(Domain::Pseudo)).unwrap_or("inverse")
            }
            Some(ValueUnit::Of(aspect)) => aspect.word(domain),
            Some(ValueUnit::Ratio { .. }) if element.is_inverse() => "inverse ratio",
            Some(ValueUnit::Ratio { noun, .. }) => noun,
            None => "value",
        }
    }

    fn on_bond(&self, graph: &Graph, bond: BondId, role: Role) -> Option<String> {
        let effort = *self.efforts.get(bond.0)?;
        let flow = self.flows[bond.0];
        let domain = graph[bond].domain;
        let power = || if domain == Some(Domain::Thermal) { flow } else { Some(effort? * flow?) };
        let dimension = match role {
            Role::Effort => effort?,
            Role::Flow => flow?,
            Role::Displacement => flow? * SECOND,
            Role::Momentum => effort? * SECOND,
            Role::Power => power()?,
            Role::Energy => power()? * SECOND,
        };
        Some(aspect_of(role).map_or_else(|| unit_text(dimension, false), |aspect| in_domain(aspect, domain, dimension)))
    }
}

fn written_unit(formula: &Formula) -> Option<&Unit> {
    match formula {
        Tree::Leaf(Term::Quantity(quantity)) => quantity.unit.as_ref(),
        _ => None,
    }
}

fn bond_of(graph: &Graph, variable: Variable) -> Option<BondId> {
    graph[variable.element].ports.get(variable.port).copied()
}

fn domain_unit(graph: &Graph, bond: Option<BondId>, aspect: Option<Aspect>) -> Option<String> {
    Some(aspect?.unit(graph[bond?].domain?)).filter(|unit| !unit.is_empty()).map(Into::into)
}

fn text(labels: &[Option<Label>], index: usize) -> Option<String> {
    labels.get(index)?.map(|label| unit_text(label.dimension, label.is_rotary))
}

fn in_domain(aspect: Aspect, domain: Option<Domain>, dimension: Dimension) -> String {
    match domain.filter(|&domain| aspect.dimension(domain) == Some(dimension)) {
        Some(domain) => aspect.unit(domain).into(),
        None => unit_text(dimension, false),
    }
}
