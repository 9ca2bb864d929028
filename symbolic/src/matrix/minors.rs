//! Determinants by Laplace expansion with shared minors (Gentleman and Johnson). Rows are taken in an order that
//! leaves few columns undecided, so a chain or tree of n rows costs about n² multiplications.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Coefficients, SparseRow};
use crate::interrupt::checkpoint;
use crate::{Arena, Expr};

/// The entries that are not zero, by column, each a polynomial.
pub(super) type Row = Vec<(usize, Coefficients)>;

/// Which minors are needed, found from the pattern alone.
pub(super) struct Expansion {
    /// For each row in turn, its minors. Each is a sum of this row's entries times minors of the level before.
    levels: Vec<(usize, Vec<Vec<Cofactor>>)>,
    work: usize,
}

struct Cofactor {
    minor: usize,
    /// The place of the entry in its row.
    entry: usize,
    is_odd: bool,
}

impl Expansion {
    /// `None` if it takes more than `budget` multiplications.
    pub fn plan(matrix: &[Row], order: &[usize], budget: usize) -> Option<Self> {
        let mut place = vec![0; order.len()];
        let mut last_use = vec![0; order.len()];
        for (level, &row) in order.iter().enumerate() {
            place[row] = level;
            matrix[row].iter().for_each(|&(column, _)| last_use[column] = level);
        }
        // A minor is identified by those of its columns in which later rows also have entries.
        let mut minors: Vec<Vec<usize>> = vec![Vec::new()];
        let mut closed: Vec<usize> = Vec::new();
        let mut expansion = Self { levels: Vec::new(), work: 0 };
        for (level, &row) in order.iter().enumerate() {
            let closing = matrix[row].iter().map(|entry| entry.0).filter(|&column| last_use[column] == level);
            let closing: Vec<usize> = closing.map(|column| place[column]).collect();
            let mut next = IndexMap::<Vec<usize>, Vec<Cofactor>, FxBuildHasher>::default();
            for (minor, taken) in minors.iter().enumerate() {
                checkpoint(matrix[row].len());
                for (entry, column) in matrix[row].iter().map(|entry| place[entry.0]).enumerate() {
                    let Err(at) = taken.binary_search(&column) else { continue };
                    if !closing.iter().all(|other| *other == column || taken.binary_search(other).is_ok()) {
                        continue;
                    }
                    let inversions = taken.len() - at + closed.len() - closed.partition_point(|&other| other < column);
                    let mut key = taken.clone();
                    key.insert(at, column);
                    key.retain(|other| !closing.contains(other));
                    next.entry(key).or_default().push(Cofactor { minor, entry, is_odd: inversions % 2 == 1 });
                    expansion.work += level / 2 + 1;
                }
                if expansion.work > budget {
                    return None;
                }
            }
            closing.into_iter().for_each(|column| closed.insert(closed.partition_point(|&c| c < column), column));
            let steps;
            (minors, steps) = next.into_iter().unzip();
            expansion.levels.push((row, steps));
        }
        expansion.drop_dead_ends();
        Some(expansion)
    }

    pub fn work(&self) -> usize {
        self.work
    }

    fn drop_dead_ends(&mut self) {
        for level in (1..self.levels.len()).rev() {
            let mut is_needed = vec![false; self.levels[level - 1].1.len()];
            self.levels[level].1.iter().flatten().for_each(|step| is_needed[step.minor] = true);
            self.levels[level - 1].1.iter_mut().zip(is_needed).filter(|pair| !pair.1).for_each(|pair| pair.0.clear());
        }
    }

    pub fn determinant(&self, arena: &mut Arena, matrix: &[Row]) -> Coefficients {
        // A minor that is a constant multiple of an earlier one shares its coefficients.
        let mut minors: Vec<(Expr, Rc<Coefficients>)> = vec![(Expr::ONE, Rc::new(vec![Expr::ONE]))];
        for (row, level) in &self.levels {
            let mut next = Vec::with_capacity(level.len());
            for steps in level {
                let weight = |step: &Cofactor| {
                    let sign = if step.is_odd { Expr::MINUS_ONE } else { Expr::ONE };
                    let entry = matrix[*row][step.entry].1.iter();
                    entry.map(|&coefficient| arena.product(&[sign, minors[step.minor].0, coefficient])).collect()
                };
                let weights: Vec<Coefficients> = steps.iter().map(weight).collect();
                next.push(match &weights[..] {
                    [only] if only.len() == 1 => (only[0], Rc::clone(&minors[steps[0].minor].1)),
                    _ => {
                        let pairs = weights.iter().zip(steps).map(|(w, step)| (&w[..], &minors[step.minor].1[..]));
                        (Expr::ONE, Rc::new(arena.convolve(&pairs.collect::<Vec<_>>())))
                    }
                });
            }
            minors = next;
        }
        minors.pop().map(|(scale, minor)| arena.convolve(&[(&[scale], &minor)])).unwrap_or_default()
    }
}

/// Orders of the rows worth trying: breadth first from `start`, which suits meshes, and leaves first, for trees.
pub(super) fn orders(a: &[SparseRow], start: usize) -> [Vec<usize>; 2] {
    let mut neighbours = vec![Vec::new(); a.len()];
    for (i, row) in a.iter().enumerate() {
        for &(j, _) in row {
            neighbours[i].push(j);
            neighbours[j].push(i);
        }
    }
    let search = |take: fn(&mut VecDeque<usize>) -> Option<usize>| {
        let mut order = Vec::new();
        let mut is_seen = vec![false; a.len()];
        for root in (start..a.len()).chain(0..start) {
            let mut waiting = VecDeque::from([root]);
            while let Some(next) = take(&mut waiting) {
                if !std::mem::replace(&mut is_seen[next], true) {
                    order.push(next);
                    waiting.extend(&neighbours[next]);
                }
            }
        }
        order
    };
    [search(VecDeque::pop_front), search(VecDeque::pop_back).into_iter().rev().collect()]
}
