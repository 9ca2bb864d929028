//! Expressions at an operating point, with each piecewise function replaced by the piece that holds there.

use std::cmp::Ordering;

use halfarrow_symbolic::{Arena, Derivative, Evaluator, Expr, Function, Node, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::exact_decimal;

pub(super) struct Pieces {
    /// Of the model's own expressions; NaN where the point has no numbers.
    whole: Evaluator,
    /// Of those in the point's symbols, with the variables as one small motion away from it.
    moved: Evaluator,
    frozen: FxHashMap<Expr, Expr>,
    /// The symbols that stand for values at the point.
    of_point: FxHashSet<Symbol>,
    change: Derivative,
    pub met_switching_point: bool,
    /// The calls of `clamp`, `min` and `max` that give a constant in place of a variable.
    pub limited: FxHashSet<Expr>,
    /// Whether a variable goes through `round` or `floor`.
    pub met_staircase: bool,
}

impl Pieces {
    /// `symbols` pairs each variable with what stands for its value. At a switching point, the piece is the one that
    /// is entered when the variables rise, for a positive `side`, or fall.
    pub fn new(arena: &Arena, symbols: &[(Symbol, Expr)], whole: &Evaluator, side: f64) -> Self {
        let mut whole = whole.clone();
        let mut moved = Evaluator::default();
        let mut rates = Vec::new();
        let parameters = Vec::from_iter(whole.known().filter(|&(expr, _)| !arena.varies(expr)));
        parameters.into_iter().filter_map(|(e, x)| Some((arena.as_symbol(e)?, x))).for_each(|(s, x)| moved.set(s, x));
        for (place, &(variable, fixed)) in symbols.iter().enumerate() {
            let Some(fixed) = arena.as_symbol(fixed) else { continue };
            moved.set(fixed, whole.value(arena, variable.expr()));
            // No two alike, so that a difference of two variables moves too.
            moved.set(variable, side * (2.0 + place as f64).powf(-0.37));
            rates.push((fixed, variable.expr()));
        }
        let frozen = symbols.iter().map(|&(variable, fixed)| (variable.expr(), fixed)).collect();
        let of_point = rates.iter().map(|pair| pair.0).collect();
        Self {
            whole,
            moved,
            frozen,
            of_point,
            change: Derivative::new(arena, rates),
            met_switching_point: false,
            limited: FxHashSet::default(),
            met_staircase: false,
        }
    }

    /// The first-order change of `root`, with each variable standing for its own change.
    pub fn change(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let frozen = self.freeze(arena, root);
        self.change.apply(arena, frozen)
    }

    /// The value at the point, and the slope along the small motion.
    pub fn value_and_slope(&mut self, arena: &mut Arena, root: Expr) -> [f64; 2] {
        [self.freeze(arena, root), self.change(arena, root)].map(|expr| self.moved.value(arena, expr))
    }

    pub fn freeze(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.frozen.contains_key(&expr)) {
            let arguments = arena.node(expr).operands().to_vec();
            let piece = match *arena.node(expr) {
                Node::Call(function, _) if function.is_piecewise() => self.piece(arena, expr, function, &arguments),
                Node::Call(Function::Table, _) => self.table_piece(arena, &arguments),
                _ => None,
            };
            if matches!(arena.node(expr), Node::Call(Function::Clamp | Function::Min | Function::Max, _))
                && piece.is_some_and(|piece| arguments.contains(&piece))
                && arguments.iter().any(|&operand| {
                    arena.symbols(&[self.frozen(operand)]).iter().any(|read| self.of_point.contains(read))
                })
            {
                self.limited.insert(expr);
            }
            self.met_staircase |= matches!(arena.node(expr), Node::Call(Function::Round | Function::Floor, _))
                && piece.is_some()
                && arena.symbols(&[self.frozen(arguments[0])]).iter().any(|read| self.of_point.contains(read));
            let operands = Vec::from_iter(arguments.iter().map(|&operand| self.frozen(operand)));
            self.frozen.insert(expr, piece.unwrap_or_else(|| arena.with_operands(expr, &operands)));
        }
        self.frozen(root)
    }

    fn frozen(&self, expr: Expr) -> Expr {
        self.frozen.get(&expr).copied().unwrap_or(expr)
    }

    /// `None` leaves the function as it is, which its derivative can bear.
    fn piece(&mut self, arena: &mut Arena, call: Expr, function: Function, operands: &[Expr]) -> Option<Expr> {
        use Function::*;
        let x = self.frozen(operands[0]);
        let truth = |holds: bool| if holds { Expr::ONE } else { Expr::ZERO };
        let mut against = |arena: &mut Arena, other: Expr| self.compare(arena, operands[0], other);
        Some(match function {
            Abs | Sign => {
                let sign =
                    [Expr::MINUS_ONE, Expr::ZERO, Expr::ONE][(against(arena, Expr::ZERO)? as isize + 1) as usize];
                if function == Abs { arena.mul(sign, x) } else { sign }
            }
            Step => truth(against(arena, Expr::ZERO)?.is_ge()),
            Ramp => {
                let is_on = truth(against(arena, Expr::ZERO)?.is_ge());
                arena.mul(is_on, x)
            }
            Less => truth(against(arena, operands[1])?.is_lt()),
            LessEqual => truth(against(arena, operands[1])?.is_le()),
            Greater => truth(against(arena, operands[1])?.is_gt()),
            GreaterEqual => truth(against(arena, operands[1])?.is_ge()),
            Min | Max => {
                let test = if function == Min { LessEqual } else { GreaterEqual };
                let first_wins = self.condition(arena, test, operands[0], operands[1]);
                either(arena, first_wins, x, self.frozen(operands[1]))
            }
            Clamp => {
                let below = self.condition(arena, Less, operands[0], operands[1]);
                let above = self.condition(arena, Greater, operands[0], operands[2]);
                let not_below = either(arena, above, self.frozen(operands[2]), x);
                either(arena, below, self.frozen(operands[1]), not_below)
            }
            If => either(arena, x, self.frozen(operands[1]), self.frozen(operands[2])),
            Mod | And | Or | Not => return None,
            _ => exact_decimal(arena, self.whole.value(arena, call))?,
        })
    }

    /// Only at a knot is there a piece to choose.
    fn table_piece(&mut self, arena: &mut Arena, operands: &[Expr]) -> Option<Expr> {
        let x = self.whole.value(arena, operands[0]);
        let curve = arena.curve(operands).0.clone();
        let [below, above] =
            [-1e-13, 1e-13].map(|near| curve.knots().partition_point(|&knot| knot <= x + near * x.abs()));
        let below = below.min(curve.knots().partition_point(|&knot| knot < x));
        let knot = exact_decimal(arena, *curve.knots()[below..above].first()?)?;
        let next = if self.compare(arena, operands[0], knot)?.is_lt() { below } else { above };
        let piece = arena.integer(next as i64 - 1);
        Some(arena.call(Function::Table, &[self.frozen(operands[0]), operands[1], operands[2], piece]))
    }

    fn condition(&mut self, arena: &mut Arena, test: Function, a: Expr, b: Expr) -> Expr {
        let decided = self.piece(arena, Expr::ZERO, test, &[a, b]);
        decided.unwrap_or_else(|| arena.call(test, &[self.frozen(a), self.frozen(b)]))
    }

    fn compare(&mut self, arena: &mut Arena, a: Expr, b: Expr) -> Option<Ordering> {
        let [x, y] = [a, b].map(|side| self.whole.value(arena, side));
        if (x - y).abs() > 1e-13 * x.abs().min(y.abs()) || x.is_nan() || y.is_nan() {
            return x.partial_cmp(&y);
        }
        let gap = arena.sub(self.frozen(a), self.frozen(b));
        let change = self.change.apply(arena, gap);
        let motion = self.moved.value(arena, change).partial_cmp(&0.0).unwrap_or(Ordering::Equal);
        self.met_switching_point |= motion.is_ne();
        Some(motion)
    }
}

/// `if(condition, a, b)`, as a sum where the condition is open, so that its change stays linear.
fn either(arena: &mut Arena, condition: Expr, a: Expr, b: Expr) -> Expr {
    let first = arena.call(Function::If, &[condition, Expr::ONE, Expr::ZERO]);
    let second = arena.call(Function::If, &[condition, Expr::ZERO, Expr::ONE]);
    arena.dot([(first, a), (second, b)])
}
