//! What outputs append to a system, and how it is taken off again.

use halfarrow_symbolic::Expr;

use super::{Integral, System};

/// The lengths of the lists that outputs can add to.
#[derive(Clone, Debug)]
pub struct Sizes {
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

impl System {
    pub(crate) fn sizes(&self) -> Sizes {
        Sizes {
            order: self.order,
            integrals: self.integrals.len(),
            ties: self.start.ties.len(),
            jumps: self.jump.after.len(),
            implicit: self.implicit.len(),
            quadratures: self.quadratures.len(),
            input_symbols: self.inputs.iter().map(|input| input.symbols.len()).collect(),
            delay_rates: self.delays.iter().map(|delay| delay.rates.len()).collect(),
        }
    }

    /// Puts more states after those that it has, each with its initial value.
    pub(crate) fn append_states(&mut self, states: Vec<(Integral, Expr)>) {
        let order = self.order;
        let count = states.len();
        self.indices().filter(|index| **index >= order).for_each(|index| *index += count);
        self.start.given.splice(order..order, states.iter().map(|&(_, initial)| initial));
        self.integrals.splice(order..order, states.into_iter().map(|(integral, _)| integral));
        self.order += count;
    }

    /// Leaves it as it was derived.
    pub(crate) fn remove_outputs(&mut self) {
        self.outputs.clear();
        let Some(sizes) = self.before_outputs.take() else { return };
        let appended = sizes.order..self.order;
        self.start.ties.truncate(sizes.ties);
        self.jump.after.truncate(sizes.jumps);
        self.indices().filter(|index| **index >= appended.end).for_each(|index| *index -= appended.len());
        self.start.given.drain(appended.clone());
        self.start.given.truncate(sizes.integrals);
        self.integrals.drain(appended);
        self.integrals.truncate(sizes.integrals);
        self.order = sizes.order;
        self.implicit.truncate(sizes.implicit);
        self.quadratures.truncate(sizes.quadratures);
        self.inputs.iter_mut().zip(sizes.input_symbols).for_each(|(input, count)| input.symbols.truncate(count));
        self.delays.iter_mut().zip(sizes.delay_rates).for_each(|(delay, count)| delay.rates.truncate(count));
    }

    /// Every index into `integrals`.
    fn indices(&mut self) -> impl Iterator<Item = &mut usize> {
        let followers = self.start.ties.iter_mut().flat_map(|tie| &mut tie.followers);
        followers.chain(&mut self.jump.after).map(|(index, _)| index)
    }
}
