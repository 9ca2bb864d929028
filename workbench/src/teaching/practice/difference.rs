//! Whether two expressions are equal, and if not, how a student's differs.

use halfarrow_analysis::linear::{Values, generic_probe};
use halfarrow_core::derive::tied_rows;
use halfarrow_core::system::System;
use halfarrow_symbolic::{Arena, Evaluator, Expr, Function, Node, Probe, Residue, Substitution, Symbol};
use rustc_hash::FxHashMap;

const SEED: u64 = 0x6d_61_72_6b;
const POINTS: u64 = 240;
/// A number that is within this part of the right one has only been rounded.
pub const ROUNDING: f64 = 0.01;

/// Rational identities are proved modulo a prime. Those of other functions are tried at seeded points: half near 1,
/// and half over twelve decades, so that each piece of a piecewise law is met. Parameters are positive.
pub fn are_equal(arena: &mut Arena, expected: Expr, given: Expr) -> bool {
    let difference = arena.sub(expected, given);
    if Probe::new(SEED).is_zero(arena, difference) {
        return true;
    }
    let nodes = arena.pending(&[expected, given], |_| false);
    let mut compared = 0;
    for point in 0..POINTS {
        let is_near = point % 2 == 0;
        let mut evaluator = Evaluator::default();
        for symbol in nodes.iter().filter_map(|&node| arena.as_symbol(node)) {
            let draw = |which: u64| uniform(symbol, 4 * point + which);
            let size = 10_f64.powf((draw(0) - 0.5) * if is_near { 1.0 } else { 12.0 });
            let value = match arena.varies(symbol.expr()) {
                // Modes are compared with whole numbers.
                true if point % 8 == 1 && draw(1) < 0.5 => (4.0 * draw(2)).floor() - 1.0,
                true if draw(2) < 0.5 && point % 4 != 0 => -size,
                _ => size,
            };
            evaluator.set(symbol, value);
        }
        let [a, b] = [expected, given].map(|side| evaluator.value(arena, side));
        if is_near && a.is_finite() && b.is_nan() {
            return false;
        }
        let gap = (a - b).abs();
        let size = a.abs().max(b.abs());
        if gap.is_finite() && gap <= 1e-11 * size {
            compared += 1;
        } else if gap.is_finite() {
            let errors = rounding_errors(arena, &nodes, &mut evaluator);
            match 1000.0 * (errors[&expected] + errors[&given]) {
                error if gap > error => return false,
                error => compared += usize::from(error.is_finite()),
            }
        }
    }
    compared > 0
}

/// A first-order bound for each of `nodes`, which are in order: what its operands' errors move it by, and its own.
fn rounding_errors(arena: &Arena, nodes: &[Expr], evaluator: &mut Evaluator) -> FxHashMap<Expr, f64> {
    let mut errors: FxHashMap<Expr, f64> = FxHashMap::default();
    for &expr in nodes {
        let node = arena.node(expr);
        let value = evaluator.value(arena, expr);
        let operands = Vec::from_iter(node.operands().iter().map(|&operand| evaluator.value(arena, operand)));
        let moved = |(index, operand): (usize, &Expr)| {
            let with = |error: f64| {
                let mut operands = operands.clone();
                operands[index] += error;
                match *node {
                    Node::Product(_) => operands.iter().product(),
                    Node::Power(_) => operands[0].powf(operands[1]),
                    Node::Call(Function::Table | Function::Place, _) => value * (1.0 + 1e-9),
                    Node::Call(function, _) => function.apply(&operands),
                    _ => value + error + f64::EPSILON * operands[index].abs(),
                }
            };
            (with(errors[operand]) - value).abs().max((with(-errors[operand]) - value).abs())
        };
        let error = node.operands().iter().enumerate().map(moved).sum::<f64>() + f64::EPSILON * value.abs();
        errors.insert(expr, error);
    }
    errors
}

fn uniform(symbol: Symbol, salt: u64) -> f64 {
    let bits = Residue::new(symbol.expr().index() as u64).scramble(SEED + salt).value();
    (bits % (1 << 48)) as f64 / (1_u64 << 48) as f64
}

/// Puts in the definitions of derived parameters.
pub fn spell_out(arena: &mut Arena, system: &System, all: &mut [&mut Expr]) {
    let mut definitions = Substitution::default();
    for parameter in system.parameters.iter().filter(|parameter| !parameter.is_plain) {
        if let Some(value) = parameter.value.map(|value| definitions.apply(arena, value)) {
            definitions.insert(arena, parameter.symbol, value);
        }
    }
    all.iter_mut().for_each(|expr| **expr = definitions.apply(arena, **expr));
}

