//! What each element requires of the units on its bonds.

use halfarrow_model::units::dimension::SECOND;
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::{Ports, ValueUnit};
use halfarrow_symbolic::Tree;

use super::solver::Monomial;
use super::{Demand, Inference, Place};
use crate::graph::{ElementId, Formula, Law, Term};

impl<'a> Inference<'a> {
    /// The values that read nothing of the graph, and so show a domain by themselves.
    pub fn read_fixed_values(&mut self) {
        let mut values = Vec::new();
        for id in self.order.clone() {
            self.place = Place::Element(id);
            if let Some(formula) = self.value_formula(id).filter(|formula| self.is_fixed(formula))
                && let Some(dimension) = self.measure(formula).firm()
            {
                values.push((id, dimension.clone()));
            }
        }
        let doubtful = if self.is_labelling { values } else { self.accept_majorities(values) };
        self.read_two_ports();
        for (id, dimension) in doubtful {
            self.demand_value(id, &dimension);
        }
    }

    pub fn read_initials(&mut self) {
        let graph = self.graph;
        for (variable, formula) in self.order.clone().into_iter().flat_map(|id| &graph[id].initial) {
            self.place = Place::Initial(*variable);
            self.demand_key(formula, &self.term(&Term::Variable(*variable)), "initial value");
        }
    }

    /// Modulated values, laws and energies.
    pub fn read_laws(&mut self) {
        let graph = self.graph;
        for id in self.order.clone() {
            self.place = Place::Element(id);
            match &graph[id].law {
                Law::None => {}
                Law::Value(_) => {
                    if let Some(formula) = self.value_formula(id).filter(|formula| !self.is_fixed(formula))
                        && let Some(dimension) = self.measure(formula).firm()
                    {
                        self.demand_value(id, dimension);
                    }
                }
                Law::Equations(equations) => self.read_equations(equations),
                Law::Modes(modes) => {
                    for mode in &modes.all {
                        self.read_equations(&mode.laws);
                        let conditions = mode.exits.iter().map(|(_, when)| when);
                        conditions.chain(&mode.restitution).for_each(|formula| _ = self.measure(formula));
                    }
                }
                Law::Energy(formula) => {
                    // Even in bare numbers, it is one energy that all the ports share.
                    let energy = self.measure(formula).firm().cloned().unwrap_or_else(|| self.solver.fresh());
                    for &bond in &graph[id].ports {
                        let work = self.groups.product(bond).times(&Monomial::constant(SECOND), 1.0);
                        self.demand(&energy, &work, Demand::Energy);
                    }
                }
            }
        }
    }

    fn read_equations(&mut self, equations: &[[Formula; 2]]) {
        for [left, right] in equations {
            if let (Some(left), Some(right)) = (self.measure(left).firm(), self.measure(right).firm()) {
                self.demand(left, right, Demand::Sides);
            }
        }
    }

    pub fn demand_value(&mut self, id: ElementId, found: &Monomial) {
        self.place = Place::Element(id);
        if let Some(needed) = self.needed_value(id) {
            self.demand(found, &needed, Demand::Value);
        }
    }

    /// The dimension of an element's `value`, in terms of its bonds, if it has them all.
    pub fn needed_value(&self, id: ElementId) -> Option<Monomial> {
        let element = &self.graph[id];
        let on = |bond, aspect| self.groups.monomial(bond, aspect);
        let ports = &element.ports;
        if Some(ports.len()) != element.kind.port_count(0) {
            return None;
        }
        Some(match element.kind.description().value? {
            ValueUnit::Of(aspect) => on(ports[0], aspect),
            ValueUnit::Ratio { per, .. } => on(ports[0], Aspect::Effort).times(&on(ports[1], per), -1.0),
        })
    }

    /// An element's `value` as it was written: for a source that is an input, the waveform.
    pub fn value_formula(&self, id: ElementId) -> Option<&'a Formula> {
        let graph = self.graph;
        match &graph[id].law {
            Law::Value(Tree::Leaf(Term::Input(input))) if graph[*input].source == Some(id) => {
                graph[*input].waveform.as_ref()
            }
            Law::Value(formula) => Some(formula),
            _ => None,
        }
    }

    fn is_fixed(&self, formula: &Formula) -> bool {
        formula.leaves().all(|term| match *term {
            Term::Input(id) => self.graph[id].source.is_none(),
            Term::Signal(_) | Term::Memory(..) | Term::Variable(_) | Term::Bond(..) => false,
            _ => true,
        })
    }

    fn read_two_ports(&mut self) {
        for id in self.order.clone() {
            let element = &self.graph[id];
            let passed = match (element.kind.ports(), &element.ports[..]) {
                (Ports::InAndOut, &[_, two]) => self.groups.product(two),
                (Ports::InAndHeatOut, &[_, two]) => self.groups.monomial(two, Aspect::Flow),
                _ => continue,
            };
            self.place = Place::Element(id);
            self.demand(&self.groups.product(element.ports[0]), &passed, Demand::Power);
        }
    }
}
