//! Closed forms for the linear loops that a simulation solves numerically.

use halfarrow_core::system::{Dynamics, Implicit};
use halfarrow_symbolic::{Arena, Expr, Node, SparseRow, Substitution, solve_sparse};
use rustc_hash::FxHashSet;

use super::{Obstacle, Values, generic_probe};

/// What replaces the unknowns of the blocks with constant matrices, and the other blocks.
pub fn close_linear_loops(arena: &mut Arena, system: &Dynamics) -> (Substitution, Vec<Implicit>) {
    let (solved, unsolved) = solve_linear_loops(arena, system, super::SYMBOLIC_BUDGET);
    (solved, unsolved.into_iter().map(|(block, _)| block.clone()).collect())
}

/// The same, with the reason for each.
pub(crate) fn solve_linear_loops<'a>(
    arena: &mut Arena,
    system: &'a Dynamics,
    budget: usize,
) -> (Substitution, Vec<(&'a Implicit, Obstacle)>) {
    let mut solved = Substitution::default();
    let mut unsolved = Vec::new();
    if system.implicit.is_empty() {
        return (solved, unsolved);
    }
    let mut generic = generic_probe(arena, system);
    // Pivots that the file's own values make zero are avoided, so that the result holds for those too.
    let mut actual = Values::new(arena, system).probe(arena, system, &[]);
    for block in &system.implicit {
        let Some(matrix) = constant_matrix(arena, block) else {
            unsolved.push((block, Obstacle::Nonlinear));
            continue;
        };
        let mut at_zero = Substitution::new(arena, block.unknowns.iter().map(|&unknown| (unknown, Expr::ZERO)));
        let mut right = Vec::with_capacity(block.residuals.len());
        for &residual in &block.residuals {
            let rest = at_zero.apply(arena, residual);
            let rest = solved.apply(arena, rest);
            right.push(arena.neg(rest));
        }
        let solution = [&mut actual, &mut generic].into_iter().find_map(|probe| {
            solve_sparse(arena, &matrix, right.clone(), |arena, entry| probe.is_zero(arena, entry), budget)
        });
        match solution {
            Some(values) => block.unknowns.iter().zip(values).for_each(|(&x, value)| solved.insert(arena, x, value)),
            None => unsolved.push((block, Obstacle::Budget)),
        }
    }
    (solved, unsolved)
}

fn constant_matrix(arena: &mut Arena, block: &Implicit) -> Option<Vec<SparseRow>> {
    // A step has no slope, so the Jacobian alone would pass it as linear. Nothing older than an unknown reads it.
    let oldest = block.unknowns.iter().min()?.expr();
    let mut readers: FxHashSet<Expr> = block.unknowns.iter().map(|unknown| unknown.expr()).collect();
    for expr in arena.pending(&block.residuals, |expr| expr < oldest || !arena.varies(expr)) {
        let node = arena.node(expr);
        if node.operands().iter().any(|operand| readers.contains(operand)) {
            match node {
                Node::Sum(_) => {}
                Node::Product(factors) if factors.iter().filter(|&&factor| arena.varies(factor)).count() == 1 => {}
                _ => return None,
            }
            readers.insert(expr);
        }
    }
    Some(arena.jacobian(&block.residuals, &block.unknowns))
}
