//! One-off evaluation in floating point. Repeated evaluation belongs on a tape.

use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use crate::{Arena, Expr, Function, Node, Symbol};

/// The values of expressions at one point. A symbol that was not set is NaN.
#[derive(Clone, Debug, Default)]
pub struct Evaluator {
    values: FxHashMap<Expr, f64>,
}

impl Evaluator {
    /// Fixes a symbol, before anything that reads it is evaluated.
    pub fn set(&mut self, symbol: Symbol, value: f64) {
        self.values.insert(symbol.expr(), value);
    }

    /// The symbols that were set, and all that has been evaluated, in no order.
    pub fn known(&self) -> impl Iterator<Item = (Expr, f64)> {
        self.values.iter().map(|(&expr, &value)| (expr, value))
    }

    pub fn value(&mut self, arena: &Arena, root: Expr) -> f64 {
        if let Some(&value) = self.values.get(&root) {
            return value;
        }
        let mut operands = Vec::new();
        for expr in arena.pending(&[root], |expr| self.values.contains_key(&expr)) {
            let node = arena.node(expr);
            operands.clear();
            operands.extend(node.operands().iter().map(|operand| self.values[operand]));
            let value = match node {
                Node::Number(number) => number.to_f64().unwrap_or(f64::NAN),
                Node::Pi => std::f64::consts::PI,
                Node::Symbol(_) => f64::NAN,
                Node::Sum(_) => operands.iter().sum(),
                Node::Product(_) => operands.iter().product(),
                Node::Power(_) => operands[0].powf(operands[1]),
                Node::Call(function @ (Function::Table | Function::Place), arguments) => {
                    let (curve, order) = arena.curve(arguments);
                    crate::curve::read(&**curve, *function, order, operands[0], operands.get(3).copied())
                }
                Node::Call(function, _) => function.apply(&operands),
            };
            self.values.insert(expr, value);
        }
        self.values[&root]
    }
}
