//! The routines for what happens in an instant: the start, jumps, samples and events.

use halfarrow_core::system::{Check, RunSystem, Update};
use halfarrow_symbolic::{Expr, Function, Slot, Symbol};

use super::jacobian::Jacobian;
use super::rewrite::Rewriter;
use super::routine::{Routine, RoutineBuilder};

pub struct Discrete {
    pub given: Routine,
    /// For each group of initial values that are tied together: the terms of its checks, and then the values of its
    /// followers.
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
    /// Indexed by event.
    pub dwells: Routine,
    /// The equations of a steady state, in which each sample and delay equals its input. The routine gives the rates
    /// and then those differences, and the Jacobian is by the states, the samples and the delays. `None` if the model
    /// has no sample and no delay.
    pub steady_equations: Option<(Routine, Jacobian)>,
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
        builder: &mut RoutineBuilder,
        rewriter: &mut Rewriter,
        system: &RunSystem,
        rates: &[Expr],
        conditions: &[Expr],
    ) -> Self {
        let terms = |checks: &[Check]| checks.iter().flat_map(|check| check.terms.clone()).collect::<Vec<Expr>>();
        let ties = system.start().ties.iter();
        let ties = ties.flat_map(|tie| terms(&tie.checks).into_iter().chain(tie.followers.iter().map(|pair| pair.1)));
        let impulses = system.jump().impulses.iter().flat_map(|(_, pair)| [pair.effort, pair.flow]);
        let modes = Vec::from_iter(system.discretes.iter().filter_map(|held| match held.update {
            Update::Mode { initial } => Some((held.symbol, initial)),
            Update::Sample { .. } => None,
        }));
        let mut sample = |place: usize| match system.discretes[place].update {
            Update::Sample { input, period } => {
                Some((system.discretes[place].symbol, rewriter.apply(&mut builder.arena, input), period))
            }
            Update::Mode { .. } => None,
        };
        let groups: Vec<Vec<Sample>> = system
            .sample_groups()
            .into_iter()
            .map(|group| group.into_iter().filter_map(&mut sample).collect())
            .collect();
        Self {
            given: builder.rewritten(rewriter, system.start().given.clone()),
            ties: builder.rewritten(rewriter, ties),
            jump_checks: builder.rewritten(rewriter, terms(&system.jump().checks)),
            jump: builder.rewritten(rewriter, system.jump().after.iter().map(|pair| pair.1).chain(impulses)),
            modes: assignment(builder, rewriter, &modes),
            events: system.events.iter().map(|event| assignment(builder, rewriter, &event.set)).collect(),
            conditions: builder.routine(conditions),
            dwells: builder.rewritten(rewriter, system.events.iter().map(|event| event.dwell.unwrap_or(Expr::ZERO))),
            samples: groups.iter().map(|group| sample_group(builder, rewriter, group)).collect(),
            steady_equations: (!groups.is_empty() || !system.delays.is_empty()).then(|| {
                let mut roots = rates.to_vec();
                let mut columns = Vec::from_iter(system.states().iter().map(|x| x.symbol));
                let delays = Vec::from_iter(system.delays.iter().map(|delay| {
                    let time = if builder.arena.varies(delay.time) { Expr::ONE } else { delay.time };
                    let time = builder.arena.call(Function::If, &[time, time, Expr::ONE]);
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

fn assignment(builder: &mut RoutineBuilder, rewriter: &mut Rewriter, pairs: &[(Symbol, Expr)]) -> Assignment {
    Assignment {
        targets: pairs.iter().map(|pair| builder.slot(pair.0.expr())).collect(),
        values: builder.rewritten(rewriter, pairs.iter().map(|pair| pair.1)),
    }
}

fn sample_group(builder: &mut RoutineBuilder, rewriter: &mut Rewriter, group: &[Sample]) -> SampleGroup {
    let inputs: Vec<Expr> = group.iter().map(|sample| sample.1).collect();
    let targets = group.iter().map(|sample| builder.slot(sample.0.expr())).collect();
    SampleGroup {
        update: Assignment { targets, values: builder.routine(&inputs) },
        periods: builder.rewritten(rewriter, group.iter().map(|sample| sample.2)),
        names: group.iter().map(|sample| builder.arena.name(sample.0).into()).collect(),
    }
}
