//! Symbolic differentiation in forward mode. A piecewise function has the derivative of its current piece.

use rustc_hash::FxHashMap;

use crate::{Arena, Expr, Function, Node, Symbol};

/// The derivative along one direction, given as each symbol's own rate; other symbols are held.
/// Results are remembered, so expressions that share parts share the work.
#[derive(Clone, Debug)]
pub struct Derivative {
    rates: FxHashMap<Expr, Expr>,
    moves_parameters: bool,
}

impl Derivative {
    pub fn new(arena: &Arena, rates: impl IntoIterator<Item = (Symbol, Expr)>) -> Self {
        let rates: FxHashMap<Expr, Expr> = rates.into_iter().map(|(symbol, rate)| (symbol.expr(), rate)).collect();
        Self { moves_parameters: rates.keys().any(|&symbol| !arena.varies(symbol)), rates }
    }

    pub fn apply(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let is_done = |expr| self.rates.contains_key(&expr) || !(self.moves_parameters || arena.varies(expr));
        for expr in arena.pending(&[root], is_done) {
            let rates: Vec<Expr> = arena.node(expr).operands().iter().map(|&operand| self.rate(operand)).collect();
            self.rates.insert(expr, arena.chain_rule(expr, &rates));
        }
        self.rate(root)
    }

    fn rate(&self, expr: Expr) -> Expr {
        self.rates.get(&expr).copied().unwrap_or(Expr::ZERO)
    }
}

impl Arena {
    pub fn derivative(&mut self, root: Expr, symbol: Symbol) -> Expr {
        Derivative::new(self, [(symbol, Expr::ONE)]).apply(self, root)
    }

    /// The sparse Jacobian: for each root, its partial derivatives that are not plainly zero, by index in `symbols`.
    pub fn jacobian(&mut self, roots: &[Expr], symbols: &[Symbol]) -> Vec<Vec<(usize, Expr)>> {
        self.jacobian_by(roots, &Vec::from_iter(symbols.iter().map(|symbol| symbol.expr())))
    }

    /// The same by any subexpressions, each of which is taken as independent of all else.
    pub fn jacobian_by(&mut self, roots: &[Expr], columns: &[Expr]) -> Vec<Vec<(usize, Expr)>> {
        let mut gradients: FxHashMap<Expr, Vec<(usize, Expr)>> =
            columns.iter().enumerate().map(|(column, &expr)| (expr, vec![(column, Expr::ONE)])).collect();
        let moves_parameters = columns.iter().any(|&expr| !self.varies(expr));
        for expr in
            self.pending(roots, |expr| gradients.contains_key(&expr) || !(moves_parameters || self.varies(expr)))
        {
            let operands = self.node(expr).operands();
            let count = operands.len();
            let is_sum = matches!(self.node(expr), Node::Sum(_));
            let mut entries = Vec::new();
            for (place, operand) in operands.iter().enumerate() {
                entries
                    .extend(gradients.get(operand).into_iter().flatten().map(|&(column, rate)| (column, place, rate)));
            }
            entries.sort_unstable();
            let mut gradient = Vec::new();
            for same_column in entries.chunk_by(|a, b| a.0 == b.0) {
                // The rule for a sum does not need the terms' positions, which keeps the cost of a long sum's gradient
                // linear in its length.
                let mut rates = vec![Expr::ZERO; if is_sum { same_column.len() } else { count }];
                for (index, &(_, place, rate)) in same_column.iter().enumerate() {
                    rates[if is_sum { index } else { place }] = rate;
                }
                match self.chain_rule(expr, &rates) {
                    Expr::ZERO => {}
                    partial => gradient.push((same_column[0].0, partial)),
                }
            }
            gradients.insert(expr, gradient);
        }
        roots.iter().map(|root| gradients.get(root).cloned().unwrap_or_default()).collect()
    }

