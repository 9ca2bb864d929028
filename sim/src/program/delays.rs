//! The routines of the delays.

use halfarrow_core::system::RunSystem;
use halfarrow_symbolic::{Arena, Expr, Function, Slot};
use rustc_hash::FxHashSet;

use super::rewrite::Rewriter;
use super::routine::{Routine, RoutineBuilder};

/// Each list is by delay.
pub struct Delays {
    /// The slot of the delay's output, and then those of its time derivatives.
    pub slots: Vec<Vec<Slot>>,
    pub inputs: Routine,
    pub times: Routine,
    pub initials: Routine,
    pub can_be_zero: Vec<bool>,
    pub any_varies: bool,
}

/// Makes a delay of zero time pass its input straight through, unless that would change the structure of the equations
/// by closing an algebraic loop or needing a derivative. Returns, for each delay, whether this was possible. Call it
/// before rewriting anything that reads a delay.
pub fn bypass_zero_delays(arena: &mut Arena, rewriter: &mut Rewriter, system: &RunSystem) -> Vec<bool> {
    let in_loops = system.implicit.iter().flat_map(|block| block.unknowns.iter().copied());
    let mut open: FxHashSet<_> = system.delays.iter().map(|delay| delay.symbol).chain(in_loops).collect();
    let each = system.delays.iter().map(|delay| {
        let can_be_zero = delay.rates.is_empty()
            && !arena.varies(delay.time)
            && !arena.variables(&[delay.input]).iter().any(|x| open.contains(x));
        if can_be_zero {
            let input = rewriter.apply(arena, delay.input);
            let value = arena.call(Function::If, &[delay.time, delay.symbol.expr(), input]);
            rewriter.replace(delay.symbol, value);
        }
        open.remove(&delay.symbol);
        can_be_zero
    });
    each.collect()
}

impl Delays {
    pub fn compile(
        builder: &mut RoutineBuilder,
        rewriter: &mut Rewriter,
        system: &RunSystem,
        can_be_zero: Vec<bool>,
    ) -> Self {
        let delays = || system.delays.iter();
        Self {
            slots: delays().map(|delay| delay.symbols().map(|symbol| builder.slot(symbol.expr())).collect()).collect(),
            inputs: builder.rewritten(rewriter, delays().map(|delay| delay.input)),
            times: builder.rewritten(rewriter, delays().map(|delay| delay.time)),
            initials: builder.routine(&delays().map(|delay| delay.initial).collect::<Vec<Expr>>()),
            can_be_zero,
            any_varies: delays().any(|delay| system.arena.varies(delay.time)),
        }
    }
}
