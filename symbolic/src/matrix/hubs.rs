//! Splits a low-rank term off a matrix. Where many states meet at one junction through resistors, each depends on all
//! the others, but only through one sum, the *hub*. With that sum as an extra unknown, the matrix is sparse again.

use std::collections::BTreeMap;

use super::SparseRow;
use crate::{Arena, Expr, Probe, Residue, Simplifier};

/// A row with fewer entries is not searched for a hub.
const MIN_ENTRIES: usize = 7;

/// `A = S + U·V` as the rows of `[S U; V 0]`, if that has fewer entries.
pub(super) fn with_hubs(arena: &mut Arena, a: &[SparseRow]) -> Option<Vec<SparseRow>> {
    let mut rows: Vec<BTreeMap<usize, Expr>> = a.iter().map(|row| row.iter().copied().collect()).collect();
    let mut probe = Probe::new(0);
    let mut simplifier = Simplifier::default();
    while let Some(longest) = (0..a.len()).max_by_key(|&i| rows[i].len()).filter(|&i| rows[i].len() >= MIN_ENTRIES) {
        let mut hub: BTreeMap<usize, Expr> = rows[longest].range(..a.len()).map(|(&j, &entry)| (j, entry)).collect();
        hub.remove(&longest);
        hub.retain(|_, entry| !probe.is_zero(arena, *entry));
        let readers = (0..a.len()).filter_map(|i| Some((i, matching_column(arena, &mut probe, &rows[i], &hub)?)));
        let readers = Vec::from_iter(readers);
        if readers.len() < MIN_ENTRIES / 2 {
            break;
        }
        let mut quotient = |arena: &mut Arena, top, bottom| {
            let quotient = arena.div(top, bottom);
            simplifier.simplify(arena, quotient).unwrap_or(quotient)
        };
        let weights = Vec::from_iter(readers.iter().map(|&(i, j)| (i, quotient(arena, rows[i][&j], hub[&j]))));
        // The longest row's diagonal entry is more than the hub's share, so that share is taken from another row.
        let other =
            weights.iter().find_map(|&(i, weight)| Some((*rows[i].get(&longest).filter(|_| i != longest)?, weight)));
        hub.extend(other.map(|(entry, weight)| (longest, quotient(arena, entry, weight))));
        for (i, weight) in weights {
            for (&j, &share) in &hub {
                let entry = rows[i].remove(&j).unwrap_or(Expr::ZERO);
                if probe.value(arena, entry) != probe.value(arena, weight) * probe.value(arena, share) {
                    let taken = arena.product(&[Expr::MINUS_ONE, weight, share]);
                    let rest = arena.add(entry, taken);
                    rows[i].insert(j, simplifier.simplify(arena, rest).unwrap_or(rest));
                }
            }
            let place = rows.len();
            rows[i].insert(place, weight);
        }
        rows.push(hub);
    }
    (rows.len() > a.len()).then(|| rows.into_iter().map(Vec::from_iter).collect())
}

/// A column in which `row` is the same multiple of `hub` as in most others.
fn matching_column(
    arena: &Arena,
    probe: &mut Probe,
    row: &BTreeMap<usize, Expr>,
    hub: &BTreeMap<usize, Expr>,
) -> Option<usize> {
    let mut values = |(&j, &entry): (&usize, &Expr)| Some((j, [*hub.get(&j)?, entry].map(|x| probe.value(arena, x))));
    let shared: Vec<(usize, [Residue; 2])> = row.iter().filter_map(&mut values).collect();
    let is_usual = |&&(_, [a, b]): &&(usize, [Residue; 2])| {
        !b.is_zero() && 3 * shared.iter().filter(|&&(_, [c, d])| a * d == b * c).count() > 2 * hub.len().max(3)
    };
    shared.iter().take(4).find(is_usual).map(|column| column.0)
}
