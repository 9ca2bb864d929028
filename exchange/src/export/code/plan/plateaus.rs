//! Comparisons of a value that can rest on its threshold, as in `max(x, 0) > 0`. A solver that looks for a crossing
//! sees none there, so they are rewritten to compare what does cross.

use halfarrow_symbolic::{Arena, Expr, Function, Node, Substitution};

use super::super::domain::has_limited_domain;
use super::super::expression::in_basic_functions;
use super::Plan;

/// Each may double the length of the condition.
const MAX_PLATEAUS: usize = 3;

impl Plan {
    pub(super) fn compare_off_plateaus(&mut self) {
        let mut rewritten = Substitution::default();
        for node in self.all_read() {
            if self.arena.varies(node) && is_comparison(&self.arena, node) {
                let basic = in_basic_functions(&mut self.arena, node);
                let split = split(&mut self.arena, basic, MAX_PLATEAUS);
                if split != basic {
                    rewritten.replace(node, split);
                }
            }
        }
        self.substitute(rewritten);
    }
}

fn is_comparison(arena: &Arena, expr: Expr) -> bool {
    matches!(arena.node(expr), Node::Call(function, _) if (Function::Less..=Function::NotEqual).contains(function))
}

/// The same truth, with one case for a plateau on which neither side moves, and one for the rest.
fn split(arena: &mut Arena, comparison: Expr, depth: usize) -> Expr {
    if depth == 0 || !is_comparison(arena, comparison) {
        return comparison;
    }
    for node in arena.pending(&[comparison], |node| !arena.varies(node)).into_iter().rev() {
        let Some([is_moving, moving, level]) = plateau(arena, node) else { continue };
        let mut with = |value: Expr| {
            let mut chosen = Substitution::default();
            chosen.replace(node, value);
            chosen.apply(arena, comparison)
        };
        let (on, off) = (with(level), with(moving));
        if !arena.varies(on) && arena.varies(off) {
            let [is_moving, off] = [is_moving, off].map(|truth| split(arena, truth, depth - 1));
            return arena.call(Function::If, &[is_moving, off, on]);
        }
    }
    comparison
}

/// For a piecewise function with one constant piece: when it is off that piece, its value then, and the constant.
fn plateau(arena: &mut Arena, node: Expr) -> Option<[Expr; 3]> {
    let Node::Call(function, operands) = arena.node(node).clone() else { return None };
    let [first, second] = *operands.last_chunk()?;
    let [moving, level] = if arena.varies(first) { [first, second] } else { [second, first] };
    if !arena.varies(moving) || arena.varies(level) {
        return None;
    }
    let is_moving = match (function, operands.len()) {
        (Function::Max, 2) => arena.call(Function::Greater, &[moving, level]),
        (Function::Min, 2) => arena.call(Function::Less, &[moving, level]),
        // A guard must stay with what it guards.
        (Function::If, _)
            if arena
                .pending(&[moving], |node| !arena.varies(node))
                .iter()
                .any(|&node| has_limited_domain(arena, node)) =>
        {
            return None;
        }
        (Function::If, _) if moving == first => operands[0],
        (Function::If, _) => arena.call(Function::Not, &[operands[0]]),
        _ => return None,
    };
    Some([is_moving, moving, level])
}
