//! The order of terms and factors: parameters before variables, higher powers first, then by name.

use std::hash::BuildHasher;

use num_traits::ToPrimitive;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Arena, Expr, Node, Symbol};

/// A compound's key keeps this many bytes of its operands' keys, and a hash of the rest.
const KEY_LENGTH: usize = 48;
/// Above the first byte of every key, so that `x*y` precedes `x`, and a bare number comes last.
const END: u8 = u8::MAX;

/// Byte strings that sort as their nodes should when they are factors.
#[derive(Clone, Debug, Default)]
pub(super) struct Order {
    ranks: FxHashMap<Expr, u32>,
    keys: FxHashMap<Expr, Box<[u8]>>,
}

impl Order {
    pub fn new(ranks: impl IntoIterator<Item = (Symbol, u32)>) -> Self {
        Self { ranks: ranks.into_iter().map(|(symbol, rank)| (symbol.expr(), rank)).collect(), ..Self::default() }
    }

    pub fn prepare(&mut self, arena: &Arena, root: Expr) {
        for expr in arena.pending(&[root], |expr| self.keys.contains_key(&expr)) {
            self.keys.insert(expr, self.make_key(arena, expr).into());
        }
    }

    pub fn factor_key(&self, factor: Expr) -> &[u8] {
        &self.keys[&factor]
    }

    /// Terms go by their variables first, so that a polynomial comes out in descending powers.
    pub fn term_key(&self, arena: &Arena, term: Expr) -> Vec<u8> {
        let mut factors = arena.split_term(&term).1.to_vec();
        factors.sort_by_key(|&factor| (arena.has_minus(arena.split_factor(factor).1), self.factor_key(factor)));
        let mut key = Vec::new();
        for varies in [true, false] {
            for &factor in factors.iter().filter(|&&factor| arena.varies(factor) == varies) {
                key.extend_from_slice(self.factor_key(factor));
            }
            key.push(END);
        }
        key
    }

    fn make_key(&self, arena: &Arena, expr: Expr) -> Vec<u8> {
        let class = |kind: u8| vec![kind + 8 * u8::from(arena.varies(expr))];
        let (mut key, parts): (Vec<u8>, Vec<Vec<u8>>) = match *arena.node(expr) {
            Node::Number(ref value) => {
                return [&[0][..], &value.to_f64().unwrap_or_default().to_be_bytes(), &power_bytes(1)].concat();
            }
            Node::Pi => return [&[1][..], &power_bytes(1)].concat(),
            Node::Symbol(_) => {
                let mut key = class(2);
                key.extend(self.ranks.get(&expr).copied().unwrap_or_default().to_be_bytes());
                push_name(&mut key, arena.as_symbol(expr).map_or("", |symbol| arena.name(symbol)));
                key.push(0);
                key.extend(power_bytes(1));
                return key;
            }
            Node::Power([base, exponent]) => match arena.as_integer(exponent) {
                Some(whole) => {
                    let key = self.factor_key(base);
                    return [&key[..key.len() - 2], &power_bytes(whole)].concat();
                }
                None => (class(5), vec![self.factor_key(base).to_vec(), self.factor_key(exponent).to_vec()]),
            },
            Node::Product(_) => (class(3), vec![self.signed_key(arena, expr)]),
            Node::Sum(ref terms) => {
                let mut parts: Vec<Vec<u8>> = terms.iter().map(|&term| self.signed_key(arena, term)).collect();
                parts.sort_unstable();
                (class(4), parts)
            }
            Node::Call(function, ref arguments) => {
                let parts = arguments.iter().map(|&argument| self.signed_key(arena, argument));
                (class(6), std::iter::once(vec![function as u8]).chain(parts).collect())
            }
        };
        key.extend(parts.iter().flatten().take(KEY_LENGTH));
        key.extend(FxBuildHasher.hash_one(&parts).to_be_bytes());
        key.extend(power_bytes(1));
        key
    }

    fn signed_key(&self, arena: &Arena, term: Expr) -> Vec<u8> {
        let mut key = self.term_key(arena, term);
        key.extend(
            self.keys
                .get(&arena.split_term(&term).0)
                .filter(|_| arena.split_term(&term).0 != Expr::ONE)
                .into_iter()
                .flatten(),
        );
        key
    }
}

fn power_bytes(exponent: i64) -> [u8; 2] {
    ((60_000 - exponent.clamp(-4, 59_999)) as u16).to_be_bytes()
}

/// Each run of digits is led by its length, so that `R2` precedes `R10`.
fn push_name(key: &mut Vec<u8>, name: &str) {
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.push(b'0' + run.len().min(9) as u8);
        }
        key.extend_from_slice(run);
    }
}
