//! The sparse Jacobian. Partial derivatives are symbolic, and the implicit function theorem carries them through the
//! implicit blocks at run time.

use halfarrow_symbolic::{Expr, Slot, Symbol};
use rustc_hash::FxHashSet;

use super::routine::{Routine, RoutineBuilder};
use crate::numeric::SparsityPattern;

pub struct Jacobian {
    /// It holds the diagonal.
    pub pattern: SparsityPattern,
    pub routine: Routine,
    pub rows: Vec<Vec<Partial>>,
    /// Each comes after those that it reads.
    pub loops: Vec<Loop>,
    pub is_constant: bool,
    pub column_count: usize,
}

/// One partial derivative of a row, and the slot that holds its value.
#[derive(Clone, Copy)]
pub struct Partial {
    pub by: WithRespectTo,
    pub slot: Slot,
}

#[derive(Clone, Copy)]
pub enum WithRespectTo {
    Column(usize),
    Unknown { of_loop: usize, index: usize },
}

/// An implicit block that the rows read.
pub struct Loop {
    pub block: usize,
    /// The columns that its unknowns depend on.
    pub columns: Vec<usize>,
    /// The partial derivatives of its residuals by all but its own unknowns.
    pub rows: Vec<Vec<Partial>>,
}

impl Jacobian {
    /// Whether the row really depends on its own column. The pattern includes the diagonal in any case.
    pub fn reads_itself(&self, row: usize) -> bool {
        reach(&self.rows[row], &self.loops, None).contains(&row)
    }
}

impl RoutineBuilder {
    /// There must be as many `roots` as `columns`.
    pub fn jacobian(&mut self, roots: &[Expr], columns: &[Symbol]) -> Jacobian {
        self.jacobian_by(roots, &Vec::from_iter(columns.iter().map(|column| column.expr())))
    }

    /// The same with respect to any subexpressions. The chain rule stops at a block whose unknowns are among the
    /// columns.
    pub fn jacobian_by(&mut self, roots: &[Expr], columns: &[Expr]) -> Jacobian {
        let mut blocks = if self.implicit.is_empty() { vec![] } else { self.dependencies(roots).1 };
        if !blocks.is_empty() {
            let independent = FxHashSet::from_iter(columns.iter().copied());
            blocks.retain(|&block| !independent.contains(&self.implicit[block].unknowns[0].expr()));
            blocks.sort_unstable();
        }
        let mut all_roots = roots.to_vec();
        let mut symbols = columns.to_vec();
        let mut meanings: Vec<WithRespectTo> = (0..columns.len()).map(WithRespectTo::Column).collect();
        for (of_loop, &block) in blocks.iter().enumerate() {
            let block = &self.implicit[block];
            all_roots.extend(&block.residuals);
            symbols.extend(block.unknowns.iter().map(|unknown| unknown.expr()));
            meanings.extend((0..block.unknowns.len()).map(|index| WithRespectTo::Unknown { of_loop, index }));
        }
        let partials = self.arena.jacobian_by(&all_roots, &symbols);
        let mut wanted: Vec<Expr> = partials.iter().flatten().map(|&(_, partial)| partial).collect();
        let is_constant = !wanted.iter().any(|&partial| self.arena.varies(partial));
        wanted.extend(&symbols[columns.len()..]);
        let routine = self.routine(&wanted);

        let mut slots = routine.results.iter();
        let mut all_rows = partials.iter().map(|row| -> Vec<Partial> {
            row.iter().zip(&mut slots).map(|(&(by, _), &slot)| Partial { by: meanings[by], slot }).collect()
        });
        let rows: Vec<Vec<Partial>> = all_rows.by_ref().take(roots.len()).collect();
        let mut loops: Vec<Loop> = Vec::new();
        for block in blocks {
            let mut rows: Vec<Vec<Partial>> = all_rows.by_ref().take(self.implicit[block].unknowns.len()).collect();
            for row in &mut rows {
                row.retain(
                    |partial| !matches!(partial.by, WithRespectTo::Unknown { of_loop, .. } if of_loop == loops.len()),
                );
            }
            loops.push(Loop { block, columns: reach(&rows.concat(), &loops, None), rows });
        }
        let diagonal = |row: usize| (row < columns.len()).then_some(row);
        let pattern =
            SparsityPattern::new(rows.iter().enumerate().map(|(index, row)| reach(row, &loops, diagonal(index))));
        Jacobian { pattern, routine, rows, loops, is_constant, column_count: columns.len() }
    }
}

fn reach(partials: &[Partial], loops: &[Loop], also: Option<usize>) -> Vec<usize> {
    let mut columns = Vec::from_iter(also);
    for partial in partials {
        match partial.by {
            WithRespectTo::Column(column) => columns.push(column),
            WithRespectTo::Unknown { of_loop, .. } => columns.extend(&loops[of_loop].columns),
        }
    }
    columns.sort_unstable();
    columns.dedup();
    columns
}
