//! The equations as the implicit methods see them, a semi-explicit DAE: x' = f(t, x, z) and 0 = g(t, x, z).
//!
//! z holds the unknowns of the nonlinear loops and inverted laws, and the auxiliary variables. The error test covers z
//! as well as x, so it also controls an error in x that a very flat or steep law magnifies.

use halfarrow_symbolic::{Expr, Slot, Substitution, Symbol};

use super::jacobian::Jacobian;
use super::rewrite::{Auxiliary, Flags};
use super::routine::{Routine, RoutineBuilder};

pub struct Dae {
    /// Where z is kept: the blocks' unknowns, and then the auxiliaries.
    pub slots: Vec<Slot>,
    /// For each unknown of an implicit block, the index of that block.
    pub blocks: Vec<usize>,
    /// For each auxiliary variable, its [`Auxiliary::slope_range`].
    pub slope_range: Vec<[f64; 2]>,
    /// z, computed from the states.
    pub values: Routine,
    /// f and then g.
    pub residuals: Routine,
    pub jacobian: Jacobian,
}

impl Dae {
    /// `None` if there are no algebraic variables. `watched` has every expression that a run evaluates while it steps.
    pub fn compile(
        builder: &mut RoutineBuilder,
        (states, rates): (&[Symbol], &[Expr]),
        watched: &[Expr],
        auxiliaries: &[Auxiliary],
        flags: Flags,
    ) -> Option<Self> {
        let mut nonlinear = if builder.blocks.is_empty() { vec![] } else { builder.dependencies(watched).1 };
        nonlinear.retain(|&block| !builder.blocks[block].is_linear);
        nonlinear.sort_unstable();
        if nonlinear.is_empty() && auxiliaries.is_empty() {
            return None;
        }
        let mut residuals = rates.to_vec();
        let mut unknowns = Vec::new();
        let mut blocks = Vec::new();
        for block in nonlinear {
            builder.blocks[block].is_in_dae = true;
            residuals.extend(&builder.implicit[block].residuals);
            unknowns.extend(builder.implicit[block].unknowns.iter().map(|unknown| unknown.expr()));
            blocks.resize(unknowns.len(), block);
        }
        let mut auxiliaries = Vec::from_iter(auxiliaries);
        auxiliaries.sort_by_key(|auxiliary| auxiliary.block.is_none());
        blocks.extend(auxiliaries.iter().filter_map(|auxiliary| auxiliary.block));
        let values =
            Vec::from_iter(unknowns.iter().copied().chain(auxiliaries.iter().map(|auxiliary| auxiliary.value)));
        residuals.extend(auxiliaries.iter().map(|auxiliary| auxiliary.residual));
        unknowns.extend(auxiliaries.iter().map(|auxiliary| auxiliary.symbol.expr()));
        let mut as_given = Substitution::new(&builder.arena, [(flags.is_given, Expr::ONE)]);
        residuals.iter_mut().for_each(|residual| *residual = as_given.apply(&mut builder.arena, *residual));
        let columns = Vec::from_iter(states.iter().map(|state| state.expr()).chain(unknowns.iter().copied()));
        Some(Self {
            slots: unknowns.iter().map(|&unknown| builder.slot(unknown)).collect(),
            blocks,
            slope_range: auxiliaries
                .iter()
                .filter(|auxiliary| auxiliary.block.is_none())
                .map(|auxiliary| auxiliary.slope_range)
                .collect(),
            values: builder.routine(&values),
            residuals: builder.routine(&residuals),
            jacobian: builder.jacobian_by(&residuals, &columns),
        })
    }
}
