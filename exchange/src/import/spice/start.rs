//! How the run starts and when it stops, by SPICE's rules.

use halfarrow_core::analyse;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::{BlockKind, Kind, Model, Signal};
use halfarrow_sim::{Settings, StartFrom, rounded, simulate};
use petgraph::unionfind::UnionFind;

use super::circuit::{Branch, Circuit, GROUND, element};
use super::term::Term;
use super::{Dialect, Fault, graph};

/// SPICE starts from the operating point, with the nodes of `.ic` held. With `uic` it starts from the given values, as
/// Lcapy does where there are any.
pub fn settle(circuit: &mut Circuit) -> Result<(), Fault> {
    let has_given = |circuit: &Circuit| circuit.branches.iter().any(|branch| branch.initial.is_some());
    let mut is_from_given = has_given(circuit) && !circuit.settings.has_other_analysis;
    if let Some(transient) = &circuit.settings.transient {
        let stop = transient.stop.value.filter(|&stop| stop > 0.0);
        let stop = stop.ok_or_else(|| transient.card.error(Code::Syntax, "its stop time is not a positive number"))?;
        circuit.model.simulation.stop = Some(Term::from(stop).written());
        is_from_given = transient.is_from_given;
        if circuit.branches.iter().any(|branch| branch.initial.as_ref().is_some_and(|value| value.value != Some(0.0)))
            && !is_from_given
            && circuit.deck.dialect == Dialect::Ngspice
        {
            circuit.warnings.push(transient.card.warning("with no `uic`, ngspice does not use the values of `IC=`"));
        }
    } else if circuit.settings.has_other_analysis && circuit.deck.dialect == Dialect::Ngspice {
        // It holds the nodes only for a transient run.
        circuit.settings.voltages.clear();
    }
    if !is_from_given && circuit.deck.dialect == Dialect::Ngspice {
        circuit.branches.iter_mut().for_each(|branch| branch.initial = None);
    }
    for (key, value, card) in &circuit.settings.currents {
        let inductor = circuit.branches.iter_mut().find(|branch| branch.key == *key && branch.element.kind == Kind::I);
        let missing = || card.error(Code::UnknownName, "it gives a current to something that is no inductor");
        inductor.ok_or_else(missing)?.initial = Some(value.clone());
    }
    if is_from_given {
        start_from_given(circuit);
        return Ok(());
    }
    let is_held = has_given(circuit) || !circuit.settings.voltages.is_empty() || !circuit.held_blocks.is_empty();
    if is_held || !circuit.settings.guesses.is_empty() {
        hold(circuit)?;
    }
    circuit.model.simulation.from = (!is_held).then(|| "steady".into());
    Ok(())
}

fn start_from_given(circuit: &mut Circuit) {
    let Circuit { settings, nodes, branches, .. } = circuit;
    let voltage = |node: usize| {
        let outer = std::iter::successors(Some(node), |&node| nodes[node].terminal).last();
        settings
            .guesses
            .iter()
            .chain(&settings.voltages)
            .rfind(|start| Some(start.0) == outer)
            .map(|start| start.1.clone())
    };
    for branch in branches.iter_mut().filter(|branch| branch.element.kind == Kind::C && branch.initial.is_none()) {
        branch.initial = match branch.nodes.map(voltage) {
            [plus, None] => plus,
            [plus, Some(minus)] => Some(plus.unwrap_or(0.0.into()) - minus),
        };
    }
    // Left without a value, a store would follow one that it is tied to.
    if branches.iter().any(|branch| branch.initial.is_some()) {
        let stores = branches.iter_mut().filter(|branch| branch.element.kind.is_store());
        stores.for_each(|store| _ = store.initial.get_or_insert(0.0.into()));
    }
}

/// Gives each store its value at the operating point that has the given voltages and currents held. The nodes of `.nodeset`
/// are held first, and then let go.
fn hold(circuit: &mut Circuit) -> Result<(), Fault> {
    let given = Vec::from_iter(circuit.branches.iter_mut().map(|branch| branch.initial.take()));
    let Some(card) =
        circuit.settings.start_card.or(circuit.settings.transient.as_ref().map(|transient| transient.card))
    else {
        return solve_held(circuit, &given, &[])
            .map_err(|why| why.unwrap_or_else(|| Diagnostic::error(Code::NoSteadyState, NO_POINT).into()));
    };
    let explained = |why: Option<Fault>| {
        why.unwrap_or_else(|| card.error(Code::NoSteadyState, NO_POINT).with_hint("add `uic` to `.tran`").into())
    };
    let guesses = circuit.settings.guesses.clone();
    let voltages = circuit.settings.voltages.clone();
    let [sources, shorts] = [false, true].map(|has_inductors| fixed_nodes(circuit, &given, has_inductors));
    if let Some((node, _)) =
        voltages.iter().find(|start| shorts.equiv(start.0, GROUND) && !sources.equiv(start.0, GROUND))
    {
        let name = excerpt(&circuit.nodes[*node].name);
        let cause = format!(
            "an inductor shorts the node `{name}` at the operating point, so holding it leaves the current undecided"
        );
        return Err(card.error(Code::Singular, &cause).with_hint("add `uic` to `.tran`, or leave the node out").into());
    }
    if !guesses.is_empty() {
        if !circuit.branches.iter().any(|branch| branch.element.kind.is_store()) && circuit.has_formula {
            return Err(card.unsupported("a choice of operating point in a circuit with no capacitor or inductor"));
        }
        solve_held(circuit, &given, &[guesses, voltages.clone()].concat()).map_err(explained)?;
    }
    if !voltages.is_empty() || given.iter().any(Option::is_some) || !circuit.held_blocks.is_empty() {
        solve_held(circuit, &given, &voltages).map_err(explained)?;
    }
    Ok(())
}

