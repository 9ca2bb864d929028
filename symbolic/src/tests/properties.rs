//! Random expressions, judged by evaluating the tree as it was written, which no part of the arena touches.

use num_traits::ToPrimitive;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Bench;
use crate::{Atom, Collector, Evaluator, Expr, Function, Probe, Simplifier, Symbol, Tree, parse_expression};

const NAMES: [&str; 4] = ["x", "y", "a", "b"];
type Point = [f64; 4];

fn expressions(unary: &'static [&str], binary: &'static [&str]) -> impl Strategy<Value = String> {
    let leaves = ["x", "y", "a", "b", "x", "y", "a", "b", "1", "2", "3", "0.1", "2.5", "(1/3)", "(-1)", "pi"];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(5, 24, 2, move |inner| {
        let one = (prop::sample::select(unary), inner.clone()).prop_map(|(form, u)| form.replace('U', &u));
        let two = (prop::sample::select(binary), inner.clone(), inner)
            .prop_map(|(form, u, v)| form.replace('U', &u).replace('V', &v));
        prop_oneof![1 => one, 3 => two]
    })
}

fn rational() -> impl Strategy<Value = String> {
    expressions(&["(-U)", "(U^2)", "(U^-1)", "(U^3)"], &["(U + V)", "(U - V)", "(U*V)", "(U/V)"])
}

#[rustfmt::skip]
fn general() -> impl Strategy<Value = String> {
    expressions(
        &["(-U)", "(U^2)", "(U^-2)", "(U^1.5)", "(U^(-1/3))", "sqrt(U)", "sin(U)", "cos(U)", "(sin(U)^2)", "(cos(U)^2)",
          "tan(U)", "asin(U/9)", "acos(U/9)", "atan(U)", "sinh(U)", "cosh(U)", "tanh(U)", "exp(U)", "log(U)",
          "log10(U)", "abs(U)", "sign(U)", "ramp(U)", "step(U)", "floor(x*U)"],
        &["(U + V)", "(U + V)", "(U - V)", "(U - V)", "(U*V)", "(U*V)", "(U/V)", "(U/V)", "(U^V)", "atan2(U, V)",
          "min(U, V)", "max(U, V)", "mod(U, y*V)", "clamp(U, -a, b*V^2)", "if(x < U and not y >= a or b > 1, U, V)"],
    )
}

/// NaN wherever any part is out of range, or so near a pole or an edge that rounding decides.
fn reference(tree: &Tree<Atom>, point: Point) -> f64 {
    let parts: Vec<f64> = tree.children().iter().map(|child| reference(child, point)).collect();
    let value = match tree {
        Tree::Leaf(Atom::Number { value, .. }) => value.to_f64().unwrap(),
        Tree::Leaf(Atom::Name { name, .. }) => {
            NAMES.iter().position(|n| n == name).map_or(std::f64::consts::PI, |i| point[i])
        }
        Tree::Sum(_) => parts.iter().sum(),
        Tree::Product(_) => parts.iter().product(),
        Tree::Negate(_) => -parts[0],
        Tree::Reciprocal(_) => parts[0].recip(),
        Tree::Power(sides) if parts[0] < 0.0 && sides[1].leaves().any(|leaf| matches!(leaf, Atom::Name { .. })) => {
            f64::NAN
        }
        Tree::Power(_) => parts[0].powf(parts[1]),
        Tree::Call(Function::Floor, _) if (parts[0] - parts[0].round()).abs() < 1e-6 => f64::NAN,
        Tree::Call(Function::Mod, _) if (parts[0] / parts[1] - (parts[0] / parts[1]).round()).abs() < 1e-6 => f64::NAN,
        Tree::Call(Function::Less, _) if (parts[0] - parts[1]).abs() < 1e-6 => f64::NAN,
        Tree::Call(function, _) => function.apply(&parts),
        Tree::Rate(_) => unreachable!(),
    };
    let is_truth = matches!(tree, Tree::Call(function, _) if *function >= Function::Less);
    let is_tame = (1e-3..1e3).contains(&value.abs()) || is_truth;
    if is_tame && !parts.iter().any(|part| part.is_nan()) { value } else { f64::NAN }
}

struct Case {
    bench: Bench,
    tree: Tree<Atom>,
    expr: Expr,
    symbols: [Symbol; 4],
    point: Point,
}

impl Case {
    fn new(text: &str, point: Point) -> Self {
        let mut bench = Bench::default();
        let tree = parse_expression(text).unwrap();
        let expr = bench.read(text);
        let symbols = NAMES.map(|name| {
            let expr = bench.read(name);
            bench.arena.as_symbol(expr).unwrap()
        });
        Self { bench, tree, expr, symbols, point }
    }

