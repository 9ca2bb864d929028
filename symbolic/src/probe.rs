//! Identity testing at a random point modulo a prime (Schwartz–Zippel).

use rustc_hash::FxHashMap;

use crate::{Arena, Expr, Node, Residue, Symbol};

/// A rational function that is zero at this point is zero everywhere, but for a negligible chance.
/// Any other function counts as a random function of its arguments, so `sin(x)^2 + cos(x)^2 - 1` is not seen as zero.
#[derive(Clone, Debug)]
pub struct Probe {
    seed: Residue,
    values: FxHashMap<Expr, Residue>,
}

impl Probe {
    pub fn new(seed: u64) -> Self {
        Self { seed: Residue::new(seed).scramble(0), values: FxHashMap::default() }
    }

    /// Fixes a symbol, before anything that reads it is evaluated.
    pub fn set(&mut self, symbol: Symbol, value: Residue) {
        self.values.insert(symbol.expr(), value);
    }

    /// Fixes any node, such as a call whose value is known, before anything that reads it is evaluated.
    pub fn assume(&mut self, expr: Expr, value: Residue) {
        self.values.insert(expr, value);
    }

    pub fn is_zero(&mut self, arena: &Arena, expr: Expr) -> bool {
        self.value(arena, expr).is_zero()
    }

    pub fn value(&mut self, arena: &Arena, root: Expr) -> Residue {
        if let Some(&value) = self.values.get(&root) {
            return value;
        }
        for expr in arena.pending(&[root], |expr| self.values.contains_key(&expr)) {
            let node = arena.node(expr);
            let operands = node.operands().iter().map(|operand| self.values[operand]);
            let random = |salt: u64| operands.clone().fold(self.seed.scramble(salt), |a, b| a.scramble(b.value()));
            let value = match *node {
                Node::Number(ref number) => Residue::of_rational(number),
                Node::Pi | Node::Symbol(_) => (-self.seed).scramble(expr.index() as u64),
                Node::Sum(_) => operands.fold(Residue::ZERO, |a, b| a + b),
                Node::Product(_) => operands.fold(Residue::ONE, |a, b| a * b),
                Node::Power([base, exponent]) => match arena.as_integer(exponent) {
                    Some(exponent) => self.values[&base].pow(exponent),
                    None => random(u64::MAX),
                },
                Node::Call(function, _) => random(function as u64),
            };
            self.values.insert(expr, value);
        }
        self.values[&root]
    }
}
