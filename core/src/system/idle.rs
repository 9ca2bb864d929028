//! The noise, delays and rounding that a part has and does not use, since their sizes are zero.
//!
//! They are taken out only of what is shown. Runs keep them, so that a study or a fit can move a size from zero.

use halfarrow_symbolic::{Expr, Function, Substitution, Symbol, Tree};

use super::Dynamics;
use crate::graph::{Formula, Graph, SignalId, SignalLaw, Term};

impl Dynamics {
    /// `None` if there is nothing to take out. The parameters that are `kept` do not count as zero.
    pub fn without_idle_parts(&self, graph: &Graph, kept: &[String]) -> Option<Self> {
        let mut zeros = Vec::new();
        let mut delays = Vec::new();
        for (index, signal) in graph.signals.iter().enumerate() {
            let sizes = sizes(&signal.block).into_iter().filter_map(|size| self.zero_of_a_part(graph, size, kept));
            match signal.block {
                SignalLaw::Delay { .. } => delays.extend(sizes.map(|_| SignalId(index))),
                _ => zeros.extend(sizes.map(|symbol| (symbol, Expr::ZERO))),
            }
        }
        if zeros.is_empty() && delays.is_empty() {
            return None;
        }
        let mut shown = self.clone();
        let mut quiet = Substitution::new(&shown.arena, zeros);
        shown.rewrite(|arena, expr| quiet.apply(arena, expr));
        while let Some(at) =
            (0..shown.delays.len()).find(|&at| delays.contains(&shown.delays[at].signal) && shown.can_bypass(at))
        {
            let delay = shown.delays.remove(at);
            let mut bypass = Substitution::new(&shown.arena, [(delay.symbol, delay.input)]);
            shown.rewrite(|arena, expr| bypass.apply(arena, expr));
        }
        Some(shown)
    }

    /// Whether it is a part's noise or delay that has been taken out.
    pub fn is_left_out(&self, graph: &Graph, signal: SignalId) -> bool {
        let is_gone = match graph[signal].block {
            SignalLaw::Noise { .. } => self.signals[signal.0] == Expr::ZERO,
            SignalLaw::Delay { .. } => self.delays.iter().all(|delay| delay.signal != signal),
            _ => false,
        };
        is_gone && sizes(&graph[signal].block).into_iter().any(|size| self.zero_of_a_part(graph, size, &[]).is_some())
    }

    /// Not where that would close an algebraic loop, or take a rate.
    fn can_bypass(&self, at: usize) -> bool {
        let delay = &self.delays[at];
        let is_tied =
            |read: &Symbol| *read == delay.symbol || self.implicit.iter().any(|block| block.unknowns.contains(read));
        delay.rates.is_empty() && !self.arena.variables(&[delay.input]).iter().any(is_tied)
    }

    /// The symbol of a formula that is just a parameter of an instance, and is zero or is set to one that is.
    fn zero_of_a_part(&self, graph: &Graph, size: &Formula, kept: &[String]) -> Option<Symbol> {
        let &Tree::Leaf(Term::Parameter(first)) = size else { return None };
        let mut id = Some(first).filter(|&id| graph[id].name.contains('.'))?;
        while !kept.contains(&graph[id].name) {
            match graph[id].value {
                Some(Tree::Leaf(Term::Parameter(next))) => id = next,
                _ => {
                    return (self.parameters[id.0].value == Some(Expr::ZERO))
                        .then_some(self.parameters[first.0].symbol);
                }
            }
        }
        None
    }
}

/// A noise's amplitude, a delay's time, or the steps that an expression rounds to.
fn sizes(law: &SignalLaw) -> Vec<&Formula> {
    let mut open = match law {
        SignalLaw::Noise { amplitude: size, .. } | SignalLaw::Delay { time: size, .. } => return vec![size],
        SignalLaw::Expression(formula) => vec![(formula, false)],
        _ => vec![],
    };
    let mut steps = Vec::new();
    while let Some((formula, is_rounded)) = open.pop() {
        match formula {
            Tree::Reciprocal(step) if is_rounded => steps.push(&**step),
            _ => {
                let rounds = matches!(formula, Tree::Call(Function::Round | Function::Floor, _));
                open.extend(formula.children().iter().map(|child| (child, is_rounded || rounds)));
            }
        }
    }
    steps
}
