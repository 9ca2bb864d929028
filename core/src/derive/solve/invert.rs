//! Solving one equation for one unknown in closed form.

use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};
use num_integer::Integer;
use num_traits::Signed;

use crate::derive::algebra::Algebra;
use crate::derive::equation::{Equation, Owner};

/// The unknown's value, if the equation is linear in it.
pub fn isolate_linear(arena: &mut Arena, equation: &Equation, unknown: Symbol) -> Option<Expr> {
    let entry = equation.entries.iter().find(|entry| entry.symbol == unknown)?;
    if !equation.is_affine && (entry.switches || reads(arena, entry.partial, unknown)) {
        return None;
    }
    let rest = arena.substitute(equation.residual, unknown, Expr::ZERO);
    let negated = arena.neg(entry.partial);
    Some(arena.div(rest, negated))
}

pub struct Inverse {
    pub value: Expr,
    /// The value solves the equation only while none of these is negative.
    pub margins: Vec<Expr>,
}

/// Undoes the operations around the unknown, from the outside in. An even power has its positive root.
pub fn invert(algebra: &mut Algebra, residual: Expr, unknown: Symbol, owner: Owner) -> Option<Inverse> {
    let equation = Equation::new(algebra, residual, owner);
    let mut margins = Vec::new();
    if let Some(value) = isolate_linear(&mut algebra.arena, &equation, unknown) {
        return Some(Inverse { value, margins });
    }
    let (mut left, mut right) = (equation.residual, Expr::ZERO);
    while left != unknown.expr() {
        let arena = &mut algebra.arena;
        (left, right) = match arena.node(left).clone() {
            Node::Sum(_) | Node::Product(_) => {
                let Scaled { scale, kernel, offset } = scaled(arena, left, unknown, 8)?;
                if kernel == left {
                    odd_power(arena, left, right)?
                } else if algebra.vanishes(scale) {
                    return None;
                } else {
                    let moved = algebra.arena.sub(right, offset);
                    (kernel, algebra.arena.div(moved, scale))
                }
            }
            Node::Power([base, exponent]) if !reads(arena, base, unknown) => {
                let top = arena.call(Function::Log, &[right]);
                let bottom = arena.call(Function::Log, &[base]);
                (exponent, arena.div(top, bottom))
            }
            Node::Power([base, exponent]) if !arena.varies(exponent) => {
                let reciprocal = arena.pow(exponent, Expr::MINUS_ONE);
                match arena.as_integer(exponent) {
                    Some(whole) if whole != -1 && whole.is_odd() => (base, signed_power(arena, right, reciprocal)),
                    Some(_) => (base, arena.pow(right, reciprocal)),
                    // Whether an exponent that is a parameter is odd depends on its value.
                    None if arena.as_number(exponent).is_none() => return None,
                    None => {
                        margins.extend(arena.as_integer(reciprocal).map(|_| right));
                        (base, arena.pow(right, reciprocal))
                    }
                }
            }
            Node::Call(function, arguments) => (arguments[0], inverse_call(arena, function, right)?),
            _ => return None,
        };
    }
    Some(Inverse { value: right, margins })
}

fn inverse_call(arena: &mut Arena, function: Function, value: Expr) -> Option<Expr> {
    match function {
        Function::Exp => Some(arena.call(Function::Log, &[value])),
        Function::Log => Some(arena.call(Function::Exp, &[value])),
        Function::Log10 => {
            let ten = arena.integer(10);
            Some(arena.pow(ten, value))
        }
        _ => None,
    }
}

/// `scale*kernel + offset`, where only the kernel reads the unknown.
struct Scaled {
    scale: Expr,
    kernel: Expr,
    offset: Expr,
}

fn scaled(arena: &mut Arena, expr: Expr, unknown: Symbol, depth: usize) -> Option<Scaled> {
    let whole = Scaled { scale: Expr::ONE, kernel: expr, offset: Expr::ZERO };
    let node = arena.node(expr).clone();
    let (moving, held): (Vec<Expr>, Vec<Expr>) = node.operands().iter().partition(|&&part| reads(arena, part, unknown));
    match node {
        Node::Sum(_) => {
            let depth = depth.checked_sub(1)?;
            let parts: Vec<Scaled> =
                moving.iter().map(|&term| scaled(arena, term, unknown, depth)).collect::<Option<_>>()?;
            let kernel =
                parts.first().map(|part| part.kernel).filter(|&first| parts.iter().all(|part| part.kernel == first))?;
            let scales: Vec<Expr> = parts.iter().map(|part| part.scale).collect();
            let offsets: Vec<Expr> = parts.iter().map(|part| part.offset).chain(held).collect();
            Some(Scaled { scale: arena.sum(&scales), kernel, offset: arena.sum(&offsets) })
        }
        Node::Product(_) => {
            let factor = arena.product(&held);
            let rest = arena.product(&moving);
            let inner =
                if moving.len() == 1 { scaled(arena, rest, unknown, depth)? } else { Scaled { kernel: rest, ..whole } };
            Some(Scaled { scale: arena.mul(factor, inner.scale), offset: arena.mul(factor, inner.offset), ..inner })
        }
        _ => Some(whole),
    }
}

/// Inverts the ways in which people write sign(u)·|u|ⁿ: `f*abs(f)`, `sign(f)*f^2`, `sign(e)*sqrt(abs(e))`.
fn odd_power(arena: &mut Arena, product: Expr, value: Expr) -> Option<(Expr, Expr)> {
    let Node::Product(factors) = arena.node(product).clone() else { return None };
    let mut inner = None;
    let mut is_odd = false;
    let mut exponents = Vec::new();
    for factor in factors {
        let (base, exponent) = arena.split_factor(factor);
        let (argument, has_sign, has_size) = match arena.node(base) {
            Node::Call(Function::Abs, arguments) => (arguments[0], false, true),
            Node::Call(Function::Sign, arguments) => (arguments[0], true, false),
            _ => (base, true, true),
        };
        if *inner.get_or_insert(argument) != argument {
            return None;
        }
        is_odd ^= has_sign && arena.as_integer(exponent)?.is_odd();
        exponents.extend(has_size.then_some(exponent));
    }
    let total = arena.sum(&exponents);
    let reciprocal = (is_odd && arena.as_number(total)?.is_positive()).then(|| arena.pow(total, Expr::MINUS_ONE))?;
    Some((inner?, signed_power(arena, value, reciprocal)))
}

fn signed_power(arena: &mut Arena, base: Expr, exponent: Expr) -> Expr {
    let size = arena.call(Function::Abs, &[base]);
    if arena.as_integer(exponent) == Some(2) {
        return arena.mul(base, size);
    }
    let sign = arena.call(Function::Sign, &[base]);
    let power = arena.pow(size, exponent);
    arena.mul(sign, power)
}

fn reads(arena: &Arena, expr: Expr, symbol: Symbol) -> bool {
    arena.variables(&[expr]).contains(&symbol)
}
