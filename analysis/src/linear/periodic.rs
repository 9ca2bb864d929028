//! Finds the switches and piecewise functions that a periodic waveform drives. No point in time stands for a model
//! that has one, since small signals pass it only on average.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::Dynamics;
use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};
use rustc_hash::FxHashSet;

/// What to call a periodic switch on a path from one of `inputs`, or from any input if there are none.
/// `changes_mode` tells whether the ideal switches ever move.
pub fn periodic_switch(
    graph: &Graph,
    system: &Dynamics,
    inputs: &[String],
    changes_mode: impl FnOnce() -> bool,
) -> Option<String> {
    let periodic = periodic_nodes(system);
    if periodic.is_empty() {
        return None;
    }
    if let Some(exit) = system.exits.iter().find(|exit| periodic.contains(&exit.when))
        && changes_mode()
    {
        return Some(format!("`{}`", graph.switch_name(exit.switch)));
    }
    let arena = &system.arena;
    let is_chosen = |name: &String| inputs.is_empty() || inputs.iter().any(|chosen| chosen.trim() == name);
    let chosen = graph.inputs.iter().zip(&system.inputs).filter(|(written, _)| is_chosen(&written.name));
    let steady_inputs = chosen.map(|(_, input)| input.symbols[0]).filter(|input| !periodic.contains(&input.expr()));
    let path = Vec::from_iter(system.states().iter().map(|state| state.symbol).chain(steady_inputs));
    let mut roots =
        Vec::from_iter(system.states().iter().map(|state| state.rate).chain(system.outputs.iter().copied()));
    roots.extend(system.without_run_blocks().implicit.into_iter().flat_map(|block| block.residuals));

    // A source's own waveform may go into any law, so only time itself and the other inputs count as driving.
    let gates = Vec::from_iter(
        system
            .inputs
            .iter()
            .filter(|input| input.waveform.is_some_and(|waveform| is_chopped(arena, waveform, &periodic)))
            .map(|input| input.symbols[0]),
    );
    let mut on_path = FxHashSet::from_iter(path.iter().map(|symbol| symbol.expr()));
    on_path.extend(system.implicit.iter().flat_map(|block| &block.unknowns).map(|unknown| unknown.expr()));
    let mut driven = FxHashSet::default();
    let mut switching = FxHashSet::from_iter(gates.iter().map(|gate: &Symbol| gate.expr()));
    let nodes = arena.pending(&roots, |expr| !arena.varies(expr));
    for expr in nodes {
        let node = arena.node(expr);
        let operands = node.operands();
        let reads = |set: &FxHashSet<Expr>| operands.iter().any(|operand| set.contains(operand));
        let is_piecewise = matches!(node, Node::Call(function, _) if function.is_piecewise());
        let is_driven = reads(&driven) || repeats(arena, system.time, expr);
        let multiplies = matches!(node, Node::Product(_) | Node::Call(Function::If, _))
            && operands.iter().any(|gate| switching.contains(gate) && !on_path.contains(gate))
            && reads(&on_path);
        if multiplies || (is_piecewise && is_driven && reads(&on_path)) {
            let signal = graph
                .signals
                .iter()
                .zip(&system.signals)
                .find(|(_, value)| **value == expr || operands.contains(value));
            return Some(signal.map_or("a waveform that chops".into(), |(signal, _)| format!("`{}`", signal.name)));
        }
        let is_switching = (is_piecewise && is_driven) || reads(&switching);
        let is_on_path = reads(&on_path);
        driven.extend(is_driven.then_some(expr));
        switching.extend(is_switching.then_some(expr));
        on_path.extend(is_on_path.then_some(expr));
    }
    None
}

/// The nodes that read a periodic function of time, directly or through an input.
pub(super) fn periodic_nodes(system: &Dynamics) -> FxHashSet<Expr> {
    let arena = &system.arena;
    let mut timed = FxHashSet::from_iter([system.time.expr()]);
    let mut periodic = FxHashSet::default();
    let visit = |roots: &[Expr], timed: &mut FxHashSet<Expr>, periodic: &mut FxHashSet<Expr>| {
        for expr in arena.pending(roots, |expr| !arena.varies(expr)) {
            let node = arena.node(expr);
            let reads_time = node.operands().iter().any(|operand| timed.contains(operand));
            let is_periodic = (reads_time && is_periodic_function(node))
                || node.operands().iter().any(|operand| periodic.contains(operand));
            timed.extend(reads_time.then_some(expr));
            periodic.extend(is_periodic.then_some(expr));
        }
    };
    visit(&Vec::from_iter(system.inputs.iter().filter_map(|input| input.waveform)), &mut timed, &mut periodic);
    let inputs =
        system.inputs.iter().filter(|input| input.waveform.is_some_and(|waveform| periodic.contains(&waveform)));
    periodic.extend(Vec::from_iter(inputs.flat_map(|input| &input.symbols).map(|symbol| symbol.expr())));
    let rates = system.states().iter().map(|state| state.rate).chain(system.outputs.iter().copied());
    let residuals = system.implicit.iter().flat_map(|block| block.residuals.iter().copied());
    visit(
        &Vec::from_iter(rates.chain(residuals).chain(system.exits.iter().map(|exit| exit.when))),
        &mut timed,
        &mut periodic,
    );
    periodic
}

fn is_periodic_function(node: &Node) -> bool {
    matches!(node, Node::Call(Function::Mod | Function::Square | Function::Sin | Function::Cos, _))
}

fn repeats(arena: &Arena, time: Symbol, expr: Expr) -> bool {
    let node = arena.node(expr);
    is_periodic_function(node) && arena.variables(&node.operands()[..1]) == [time]
}

/// Whether a waveform is periodic and has jumps.
fn is_chopped(arena: &Arena, waveform: Expr, periodic: &FxHashSet<Expr>) -> bool {
    let is_step = |expr: &Expr| {
        periodic.contains(expr) && matches!(arena.node(*expr), Node::Call(function, _) if function.is_stepwise())
    };
    arena.pending(&[waveform], |expr| !arena.varies(expr)).iter().any(is_step)
}
