//! The order in which modes are tried.
//!
//! Changing every switch that asks for it nearly always ends at once, but can cycle. After that only the first is
//! changed. That is Murty's least-index rule, which cannot cycle in a passive network. Where it does, the search goes
//! back to the choices that it has not made.

use std::collections::VecDeque;

use halfarrow_core::graph::{ElementMode, Graph, Mode, Modes};
use halfarrow_symbolic::{Function, Tree};

/// In this many rounds, all switches may change together.
const QUICK_ROUNDS: usize = 4;

pub struct Pivots<'a> {
    graph: &'a Graph,
    /// The likeliest last.
    open: VecDeque<Mode>,
    tried: Vec<Mode>,
}

impl<'a> Pivots<'a> {
    pub fn new(graph: &'a Graph, first: Mode) -> Self {
        Self { graph, open: [first].into(), tried: vec![] }
    }

    pub fn next(&mut self) -> Option<Mode> {
        let most = 200 + 20 * self.graph.switched.len();
        let mode = std::iter::from_fn(|| self.open.pop_back()).find(|mode| !self.tried.contains(mode))?;
        self.tried.push(mode.clone());
        (self.tried.len() <= most).then_some(mode)
    }

    /// In `mode`, each of these switches asks for another of its own.
    pub fn follow(&mut self, mode: &Mode, wanted: &[(usize, u8)]) {
        // A thyristor that was put out on the way could not be lit again, so diodes come first.
        let (plain, latching): (Vec<_>, Vec<_>) = wanted.iter().partition(|pair| has_no_memory(self.modes(pair.0)));
        for &(switch, to) in plain.iter().chain(&latching).rev() {
            let others = (0..self.modes(switch).all.len())
                .map(|other| other as u8)
                .filter(|&other| other != to && other != mode.0[switch]);
            self.open.extend(others.chain([to]).map(|to| changed(mode, &[(switch, to)])));
        }
        let together = if plain.is_empty() { latching } else { plain };
        if self.tried.len() <= QUICK_ROUNDS && together.len() > 1 {
            self.open.push_back(changed(mode, &together));
        }
    }

    /// The mode gives no clue to a better one, so its neighbours are tried when all else has been.
    pub fn pass_over(&mut self, mode: &Mode) {
        for (switch, (_, modes)) in self.graph.switches().enumerate().filter(|(_, (_, modes))| !modes.is_commanded) {
            (0..modes.all.len()).for_each(|to| self.open.push_front(changed(mode, &[(switch, to as u8)])));
        }
    }

    /// The switches that were tried in more than one mode.
    pub fn flipped(&self) -> Vec<usize> {
        let differs = |&switch: &usize| self.tried.iter().any(|mode| mode.0[switch] != self.tried[0].0[switch]);
        (0..self.graph.switched.len()).filter(differs).collect()
    }

    fn modes(&self, switch: usize) -> &'a Modes {
        self.graph.modes(self.graph.switched[switch]).expect("it is switched")
    }
}

fn changed(mode: &Mode, changes: &[(usize, u8)]) -> Mode {
    let mut mode = mode.clone();
    changes.iter().for_each(|&(switch, to)| mode.0[switch] = to);
    mode
}

/// Whether it has two modes that meet at a corner, as a diode does. Each ends where the other's law begins.
pub fn has_no_memory(modes: &Modes) -> bool {
    use Function::{Greater, GreaterEqual, Less, LessEqual};
    let leads_to = |from: &ElementMode, to: &ElementMode| {
        let ([(_, Tree::Call(Less | LessEqual | Greater | GreaterEqual, limit))], [[held, _]], [[variable, value]]) =
            (&from.exits[..], &from.laws[..], &to.laws[..])
        else {
            return false;
        };
        let at_corner = match value {
            Tree::Sum(terms)
                if let [offset, Tree::Product(factors)] = &terms[..]
                    && factors.contains(held) =>
            {
                offset
            }
            _ => value,
        };
        limit[0] == *variable && limit[1] == *at_corner
    };
    matches!(&modes.all[..], [first, second] if leads_to(first, second) && leads_to(second, first))
}
