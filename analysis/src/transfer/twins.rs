//! Merging the states of like branches. Their modes would cancel later anyway, but a large result could then be
//! reduced only by Euclid's algorithm, whose coefficients are exact and yet useless in floating point.

use std::collections::BTreeMap;

use halfarrow_symbolic::{Arena, Expr, Probe, Residue, Simplifier, SparseRow};
use rustc_hash::FxHashMap;

use super::Channel;
use crate::linear::{Values, generic_probe};
use crate::system::AnalysisSystem;

/// Up to this order, expansion cancels whatever there is to cancel, and only equal and opposite states are merged.
const SMALL_ORDER: usize = 6;

impl Channel {
    /// Merges the states that the input moves in a fixed ratio, and then those that the output sees so.
    pub(super) fn without_twins(self, arena: &mut Arena, system: &AnalysisSystem) -> Self {
        let probe = &mut generic_probe(arena, system);
        self.merged(arena, system, probe).transposed().merged(arena, system, probe).transposed()
    }

    pub(super) fn transposed(self) -> Self {
        let mut a = vec![SparseRow::new(); self.a.len()];
        for (i, row) in self.a.into_iter().enumerate() {
            row.into_iter().for_each(|(j, entry)| a[j].push((i, entry)));
        }
        Self { a, b: self.c, c: self.b, d: self.d }
    }

    fn merged(self, arena: &mut Arena, system: &AnalysisSystem, probe: &mut Probe) -> Self {
        let [first, second] = [1, 2].map(|seed| self.responses(arena, probe, Residue::new(seed)));
        let mut shapes = FxHashMap::<Residue, usize>::default();
        let mut kept = Vec::new();
        let mut places = Vec::new();
        let mut moments = vec![self.b.clone()];
        let mut values = None;
        for (state, response) in first.iter().copied().enumerate() {
            if response.is_zero() {
                places.push(None);
                continue;
            }
            let place = *shapes.entry(response / second[state]).or_insert(kept.len());
            let weight = kept.get(place).and_then(|&twin: &usize| match response / first[twin] {
                Residue::ONE => Some(Expr::ONE),
                ratio if ratio == -Residue::ONE => Some(Expr::MINUS_ONE),
                _ if self.a.len() <= SMALL_ORDER => None,
                _ => {
                    let ratio = self.ratio_of_states(arena, probe, &mut moments, [state, twin]);
                    let values = values.get_or_insert_with(|| Values::new(arena, system));
                    let exact = values.exact(arena, ratio);
                    (values.number(arena, ratio).is_finite() || !arena.symbols(&[exact]).is_empty()).then_some(ratio)
                }
            });
            places.push(Some(weight.map_or((kept.len(), Expr::ONE), |weight| (place, weight))));
            kept.extend(weight.is_none().then_some(state));
        }
        if kept.len() == self.a.len() {
            return self;
        }
        let mut gathered = |row: &SparseRow| -> SparseRow {
            let mut columns = BTreeMap::<usize, Vec<(Expr, Expr)>>::new();
            for (entry, (column, weight)) in row.iter().filter_map(|&(j, entry)| Some((entry, places[j]?))) {
                columns.entry(column).or_default().push((weight, entry));
            }
            columns.into_iter().map(|(j, terms)| (j, arena.dot(terms))).filter(|entry| entry.1 != Expr::ZERO).collect()
        };
        let a = kept.iter().map(|&state| gathered(&self.a[state])).collect();
        let mut c = vec![Expr::ZERO; kept.len()];
        gathered(&self.c.iter().copied().enumerate().collect()).into_iter().for_each(|(j, entry)| c[j] = entry);
        Self { a, b: kept.iter().map(|&state| self.b[state]).collect(), c, d: self.d }
    }

    /// That of the first of `b`, `A·b`, `A²·b`… to reach them. `moments` holds those that are known.
    fn ratio_of_states(
        &self,
        arena: &mut Arena,
        probe: &mut Probe,
        moments: &mut Vec<Vec<Expr>>,
        states: [usize; 2],
    ) -> Expr {
        let mut power = 0;
        while probe.is_zero(arena, moments[power][states[1]]) {
            power += 1;
            if power == moments.len() {
                moments.push(arena.apply_matrix(&self.a, &moments[power - 1]));
            }
        }
        let ratio = arena.div(moments[power][states[0]], moments[power][states[1]]);
        Simplifier::default().simplify(arena, ratio).unwrap_or(ratio)
    }

    /// A random combination of `b`, `A·b`, `A²·b`…, in which two states agree only if they do in every motion.
    fn responses(&self, arena: &Arena, probe: &mut Probe, seed: Residue) -> Vec<Residue> {
        let b: Vec<Residue> = self.b.iter().map(|&entry| probe.value(arena, entry)).collect();
        let values = |row: &SparseRow| row.iter().map(|&(j, entry)| (j, probe.value(arena, entry))).collect();
        let a: Vec<Vec<(usize, Residue)>> = self.a.iter().map(values).collect();
        (0..b.len() as u64).fold(vec![Residue::ZERO; b.len()], |total, power| {
            let weight = seed.scramble(power);
            let next = |(row, &b): (&Vec<(usize, Residue)>, &Residue)| {
                row.iter().fold(weight * b, |sum, &(j, entry)| sum + entry * total[j])
            };
            a.iter().zip(&b).map(next).collect()
        })
    }
}
