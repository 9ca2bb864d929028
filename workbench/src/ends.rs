//! Which outputs to show, and which transfer function to offer first, while the user has chosen none.

use std::cmp::Reverse;

use halfarrow_core::graph::{ElementId, Formula, Graph, InputId, Role, Term, Variable};
use halfarrow_core::system::{Dynamics, Update};
use halfarrow_model::{Kind, Model};
use halfarrow_symbolic::{Expr, Function, Node};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiled::Compiled;

/// So many outputs are shown unasked.
const MAX_USUAL: usize = 4;
/// Each output that is ranked takes a pass over the equations.
const MAX_RANKED: usize = 48;

/// What an output tells of an input, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Response {
    /// It does not read the input, or only through a switching condition.
    None,
    /// It is the input, or its negative.
    Identity,
    Static,
    /// The input drives a state, a sample or a delay that the output reads.
    Dynamic,
}

/// What an input is there for, the least telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// A train of pulses that feeds no store with power, or the time that a part goes by.
    Clock,
    /// A constant, such as a supply or a weight.
    Bias,
    Excitation,
    SetPoint,
}

/// What a reader would look at first: the file's outputs, or else its signals, or what its stores show.
pub fn usual_outputs(model: &Model, graph: &Graph) -> Vec<String> {
    if !model.simulation.outputs.is_empty() {
        return model.simulation.outputs.clone();
    }
    if !graph.signals.is_empty() {
        let count = Some(model.signals.len()).filter(|&count| count > 0).unwrap_or(MAX_USUAL);
        return graph.signals.iter().take(count.min(MAX_USUAL)).map(|signal| signal.name.clone()).collect();
    }
    let kinds: [fn(Kind) -> bool; 4] = [Kind::is_inertia, Kind::is_store, is_passive, |_| true];
    kinds.into_iter().map(|wanted| variables(graph, wanted)).find(|names| !names.is_empty()).unwrap_or_default()
}

/// The transfer functions to offer.
#[derive(Default)]
pub struct Offer {
    /// Each input with each output, the most telling first.
    pub pairs: Vec<(String, String)>,
    /// Where no pair tells anything and the model has a control loop: the signal at which to cut that.
    pub cut: Option<String>,
}

/// Besides the usual outputs it tries the other signals and some variables, since the usual ones may only repeat an input.
pub fn offer(model: &Compiled) -> Offer {
    let bare = model.derive(&[]);
    let graph = bare.graph();
    if bare.analysis.system.is_none() {
        return Offer::default();
    } else if graph.inputs.is_empty() {
        return Offer { pairs: Vec::new(), cut: controller(graph) };
    }
    let usual = usual_outputs(model.model(), graph);
    let signals = model.model().signals.keys().take(MAX_RANKED / 2).cloned();
    let others = signals.chain(variables(graph, Kind::is_store)).chain(variables(graph, is_passive));
    let outputs = Vec::from_iter(IndexSet::<String>::from_iter(usual.iter().cloned().chain(others)));
    let derived = model.derive(&outputs);
    match &derived.analysis.system {
        Some(system) => offer_among(derived.graph(), system),
        // The job that is asked for these says what is wrong with them.
        None => {
            Offer { pairs: usual.into_iter().map(|output| (graph.inputs[0].name.clone(), output)).collect(), cut: None }
        }
    }
}

