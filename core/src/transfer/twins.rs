//! Merging the states of identical branches. Their modes would cancel later anyway, but a large result could then be
//! reduced only by Euclid's algorithm, whose coefficients are exact and yet useless in floating point.

use std::collections::BTreeMap;

use halfarrow_symbolic::{Arena, Expr, Probe, Residue, SparseRow};
use rustc_hash::FxHashMap;

use super::Channel;

impl Channel {
    /// Merges the states that the input moves alike or oppositely, and then those that the output sees so.
    pub fn without_twins(self, arena: &mut Arena, probe: &mut Probe) -> Self {
        self.merged(arena, probe).transposed().merged(arena, probe).transposed()
    }

    fn transposed(self) -> Self {
        let mut a = vec![SparseRow::new(); self.a.len()];
        for (i, row) in self.a.into_iter().enumerate() {
            row.into_iter().for_each(|(j, entry)| a[j].push((i, entry)));
        }
        Self { a, b: self.c, c: self.b, d: self.d }
    }

    fn merged(self, arena: &mut Arena, probe: &mut Probe) -> Self {
        let mut places = FxHashMap::<Residue, (usize, Expr)>::default();
        let mut kept = Vec::new();
        let mut place = |(state, response): (usize, Residue)| {
            if !response.is_zero() && !places.contains_key(&response) {
                places.extend([(response, (kept.len(), Expr::ONE)), (-response, (kept.len(), Expr::MINUS_ONE))]);
                kept.push(state);
            }
            places.get(&response).copied()
        };
        let places: Vec<_> = self.responses(arena, probe).into_iter().enumerate().map(&mut place).collect();
        if kept.len() == self.a.len() {
            return self;
        }
        let mut gathered = |row: &SparseRow| -> SparseRow {
            let mut columns = BTreeMap::<usize, Vec<(Expr, Expr)>>::new();
            for (entry, (column, sign)) in row.iter().filter_map(|&(j, entry)| Some((entry, places[j]?))) {
                columns.entry(column).or_default().push((sign, entry));
            }
            columns.into_iter().map(|(j, terms)| (j, arena.dot(terms))).filter(|entry| entry.1 != Expr::ZERO).collect()
        };
        let a = kept.iter().map(|&state| gathered(&self.a[state])).collect();
        let mut c = vec![Expr::ZERO; kept.len()];
        gathered(&self.c.iter().copied().enumerate().collect()).into_iter().for_each(|(j, entry)| c[j] = entry);
        Self { a, b: kept.iter().map(|&state| self.b[state]).collect(), c, d: self.d }
    }

    /// A random combination of `b`, `A·b`, `A²·b`…, in which two states agree only if they do in every motion.
    fn responses(&self, arena: &Arena, probe: &mut Probe) -> Vec<Residue> {
        let b: Vec<Residue> = self.b.iter().map(|&entry| probe.value(arena, entry)).collect();
        let values = |row: &SparseRow| row.iter().map(|&(j, entry)| (j, probe.value(arena, entry))).collect();
        let a: Vec<Vec<(usize, Residue)>> = self.a.iter().map(values).collect();
        (0..b.len() as u64).fold(vec![Residue::ZERO; b.len()], |total, power| {
            let weight = Residue::ONE.scramble(power);
            let next = |(row, &b): (&Vec<(usize, Residue)>, &Residue)| {
                row.iter().fold(weight * b, |sum, &(j, entry)| sum + entry * total[j])
            };
            a.iter().zip(&b).map(next).collect()
        })
    }
}
