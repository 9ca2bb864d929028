//! Finds the reference's inputs and outputs in a model that names them otherwise.

use halfarrow_core::graph::{Graph, build_graph};
use halfarrow_model::diagnostic::{Diagnostic, listed};
use halfarrow_model::{Model, Role};
use indexmap::IndexSet;

use super::Reference;

/// Each takes a run.
const MAX_ORDERS: usize = 24;
const MAX_VARIABLES: usize = 1000;
/// Gaps that differ by less than this part of a range are the solver's.
const NOISE: f64 = 1e-6;

/// A model's names for the reference's inputs and outputs, in their order.
#[derive(Clone)]
pub(super) struct Ends {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

impl Reference {
    /// A name that the model has is taken as it is. For the others, it takes what comes nearest in a run.
    pub(super) fn ends_in(&self, model: &Model) -> Result<Ends, String> {
        let (graph, _) = build_graph(model, &[]);
        let has_output = |name: &String| !build_graph(model, std::slice::from_ref(name)).1.iter().any(Diagnostic::is_error);
        let known = Vec::from_iter(self.outputs.iter().map(has_output));
        let mut orders = self.input_orders(&graph)?;
        if orders.len() == 1 && !known.contains(&false) {
            return Ok(Ends { inputs: orders.swap_remove(0), outputs: self.outputs.clone() });
        }
        let named = self.outputs.iter().zip(&known).filter(|pair| *pair.1).map(|pair| pair.0.clone());
        let nearest = |inputs: Vec<String>, is_thorough: bool| {
            let others = variables(model, &graph, is_thorough).into_iter().filter(|_| known.contains(&false));
            let tried = Ends { inputs, outputs: IndexSet::<String>::from_iter(named.clone().chain(others)).into_iter().collect() };
            let gaps = self.trials.gaps(model, &tried)?;
            let choice = |((name, &is_known), gaps): ((&String, &bool), &Vec<[f64; 2]>)| {
                let signed = [0, 1].into_iter().flat_map(|sign| tried.outputs.iter().zip(gaps).map(move |(it, gaps)| (it, sign, gaps[sign])));
                let signed = Vec::from_iter(signed.filter(|&(own, sign, gap)| !gap.is_nan() && (!is_known || (own == name && sign == 0))));
                let least = signed.iter().map(|choice| choice.2).reduce(f64::min)?;
                let (own, sign, _) = signed.into_iter().find(|choice| choice.2 <= least + NOISE)?;
                Some((if sign == 0 { own.clone() } else if own.contains([' ', '+', '-']) { format!("-({own})") } else { format!("-{own}") }, least))
            };
            let chosen: Vec<_> = self.outputs.iter().zip(&known).zip(&gaps).map(choice).collect::<Option<_>>()?;
            let total = chosen.iter().map(|choice| choice.1).sum::<f64>();
            Some((Ends { inputs: tried.inputs, outputs: chosen.into_iter().map(|choice| choice.0).collect() }, total))
        };
        // The rate of a dependent store may have no value at a step.
        let found = orders.iter().filter_map(|inputs| nearest(inputs.clone(), true).or_else(|| nearest(inputs.clone(), false)));
        let lacking = || listed(self.outputs.iter().zip(&known).filter(|pair| !pair.1).map(|pair| pair.0));
        let best = found.reduce(|best, next| if next.1 < best.1 - NOISE { next } else { best });
        best.map(|best| best.0).ok_or_else(|| match lacking() {
            names if names.is_empty() => "its inputs have other names, and it takes a run to match them, which fails".into(),
            names => format!("it lacks {names}, and it takes a run to find a match, which fails"),
        })
    }

    /// The ways to give each input that the model lacks one of its own that the reference lacks.
    fn input_orders(&self, graph: &Graph) -> Result<Vec<Vec<String>>, String> {
        let own = Vec::from_iter(graph.inputs.iter().map(|input| &input.name));
        let spare = Vec::from_iter(own.iter().filter(|name| self.graph.inputs.iter().all(|input| input.name != ***name)));
        let mut orders = vec![Vec::new()];
        for input in &self.inputs {
            let choices = if own.contains(&input) { vec![input] } else { Vec::from_iter(spare.iter().map(|name| **name)) };
            let longer = |order: &Vec<String>| {
                let free = choices.iter().filter(|name| !order.contains(name));
                Vec::from_iter(free.map(|&name| [&order[..], std::slice::from_ref(name)].concat()))
            };
            orders = orders.iter().flat_map(longer).take(MAX_ORDERS + 1).collect();
            if orders.is_empty() {
                return Err(format!("it has no source or input that could stand for `{input}`"));
            }
        }
        match orders.len() > MAX_ORDERS {
            true => Err(format!("it has too many inputs of other names to match; name them {}", listed(&self.inputs))),
            false => Ok(orders),
        }
    }
}

/// The likeliest first: what the model itself shows, then its stores' variables, and then all others.
fn variables(model: &Model, graph: &Graph, is_thorough: bool) -> Vec<String> {
    let mut all = Vec::from_iter(graph.element_ids().flat_map(|element| graph.variables_of(element)));
    let is_plain = |it: &halfarrow_core::graph::Variable| {
        let kind = graph[it.element].kind;
        kind.is_store() && [kind.state(), kind.co_energy_variable()].contains(&Some(it.role))
    };
    all.retain(|it| is_thorough || is_plain(it));
    all.sort_by_key(|it| (!is_plain(it), matches!(it.role, Role::Power | Role::Energy)));
    let signals = graph.signals.iter().map(|signal| signal.name.clone());
    let shown = model.simulation.outputs.iter().cloned().chain(signals);
    shown.chain(all.into_iter().map(|it| graph.variable_name(it))).take(MAX_VARIABLES).collect()
}
