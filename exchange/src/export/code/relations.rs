//! Modelica's comparisons, which keep their old value until the solver has found the event.
//!
//! So a branch is read a little beyond its guard, which stops the run if it has no value there. And since an event needs
//! a crossing, a value that comes to rest exactly on the threshold changes nothing.

use std::collections::{HashMap, HashSet};

use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};

use super::domain::{has_limited_domain, is_real_only_in_a_range};

/// What is known of the nodes that have been noted.
#[derive(Default)]
pub struct Relations {
    /// Those that have no value for some values of the variables.
    limited: HashSet<Expr>,
    /// Those that hold a comparison or another function with steps.
    switching: HashSet<Expr>,
    /// Those whose value is always a whole number.
    whole: HashSet<Expr>,
    /// The named parts that a guard or a limited function reads.
    prompt: HashSet<Expr>,
}

impl Relations {
    /// `guarded` are the parts that have a meaning only where a guard holds.
    pub fn note_parts(&mut self, arena: &Arena, parts: &[(Symbol, Expr)], roots: &[Expr], guarded: HashSet<Expr>) {
        self.limited.extend(guarded);
        let values = HashMap::<Expr, Expr>::from_iter(parts.iter().map(|&(symbol, value)| (symbol.expr(), value)));
        let mut seen = HashSet::new();
        let mut watched = Vec::new();
        let named = parts.iter().map(|&(symbol, value)| (Some(symbol), value));
        for (symbol, value) in named.chain(roots.iter().map(|&root| (None, root))) {
            for expr in arena.pending(&[value], |expr| seen.contains(&expr)) {
                seen.insert(expr);
                self.note(arena, expr);
                if self.is_guard(arena, expr) || is_real_only_in_a_range(arena, expr) {
                    watched.push(arena.node(expr).operands()[0]);
                }
            }
            self.whole.extend(symbol.map(Symbol::expr).filter(|_| self.whole.contains(&value)));
        }
        while let Some(expr) = watched.pop() {
            if seen.remove(&expr) {
                watched.extend(arena.node(expr).operands().iter().chain(values.get(&expr)));
                self.prompt.extend(values.contains_key(&expr).then_some(expr));
            }
        }
    }

    /// After its operands.
    pub fn note(&mut self, arena: &Arena, expr: Expr) {
        let node = arena.node(expr);
        let varies = arena.varies(expr);
        let reads = |set: &HashSet<Expr>| node.operands().iter().any(|operand| set.contains(operand));
        let is_stepwise = matches!(node, Node::Call(function, _) if function.is_stepwise());
        let are_whole = |operands: &[Expr]| operands.iter().all(|operand| self.whole.contains(operand));
        let is_whole = match node {
            Node::Call(Function::If, operands) => are_whole(&operands[1..]),
            Node::Sum(_) | Node::Product(_) | Node::Call(Function::Abs | Function::Min | Function::Max, _) => {
                are_whole(node.operands())
            }
            _ => is_stepwise || arena.as_integer(expr).is_some(),
        };
        let is_limited = (varies && has_limited_domain(arena, expr)) || reads(&self.limited);
        let is_switching = (varies && is_stepwise) || reads(&self.switching);
        self.whole.extend(is_whole.then_some(expr));
        self.limited.extend(is_limited.then_some(expr));
        self.switching.extend(is_switching.then_some(expr));
    }

    /// Whether the node must stand in `noEvent`.
    pub fn must_not_lag(&self, arena: &Arena, expr: Expr) -> bool {
        self.is_guard(arena, expr)
            || (is_real_only_in_a_range(arena, expr) && self.switching.contains(&arena.node(expr).operands()[0]))
    }

    /// The same for the whole value of a named part.
    pub fn part_must_not_lag(&self, arena: &Arena, symbol: Symbol, value: Expr) -> bool {
        self.prompt.contains(&symbol.expr()) && self.switching.contains(&value) && !self.must_not_lag(arena, value)
    }

    fn is_guard(&self, arena: &Arena, expr: Expr) -> bool {
        let Node::Call(Function::If, operands) = arena.node(expr) else { return false };
        arena.varies(operands[0]) && operands[1..].iter().any(|branch| self.limited.contains(branch))
    }

    /// A comparison of whole numbers, with its threshold between two of them.
    pub fn between_whole_numbers(
        &self,
        arena: &Arena,
        function: Function,
        sides: &[Expr],
        text: impl Fn(usize) -> String,
    ) -> Option<String> {
        use Function::*;
        let is_whole = |side: &Expr| *side == Expr::ZERO || self.whole.contains(side);
        if !sides.iter().all(is_whole) || !sides.iter().any(|&side| arena.varies(side)) {
            return None;
        }
        let gap = || if sides[1] == Expr::ZERO { text(0) } else { format!("{} - ({})", text(0), text(1)) };
        Some(match function {
            Less => format!("{} < -0.5", gap()),
            LessEqual => format!("{} < 0.5", gap()),
            Greater => format!("{} > 0.5", gap()),
            GreaterEqual => format!("{} > -0.5", gap()),
            Equal => format!("abs({}) < 0.5", gap()),
            NotEqual => format!("abs({}) > 0.5", gap()),
            _ => return None,
        })
    }
}

pub fn without_events(text: &str) -> String {
    // A choice has brackets of its own, unless it is only the first term.
    let mut depth = 0;
    let closing = text.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    });
    if text.starts_with('(') && closing == Some(text.len() - 1) {
        format!("noEvent{text}")
    } else {
        format!("noEvent({text})")
    }
}