/// Puts in the parameters' values, if they all have one, and returns whether they do. This is only for an answer that
/// is all in numbers: in any other, a parameter that happens to be 1 could be left out unnoticed.
pub fn put_in_numbers(arena: &mut Arena, system: &System, all: &mut [&mut Expr]) -> bool {
    let mut values = Values::new(arena, system);
    let numbers = Vec::from_iter(all.iter().map(|expr| values.exact(arena, **expr)));
    let are_known = arena.symbols(&numbers).iter().all(|symbol| arena.varies(symbol.expr()));
    all.iter_mut().zip(numbers).filter(|_| are_known).for_each(|(expr, number)| **expr = number);
    are_known
}

/// The end of a sentence about a term or coefficient, or `None` if it is right but for rounding.
pub fn flaw(arena: &mut Arena, expected: Expr, given: Expr) -> Option<String> {
    let opposite = arena.neg(given);
    if are_close(arena, expected, given) {
        return None;
    }
    let plain = [(given, "is missing"), (expected, "should not be there")];
    if let Some((_, words)) = plain.into_iter().find(|&(side, _)| are_equal(arena, side, Expr::ZERO)) {
        return Some(words.into());
    }
    if are_close(arena, expected, opposite) {
        return Some("has the wrong sign".into());
    }
    let parameters = arena.symbols(&[expected, given]).into_iter().filter(|symbol| !arena.varies(symbol.expr()));
    let parameters = Vec::from_iter(parameters);
    let mut remarks = Vec::new();
    for &parameter in &parameters {
        let name = arena.name(parameter).to_owned();
        let [ought, is] = [expected, given].map(|x| arena.derivative(x, parameter));
        let inverse = arena.powi(parameter.expr(), -1);
        let negative = arena.neg(parameter.expr());
        let [inverted, negated] = [inverse, negative].map(|other| arena.substitute(given, parameter, other));
        remarks.extend(match () {
            () if are_equal(arena, expected, inverted) => {
                Some((0, format!("has `{name}` on the wrong side of the fraction")))
            }
            () if are_equal(arena, expected, negated) => {
                Some((0, format!("has the wrong sign on its part in `{name}`")))
            }
            () if are_equal(arena, ought, is) => None,
            () if are_equal(arena, is, Expr::ZERO) => Some((1, format!("should involve `{name}`"))),
            () if are_equal(arena, ought, Expr::ZERO) => Some((2, format!("should not involve `{name}`"))),
            () => None,
        });
    }
    if let Some((_, words)) = remarks.into_iter().min_by_key(|remark| remark.0) {
        return Some(words);
    }
    Some(
        if numerical_ratio(arena, expected, given).is_some() { "is off by a numerical factor" } else { "is wrong" }
            .into(),
    )
}

/// Whether they are equal, or differ as a number that is written to three figures may.
pub fn are_close(arena: &mut Arena, expected: Expr, given: Expr) -> bool {
    are_equal(arena, expected, given)
        || numerical_ratio(arena, expected, given).is_some_and(|ratio| (ratio - 1.0).abs() < ROUNDING)
}

fn numerical_ratio(arena: &mut Arena, expected: Expr, given: Expr) -> Option<f64> {
    let ratio = arena.div(given, expected);
    let symbols = arena.symbols(&[ratio]);
    let is_number = symbols.iter().all(|&symbol| {
        let slope = arena.derivative(ratio, symbol);
        are_equal(arena, slope, Expr::ZERO)
    });
    let mut evaluator = Evaluator::default();
    symbols.into_iter().for_each(|symbol| evaluator.set(symbol, 1.0 + uniform(symbol, 0)));
    is_number.then(|| evaluator.value(arena, ratio))
}

/// The indices of those values that are tied to each other, or to no state at all.
pub fn redundant(arena: &mut Arena, system: &System, values: &[Expr]) -> Vec<usize> {
    let states = Vec::from_iter(system.states().iter().map(|state| state.symbol));
    let rows = arena.jacobian(values, &states);
    let mut probe = generic_probe(arena, system);
    let mut residues = |row: Vec<(usize, Expr)>| {
        let entries = row.into_iter().map(|(column, entry)| (column, probe.value(arena, entry)));
        Vec::from_iter(entries.filter(|entry| !entry.1.is_zero()))
    };
    tied_rows(rows.into_iter().map(&mut residues).collect(), states.len())
}
