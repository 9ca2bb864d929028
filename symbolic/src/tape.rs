//! Repeated evaluation: flat lists of operations on one array of numbers.

use std::sync::Arc;

use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use crate::{Arena, Curve, Expr, Function, Node, Symbol};

/// Operations to run in order. Running allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Tape {
    /// `[result, a, b, c, d]` for a·b + c·d. Every sum and product takes this one form, so that most of a tape runs
    /// with no dispatch.
    products: Vec<[Slot; 5]>,
    /// Each with the number of products that go before it.
    operations: Vec<(usize, Slot, Operation)>,
    curves: Vec<Arc<dyn Curve>>,
}

/// Where an expression's value is kept in the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u32);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Reciprocal(Slot),
    SquareRoot(Slot),
    WholePower(Slot, i32),
    Power([Slot; 2]),
    /// `if`, which is most of a switched model's calls.
    Select([Slot; 3]),
    Call(Function, [Slot; 3]),
    /// Reads one of the tape's curves at `x`, on the given piece unless that is `x` again.
    Curve {
        function: Function,
        order: u8,
        curve: u32,
        x: Slot,
        piece: Slot,
    },
    /// Copies, unless the result was given a value beforehand.
    Default(Slot),
}

impl Slot {
    const ONE: Self = Self(0);
    /// Holds −0, which changes no number that it is added to.
    const NOTHING: Self = Self(1);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Tape {
    #[inline]
    pub fn run(&self, memory: &mut [f64]) {
        let mut done = 0;
        for &(before, result, operation) in &self.operations {
            run_products(&self.products[done..before], memory);
            done = before;
            memory[result.index()] = self.apply(operation, result, |slot| memory[slot.index()]);
        }
        run_products(&self.products[done..], memory);
    }

    /// Runs the tape, and carries a first-order bound on each value's error beside it: Wilkinson's running error
    /// analysis. `errors` is laid out as `memory` is. Each operation adds `rounding` times the size of its terms.
    pub fn run_with_errors(&self, memory: &mut [f64], errors: &mut [f64], rounding: f64) {
        let products = |products: &[[Slot; 5]], memory: &mut [f64], errors: &mut [f64]| {
            for &[result, ref operands @ ..] in products {
                let [a, b, c, d] = operands.map(|slot| memory[slot.index()]);
                let [da, db, dc, dd] = operands.map(|slot| errors[slot.index()]);
                memory[result.index()] = a * b + c * d;
                let carried = a.abs() * db + b.abs() * da + c.abs() * dd + d.abs() * dc;
                errors[result.index()] = carried + rounding * ((a * b).abs() + (c * d).abs());
            }
        };
        let mut done = 0;
        for &(before, result, operation) in &self.operations {
            products(&self.products[done..before], memory, errors);
            done = before;
            let value = self.apply(operation, result, |slot| memory[slot.index()]);
            errors[result.index()] = self.error(operation, result, value, (memory, errors), rounding);
            memory[result.index()] = value;
        }
        products(&self.products[done..], memory, errors);
    }

    #[inline(always)]
    fn apply(&self, operation: Operation, result: Slot, read: impl Fn(Slot) -> f64) -> f64 {
        match operation {
            Operation::Reciprocal(a) => read(a).recip(),
            Operation::SquareRoot(a) => read(a).sqrt(),
            Operation::WholePower(a, exponent) => read(a).powi(exponent),
            Operation::Power([a, b]) => read(a).powf(read(b)),
            Operation::Select([condition, a, b]) => match read(condition) {
                0.0 => read(b),
                truth if truth.is_nan() => truth,
                _ => read(a),
            },
            Operation::Call(function, [a, b, c]) => function.apply(&[read(a), read(b), read(c)]),
            Operation::Curve { function, order, curve, x, piece } => {
                let piece = (piece != x).then(|| read(piece));
                crate::curve::read(&*self.curves[curve as usize], function, order, read(x), piece)
            }
            Operation::Default(a) if read(result).is_nan() => read(a),
            Operation::Default(_) => read(result),
        }
    }

    fn error(&self, operation: Operation, result: Slot, value: f64, known: (&[f64], &[f64]), rounding: f64) -> f64 {
        /// An exponential's natural scale is 1, so its rounding error is taken relative to at least this. Nothing is
        /// gained by telling a smaller one from zero.
        const MIN_EXPONENTIAL: f64 = 1e-30;
        /// The relative step of the finite difference that estimates a slope.
        const NUDGE: f64 = 1e-8;
        let (memory, errors) = known;
        let operands = match operation {
            Operation::Select([condition, a, b]) => {
                return errors[if memory[condition.index()] == 0.0 { b } else { a }.index()];
            }
            Operation::Call(Function::Exp, [a, ..]) => {
                return value * errors[a.index()] + rounding * (value + MIN_EXPONENTIAL);
            }
            Operation::Call(function, _) if function.is_stepwise() => return 0.0,
            Operation::Call(_, operands) => operands,
            Operation::Power([a, b]) => [a, b, Slot::ONE],
            Operation::Reciprocal(a)
            | Operation::SquareRoot(a)
            | Operation::WholePower(a, _)
            | Operation::Default(a)
            | Operation::Curve { x: a, .. } => [a, Slot::ONE, Slot::ONE],
        };
        let through = |operand: Slot| {
            let error = errors[operand.index()];
            let change = if memory[operand.index()] == 0.0 { error } else { NUDGE * memory[operand.index()].abs() };
            let nudged = |slot: Slot| memory[slot.index()] + if slot == operand { change } else { 0.0 };
            (self.apply(operation, result, nudged) - value).abs() * (error / change)
        };
        let uncertain = operands.into_iter().filter(|operand| errors[operand.index()] > 0.0);
        uncertain.map(through).filter(|error| error.is_finite()).sum::<f64>() + rounding * value.abs()
    }

    pub fn len(&self) -> usize {
        self.products.len() + self.operations.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn push(&mut self, result: Slot, operation: Operation) {
        self.operations.push((self.products.len(), result, operation));
    }
}

#[inline(always)]
fn run_products(products: &[[Slot; 5]], memory: &mut [f64]) {
    for &[result, a, b, c, d] in products {
        memory[result.index()] = memory[a.index()] * memory[b.index()] + memory[c.index()] * memory[d.index()];
    }
}

/// Makes tapes that share one memory. Work that reads only parameters goes to one set-up tape, so that parameters
/// change without compiling again.
#[derive(Clone, Debug)]
pub struct Compiler {
    slots: Vec<Option<Slot>>,
    /// For a product that varies, the product of its factors that do not.
    coefficients: FxHashMap<Expr, Slot>,
    memory: Vec<f64>,
    setup: Tape,
}

impl Default for Compiler {
    fn default() -> Self {
        Self { slots: vec![], coefficients: FxHashMap::default(), memory: vec![1.0, -0.0], setup: Tape::default() }
    }
}

impl Compiler {
    /// The nodes that vary and are needed to compute `roots`, symbols included, operands first. `is_wanted` is called
    /// each time a node is met, and must return true at most once for each.
    pub fn schedule(arena: &Arena, roots: &[Expr], mut is_wanted: impl FnMut(Expr) -> bool) -> Vec<Expr> {
        let mut wanted = |expr: &Expr| arena.varies(*expr) && is_wanted(*expr);
        let mut found: Vec<Expr> = roots.iter().copied().filter(&mut wanted).collect();
        let mut next = 0;
        while let Some(&expr) = found.get(next) {
            next += 1;
            match arena.node(expr) {
                Node::Sum(terms) => {
                    found.extend(terms.iter().map(|&term| scaled(arena, term).unwrap_or(term)).filter(&mut wanted));
                }
                node => found.extend(node.operands().iter().copied().filter(&mut wanted)),
            }
        }
        found.sort_unstable();
        found
    }

    /// The tape for some nodes of a schedule. The nodes before them must be computed by the time it runs.
    pub fn tape(&mut self, arena: &Arena, nodes: &[Expr]) -> Tape {
        let mut tape = Tape::default();
        for &expr in nodes {
            self.emit(arena, expr, &mut tape);
        }
        tape
    }

    /// Gives a parameter its default. Call it before anything that reads the parameter is compiled.
    pub fn define(&mut self, arena: &Arena, parameter: Symbol, value: Expr) {
        let operation = Operation::Default(self.slot(arena, value));
        let result = self.slot(arena, parameter.expr());
        self.setup.push(result, operation);
    }

    /// The slot of an expression. Symbols that are first asked for one after another get adjacent slots.
    pub fn slot(&mut self, arena: &Arena, expr: Expr) -> Slot {
        if let Some(slot) = self.find(expr) {
            return slot;
        }
        if arena.varies(expr) || arena.node(expr).operands().is_empty() {
            return self.place(arena, expr);
        }
        let mut hoisted = Tape::default();
        for constant in arena.pending(&[expr], |expr| self.find(expr).is_some()) {
            self.place(arena, constant);
            self.emit(arena, constant, &mut hoisted);
        }
        let before = self.setup.products.len();
        self.setup
            .operations
            .extend(hoisted.operations.into_iter().map(|(at, result, operation)| (before + at, result, operation)));
        self.setup.products.extend(hoisted.products);
        self.slot(arena, expr)
    }

    /// The slot of an expression that has been compiled.
    pub fn find(&self, expr: Expr) -> Option<Slot> {
        self.slots.get(expr.index()).copied().flatten()
    }

    /// A fresh memory, in which every symbol is NaN. Write the parameters that differ from their defaults, and then
    /// run [`Compiler::setup`].
    pub fn memory(&self) -> Vec<f64> {
        self.memory.clone()
    }

    pub fn slot_count(&self) -> usize {
        self.memory.len()
    }

    pub fn setup(&self) -> &Tape {
        &self.setup
    }

    fn allocate(&mut self, value: f64) -> Slot {
        self.memory.push(value);
        Slot(self.memory.len() as u32 - 1)
    }

    fn place(&mut self, arena: &Arena, expr: Expr) -> Slot {
        let slot = self.allocate(match arena.node(expr) {
            Node::Number(number) => number.to_f64().unwrap_or(f64::NAN),
            Node::Pi => std::f64::consts::PI,
            _ => f64::NAN,
        });
        self.slots.resize(arena.node_count(), None);
        self.slots[expr.index()] = Some(slot);
        slot
    }

    fn emit(&mut self, arena: &Arena, expr: Expr, tape: &mut Tape) {
        let result = self.slot(arena, expr);
        let operation = match *arena.node(expr) {
            Node::Number(_) | Node::Pi | Node::Symbol(_) => return,
            Node::Sum(ref terms) => {
                let [a, b] = self.term(arena, terms[0]);
                let [c, d] = self.term(arena, terms[1]);
                tape.products.push([result, a, b, c, d]);
                for &term in &terms[2..] {
                    let [a, b] = self.term(arena, term);
                    tape.products.push([result, a, b, result, Slot::ONE]);
                }
                return;
            }
            Node::Product(ref factors) => {
                let varies = arena.varies(expr);
                let selected = factors.iter().filter(|&&factor| arena.varies(factor) == varies);
                let mut slots: Vec<Slot> = selected.map(|&factor| self.slot(arena, factor)).collect();
                if slots.len() < factors.len() {
                    slots.insert(0, self.coefficient(arena, expr));
                }
                return multiply(result, &slots, tape);
            }
            Node::Power([base, exponent]) => {
                let base = self.slot(arena, base);
                match arena.as_number(exponent).and_then(ToPrimitive::to_f64) {
                    Some(-1.0) => Operation::Reciprocal(base),
                    Some(0.5) => Operation::SquareRoot(base),
                    Some(2.0) => return multiply(result, &[base, base], tape),
                    Some(whole) if whole.fract() == 0.0 && whole.abs() <= 16.0 => {
                        Operation::WholePower(base, whole as i32)
                    }
                    _ => Operation::Power([base, self.slot(arena, exponent)]),
                }
            }
            Node::Call(function @ (Function::Table | Function::Place), ref arguments) => {
                // Numbered as in the arena, so that the operation can move to the set-up tape.
                tape.curves.clone_from(&arena.curves);
                self.setup.curves.clone_from(&arena.curves);
                let curve = arena.as_integer(arguments[1]).unwrap_or_default() as u32;
                let x = self.slot(arena, arguments[0]);
                let piece = arguments.get(3).map_or(x, |&piece| self.slot(arena, piece));
                Operation::Curve { function, order: arena.curve(arguments).1, curve, x, piece }
            }
            Node::Call(Function::If, ref arguments) => {
                Operation::Select(std::array::from_fn(|at| self.slot(arena, arguments[at])))
            }
            Node::Call(function, ref arguments) => Operation::Call(
                function,
                std::array::from_fn(|at| arguments.get(at).map_or(Slot::ONE, |&argument| self.slot(arena, argument))),
            ),
        };
        tape.push(result, operation);
    }

    /// A term of a sum, as two slots to multiply.
    fn term(&mut self, arena: &Arena, term: Expr) -> [Slot; 2] {
        match scaled(arena, term) {
            Some(factor) => [self.coefficient(arena, term), self.slot(arena, factor)],
            None => [Slot::ONE, self.slot(arena, term)],
        }
    }

    fn coefficient(&mut self, arena: &Arena, product: Expr) -> Slot {
        if let Some(&slot) = self.coefficients.get(&product) {
            return slot;
        }
        let constants = arena.node(product).operands().iter().filter(|&&factor| !arena.varies(factor));
        let slots: Vec<Slot> = constants.map(|&factor| self.slot(arena, factor)).collect();
        if let [only] = slots[..] {
            return only;
        }
        let result = self.allocate(f64::NAN);
        multiply(result, &slots, &mut self.setup);
        self.coefficients.insert(product, result);
        result
    }
}

/// The one factor that varies, if `term` is a constant times that factor.
fn scaled(arena: &Arena, term: Expr) -> Option<Expr> {
    let Node::Product(factors) = arena.node(term) else { return None };
    let mut varying = factors.iter().copied().filter(|&factor| arena.varies(factor));
    varying.next().filter(|_| varying.next().is_none())
}

fn multiply(result: Slot, factors: &[Slot], tape: &mut Tape) {
    let mut left = factors[0];
    for &right in &factors[1..] {
        tape.products.push([result, left, right, Slot::NOTHING, Slot::ONE]);
        left = result;
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;

    #[test]
    fn parameter_work_is_hoisted_and_follows_a_new_value() {
        let mut arena = Arena::default();
        let a = arena.parameter("a");
        let b = arena.parameter("b");
        let x = arena.variable("x");
        let three = arena.integer(3);
        let twice_a = arena.add(a.expr(), a.expr());
        let gain = arena.call(Function::Sqrt, &[b.expr()]);
        let sine = arena.call(Function::Sin, &[x.expr()]);
        let terms = [arena.product(&[three, gain, x.expr()]), arena.div(sine, a.expr())];
        let root = arena.sum(&terms);

        let mut compiler = Compiler::default();
        compiler.define(&arena, a, three);
        compiler.define(&arena, b, twice_a);
        let mut seen = FxHashSet::default();
        let tape = compiler.tape(&arena, &Compiler::schedule(&arena, &[root], |expr| seen.insert(expr)));
        assert_eq!(tape.len(), 2);

        let at = |expr| compiler.find(expr).unwrap().index();
        for (given, value) in [(f64::NAN, 3.0_f64), (8.0, 8.0)] {
            let mut memory = compiler.memory();
            (memory[at(a.expr())], memory[at(x.expr())]) = (given, 0.7);
            compiler.setup().run(&mut memory);
            tape.run(&mut memory);
            assert!((memory[at(root)] - (3.0 * (2.0 * value).sqrt() * 0.7 + 0.7_f64.sin() / value)).abs() < 1e-14);
        }
    }
}
