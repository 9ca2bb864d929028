//! Rewriting a copy of the equations, for analysis.

use halfarrow_symbolic::{Arena, Expr};
use rustc_hash::FxHashSet;

use super::{Delay, Dynamics, Update};

impl Dynamics {
    /// A copy without the implicit blocks that only the start, a jump or an event reads.
    pub fn without_run_blocks(&self) -> Self {
        let mut copy = self.clone();
        let mut roots: Vec<Expr> = copy.stores.iter().map(|store| store.energy).collect();
        let blocks = std::mem::take(&mut copy.implicit);
        roots.extend(copy.quadratures.iter().flat_map(|integral| [integral.integrand, integral.upper]));
        roots.extend(copy.expressions().map(|expr| *expr));
        let mut read = FxHashSet::default();
        for block in blocks.into_iter().rev() {
            read.extend(copy.arena.pending(&roots, |node| !copy.arena.varies(node) || read.contains(&node)));
            roots.clear();
            if block.unknowns.iter().any(|unknown| read.contains(&unknown.expr())) {
                roots.clone_from(&block.residuals);
                copy.implicit.push(block);
            }
        }
        copy.implicit.reverse();
        copy
    }

    /// The solved expressions that say how the system moves and what is seen of it.
    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        let samples = self.discretes.iter_mut().filter_map(|held| match &mut held.update {
            Update::Sample { input, .. } => Some(input),
            Update::Mode { .. } => None,
        });
        let arena = &self.arena;
        let delayed = self
            .delays
            .iter_mut()
            .flat_map(|Delay { input, time, .. }| [Some(input), Some(time).filter(|time| arena.varies(**time))]);
        (self.integrals.iter_mut().flat_map(|integral| [&mut integral.value, &mut integral.rate]))
            .chain(self.implicit.iter_mut().flat_map(|block| &mut block.residuals))
            .chain(self.bonds.iter_mut().flat_map(|pair| [&mut pair.effort, &mut pair.flow]))
            .chain(self.signals.iter_mut().chain(&mut self.outputs))
            .chain(samples)
            .chain(self.exits.iter_mut().map(|exit| &mut exit.when))
            .chain(delayed.flatten())
    }

    /// Changes each of [`Self::expressions`].
    pub fn rewrite(&mut self, mut change: impl FnMut(&mut Arena, Expr) -> Expr) {
        let old = Vec::from_iter(self.expressions().map(|expr| *expr));
        let new = Vec::from_iter(old.into_iter().map(|expr| change(&mut self.arena, expr)));
        self.expressions().zip(new).for_each(|(expr, new)| *expr = new);
    }

    /// Changes the stores' energies, which are not solved.
    pub fn rewrite_energies(&mut self, mut change: impl FnMut(&mut Arena, Expr) -> Expr) {
        let integrals = self.quadratures.iter_mut().flat_map(|area| [&mut area.integrand, &mut area.upper]);
        let energies = self.stores.iter_mut().map(|store| &mut store.energy);
        energies.chain(integrals).for_each(|expr| *expr = change(&mut self.arena, *expr));
    }
}
