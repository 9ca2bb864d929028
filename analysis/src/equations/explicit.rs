//! Closed forms for small loops whose matrices vary, as in a linkage. A run solves them numerically; on paper,
//! Cramer's rule gives the accelerations over the determinant of the mass matrix.

use halfarrow_core::system::Implicit;
use halfarrow_symbolic::{Arena, Expr, Node, Simplifier, Substitution, Symbol, determinant};

use crate::linear::SYMBOLIC_BUDGET;

/// Each is tried on all the expressions, and a model with more is not read on paper.
const MAX_BLOCKS: usize = 32;
const MAX_UNKNOWNS: usize = 3;
const WORKING_TERMS: usize = 400;
/// A longer result reads worse than the equations that it solves.
const MAX_NODES: usize = 120;

/// Takes the unknowns of each block out of `readers`, if that leaves them all short and none of `others` reads them.
pub(super) fn solve_on_paper(
    arena: &mut Arena,
    blocks: &[Implicit],
    mut readers: Vec<&mut Expr>,
    mut others: Vec<Expr>,
) {
    for block in blocks.iter().rev().filter(|_| blocks.len() <= MAX_BLOCKS) {
        let is_read_by = |roots: &[Expr]| arena.variables(roots).iter().any(|read| block.unknowns.contains(read));
        let is_read = is_read_by(&Vec::from_iter(readers.iter().map(|reader| **reader)));
        if is_read_by(&others) || (is_read && put_in(arena, block, &mut readers).is_none()) {
            others.extend(&block.residuals);
        }
    }
}

fn put_in(arena: &mut Arena, block: &Implicit, readers: &mut [&mut Expr]) -> Option<()> {
    let mut solution = cramer(arena, block)?;
    let mut simplifier = Simplifier::with_budget(WORKING_TERMS);
    let mut short = |reader: Expr| match solution.apply(arena, reader) {
        same if same == reader => Some(reader),
        solved => {
            simplifier.regroup(arena, solved).filter(|&short| arena.pending(&[short], |_| false).len() <= MAX_NODES)
        }
    };
    let results: Vec<Expr> = readers.iter().map(|reader| short(**reader)).collect::<Option<_>>()?;
    readers.iter_mut().zip(results).for_each(|(reader, result)| **reader = result);
    Some(())
}

fn cramer(arena: &mut Arena, Implicit { unknowns, residuals, .. }: &Implicit) -> Option<Substitution> {
    let reads_unknown =
        |arena: &Arena, roots: &[Expr]| arena.variables(roots).iter().any(|read| unknowns.contains(read));
    let is_curved = |&expr: &Expr| matches!(arena.node(expr), Node::Call(..)) && reads_unknown(arena, &[expr]);
    if unknowns.len() > MAX_UNKNOWNS || arena.pending(residuals, |expr| !arena.varies(expr)).iter().any(is_curved) {
        return None;
    }
    let matrix = arena.jacobian(residuals, unknowns);
    if reads_unknown(arena, &Vec::from_iter(matrix.iter().flatten().map(|entry| entry.1))) {
        return None;
    }
    let mut at_zero = Substitution::new(arena, unknowns.iter().map(|&unknown| (unknown, Expr::ZERO)));
    let rests = Vec::from_iter(residuals.iter().map(|&residual| at_zero.apply(arena, residual)));
    let with_rests_in = |arena: &mut Arena, column: Option<usize>| {
        let rows = Vec::from_iter(matrix.iter().zip(&rests).map(|(row, &rest)| {
            let others = row.iter().filter(|entry| Some(entry.0) != column).map(|&(j, entry)| (j, vec![entry]));
            others.chain(column.map(|j| (j, vec![rest]))).collect()
        }));
        Some(determinant(arena, &rows, SYMBOLIC_BUDGET)?.first().copied().unwrap_or(Expr::ZERO))
    };
    let whole = with_rests_in(arena, None)?;
    let value = |(column, &unknown): (usize, &Symbol)| {
        let above = with_rests_in(arena, Some(column))?;
        let above = arena.neg(above);
        Some((unknown, arena.div(above, whole)))
    };
    let values: Vec<(Symbol, Expr)> = unknowns.iter().enumerate().map(value).collect::<Option<_>>()?;
    Some(Substitution::new(arena, values))
}
