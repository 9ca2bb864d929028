use proptest::prelude::*;

use crate::{Arena, Expr, Probe, SparseRow, resolvent, solve_sparse};

/// A symbol wherever the pattern has an entry.
fn filled(arena: &mut Arena, pattern: &[bool]) -> Vec<Expr> {
    pattern.iter().map(|&is_there| if is_there { arena.parameter("a").expr() } else { Expr::ZERO }).collect()
}

fn sparse(row: Vec<Expr>) -> SparseRow {
    row.into_iter().enumerate().filter(|&(_, entry)| entry != Expr::ZERO).collect()
}

/// Rows of A, then b, then c. The large, full ones go to Berkowitz's method, and the others to minors.
fn patterns() -> impl Strategy<Value = Vec<Vec<bool>>> {
    (0..12_usize, 0.1..0.9).prop_flat_map(|(size, density)| {
        prop::collection::vec(prop::collection::vec(prop::bool::weighted(density), size), size + 2)
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn the_resolvent_agrees_with_elimination(pattern in patterns()) {
        let arena = &mut Arena::default();
        let mut rows: Vec<Vec<Expr>> = pattern.iter().map(|row| filled(arena, row)).collect();
        let (c, b) = (rows.pop().unwrap(), rows.pop().unwrap());
        let a: Vec<SparseRow> = rows.iter().cloned().map(sparse).collect();
        let sides = resolvent(arena, &a, &b, &c, usize::MAX).unwrap();
        prop_assert_eq!(sides[1].len(), a.len() + 1);

        let s = arena.variable("s").expr();
        let [top, bottom] = sides.map(|side| side.iter().rev().fold(Expr::ZERO, |sum, &next| arena.dot([(sum, s), (Expr::ONE, next)])));
        for (i, row) in rows.iter_mut().enumerate() {
            row[i] = arena.sub(row[i], s);
        }
        let shifted: Vec<SparseRow> = rows.into_iter().map(sparse).collect();
        let mut probe = Probe::new(7);
        let x = solve_sparse(arena, &shifted, b, |arena, entry| probe.is_zero(arena, entry), usize::MAX).unwrap();
        let negated = arena.dot(c.into_iter().zip(x));
        let residual = arena.dot([(negated, bottom), (Expr::ONE, top)]);
        prop_assert!(!probe.is_zero(arena, bottom));
        prop_assert!(probe.is_zero(arena, residual));
    }
}

#[test]
fn a_chain_takes_about_n_squared_nodes_and_respects_the_budget() {
    const SIZE: usize = 100;
    let arena = &mut Arena::default();
    let row = |i: usize| sparse(filled(arena, &Vec::from_iter((0..SIZE).map(|j| i.abs_diff(j) <= 1))));
    let a: Vec<SparseRow> = (0..SIZE).map(row).collect();
    let [b, c] =
        [0, SIZE - 1].map(|end| Vec::from_iter((0..SIZE).map(|i| if i == end { Expr::ONE } else { Expr::ZERO })));
    assert_eq!(resolvent(arena, &a, &b, &c, SIZE), None);
    assert!(resolvent(arena, &a, &b, &c, usize::MAX).is_some());
    assert!(arena.node_count() < 2 * SIZE * SIZE, "{} nodes", arena.node_count());
}
