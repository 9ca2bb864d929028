//! Interval arithmetic, for questions of sign. Bounds are not rounded outwards, so only 0, ±1 and ±∞ are exact.

use std::f64::consts::PI;

use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use crate::{Arena, Expr, Function, Node, Symbol};

/// An interval that contains every value that an expression takes where it is defined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const POSITIVE: Self = Self { low: 0.0, high: f64::INFINITY };
    pub const NEGATIVE: Self = Self { low: f64::NEG_INFINITY, high: 0.0 };

    /// The range of `root`, given that of each symbol.
    pub fn of(arena: &Arena, root: Expr, range: impl Fn(Symbol) -> Self) -> Self {
        let mut known: FxHashMap<Expr, Self> = FxHashMap::default();
        for expr in arena.pending(&[root], |_| false) {
            let node = arena.node(expr);
            let operands: Vec<Self> = node.operands().iter().map(|operand| known[operand]).collect();
            let interval = match *node {
                Node::Number(ref number) => Self::around([number.to_f64().unwrap_or(f64::NAN)]),
                Node::Pi => Self::around([PI]),
                Node::Symbol(_) => arena.as_symbol(expr).map_or(Self::ANY, &range),
                Node::Sum(_) => {
                    Self::around([operands.iter().map(|x| x.low).sum(), operands.iter().map(|x| x.high).sum()])
                }
                Node::Product(_) => operands.into_iter().fold(Self::around([1.0]), Self::times),
                Node::Power([_, exponent]) => operands[0].power(operands[1], arena.as_integer(exponent)),
                Node::Call(function, _) => Self::call(function, &operands),
            };
            known.insert(expr, interval);
        }
        known[&root]
    }

    /// The least interval that holds all the values; a NaN could be anything.
    fn around<const N: usize>(values: [f64; N]) -> Self {
        if values.iter().any(|value| value.is_nan()) {
            return Self::ANY;
        }
        let low = values.into_iter().fold(f64::INFINITY, f64::min);
        // Adding zero turns −0 into 0, whose reciprocal has the expected sign.
        Self { low: low + 0.0, high: values.into_iter().fold(low, f64::max) + 0.0 }
    }

    fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b, c, d] = [self.low, self.high, other.low, other.high];
        Self::around([product(a, c), product(a, d), product(b, c), product(b, d)])
    }

    fn monotone(self, function: impl Fn(f64) -> f64) -> Self {
        Self::around([function(self.low), function(self.high)])
    }

    fn size(self) -> Self {
        Self::around([0f64.clamp(self.low, self.high).abs(), self.low.abs(), self.high.abs()])
    }

    fn power(self, exponent: Self, whole: Option<i64>) -> Self {
        let raised = |base: Self| {
            let [low, high] = [base.low, base.high].map(|base| [base.powf(exponent.low), base.powf(exponent.high)]);
            Self::around([low[0], low[1], high[0], high[1]])
        };
        let is_fraction = exponent.low == exponent.high && exponent.low.fract() != 0.0;
        match whole {
            _ if self.low >= 0.0 => raised(self),
            Some(whole) if whole % 2 == 0 => raised(self.size()),
            Some(_) if self.high <= 0.0 => raised(self.size()).monotone(|size| -size),
            Some(1..) => raised(self),
            None if is_fraction => raised(self.monotone(|base| base.max(0.0))),
            _ => Self::ANY,
        }
    }

    fn call(function: Function, arguments: &[Self]) -> Self {
        use Function::*;
        let x = arguments[0];
        let at = |end: fn(&Self) -> f64| function.apply(&arguments.iter().map(end).collect::<Vec<_>>());
        match function {
            Atan | Sinh | Tanh | Exp | Sign | Floor | Round | Min | Max | Clamp | Step | Ramp => {
                Self::around([at(|x| x.low), at(|x| x.high)])
            }
            Log | Log10 | Sqrt => x.monotone(|x| function.apply(&[x.max(0.0)])),
            Asin | Acos => x.monotone(|x| function.apply(&[x.clamp(-1.0, 1.0)])),
            Abs => x.size(),
            Cosh => x.size().monotone(f64::cosh),
            Sin | Cos => Self::around([-1.0, 1.0]),
            Atan2 => Self::around([-PI, PI]),
            Tan | Table | Place => Self::ANY,
            Mod => Self::around([0.0, arguments[1].low, arguments[1].high]),
            If => Self::around([arguments[1].low, arguments[1].high, arguments[2].low, arguments[2].high]),
            Pulse | Square | Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | And | Or | Not => {
                Self::around([0.0, 1.0])
            }
        }
    }
}
