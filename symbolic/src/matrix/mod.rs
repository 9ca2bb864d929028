//! Sparse matrices of expressions. Nothing here expands: results are nodes of the shared expression graph.

mod berkowitz;
mod eliminate;
mod hubs;
mod minors;

pub use eliminate::solve_sparse;
use minors::Expansion;

use crate::{Arena, Expr, Node, SparseRow};

/// A polynomial in one indeterminate, lowest power first.
pub type Coefficients = Vec<Expr>;

/// Up to this many operations, minors are used even where Berkowitz's method takes fewer, since they never cancel.
const SMALL_WORK: usize = 3000;

/// `c·(sI − A)⁻¹·b` as a numerator and the whole of `det(sI − A)`, both times one constant.
/// `None` if that takes more than `budget` multiplications.
pub fn resolvent(
    arena: &mut Arena,
    a: &[SparseRow],
    b: &[Expr],
    c: &[Expr],
    budget: usize,
) -> Option<[Coefficients; 2]> {
    let berkowitz_work = berkowitz::work(a);
    let limit = berkowitz_work.max(SMALL_WORK).min(budget);
    let sparser = hubs::with_hubs(arena, a).and_then(|rows| by_minors(arena, &rows, [b, c], limit));
    (sparser.or_else(|| by_minors(arena, a, [b, c], limit)))
        .or_else(|| (berkowitz_work <= budget).then(|| berkowitz::resolvent(arena, a, b, c)))
}

/// The resolvent by Laplace expansion. The rows of `a` beyond the length of `b` are algebraic: they give the values of
/// unknowns, and not their rates.
fn by_minors(arena: &mut Arena, a: &[SparseRow], [b, c]: [&[Expr]; 2], limit: usize) -> Option<[Coefficients; 2]> {
    let (mut pencil, scales) = scaled_pencil(arena, a);
    pencil[b.len()..].iter_mut().for_each(|row| row[0].1 = row[0].1.split_off(1));
    let start = b.iter().position(|&entry| entry != Expr::ZERO).unwrap_or_default();
    let orders = minors::orders(a, start);
    let cheapest = |matrix: &[minors::Row], last: Option<usize>| {
        let plan =
            |order: &Vec<usize>| Expansion::plan(matrix, &Vec::from_iter(order.iter().copied().chain(last)), limit);
        orders.iter().filter_map(plan).min_by_key(Expansion::work)
    };
    let plan = cheapest(&pencil, None)?;
    let square = pencil.clone();
    // Bordered by b and −c, the determinant is c·adj(sI − A)·b.
    for (row, &entry) in pencil.iter_mut().zip(b).filter(|&(_, &entry)| entry != Expr::ZERO) {
        row.push((a.len(), vec![entry]));
    }
    let seen = c.iter().zip(scales).enumerate().filter(|&(_, (&entry, _))| entry != Expr::ZERO);
    pencil.push(seen.map(|(j, (&entry, scale))| (j, vec![arena.product(&[Expr::MINUS_ONE, entry, scale])])).collect());
    let bordered = cheapest(&pencil, Some(a.len()))?;
    Some([bordered.determinant(arena, &pencil), plan.determinant(arena, &square)])
}

/// `det(sI − A)` times a constant. `None` if that takes more than `budget` multiplications.
pub fn characteristic(arena: &mut Arena, a: &[SparseRow], budget: usize) -> Option<Coefficients> {
    let nothing = vec![Expr::ZERO; a.len()];
    resolvent(arena, a, &nothing, &nothing, budget).map(|[_, determinant]| determinant)
}

/// The determinant of a square matrix of polynomials, given as the entries of each row that are not zero.
pub fn determinant(arena: &mut Arena, rows: &[Vec<(usize, Coefficients)>], budget: usize) -> Option<Coefficients> {
    let pattern = Vec::from_iter(rows.iter().map(|row| row.iter().map(|entry| (entry.0, Expr::ONE)).collect()));
    let plans = minors::orders(&pattern, 0).into_iter().filter_map(|order| Expansion::plan(rows, &order, budget));
    Some(plans.min_by_key(Expansion::work)?.determinant(arena, rows))
}

/// `sI − A` with each column multiplied by the divisors that all its entries share, and those multipliers.
fn scaled_pencil(arena: &mut Arena, a: &[SparseRow]) -> (Vec<minors::Row>, Vec<Expr>) {
    let mut shared: Vec<Option<Vec<Expr>>> = vec![None; a.len()];
    for (column, entry) in a.iter().flatten() {
        let factors = arena.split_term(entry).1;
        let divisors = || factors.iter().copied().filter(|&f| arena.has_minus(arena.split_factor(f).1)).collect();
        shared[*column].get_or_insert_with(divisors).retain(|divisor| factors.contains(divisor));
    }
    let reciprocal = |divisors: Option<Vec<Expr>>| {
        let product = arena.product(&divisors.unwrap_or_default());
        arena.powi(product, -1)
    };
    let scales: Vec<Expr> = shared.into_iter().map(reciprocal).collect();
    let mut pencil = Vec::with_capacity(a.len() + 1);
    for (i, row) in a.iter().enumerate() {
        let mut entries = vec![(i, vec![Expr::ZERO, scales[i]])];
        for &(j, entry) in row {
            let entry = arena.product(&[Expr::MINUS_ONE, entry, scales[j]]);
            if i == j { entries[0].1[0] = entry } else { entries.push((j, vec![entry])) }
        }
        pencil.push(entries);
    }
    (pencil, scales)
}

impl Arena {
    /// The sum of the products of the pairs. A sum among the products stays one node, which others can share.
    pub fn dot(&mut self, pairs: impl IntoIterator<Item = (Expr, Expr)>) -> Expr {
        let present = pairs.into_iter().filter(|&(a, b)| a != Expr::ZERO && b != Expr::ZERO);
        let terms: Vec<Expr> = present.map(|(a, b)| self.mul(a, b)).collect();
        match terms[..] {
            [only] => only,
            _ if terms.iter().any(|&term| matches!(self.node(term), Node::Sum(_))) => {
                self.intern(Node::Sum(terms.into()))
            }
            _ => self.sum(&terms),
        }
    }

    /// The sum of the products of pairs of polynomials.
    pub fn convolve(&mut self, pairs: &[(&[Expr], &[Expr])]) -> Coefficients {
        let present = pairs.iter().filter(|(a, b)| !a.is_empty() && !b.is_empty());
        let length = present.map(|(a, b)| a.len() + b.len() - 1).max().unwrap_or_default();
        let coefficient = |power: usize| {
            self.dot(pairs.iter().flat_map(|(a, b)| {
                a.iter().take(power + 1).enumerate().filter_map(move |(i, &x)| Some((x, *b.get(power - i)?)))
            }))
        };
        (0..length).map(coefficient).collect()
    }

    /// A sparse matrix times a vector. Columns beyond the vector's end count as zero.
    pub fn apply_matrix(&mut self, rows: &[SparseRow], vector: &[Expr]) -> Vec<Expr> {
        rows.iter().map(|row| self.dot(row.iter().filter_map(|&(j, entry)| Some((entry, *vector.get(j)?))))).collect()
    }
}