    /// The rate of `expr`, given the rates of its operands.
    fn chain_rule(&mut self, expr: Expr, rates: &[Expr]) -> Expr {
        if rates.iter().all(|&rate| rate == Expr::ZERO) {
            return Expr::ZERO;
        }
        match *self.node(expr) {
            Node::Number(_) | Node::Pi | Node::Symbol(_) => Expr::ZERO,
            Node::Sum(_) => self.sum(rates),
            Node::Product(ref factors) => {
                let mut factors = factors.to_vec();
                let mut terms = Vec::new();
                for (place, &rate) in rates.iter().enumerate().filter(|&(_, &rate)| rate != Expr::ZERO) {
                    let factor = std::mem::replace(&mut factors[place], rate);
                    terms.push(self.product(&factors));
                    factors[place] = factor;
                }
                self.sum(&terms)
            }
            Node::Power([base, exponent]) => {
                let lowered = self.add(exponent, Expr::MINUS_ONE);
                let power = self.pow(base, lowered);
                let through_base =
                    if rates[0] == Expr::ZERO { Expr::ZERO } else { self.product(&[exponent, power, rates[0]]) };
                if rates[1] == Expr::ZERO {
                    return through_base;
                }
                let logarithm = self.call(Function::Log, &[base]);
                let through_exponent = self.product(&[expr, logarithm, rates[1]]);
                self.add(through_base, through_exponent)
            }
            Node::Call(function, ref arguments) => self.call_rate(expr, function, &arguments.clone(), rates),
        }
    }

    fn call_rate(&mut self, call: Expr, function: Function, arguments: &[Expr], rates: &[Expr]) -> Expr {
        use Function::*;
        match (function, arguments) {
            _ if function.is_stepwise() => Expr::ZERO,
            (If, _) => self.call(If, &[arguments[0], rates[1], rates[2]]),
            (Min | Max, _) => {
                let first_wins = self.call(if function == Min { LessEqual } else { GreaterEqual }, arguments);
                self.call(If, &[first_wins, rates[0], rates[1]])
            }
            (Clamp, &[x, low, high]) => {
                let below = self.call(Less, &[x, low]);
                let above = self.call(Greater, &[x, high]);
                let not_below = self.call(If, &[above, rates[2], rates[0]]);
                self.call(If, &[below, rates[1], not_below])
            }
            (Mod, &[x, period]) => {
                let quotient = self.div(x, period);
                let whole = self.call(Floor, &[quotient]);
                let drift = self.mul(whole, rates[1]);
                self.sub(rates[0], drift)
            }
            (Table | Place, _) => {
                let slope = self.curve_slope(function, arguments);
                self.mul(slope, rates[0])
            }
            (Atan2, &[y, x]) => {
                let turning = [self.mul(x, rates[0]), self.product(&[Expr::MINUS_ONE, y, rates[1]])];
                let squares = [self.powi(x, 2), self.powi(y, 2)];
                let (top, bottom) = (self.sum(&turning), self.sum(&squares));
                self.div(top, bottom)
            }
            _ => {
                let slope = self.slope(call, function, arguments[0]);
                self.mul(slope, rates[0])
            }
        }
    }

    /// The derivative of a call of a curve by its first argument.
    fn curve_slope(&mut self, function: Function, arguments: &[Expr]) -> Expr {
        let (curve, order) = self.curve(arguments);
        if order >= if function == Function::Table { curve.degree() } else { 1 } {
            return Expr::ZERO;
        }
        let mut arguments = arguments.to_vec();
        arguments[2] = self.integer(i64::from(order) + 1);
        self.call(function, &arguments)
    }

    /// The derivative of `call`, which is `function(x)`, by `x`.
    fn slope(&mut self, call: Expr, function: Function, x: Expr) -> Expr {
        use Function::*;
        let mut one_plus = |sign: Expr, base: Expr, exponent: (i64, i64)| {
            let square = self.product(&[sign, base, base]);
            let total = self.add(Expr::ONE, square);
            let exponent = self.ratio(exponent.0, exponent.1);
            self.pow(total, exponent)
        };
        match function {
            Tan => one_plus(Expr::ONE, call, (1, 1)),
            Tanh => one_plus(Expr::MINUS_ONE, call, (1, 1)),
            Atan => one_plus(Expr::ONE, x, (-1, 1)),
            Asin => one_plus(Expr::MINUS_ONE, x, (-1, 2)),
            Acos => {
                let slope = one_plus(Expr::MINUS_ONE, x, (-1, 2));
                self.neg(slope)
            }
            Sin => self.call(Cos, &[x]),
            Cos => {
                let sine = self.call(Sin, &[x]);
                self.neg(sine)
            }
            Sinh => self.call(Cosh, &[x]),
            Cosh => self.call(Sinh, &[x]),
            Exp => call,
            Log => self.powi(x, -1),
            Log10 => {
                let ten = self.integer(10);
                let scale = self.call(Log, &[ten]);
                let scaled = self.mul(scale, x);
                self.powi(scaled, -1)
            }
            Abs => self.call(Sign, &[x]),
            Ramp => self.call(Step, &[x]),
            _ => unreachable!("{function:?} is not a smooth function of one argument"),
        }
    }
}
