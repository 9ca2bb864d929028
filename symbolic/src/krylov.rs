//! Wiedemann's method: a transfer function modulo a prime, in lowest terms, from its first Markov parameters.

use polycore::modp::{add, inv, mul, sub};

use crate::Residue;
use crate::interrupt::checkpoint;
use crate::residue::PRIME;

/// `c·(sI − A)⁻¹·b` modulo `prime`, lowest power first. The denominator is monic.
pub(crate) fn modular_ratio(a: &[Vec<(usize, u64)>], b: &[u64], c: &[u64], prime: u64) -> [Vec<u64>; 2] {
    let seen: Vec<(usize, u64)> = c.iter().copied().enumerate().filter(|entry| entry.1 != 0).collect();
    let mut vector = b.to_vec();
    let mut moments = Vec::with_capacity(2 * a.len());
    for _ in 0..2 * a.len() {
        checkpoint(a.len());
        let times = |row: &Vec<(usize, u64)>| dot(row.iter().map(|&(j, entry)| (entry, vector[j])), prime);
        moments.push(times(&seen));
        vector = a.iter().map(times).collect();
    }
    let denominator = recurrence(&moments, prime);
    let coefficient = |above: usize| dot(denominator[above..].iter().copied().zip(moments.iter().copied()), prime);
    [(1..denominator.len()).map(coefficient).collect(), denominator]
}

/// The polynomial whose roots are the modes that `b` moves, lowest power first.
pub fn moved_modes(a: &[Vec<(usize, Residue)>], b: &[Residue]) -> Vec<Residue> {
    let a = Vec::from_iter(a.iter().map(|row| Vec::from_iter(row.iter().map(|&(j, entry)| (j, entry.value())))));
    let b = Vec::from_iter(b.iter().map(|entry| entry.value()));
    let anywhere = Vec::from_iter((0..b.len() as u64).map(|place| Residue::ONE.scramble(place).value()));
    modular_ratio(&a, &b, &anywhere, PRIME)[1].iter().map(|&value| Residue::new(value)).collect()
}

pub(crate) fn dot(pairs: impl Iterator<Item = (u64, u64)>, prime: u64) -> u64 {
    pairs.fold(0, |sum, (a, b)| add(sum, mul(a, b, prime), prime))
}

/// The characteristic polynomial of the shortest linear recurrence (Berlekamp and Massey).
fn recurrence(sequence: &[u64], prime: u64) -> Vec<u64> {
    let mut current = vec![1];
    let mut previous = vec![1];
    let mut length = 0;
    let mut shift = 1;
    let mut reciprocal = 1;
    for place in 0..sequence.len() {
        let error = dot(current.iter().copied().zip(sequence[..=place].iter().rev().copied()), prime);
        if error != 0 {
            let scale = mul(error, reciprocal, prime);
            let before = (2 * length <= place).then(|| current.clone());
            current.resize(current.len().max(previous.len() + shift), 0);
            for (entry, &other) in current[shift..].iter_mut().zip(&previous) {
                *entry = sub(*entry, mul(scale, other, prime), prime);
            }
            if let Some(before) = before {
                (previous, length, shift, reciprocal) = (before, place + 1 - length, 0, inv(error, prime));
            }
        }
        shift += 1;
    }
    current.resize(length + 1, 0);
    current.reverse();
    current
}
