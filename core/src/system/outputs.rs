//! What outputs append to a system, and how it is taken off again.

use halfarrow_symbolic::Expr;

use super::{Dynamics, Integral, Jump, RunSystem, Start};

/// The lengths of the lists that outputs can add to.
#[derive(Clone, Debug)]
pub(super) struct Sizes {
    order: usize,
    integrals: usize,
    ties: usize,
    jumps: usize,
    implicit: usize,
    quadratures: usize,
    /// By input, and by delay.
    input_symbols: Vec<usize>,
    delay_rates: Vec<usize>,
}

impl Sizes {
    pub(super) fn of(dynamics: &Dynamics, start: &Start, jump: &Jump) -> Self {
        Self {
            order: dynamics.order,
            integrals: dynamics.integrals.len(),
            ties: start.ties.len(),
            jumps: jump.after.len(),
            implicit: dynamics.implicit.len(),
            quadratures: dynamics.quadratures.len(),
            input_symbols: dynamics.inputs.iter().map(|input| input.symbols.len()).collect(),
            delay_rates: dynamics.delays.iter().map(|delay| delay.rates.len()).collect(),
        }
    }
}

impl RunSystem {
    /// Puts more states after those that it has, each with its initial value.
    pub(crate) fn append_states(&mut self, states: Vec<(Integral, Expr)>) {
        let order = self.order;
        let count = states.len();
        self.indices().filter(|index| **index >= order).for_each(|index| *index += count);
        self.start.given.splice(order..order, states.iter().map(|&(_, initial)| initial));
        self.edit().integrals.splice(order..order, states.into_iter().map(|(integral, _)| integral));
        self.edit().order += count;
    }

    /// Leaves it as it was derived.
    pub(crate) fn remove_outputs(&mut self) {
        let sizes = self.derived_sizes.clone();
        let appended = sizes.order..self.order;
        self.start.ties.truncate(sizes.ties);
        self.jump.after.truncate(sizes.jumps);
        self.indices().filter(|index| **index >= appended.end).for_each(|index| *index -= appended.len());
        self.start.given.drain(appended.clone());
        self.start.given.truncate(sizes.integrals);
        let dynamics = self.edit();
        dynamics.outputs.clear();
        dynamics.integrals.drain(appended);
        dynamics.integrals.truncate(sizes.integrals);
        dynamics.order = sizes.order;
        dynamics.implicit.truncate(sizes.implicit);
        dynamics.quadratures.truncate(sizes.quadratures);
        dynamics.inputs.iter_mut().zip(sizes.input_symbols).for_each(|(input, count)| input.symbols.truncate(count));
        dynamics.delays.iter_mut().zip(sizes.delay_rates).for_each(|(delay, count)| delay.rates.truncate(count));
    }

    /// Every index into `integrals`.
    fn indices(&mut self) -> impl Iterator<Item = &mut usize> {
        let followers = self.start.ties.iter_mut().flat_map(|tie| &mut tie.followers);
        followers.chain(&mut self.jump.after).map(|(index, _)| index)
    }
}
