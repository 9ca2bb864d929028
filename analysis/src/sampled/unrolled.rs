//! Equations with no delay but those of held values.
//!
//! What a state was a time ago is a copy of that state, driven by what the held values were then. The cut is moved back in
//! the same way, to marked copies of the held values.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use indexmap::IndexMap;

use super::hybrid::{Hybrid, Law, Term};
use super::too_large;

pub(super) const MAX_VARIABLES: usize = 1000;
/// More terms than this in one equation come only from a loop of delays that take no time.
const MAX_TERMS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AtCut {
    Open,
    Closed,
    /// What passes it is marked.
    Marked,
}

/// A node's value `shift` seconds ago.
#[derive(Clone, Copy)]
pub(super) struct Shifted {
    pub node: usize,
    pub shift: f64,
    pub is_marked: bool,
}

/// Weights, by place among the copies.
#[derive(Default)]
pub(super) struct Combination {
    pub states: Vec<(usize, f64)>,
    pub held: Vec<(usize, f64)>,
    /// Of the held values' rates, which are impulses.
    pub steps: Vec<(usize, f64)>,
}

/// By node, shift in billionths of the period, and mark.
type Copies = IndexMap<(usize, i64, bool), Shifted>;

pub(super) struct Unrolled {
    pub period: f64,
    pub states: Copies,
    pub held: Copies,
    /// By copy of a state.
    pub rates: Vec<Combination>,
    /// Each held node, and what it samples.
    pub updates: Vec<(usize, Combination)>,
    at_cut: AtCut,
}

impl Unrolled {
    pub fn new(hybrid: &Hybrid, at_cut: AtCut) -> Result<Self, Diagnostic> {
        let period = hybrid.common_period()?;
        let mut unrolled =
            Self { period, states: Copies::new(), held: Copies::new(), rates: Vec::new(), updates: Vec::new(), at_cut };
        let now = |node| Shifted { node, shift: 0.0, is_marked: false };
        for node in (0..hybrid.nodes.len()).filter(|&node| hybrid.nodes[node].period().is_some()) {
            let update = unrolled.expand(hybrid, now(node))?;
            unrolled.updates.push((node, update));
        }
        unrolled.write_rates(hybrid)?;
        // A state that no sample sees has its pole too.
        for node in (0..hybrid.nodes.len()).filter(|&node| hybrid.nodes[node].law == Law::State) {
            if at_cut != AtCut::Marked && unrolled.states.values().all(|copy| copy.node != node) {
                unrolled.states.insert((node, 0, false), now(node));
                unrolled.write_rates(hybrid)?;
            }
        }
        Ok(unrolled)
    }

    fn write_rates(&mut self, hybrid: &Hybrid) -> Result<(), Diagnostic> {
        while let Some((_, &copy)) = self.states.get_index(self.rates.len()) {
            if self.states.len() > MAX_VARIABLES {
                return Err(too_large(format!("it has more than {MAX_VARIABLES} states")));
            }
            let rate = self.expand(hybrid, copy)?;
            self.rates.push(rate);
        }
        Ok(())
    }

    /// The terms of a node, in copies.
    fn expand(&mut self, hybrid: &Hybrid, copy: Shifted) -> Result<Combination, Diagnostic> {
        let mut sum = Combination::default();
        let mut waiting = Vec::from_iter(hybrid.nodes[copy.node].terms.iter().map(|&term| (term, copy)));
        for _ in 0..MAX_TERMS {
            let Some((Term { node, order, weight }, reader)) = waiting.pop() else { return Ok(sum) };
            let copy = Shifted { node, ..reader };
            let key = (node, (copy.shift / self.period * 1e9).round() as i64, copy.is_marked);
            let (order, copy) = match (&hybrid.nodes[node].law, order) {
                (Law::State, 0) => {
                    sum.states.push((self.states.insert_full(key, copy).0, weight));
                    continue;
                }
                (Law::Held { .. }, 0 | 1) => {
                    [&mut sum.held, &mut sum.steps][order].push((self.held.insert_full(key, copy).0, weight));
                    continue;
                }
                (Law::Held { .. }, _) => break,
                (Law::State, _) => (order - 1, copy),
                (Law::Delay(time), _) => (order, Shifted { shift: copy.shift + time, ..copy }),
                (Law::Cut, _) if self.at_cut != AtCut::Open => {
                    (order, Shifted { is_marked: self.at_cut == AtCut::Marked, ..copy })
                }
                (Law::Cut | Law::Outside, _) => continue,
            };
            let passed =
                |term: &Term| (Term { order: term.order + order, weight: term.weight * weight, ..*term }, copy);
            waiting.extend(hybrid.nodes[node].terms.iter().map(passed));
        }
        let message = "the sampled loop takes the rate of an impulse, or has an algebraic loop through a delay of zero";
        Err(Diagnostic::error(Code::Unsupported, message).with_hint("give that path a lag"))
    }

    /// The places of the copies that repeat a state. Their differences from it have poles that the model has not.
    pub fn repeats(&self) -> Vec<usize> {
        let is_repeat = |&place: &usize| {
            let copy = self.states[place];
            self.states.values().any(|other| other.node == copy.node && other.shift < copy.shift)
        };
        (0..self.states.len()).filter(is_repeat).collect()
    }
}
