//! The routines of the delays.

use halfarrow_core::system::System;
use halfarrow_symbolic::{Arena, Expr, Function, Slot};
use rustc_hash::FxHashSet;

use super::rewrite::Rewriter;
use super::routine::{Builder, Routine};

/// Each list is by delay.
pub struct Delays {
    /// The output's, and then those of its rates.
    pub slots: Vec<Vec<Slot>>,
    pub inputs: Routine,
    pub times: Routine,
    pub initials: Routine,
    pub can_vanish: Vec<bool>,
}

/// Makes a delay whose time is zero give its input, unless that would change the structure of the equations: by an
/// algebraic loop, or by a rate. Says by delay whether it could. Nothing that reads a delay may be rewritten before.
pub fn let_vanish(arena: &mut Arena, rewriter: &mut Rewriter, system: &System) -> Vec<bool> {
    let in_loops = system.implicit.iter().flat_map(|block| block.unknowns.iter().copied());
    let mut open: FxHashSet<_> = system.delays.iter().map(|delay| delay.symbol).chain(in_loops).collect();
    let each = system.delays.iter().map(|delay| {
        let can_vanish = delay.rates.is_empty() && !arena.variables(&[delay.input]).iter().any(|x| open.contains(x));
        if can_vanish {
            let input = rewriter.apply(arena, delay.input);
            let value = arena.call(Function::If, &[delay.time, delay.symbol.expr(), input]);
            rewriter.replace(delay.symbol, value);
        }
        open.remove(&delay.symbol);
        can_vanish
    });
    each.collect()
}

impl Delays {
    pub fn compile(builder: &mut Builder, rewriter: &mut Rewriter, system: &System, can_vanish: Vec<bool>) -> Self {
        let delays = || system.delays.iter();
        Self {
            slots: delays().map(|delay| delay.symbols().map(|symbol| builder.slot(symbol.expr())).collect()).collect(),
            inputs: builder.rewritten(rewriter, delays().map(|delay| delay.input)),
            times: builder.routine(&delays().map(|delay| delay.time).collect::<Vec<Expr>>()),
            initials: builder.routine(&delays().map(|delay| delay.initial).collect::<Vec<Expr>>()),
            can_vanish,
        }
    }
}
