//! The signs that expressions have whenever the parameters are positive.

use halfarrow_core::system::Dynamics;
use halfarrow_symbolic::{Arena, Expr, Function, Node};
use num_traits::Signed;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::system::{AnalysisSystem, Point};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sign {
    pub is_negative: bool,
    /// Whether it cannot be zero.
    pub is_strict: bool,
}

pub(crate) struct Signs(FxHashMap<Expr, Option<Sign>>);

const POSITIVE: Sign = Sign { is_negative: false, is_strict: true };
const NOT_NEGATIVE: Sign = Sign { is_negative: false, is_strict: false };

impl Signs {
    pub fn new(arena: &Arena, system: &AnalysisSystem) -> Self {
        Self::about(arena, system, system.point())
    }

    /// A parameter that the model makes negative may have either sign, and so may the operating point's unless
    /// they are positive there. A derived one has the sign of its definition.
    pub fn about(arena: &Arena, system: &Dynamics, point: Option<&Point>) -> Self {
        let mut signs = Self(FxHashMap::default());
        let of_point: FxHashSet<_> = point.into_iter().flat_map(|point| &point.symbols).map(|pair| pair.1).collect();
        for parameter in &system.parameters {
            let given = parameter.value.and_then(|value| signs.of(arena, value));
            let sign = match given {
                _ if !parameter.is_plain => given,
                Some(Sign { is_negative: true, .. }) => None,
                _ if of_point.contains(&parameter.symbol) && given != Some(POSITIVE) => None,
                _ => Some(POSITIVE),
            };
            signs.0.insert(parameter.symbol.expr(), sign);
        }
        signs
    }

    pub fn is_positive(&mut self, arena: &Arena, expr: Expr) -> bool {
        self.of(arena, expr) == Some(POSITIVE)
    }

    pub fn of(&mut self, arena: &Arena, root: Expr) -> Option<Sign> {
        for expr in arena.pending(&[root], |expr| self.0.contains_key(&expr)) {
            self.0.insert(expr, self.combined(arena, expr));
        }
        self.0[&root]
    }

    fn combined(&self, arena: &Arena, expr: Expr) -> Option<Sign> {
        let mut operands = arena.node(expr).operands().iter().map(|operand| self.0[operand]);
        match *arena.node(expr) {
            Node::Number(ref value) => Some(Sign { is_negative: value.is_negative(), is_strict: expr != Expr::ZERO }),
            Node::Pi | Node::Call(Function::Exp | Function::Cosh, _) => Some(POSITIVE),
            Node::Call(Function::Abs | Function::Ramp, _) => Some(NOT_NEGATIVE),
            Node::Symbol(_) | Node::Call(..) => None,
            Node::Sum(_) => {
                let first = operands.next()??;
                operands.try_fold(first, |a, b| {
                    (a.is_negative == b?.is_negative).then_some(Sign { is_strict: a.is_strict || b?.is_strict, ..a })
                })
            }
            Node::Product(_) => operands.try_fold(POSITIVE, |a, b| {
                Some(Sign { is_negative: a.is_negative != b?.is_negative, is_strict: a.is_strict && b?.is_strict })
            }),
            Node::Power([base, exponent]) => match (self.0[&base], arena.as_integer(exponent)) {
                (base, Some(whole)) if whole % 2 != 0 => base,
                (Some(base), _) => Some(Sign { is_negative: false, ..base }),
                (None, _) => arena.as_number(exponent).map(|_| NOT_NEGATIVE),
            },
        }
    }
}