/// For just the graph's outputs. Pairs that tell as much stay in the file's order.
pub(crate) fn offer_among(graph: &Graph, system: &Dynamics) -> Offer {
    let purposes = Vec::from_iter((0..graph.inputs.len()).map(|input| purpose(graph, system, InputId(input))));
    let feeds = feeds(system);
    let is_named_output = |name: &str| name.to_lowercase().split('_').any(|word| matches!(word, "out" | "output"));
    let mut outputs = Vec::from_iter(graph.outputs.iter().zip(&system.outputs));
    outputs.sort_by_key(|(output, _)| !is_named_output(&output.name));
    let mut pairs = Vec::new();
    let mut tells_anything = false;
    for (place, (output, &value)) in outputs.into_iter().enumerate() {
        let read = if place < MAX_RANKED { upstream(system, &feeds, value) } else { FxHashSet::default() };
        for (index, input) in graph.inputs.iter().enumerate() {
            let symbols = &system.inputs[index].symbols;
            let is_read = |is_dynamic| symbols.iter().any(|symbol| read.contains(&(symbol.expr(), is_dynamic)));
            let response = match () {
                _ if is_read(true) => Response::Dynamic,
                _ if without_sign(system, value) == symbols[0].expr() => Response::Identity,
                _ if is_read(false) => Response::Static,
                _ => Response::None,
            };
            let is_telling = response > Response::Identity && purposes[index] != Purpose::Clock;
            tells_anything |= is_telling;
            let rank = (is_telling, response, purposes[index]);
            pairs.push(((Reverse(rank), index, place), (input.name.clone(), output.name.clone())));
        }
    }
    pairs.sort_by_key(|pair| pair.0);
    let cut = if tells_anything { None } else { controller(graph) };
    Offer { pairs: pairs.into_iter().map(|pair| pair.1).collect(), cut }
}

/// A signal in a loop that drives a source. A law of physics that reads a variable is no control loop.
fn controller(graph: &Graph) -> Option<String> {
    let sources = graph.elements.iter().filter(|element| element.kind.is_source() && !element.name.contains('.'));
    let read = sources.flat_map(|source| source.law.formulas()).flat_map(Formula::leaves);
    let drives =
        Vec::from_iter(read.filter_map(|term| if let &Term::Signal(id) = term { Some(&graph[id].name) } else { None }));
    (!drives.is_empty()).then(|| graph.loop_cuts())?.into_iter().find(|cut| drives.contains(&cut))
}

fn is_passive(kind: Kind) -> bool {
    !kind.is_junction() && !kind.is_source()
}

/// One for each of the first few elements of a kind.
fn variables(graph: &Graph, wanted: fn(Kind) -> bool) -> Vec<String> {
    let name = |element: ElementId| {
        let role = graph[element].kind.co_energy_variable().unwrap_or(Role::Flow);
        graph.variable_name(Variable { element, role, port: 0 })
    };
    graph.element_ids().filter(|&element| wanted(graph[element].kind)).take(MAX_USUAL).map(name).collect()
}

fn without_sign(system: &Dynamics, value: Expr) -> Expr {
    match system.arena.node(value) {
        Node::Product(factors) if factors.len() == 2 && system.arena.as_integer(factors[0]) == Some(-1) => factors[1],
        _ => value,
    }
}

fn purpose(graph: &Graph, system: &Dynamics, input: InputId) -> Purpose {
    let arena = &system.arena;
    let waveform = system.inputs[input.0].waveform;
    let repeats = |node: &Expr| matches!(arena.node(*node), Node::Call(Function::Square | Function::Mod, _));
    let is_train = arena.pending(waveform.as_slice(), |_| false).iter().any(repeats);
    match graph[input].source {
        None if graph[input].name.ends_with(".clock") => Purpose::Clock,
        source if is_train && !source.is_some_and(|source| is_bonded_to_a_store(graph, source)) => Purpose::Clock,
        _ if waveform.is_some_and(|waveform| !arena.varies(waveform)) => Purpose::Bias,
        Some(_) => Purpose::Excitation,
        None => Purpose::SetPoint,
    }
}

fn is_bonded_to_a_store(graph: &Graph, source: ElementId) -> bool {
    let mut reached = IndexSet::from([source]);
    let mut next = 0;
    while let Some(&element) = reached.get_index(next) {
        if graph[element].kind.is_store() {
            return true;
        }
        reached.extend(graph[element].ports.iter().map(|&bond| graph[bond].other_end(element)));
        next += 1;
    }
    false
}

/// By symbol: what gives it its value, and whether it does so through time.
type Feeds<'a> = FxHashMap<Expr, (&'a [Expr], bool)>;