const NO_POINT: &str = "no operating point is found with the given voltages and currents held";

/// `given` is by branch. The error is `None` if the graph is sound.
fn solve_held(circuit: &mut Circuit, given: &[Option<Term>], voltages: &[(usize, Term)]) -> Result<(), Option<Fault>> {
    let original = circuit.branches.clone();
    let mut fixed = fixed_nodes(circuit, given, true);
    let mut holders = Vec::new();
    for (node, value) in voltages.iter().rev().filter(|start| fixed.union(start.0, GROUND)) {
        let name = circuit.names.claim("holder");
        holders.push(Branch {
            key: String::new(),
            name,
            nodes: [*node, GROUND],
            element: element(Kind::Se, Some(value)),
            initial: None,
        });
    }
    for (branch, value) in circuit.branches.iter_mut().zip(given).filter(|pair| pair.1.is_some()) {
        if branch.element.kind == Kind::I {
            branch.element = element(Kind::Sf, value.as_ref());
        } else if fixed.union(branch.nodes[0], branch.nodes[1]) {
            branch.element = element(Kind::Se, value.as_ref());
        }
    }
    let built = graph::build(circuit, &holders);
    circuit.branches = original;
    let mut built = built?;
    for (name, output) in &circuit.held_blocks {
        built.model.signals.insert(name.clone(), Signal::Expression(output.written()));
    }
    let stores =
        Vec::from_iter(circuit.branches.iter_mut().zip(built.probes).filter(|pair| pair.0.element.kind.is_store()));
    let outputs = stores
        .iter()
        .map(|(store, probe)| if store.element.kind == Kind::C { &probe.voltage } else { &probe.current }.0.clone());
    let blocks = Vec::from_iter(circuit.model.signals.iter_mut().filter_map(|(name, signal)| match signal {
        _ if circuit.held_blocks.contains_key(name) => None,
        Signal::Block(block) if [BlockKind::Delay, BlockKind::Transfer].contains(&block.kind) => Some((name, block)),
        _ => None,
    }));
    // A transfer function is at rest if its first state is.
    let memories = blocks.iter().map(|(name, block)| match block.kind {
        BlockKind::Delay => name.to_string(),
        _ => format!("{name}.x1"),
    });
    let values = steady_values(&built.model, &Vec::from_iter(outputs.chain(memories))).ok_or(None)?;
    let mut values = values.into_iter().map(|value| Term::from(rounded(value, 12).parse().unwrap_or(value)));
    for ((store, _), value) in stores.into_iter().zip(&mut values) {
        store.initial = Some(value);
    }
    for ((name, block), value) in blocks.into_iter().zip(values) {
        if block.kind == BlockKind::Delay {
            block.values.insert("initial", value.written());
        } else if value.value != Some(0.0) {
            let cause = format!(
                "the transfer function `{name}` is not at rest with the given values held, and can only start from rest"
            );
            return Err(Some(Diagnostic::error(Code::Unsupported, cause).with_hint("add `uic` to `.tran`").into()));
        }
    }
    Ok(())
}

/// The sets of nodes whose differences are fixed at the operating point, and so cannot be held.
fn fixed_nodes(circuit: &Circuit, given: &[Option<Term>], has_inductors: bool) -> UnionFind<usize> {
    let mut fixed = UnionFind::new(circuit.nodes.len());
    for (branch, given) in circuit.branches.iter().zip(given) {
        if branch.element.kind == Kind::Se || (has_inductors && branch.element.kind == Kind::I && given.is_none()) {
            fixed.union(branch.nodes[0], branch.nodes[1]);
        }
    }
    fixed
}

fn steady_values(model: &Model, outputs: &[String]) -> Option<Vec<f64>> {
    if outputs.is_empty() {
        return Some(vec![]);
    }
    let analysis = analyse(model, outputs);
    let settings = Settings { stop: Some(1e-30), points: 2, from: StartFrom::Steady, ..Settings::default() };
    let run = simulate(&analysis.graph, analysis.system.as_ref()?, &settings, &mut |_| true);
    run.outputs.iter().map(|series| series.values.first().copied()).collect::<Option<_>>().filter(|_| !run.has_failed())
}
