//! Factors, as far as the blocks of a matrix and greatest common divisors show them.

use halfarrow_core::derive::sort_into_blocks;
use halfarrow_symbolic::{Coefficients, Expr, SparseRow, characteristic, determinant};

use super::workspace::{Image, READABLE_TERMS, Style, Workspace};
use super::{Channel, Ratio};
use crate::numeric::division::Field;

/// Polynomials in s, each with its power.
pub(super) type Product = Vec<(Coefficients, usize)>;

#[derive(Clone, Debug)]
pub(super) struct Factors {
    pub gain: Expr,
    /// The numerator's and the denominator's.
    pub sides: [Product; 2],
    /// Whether some factor is a quotient of shared coefficients.
    pub took_division: bool,
}

impl Workspace<'_> {
    /// The determinants of the irreducible blocks of `sI − A`, for the poles, and of `[sI − A, b; −c, d]`.
    pub(super) fn blocks_of_channel(&mut self, channel: &Channel) -> Vec<Coefficients> {
        let mut found = self.blocks_of_modes(&channel.a);
        let order = channel.a.len();
        let mut rows: Vec<Vec<(usize, Coefficients)>> = Vec::new();
        for (i, row) in channel.a.iter().enumerate() {
            let mut entries = vec![(i, vec![Expr::ZERO, Expr::MINUS_ONE])];
            row.iter().for_each(|&(j, x)| if i == j { entries[0].1[0] = x } else { entries.push((j, vec![x])) });
            entries.push((order, vec![channel.b[i]]));
            rows.push(entries);
        }
        rows.push(channel.c.iter().map(|&entry| vec![entry]).chain([channel.d.clone()]).enumerate().collect());
        rows.iter_mut().for_each(|row| row.retain(|entry| entry.1.iter().any(|&x| x != Expr::ZERO)));
        let pattern = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|entry| entry.0))));
        for block in sort_into_blocks(&pattern, order + 1).into_iter().filter(|block| block.rows.len() <= order) {
            let inner = Vec::from_iter(block.rows.iter().map(|&i| within(&rows[i], &block.columns)));
            found.extend(determinant(self.arena, &inner, self.budget));
        }
        found
    }

    pub(super) fn blocks_of_modes(&mut self, a: &[SparseRow]) -> Vec<Coefficients> {
        let reads = |(i, row): (usize, &SparseRow)| {
            Vec::from_iter(row.iter().map(|entry| entry.0).filter(|&j| j != i).chain([i]))
        };
        let blocks = sort_into_blocks(&Vec::from_iter(a.iter().enumerate().map(reads)), a.len());
        let inner = blocks.iter().map(|block| Vec::from_iter(block.rows.iter().map(|&i| within(&a[i], &block.rows))));
        inner.filter_map(|inner| characteristic(self.arena, &inner, self.budget)).collect()
    }

    /// `candidates` need not be factors. The ratio is not zero.
    pub(super) fn factored(&mut self, ratio: &Ratio, candidates: &[Coefficients]) -> Factors {
        let mut pieces = vec![vec![Expr::ZERO, Expr::ONE]];
        candidates.iter().for_each(|candidate| pieces.extend(self.split(candidate.clone())));
        pieces.sort_by_key(Vec::len);
        let mut scales = Vec::new();
        let mut took_division = false;
        let sides = [(&ratio.numerator, 1), (&ratio.denominator, -1)].map(|(side, exponent)| {
            let mut rest = self.image(side);
            let mut found = Product::new();
            pieces.iter().for_each(|piece| self.take(piece, &mut rest, &mut found));
            if rest.degree() > 0 {
                let known = self.product(&found, Expr::ONE);
                let quotient = self.divide(side, &known).0;
                took_division |= found.iter().any(|factor| factor.0[0] != Expr::ZERO);
                self.split(quotient).iter().for_each(|piece| self.take(piece, &mut rest, &mut found));
            }
            scales.push(self.arena.powi(side[side.len() - 1], exponent));
            for (factor, power) in &found {
                scales.push(self.arena.powi(factor[factor.len() - 1], -exponent * *power as i64));
            }
            found
        });
        let gain = self.arena.product(&scales);
        Factors { gain: self.simplified(gain), sides, took_division }
    }

    /// Moves `piece` from `rest` to `found` as often as it goes.
    pub(super) fn take(&mut self, piece: &[Expr], rest: &mut Image, found: &mut Product) {
        let image = self.image(piece);
        let mut power = 0;
        while let Some(quotient) = rest.exact_quotient(&image).filter(|_| image.degree() > 0) {
            (*rest, power) = (quotient, power + 1);
        }
        found.extend((power > 0).then(|| (piece.to_vec(), power)));
    }

    /// The factors that read s, but for s itself.
    pub(super) fn split(&mut self, mut coefficients: Coefficients) -> Vec<Coefficients> {
        self.clean(&mut coefficients);
        coefficients.drain(..coefficients.iter().take_while(|&&entry| entry == Expr::ZERO).count());
        if coefficients.len() < 2 {
            return Vec::new();
        }
        let is_short = |count: usize| self.system.has_numbers() || count <= READABLE_TERMS;
        let pieces = self.primitive(&coefficients).filter(|whole| is_short(whole.term_count())).and_then(|whole| {
            let factors = whole.factors().1;
            let s = self.s;
            factors.iter().map(|factor| self.written(&factor.coefficients(s), Style::Factored)).collect()
        });
        pieces.unwrap_or(vec![coefficients])
    }
}

/// The entries in `columns`, which are sorted, by their places there.
pub(super) fn within<T: Clone>(row: &[(usize, T)], columns: &[usize]) -> Vec<(usize, T)> {
    row.iter().filter_map(|(j, entry)| Some((columns.binary_search(j).ok()?, entry.clone()))).collect()
}