    fn value(&self, expr: Expr) -> f64 {
        let mut evaluator = Evaluator::default();
        self.symbols.iter().zip(self.point).for_each(|(&symbol, value)| evaluator.set(symbol, value));
        evaluator.value(&self.bench.arena, expr)
    }

    fn keeps_value(&self, expr: Expr) -> Result<(), TestCaseError> {
        let expected = reference(&self.tree, self.point);
        let actual = self.value(expr);
        prop_assume!(expected.is_finite());
        let text = self.bench.arena.text(expr);
        prop_assert!((actual - expected).abs() <= 1e-6 * (1.0 + expected.abs()), "{text} = {actual}, not {expected}");
        Ok(())
    }

    /// A central difference, where one-sided ones show that the expression is smooth.
    fn slope(&self, along: usize) -> Option<f64> {
        const STEP: f64 = 1e-6;
        let [before, here, after] = [-STEP, 0.0, STEP].map(|shift| {
            let mut point = self.point;
            point[along] += shift;
            reference(&self.tree, point)
        });
        let central = (after - before) / (2.0 * STEP);
        ((after - 2.0 * here + before).abs() / STEP < 1e-4 * (1.0 + central.abs())).then_some(central)
    }
}

/// Never a round number, where an expression could sit on an edge.
fn points() -> impl Strategy<Value = Point> {
    any::<[u16; 4]>().prop_map(|draws| {
        std::array::from_fn(|i| 0.3 + (f64::from(draws[i]) + (i as f64 + 0.3).sqrt()).sin().abs() * 2.0)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { max_global_rejects: u32::MAX, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn folding_keeps_the_value(text in general(), point in points()) {
        let case = Case::new(&text, point);
        case.keeps_value(case.expr)?;
    }

    #[test]
    fn printing_and_parsing_back_keeps_the_value(text in general(), point in points()) {
        let mut case = Case::new(&text, point);
        let read_back = case.bench.read(&case.bench.arena.text(case.expr));
        case.keeps_value(read_back)?;
    }

    #[test]
    fn simplifying_and_tidying_keep_the_value(text in general(), point in points()) {
        let mut case = Case::new(&text, point);
        let tidied = Collector::default().tidy(&mut case.bench.arena, case.expr);
        case.keeps_value(tidied)?;
        let simplified = Simplifier::default().simplify(&mut case.bench.arena, case.expr);
        prop_assume!(simplified.is_some());
        case.keeps_value(simplified.unwrap())?;
    }

    #[test]
    fn a_common_factor_cancels_exactly(text in rational(), factor in rational(), point in points()) {
        let mut case = Case::new(&text, point);
        let factor = case.bench.read(&factor);
        let (arena, mut simplifier) = (&mut case.bench.arena, Simplifier::with_budget(200));
        let plain = simplifier.fraction(arena, case.expr).cloned();
        let factor = simplifier.fraction(arena, factor).map(|factor| factor.numerator().clone());
        prop_assume!(plain.is_some() && factor.as_ref().is_some_and(|factor| !factor.is_zero()));
        let (plain, factor) = (plain.unwrap(), factor.unwrap());
        let padded = crate::Fraction::new(&(plain.numerator() * &factor), &(plain.denominator() * &factor));
        prop_assert_eq!(padded.as_ref(), Some(&plain));
        let written = plain.to_expr(arena);
        let mut probe = Probe::new(3);
        prop_assert_eq!(probe.value(arena, written), probe.value(arena, case.expr));
    }

    #[test]
    fn derivatives_and_jacobians_agree_with_finite_differences(text in general(), point in points()) {
        let mut case = Case::new(&text, point);
        let slopes: Option<Vec<f64>> = (0..NAMES.len()).map(|along| case.slope(along)).collect();
        prop_assume!(slopes.is_some());
        let gradient = case.bench.arena.jacobian(&[case.expr], &case.symbols).remove(0);
        for (along, expected) in slopes.unwrap().into_iter().enumerate() {
            let entry = gradient.iter().find(|entry| entry.0 == along).map_or(Expr::ZERO, |entry| entry.1);
            for partial in [entry, case.bench.arena.derivative(case.expr, case.symbols[along])] {
                let actual = case.value(partial);
                prop_assert!((actual - expected).abs() <= 1e-4 * (1.0 + expected.abs()), "{actual}, not {expected}");
            }
        }
    }
}
