//! The routines for what happens in an instant: the start, jumps, samples and events.

use halfarrow_core::system::{Check, System, Update};
use halfarrow_symbolic::{Expr, Function, Slot, Symbol};
use petgraph::graph::DiGraph;

use super::jacobian::Jacobian;
use super::routine::{Builder, Routine};
use super::switches::Rewriter;

pub struct Discrete {
    pub given: Routine,
    /// For each tie, the terms of its checks and then its followers' values.
    pub ties: Routine,
    /// The terms of the jump's checks.
    pub jump_checks: Routine,
    /// The values after a jump, and then each impulse's effort and flow.
    pub jump: Routine,
    pub modes: Assignment,
    /// In an order in which a sample follows those that it reads. Samples that read each other are in one group.
    pub samples: Vec<SampleGroup>,
    pub events: Vec<Assignment>,
    /// The events' conditions, and then the assumptions.
    pub conditions: Routine,
    /// By event.
    pub dwells: Routine,
    /// In a steady state each sample and delay equals its input. These are the rates and then those shortfalls, and
    /// their Jacobian by the states, the samples and the delays. A model with neither has none.
    pub sampled_rest: Option<(Routine, Jacobian)>,
}

pub struct Assignment {
    pub targets: Vec<Slot>,
    pub values: Routine,
}

pub struct SampleGroup {
    pub update: Assignment,
    pub periods: Routine,
    pub names: Vec<String>,
}

impl Discrete {
    pub fn compile(
        builder: &mut Builder,
        rewriter: &mut Rewriter,
        system: &System,
        rates: &[Expr],
        conditions: &[Expr],
    ) -> Self {
        let terms = |checks: &[Check]| checks.iter().flat_map(|check| check.terms.clone()).collect::<Vec<Expr>>();
        let ties = system.start.ties.iter();
        let ties = ties.flat_map(|tie| terms(&tie.checks).into_iter().chain(tie.followers.iter().map(|pair| pair.1)));
        let impulses = system.jump.impulses.iter().flat_map(|(_, pair)| [pair.effort, pair.flow]);
        let (mut modes, mut samples) = (Vec::new(), Vec::new());
        for block in system.discretes.chunk_by(|a, b| a.signal == b.signal) {
            let mut own = Vec::new();
            for discrete in block {
                match discrete.update {
                    Update::Mode { initial } => modes.push((discrete.symbol, initial)),
                    Update::Sample { input, period } => {
                        own.push((discrete.symbol, rewriter.apply(&mut builder.arena, input), period));
                    }
                }
            }
            samples.extend((!own.is_empty()).then_some(own));
        }
        let groups = in_reading_order(builder, &samples);
        Self {
            given: builder.rewritten(rewriter, system.start.given.clone()),
            ties: builder.rewritten(rewriter, ties),
            jump_checks: builder.rewritten(rewriter, terms(&system.jump.checks)),
            jump: builder.rewritten(rewriter, system.jump.after.iter().map(|pair| pair.1).chain(impulses)),
            modes: assignment(builder, rewriter, &modes),
            events: system.events.iter().map(|event| assignment(builder, rewriter, &event.set)).collect(),
            conditions: builder.routine(conditions),
            dwells: builder.rewritten(rewriter, system.events.iter().map(|event| event.dwell.unwrap_or(Expr::ZERO))),
            samples: groups.iter().map(|group| sample_group(builder, rewriter, group)).collect(),
            sampled_rest: (!groups.is_empty() || !system.delays.is_empty()).then(|| {
                let (mut roots, mut columns) =
                    (rates.to_vec(), Vec::from_iter(system.states().iter().map(|x| x.symbol)));
                let delays = Vec::from_iter(system.delays.iter().map(|delay| {
                    let time = builder.arena.call(Function::If, &[delay.time, delay.time, Expr::ONE]);
                    (delay.symbol, rewriter.apply(&mut builder.arena, delay.input), time)
                }));
                for (held, input, period) in groups.concat().into_iter().chain(delays) {
                    let shortfall = builder.arena.sub(input, held.expr());
                    roots.push(builder.arena.div(shortfall, period));
                    columns.push(held);
                }
                (builder.routine(&roots), builder.jacobian(&roots, &columns))
            }),
        }
    }
}

/// The held symbol, its input and its period.
type Sample = (Symbol, Expr, Expr);

fn assignment(builder: &mut Builder, rewriter: &mut Rewriter, pairs: &[(Symbol, Expr)]) -> Assignment {
    Assignment {
        targets: pairs.iter().map(|pair| builder.slot(pair.0.expr())).collect(),
        values: builder.rewritten(rewriter, pairs.iter().map(|pair| pair.1)),
    }
}

fn sample_group(builder: &mut Builder, rewriter: &mut Rewriter, group: &[Sample]) -> SampleGroup {
    let inputs: Vec<Expr> = group.iter().map(|sample| sample.1).collect();
    let targets = group.iter().map(|sample| builder.slot(sample.0.expr())).collect();
    SampleGroup {
        update: Assignment { targets, values: builder.routine(&inputs) },
        periods: builder.rewritten(rewriter, group.iter().map(|sample| sample.2)),
        names: group.iter().map(|sample| builder.arena.name(sample.0).into()).collect(),
    }
}

/// The values that one block holds are read together, so each gets the others' old values.
fn in_reading_order(builder: &mut Builder, blocks: &[Vec<Sample>]) -> Vec<Vec<Sample>> {
    let mut reading = DiGraph::<&[Sample], ()>::new();
    let nodes: Vec<_> = blocks.iter().map(|samples| reading.add_node(samples)).collect();
    for &reader in &nodes {
        let (needed, _) = builder.gather(&Vec::from_iter(reading[reader].iter().map(|sample| sample.1)));
        for (samples, &read) in blocks.iter().zip(&nodes) {
            if samples.iter().any(|sample| needed.contains(&sample.0.expr())) {
                reading.add_edge(reader, read, ());
            }
        }
    }
    let groups = petgraph::algo::kosaraju_scc(&reading);
    groups.iter().map(|group| group.iter().flat_map(|&node| reading[node]).copied().collect()).collect()
}
