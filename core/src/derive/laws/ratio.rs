//! Reading an expression as a ratio of polynomials in s or z.

use halfarrow_symbolic::{Arena, Expr, Node, Symbol};
use rustc_hash::FxHashMap;

pub const MAX_DEGREE: usize = 100;

/// Coefficients, lowest power first.
#[derive(Clone)]
pub struct Ratio {
    pub top: Vec<Expr>,
    pub bottom: Vec<Expr>,
}

impl Ratio {
    /// Takes out the power of the variable that is common to both sides.
    pub fn cancel_powers(&mut self) {
        let common = self.top.iter().zip(&self.bottom).take_while(|pair| *pair == (&Expr::ZERO, &Expr::ZERO)).count();
        self.top.drain(..common);
        self.bottom.drain(..common);
    }

    /// The power of the variable that is its whole denominator, if that is one.
    fn pure_delay(&self) -> Option<usize> {
        let (&highest, lower) = self.bottom.split_last()?;
        (highest == Expr::ONE && lower.iter().all(|&coefficient| coefficient == Expr::ZERO)).then_some(lower.len())
    }
}

pub enum NoRatio {
    NotRational,
    TooHigh,
}

/// Common factors stay: the block has the states that were written. But where the variable is z, a sum of its negative
/// powers has only as many as the longest delay needs.
pub fn as_ratio(arena: &mut Arena, root: Expr, s: Symbol, is_z: bool) -> Result<Ratio, NoRatio> {
    let constant = |value: Expr| Ratio { top: vec![value], bottom: vec![Expr::ONE] };
    let mut ratios: FxHashMap<Expr, Ratio> = FxHashMap::default();
    for expr in arena.pending(&[root], |expr| !arena.varies(expr)) {
        let node = arena.node(expr).clone();
        let mut operands = node.operands().iter().map(|&part| ratios.get(&part).cloned().unwrap_or(constant(part)));
        let ratio = match node {
            Node::Symbol(_) if expr == s.expr() => Ratio { top: vec![Expr::ZERO, Expr::ONE], bottom: vec![Expr::ONE] },
            Node::Sum(_) => operands.try_fold(constant(Expr::ZERO), |a, b| add(arena, &a, &b, is_z))?,
            Node::Product(_) => operands.try_fold(constant(Expr::ONE), |a, b| multiply(arena, &a, &b))?,
            Node::Power([_, exponent]) => {
                let exponent = arena.as_integer(exponent).ok_or(NoRatio::NotRational)?;
                let Ratio { top, bottom } = operands.next().ok_or(NoRatio::NotRational)?;
                let base = if exponent < 0 { Ratio { top: bottom, bottom: top } } else { Ratio { top, bottom } };
                (0..exponent.unsigned_abs()).try_fold(constant(Expr::ONE), |power, _| multiply(arena, &power, &base))?
            }
            _ => return Err(NoRatio::NotRational),
        };
        ratios.insert(expr, ratio);
    }
    Ok(ratios.remove(&root).unwrap_or(constant(root)))
}

fn add(arena: &mut Arena, a: &Ratio, b: &Ratio, is_z: bool) -> Result<Ratio, NoRatio> {
    let (left, right, bottom) = if a.bottom == b.bottom {
        (a.top.clone(), b.top.clone(), a.bottom.clone())
    } else if is_z && let Some((first, second)) = a.pure_delay().zip(b.pure_delay()) {
        let raised = |own: &Ratio, by: usize| [vec![Expr::ZERO; by], own.top.clone()].concat();
        let longer = if first > second { a } else { b };
        (raised(a, second.saturating_sub(first)), raised(b, first.saturating_sub(second)), longer.bottom.clone())
    } else {
        (
            convolve(arena, &a.top, &b.bottom)?,
            convolve(arena, &b.top, &a.bottom)?,
            convolve(arena, &a.bottom, &b.bottom)?,
        )
    };
    let at = |coefficients: &[Expr], power: usize| coefficients.get(power).copied().unwrap_or(Expr::ZERO);
    let top = (0..left.len().max(right.len())).map(|power| arena.add(at(&left, power), at(&right, power))).collect();
    Ok(Ratio { top, bottom })
}

fn multiply(arena: &mut Arena, a: &Ratio, b: &Ratio) -> Result<Ratio, NoRatio> {
    Ok(Ratio { top: convolve(arena, &a.top, &b.top)?, bottom: convolve(arena, &a.bottom, &b.bottom)? })
}

fn convolve(arena: &mut Arena, a: &[Expr], b: &[Expr]) -> Result<Vec<Expr>, NoRatio> {
    let degree = a.len() + b.len() - 2;
    if degree > MAX_DEGREE {
        return Err(NoRatio::TooHigh);
    }
    let mut terms = vec![Vec::new(); degree + 1];
    for (i, &left) in a.iter().enumerate() {
        for (j, &right) in b.iter().enumerate() {
            terms[i + j].push(arena.mul(left, right));
        }
    }
    Ok(terms.iter().map(|terms| arena.sum(terms)).collect())
}
