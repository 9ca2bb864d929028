//! Parameters, in an order in which each can be worked out, and the waveforms of inputs.

use halfarrow_model::diagnostic::{Code, listed};
use halfarrow_model::units::quantity;
use halfarrow_model::{Value, has_plain_value};
use halfarrow_symbolic::{Rational, normal_name};
use num_traits::One;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::*;

/// Where a parameter is declared, and the value that it has there.
pub(super) type Declaration<'a> = (Site<'a>, Option<&'a Value>);

impl<'a> Builder<'a> {
    pub(super) fn declare_parameters(&mut self) {
        for (name, parameter) in &self.model.parameters {
            self.declare_parameter((Site::new("parameters", name), parameter.value.as_ref()), None);
        }
        for id in self.graph.element_ids() {
            let (site, element) = self.written(id);
            let is_declared = element.value.is_none() && self.names.values.contains_key(&self.graph[id].name);
            if has_plain_value(element) && !is_declared {
                let site = if element.value.is_some() { site.key(element.value_key()) } else { site };
                self.declare_parameter((site, element.value.as_ref()), Some(id));
            }
        }
        self.sort_parameters();
        self.declare_block_numbers();
    }

    /// No expression reads these, so they come last and stay out of the namespace.
    fn declare_block_numbers(&mut self) {
        let model = self.model;
        for name in indexmap::IndexSet::<&String>::from_iter(&model.varied) {
            let Some((index, key)) = model.block_number(name) else { continue };
            let Some((written, halfarrow_model::Signal::Block(block))) = model.signals.get_index(index) else {
                continue;
            };
            self.block_numbers.insert((written, key), ParameterId(self.graph.parameters.len()));
            self.graph.parameters.push(Parameter { name: name.clone(), value: None, element: None });
            self.declarations.push((Site::new("signals", written).key(key), block.values.get(key)));
        }
    }

    fn declare_parameter(&mut self, declaration: Declaration<'a>, element: Option<ElementId>) {
        let name = self.declare(declaration.0, Term::Parameter(ParameterId(self.graph.parameters.len())));
        self.graph.parameters.push(Parameter { name, value: None, element });
        self.declarations.push(declaration);
    }

    /// Keeps the file's order, except that a parameter is brought forward when an earlier one reads it.
    fn sort_parameters(&mut self) {
        let count = self.graph.parameters.len();
        let mut reads = DiGraph::<(), ()>::with_capacity(count, 0);
        let nodes: Vec<NodeIndex> = (0..count).map(|_| reads.add_node(())).collect();
        for &node in &nodes[..self.model.parameters.len()] {
            let (site, value) = self.declarations[node.index()];
            for (name, _) in value.and_then(|value| self.names_read(value.text(), site)).unwrap_or_default() {
                if let Some(Term::Parameter(read)) = self.names.values.get(&name) {
                    reads.add_edge(node, nodes[read.0], ());
                }
            }
        }
        if reads.edge_count() == 0 {
            return;
        }
        let mut cycles = petgraph::algo::kosaraju_scc(&reads);
        cycles.retain(|cycle| cycle.len() > 1 || reads.contains_edge(cycle[0], cycle[0]));
        cycles.iter_mut().for_each(|cycle| cycle.sort());
        cycles.sort();
        for cycle in cycles {
            self.report_cycle(&cycle);
        }
        let mut order = Vec::with_capacity(count);
        let mut search = DfsPostOrder::empty(&reads);
        for &node in &nodes {
            search.move_to(node);
            order.extend(std::iter::from_fn(|| search.next(&reads)).map(NodeIndex::index));
        }
        let mut places = vec![0; count];
        for (place, &old) in order.iter().enumerate() {
            places[old] = place;
        }
        for term in self.names.values.values_mut() {
            if let Term::Parameter(id) = term {
                id.0 = places[id.0];
            }
        }
        self.graph.parameters = order.iter().map(|&old| self.graph.parameters[old].clone()).collect();
        self.declarations = order.iter().map(|&old| self.declarations[old]).collect();
    }

    fn report_cycle(&mut self, cycle: &[NodeIndex]) {
        let names = listed(cycle.iter().map(|node| &self.graph.parameters[node.index()].name));
        let (message, hint) = match cycle.len() {
            1 => (format!("the parameter {names} is defined by itself"), "give it a value that does not read it"),
            _ => (format!("the parameters {names} are defined by each other"), "give one of them a value of its own"),
        };
        self.report(self.declarations[cycle[0].index()].0.error(Code::ParameterCycle, message).with_hint(hint));
        for node in cycle {
            self.declarations[node.index()].1 = None;
        }
    }

    pub(super) fn read_declared_units(&mut self) {
        for (name, parameter) in &self.model.parameters {
            let site = Site::new("parameters", name);
            let like = match (&parameter.unit, &parameter.like) {
                (Some(unit), None) => quantity(Rational::one(), unit)
                    .map_err(|why| self.report(site.key("unit").error_within(Code::Syntax, why)))
                    .ok()
                    .map(|one| Formula::Leaf(Term::Quantity(one))),
                (None, like) => self.optional(like.as_ref(), site.key("like"), Scope::Anything),
                (Some(_), Some(_)) => {
                    let message = format!("{} has both `unit` and `like`", site.describe());
                    self.report(site.key("like").error(Code::Syntax, message).with_hint("keep one"));
                    None
                }
            };
            if let Some(like) = like
                && let Some(&Term::Parameter(parameter)) = self.names.values.get(&*normal_name(name))
            {
                self.graph.declared_units.push(DeclaredUnit { parameter, like });
            }
        }
        self.graph.declared_units.sort_by_key(|declared| declared.parameter);
    }

    pub(super) fn read_parameters_and_inputs(&mut self) {
        for (index, (site, value)) in std::mem::take(&mut self.declarations).into_iter().enumerate() {
            self.graph.parameters[index].value = self.optional(value, site, Scope::Constant);
        }
        let mut declared = self.model.inputs.iter().map(|(name, value)| (Site::new("inputs", name), value));
        for index in 0..self.graph.inputs.len() {
            let source = self.graph.inputs[index].source.map(|id| self.written(id));
            let source = source.map(|(site, element)| (site.key("value"), &element.value));
            if let Some((site, value)) = source.or_else(|| declared.next()) {
                self.graph.inputs[index].waveform = self.optional(value.as_ref(), site, Scope::Waveform);
            }
        }
    }
}