fn feeds(system: &Dynamics) -> Feeds<'_> {
    let states = system.states().iter().map(|state| (state.symbol, &state.rate));
    let samples = system.discretes.iter().filter_map(|held| match &held.update {
        Update::Sample { input, .. } => Some((held.symbol, input)),
        Update::Mode { .. } => None,
    });
    let delays = system.delays.iter().flat_map(|delay| delay.symbols().map(|symbol| (symbol, &delay.input)));
    let memories = states.chain(samples).chain(delays);
    let memories = memories.map(|(symbol, feed)| (symbol.expr(), (std::slice::from_ref(feed), true)));
    let unknowns = system
        .implicit
        .iter()
        .flat_map(|block| block.unknowns.iter().map(|unknown| (unknown.expr(), (&block.residuals[..], false))));
    memories.chain(unknowns).collect()
}

/// All that a small change of `value` can come from, each with whether the way leads through time.
fn upstream(system: &Dynamics, feeds: &Feeds, value: Expr) -> FxHashSet<(Expr, bool)> {
    let arena = &system.arena;
    let mut found = FxHashSet::from_iter([(value, false)]);
    let mut unread = vec![(value, false)];
    while let Some((expr, is_dynamic)) = unread.pop() {
        let (operands, has_memory) = match arena.node(expr) {
            Node::Symbol(_) => feeds.get(&expr).copied().unwrap_or_default(),
            Node::Call(Function::If, operands) => (&operands[1..], false),
            // A linear analysis passes small signals through a staircase.
            Node::Call(Function::Floor | Function::Round, operands) => (&operands[..], false),
            Node::Call(function, _) if function.is_stepwise() => continue,
            node => (node.operands(), false),
        };
        let next = operands.iter().filter(|&&operand| arena.varies(operand));
        unread.extend(next.map(|&operand| (operand, is_dynamic || has_memory)).filter(|&next| found.insert(next)));
    }
    found
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use halfarrow_exchange::import::import_as;
    use halfarrow_model::{examples, parse_model};

    use super::*;

    fn first(model: Model) -> String {
        match offer(&Compiled::new(model, String::new())) {
            Offer { cut: Some(cut), .. } => format!("the loop at {cut}"),
            Offer { pairs, .. } => format!("{}/{}", pairs[0].1, pairs[0].0),
        }
    }

    fn first_of_netlist(cards: &str) -> String {
        first(import_as(Path::new("a.cir"), &format!("title\n{cards}\n.end\n"), None).model.unwrap())
    }

    #[test]
    fn each_example_offers_its_own_first_output_or_its_control_loop() {
        for example in examples::all() {
            let model = parse_model(example.text).0.unwrap();
            let start = match example.name {
                "servo-axis" | "belt-stage" => "the loop at drive".into(),
                "conveyor" => "speed/wanted".into(),
                "buck" | "boost" => "v/Vin".into(),
                _ => format!("{}/", model.simulation.outputs[0]),
            };
            let offered = first(model);
            assert!(offered.starts_with(&start), "{}: {offered}", example.name);
        }
    }

    #[test]
    fn an_output_that_repeats_the_input_is_passed_over() {
        assert_eq!(first_of_netlist("V1 in 0 1\nR1 in a 1k\nR2 a 0 1k"), "v_a/V1");
        assert_eq!(first_of_netlist("V1 in 0 1\nR1 in a 1k\nR2 a 0 1k\nR3 in b 1k\nC1 b 0 1u"), "v_b/V1");
        assert_eq!(first_of_netlist("V1 in 0 1\nR1 in a 1k\nL1 a out 1m\nC1 out 0 1u"), "v_out/V1");
    }

    #[test]
    fn a_clock_and_a_supply_give_way_to_the_signal() {
        let clock = "Vg g 0 PULSE(0 5 0 1n 1n 5u 10u)";
        let chopper = "V1 in 0 12\nS1 in a g 0 sw\n.model sw SW(Ron=1 Roff=1Meg Vt=2.5)\nR1 a b 1k\nC1 b 0 1u";
        assert_eq!(first_of_netlist(&format!("{clock}\n{chopper}")), "v_a/V1");
        let summer = "Vcc p 0 12\nR1 p a 1k\nV2 in 0 SIN(0 1 50)\nR2 in a 1k\nC1 a 0 1u";
        assert_eq!(first_of_netlist(summer), "v_a/V2");
        assert_eq!(
            first_of_netlist(&format!("{clock}\nR1 g a 1k\nC1 a 0 1u")),
            "v_a/Vg",
            "here the pulses are the signal"
        );
    }
}
