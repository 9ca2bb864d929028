//! The routines that tell whether a mode of the ideal switches holds, and what a run carries from one mode to the next.

use halfarrow_core::system::{Condition, RunSystem};
use halfarrow_symbolic::{Arena, Expr, Function, Slot};
use rustc_hash::FxHashMap;

use super::Switch;
use super::rewrite::{Dependence, Rewriter};
use super::routine::{Routine, RoutineBuilder};
use super::switches::{FoundSwitch, GuardTest};

#[derive(Default)]
pub struct Exits {
    /// The integrals that can jump, as they are after it, and then each comparison's impulse.
    pub jump: Routine,
    /// Each comparison's margin, then each one's infinite part, and then the misfits.
    pub tests: Routine,
    pub rebounds: Routine,
    /// The rates of all the integrals, dependent or not.
    pub rates: Routine,
    pub comparisons: Vec<CompiledComparison>,
    /// For each misfit, the switch that watches it.
    pub misfit_watchers: Vec<usize>,
    /// The integrals, the held values, and then what keeps a loop on its branch. A name is the same in every mode.
    pub carried: Vec<(String, Slot)>,
}

#[derive(Clone, Copy)]
pub struct CompiledComparison {
    /// The switch that watches its margin. With none it follows time alone, and its margin is its truth.
    pub watcher: Option<usize>,
    /// The truth that argues for staying in the mode.
    pub keeps_mode: bool,
}

/// The guards of a mode's exits, before they are compiled.
pub struct ExitGuards {
    margins: Vec<Expr>,
    is_watched: Vec<bool>,
    misfits: Vec<Expr>,
}

impl ExitGuards {
    /// Call it while switching points are still being located.
    pub fn rewrite(arena: &mut Arena, rewriter: &mut Rewriter, system: &RunSystem) -> Self {
        let switching = system.switching();
        let (margins, is_watched) = (switching.comparisons.iter())
            .map(|comparison| {
                let margin = rewriter.apply(arena, comparison.margin);
                if !comparison.is_commanded || rewriter.dependence(comparison.margin) > Dependence::Linear {
                    return (margin, true);
                }
                let test = if comparison.is_strict { Function::Greater } else { Function::GreaterEqual };
                let truth = arena.call(test, &[comparison.margin, Expr::ZERO]);
                (rewriter.apply(arena, truth), false)
            })
            .unzip();
        let misfits = switching.misfits.iter().map(|misfit| rewriter.apply(arena, misfit.value)).collect();
        Self { margins, is_watched, misfits }
    }

    pub fn watchers(&self, arena: &mut Arena) -> Vec<FoundSwitch> {
        let margins = self.margins.iter().zip(&self.is_watched).filter(|pair| *pair.1);
        let guards = margins.map(|(&margin, _)| (margin, GuardTest::AboveZero));
        let watcher = |(guard, test)| FoundSwitch {
            test,
            guard,
            held: arena.variable("side"),
            is_timed: false,
            is_continuous: false,
            block: None,
            origin: guard,
        };
        guards.chain(self.misfits.iter().map(|&misfit| (misfit, GuardTest::Sign))).map(watcher).collect()
    }

    /// The watchers are numbered from zero, until [`Exits::with_switches`].
    pub fn compile(self, builder: &mut RoutineBuilder, rewriter: &mut Rewriter, system: &RunSystem) -> Exits {
        if !system.has_switches {
            return Exits::default();
        }
        let switching = system.switching();
        let mut watchers = 0..;
        let mut comparisons = Vec::from_iter(self.is_watched.iter().map(|&is_watched| CompiledComparison {
            watcher: is_watched.then(|| watchers.next()).flatten(),
            keeps_mode: false,
        }));
        switching.conditions.iter().for_each(|condition| mark_negations(condition, false, &mut comparisons));
        let after = system.jump().after.iter().map(|pair| pair.1);
        let infinite =
            switching.comparisons.iter().map(|comparison| rewriter.apply(&mut builder.arena, comparison.infinite));
        let infinite = Vec::from_iter(infinite);
        Exits {
            jump: builder
                .rewritten(rewriter, after.chain(switching.comparisons.iter().map(|comparison| comparison.impulse))),
            misfit_watchers: watchers.take(self.misfits.len()).collect(),
            tests: builder.routine(&[self.margins, infinite, self.misfits].concat()),
            rebounds: builder.rewritten(rewriter, switching.rebounds.iter().map(|rebound| rebound.value)),
            rates: builder.rewritten(rewriter, system.integrals.iter().map(|integral| integral.rate)),
            carried: vec![],
            comparisons,
        }
    }
}

impl Exits {
    /// `switches` are all those that come before the watchers.
    pub fn with_switches(mut self, builder: &mut RoutineBuilder, system: &RunSystem, switches: &[Switch]) -> Self {
        let of_comparisons = self.comparisons.iter_mut().flat_map(|comparison| &mut comparison.watcher);
        of_comparisons.chain(&mut self.misfit_watchers).for_each(|watcher| *watcher += switches.len());
        Self { carried: if system.has_switches { carried(builder, system, switches) } else { vec![] }, ..self }
    }
}

fn mark_negations(condition: &Condition, is_negated: bool, comparisons: &mut [CompiledComparison]) {
    match condition {
        Condition::Holds(index) => comparisons[*index].keeps_mode = is_negated,
        Condition::Not(inner) => mark_negations(inner, !is_negated, comparisons),
        Condition::All(parts) | Condition::Any(parts) => {
            parts.iter().for_each(|part| mark_negations(part, is_negated, comparisons))
        }
    }
}

fn carried(builder: &mut RoutineBuilder, system: &RunSystem, switches: &[Switch]) -> Vec<(String, Slot)> {
    let mut named = Vec::new();
    let integrals = system.integrals.iter().map(|integral| ("integral", integral.symbol));
    let discretes = system.discretes.iter().map(|discrete| ("held", discrete.symbol));
    let nonlinear = system.implicit.iter().zip(&builder.blocks).filter(|(_, compiled)| !compiled.is_linear);
    let unknowns = Vec::from_iter(nonlinear.flat_map(|(block, _)| &block.unknowns).map(|&symbol| ("unknown", symbol)));
    for (kind, symbol) in integrals.chain(discretes).chain(unknowns) {
        named.push((format!("{kind} {}", system.arena.name(symbol)), builder.slot(symbol.expr())));
    }
    let in_loops = switches.iter().filter_map(|switch| Some((&system.implicit[switch.block?].owners, switch.held)));
    named.extend(in_loops.map(|(owners, held)| (format!("piece {}", owners.join(" ")), held)));
    // Some share a name, such as the pieces of one loop.
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for (name, _) in &mut named {
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        *name = format!("{name} {count}");
    }
    named
}
