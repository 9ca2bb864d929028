//! Operations that have no value for some arguments, and the guards that keep code from them.

use std::collections::{HashMap, HashSet};

use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};

pub fn has_limited_domain(arena: &Arena, expr: Expr) -> bool {
    let is_division = matches!(*arena.node(expr), Node::Power([_, exponent]) if arena.has_minus(exponent));
    is_division || is_real_only_in_a_range(arena, expr)
}

/// A root is not among them, since exported code reads a base below zero as zero.
pub fn is_real_only_in_a_range(arena: &Arena, expr: Expr) -> bool {
    use Function::*;
    match *arena.node(expr) {
        Node::Call(Asin | Acos | Log | Log10, _) => true,
        Node::Power([base, _]) if arena.as_number(base).is_some() && !arena.has_minus(base) => false,
        Node::Power([_, exponent]) => match arena.as_number(exponent) {
            Some(power) => !power.is_integer() && arena.has_minus(exponent),
            None => true,
        },
        _ => false,
    }
}

/// A named part is worked out before the `if` that reads it, whatever the condition. So where only branches read a
/// part, each of its operations is made 0 outside its domain. Returns the parts that are changed, or read one that is.
pub fn guard_parts(arena: &mut Arena, parts: &mut [(Symbol, Expr)], roots: &[Expr]) -> HashSet<Expr> {
    let values = HashMap::<Expr, Expr>::from_iter(parts.iter().map(|&(symbol, value)| (symbol.expr(), value)));
    let mut always_read = HashSet::new();
    let mut stack = roots.to_vec();
    while let Some(expr) = stack.pop() {
        if always_read.insert(expr) {
            match arena.node(expr) {
                Node::Call(Function::If, operands) => stack.push(operands[0]),
                node => stack.extend(node.operands().iter().chain(values.get(&expr))),
            }
        }
    }
    // An operation on parameters alone can only be guarded by a condition on them.
    let nodes = arena.pending(&Vec::from_iter(roots.iter().chain(values.values()).copied()), |_| false);
    let has_fixed_guard = nodes
        .iter()
        .any(|&node| matches!(arena.node(node), Node::Call(Function::If, arguments) if !arena.varies(arguments[0])));
    let mut guarded = HashSet::new();
    for (symbol, value) in parts.iter_mut().filter(|(symbol, _)| !always_read.contains(&symbol.expr())) {
        let mut results = HashMap::<Expr, Expr>::new();
        for expr in arena.pending(&[*value], |_| false) {
            let operands = Vec::from_iter(arena.node(expr).operands().iter().map(|operand| results[operand]));
            let mut result = arena.with_operands(expr, &operands);
            if has_limited_domain(arena, expr)
                && !always_read.contains(&expr)
                && (arena.varies(expr) || has_fixed_guard)
            {
                let is_within = domain(arena, expr, &operands);
                result = arena.call(Function::If, &[is_within, result, Expr::ZERO]);
            }
            results.insert(expr, result);
        }
        if results[value] != *value || results.keys().any(|read| guarded.contains(read)) {
            guarded.insert(symbol.expr());
        }
        *value = results[value];
    }
    guarded
}

/// The condition under which the operation of `expr` has a value at these operands.
fn domain(arena: &mut Arena, expr: Expr, operands: &[Expr]) -> Expr {
    use Function::*;
    let x = operands[0];
    match *arena.node(expr) {
        Node::Call(Asin | Acos, _) => {
            let size = arena.call(Abs, &[x]);
            arena.call(LessEqual, &[size, Expr::ONE])
        }
        Node::Power([_, exponent]) if arena.as_integer(exponent).is_some() => arena.call(NotEqual, &[x, Expr::ZERO]),
        Node::Power([_, exponent]) if arena.as_number(exponent).is_none() => {
            let power = operands[1];
            let whole = arena.call(Floor, &[power]);
            let [is_whole, is_real_base, is_finite_base, is_finite_power] = [
                (Equal, power, whole),
                (GreaterEqual, x, Expr::ZERO),
                (NotEqual, x, Expr::ZERO),
                (GreaterEqual, power, Expr::ZERO),
            ]
            .map(|(comparison, left, right)| arena.call(comparison, &[left, right]));
            let is_real = arena.call(Or, &[is_real_base, is_whole]);
            let is_finite = arena.call(Or, &[is_finite_base, is_finite_power]);
            arena.call(And, &[is_real, is_finite])
        }
        _ => arena.call(Greater, &[x, Expr::ZERO]),
    }
}
