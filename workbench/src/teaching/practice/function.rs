//! Marks a transfer function.

use halfarrow_analysis::transfer::{in_s, transfer_function};
use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::{did_you_mean, nearest};
use halfarrow_model::units::{Quantity, quantity};
use halfarrow_symbolic::{Arena, Atom, Expr, Function, Simplifier, Symbol, Tree, parse_expression};

use super::difference::{are_close, are_equal, flaw, put_in_numbers, spell_out};
use super::{Mark, Verdict};

/// From the input of that name to an output that the model was analysed with. `text` is in the model's own names.
/// One slip earns half of the credit.
pub fn mark_transfer_function(graph: &Graph, system: &System, [input, output]: [&str; 2], text: &str) -> Mark {
    if system.lacks_a_mode() {
        return Mark::unread(super::SWITCHED, None);
    }
    let function = match transfer_function(graph, &system.into(), input, output) {
        Ok(function) if function.is_approximate() => {
            return Mark::unread("a delay lies in a loop, so the function is no ratio of polynomials", None);
        }
        Ok(function) => function,
        Err(fault) => return Mark::unread(&fault.message.plain(), None),
    };
    let (mut arena, [mut above, mut below], delay) = function.into_parts();
    let arena = &mut arena;
    let mut time = delay.unwrap_or(Expr::ZERO);
    let s = arena.variable("s");
    let parsed = parse_expression(text).map_err(|error| Mark::unread(&error.message, error.hint.as_deref()));
    let typed = match parsed.and_then(|tree| lower(arena, system, s, &tree)) {
        Ok(typed) => typed,
        Err(mark) => return mark,
    };
    let mut given = typed;
    let mut all = Vec::from_iter(above.iter_mut().chain(&mut below).chain([&mut time, &mut given]));
    spell_out(arena, system, &mut all);
    let is_numeric = arena.symbols(&[typed]).iter().all(|&symbol| symbol == s)
        && arena.symbols(&Vec::from_iter(all.iter().map(|expr| **expr))).iter().any(|&symbol| symbol != s)
        && put_in_numbers(arena, system, &mut all);

    // The delay is taken out of the answer, which leaves a ratio of polynomials if it was right.
    let exponent = arena.product(&[Expr::MINUS_ONE, time, s.expr()]);
    let lag = arena.call(Function::Exp, &[exponent]);
    let sides = [&above, &below].map(|side| in_s(arena, side, s.expr()));
    let rational = arena.div(sides[0], sides[1]);
    let expected = arena.mul(rational, lag);
    if are_equal(arena, expected, given) {
        let remark = if is_numeric { ", at this model's values" } else { "" };
        return Mark::new(Verdict::Right, format!("The transfer function is right{remark}."));
    }
    let opposite = arena.neg(given);
    let inverse = arena.powi(given, -1);
    let slips = [
        (expected, opposite, "The sign is wrong. Look at which way the half arrows point."),
        (expected, inverse, "It is upside down: a transfer function is the output over the input."),
        (rational, given, "The factor of the delay is missing."),
    ];
    let slip = slips.into_iter().find(|&(a, b, _)| are_equal(arena, a, b)).map(|slip| slip.2.to_owned());
    let without_lag = arena.div(given, lag);
    let slip = slip.map(|slip| Mark::new(Verdict::Wrong, slip).worth(0.5));
    slip.unwrap_or_else(|| mark_coefficients(arena, s, [&above, &below], without_lag))
}

/// It names the first coefficient that differs, once both functions are scaled so that the most agree.
fn mark_coefficients(arena: &mut Arena, s: Symbol, expected: [&Vec<Expr>; 2], given: Expr) -> Mark {
    let wrong = |text: &str| Mark::new(Verdict::Wrong, text);
    const SIDES: [&str; 2] = ["numerator", "denominator"];
    let fraction = Simplifier::with_budget(2000).fraction(arena, given).cloned();
    let sides = fraction.map(|fraction| {
        let coefficients = [fraction.numerator(), fraction.denominator()].map(|side| side.coefficients(s.expr()));
        coefficients.map(|side| Vec::from_iter(side.iter().map(|coefficient| coefficient.to_expr(arena))))
    });
    let Some(given) = sides.filter(|sides| arena.variables(&sides.concat()).is_empty()) else {
        return wrong("Apart from a delay, the function is a ratio of polynomials in s, and this is not that one.");
    };
    if given[1].len() != expected[1].len() {
        let ought = expected[1].len() - 1;
        let is = given[1].len() - 1;
        return wrong(&format!("In lowest terms the denominator has degree {ought} in s, and yours has degree {is}."));
    }
    let mut places = Vec::new();
    for side in [1, 0] {
        let at = |side: &[Expr], power: usize| side.get(power).copied().unwrap_or(Expr::ZERO);
        let powers = (0..expected[side].len().max(given[side].len())).rev();
        places.extend(powers.map(|power| (side, power, at(expected[side], power), at(&given[side], power))));
    }
    let anchors = places.iter().filter(|place| place.2 != Expr::ZERO && place.3 != Expr::ZERO).take(12);
    let scales = Vec::from_iter(anchors.map(|place| arena.div(place.2, place.3)));
    let misses = |scale: Expr| {
        let scaled = Vec::from_iter(places.iter().map(|place| (place.0, place.1, place.2, arena.mul(scale, place.3))));
        Vec::from_iter(scaled.into_iter().filter(|place| !are_close(arena, place.2, place.3)))
    };
    let Some(fewest) = scales.into_iter().map(misses).min_by_key(Vec::len) else {
        return wrong("The function is wrong.");
    };
    if fewest.is_empty() {
        return Mark::new(Verdict::Right, "The transfer function is right, but for rounding.");
    }
    let found =
        fewest.first().and_then(|&(side, power, expected, given)| Some((side, power, flaw(arena, expected, given)?)));
    let Some((side, power, words)) = found else { return wrong("The function is wrong.") };
    let term = match power {
        0 => "constant term".into(),
        1 => "term in s".into(),
        _ => format!("term in s^{power}"),
    };
    let others = if fewest.len() > 1 { ", and it is not the only slip" } else { "" };
    wrong(&format!("The {term} of the {} {words}{others}.", SIDES[side])).worth(if fewest.len() == 1 {
        0.5
    } else {
        0.0
    })
}

fn lower(arena: &mut Arena, system: &System, s: Symbol, tree: &Tree<Atom>) -> Result<Expr, Mark> {
    let operands: Vec<Expr> =
        tree.children().iter().map(|child| lower(arena, system, s, child)).collect::<Result<_, _>>()?;
    Ok(match tree {
        Tree::Leaf(Atom::Number { value, unit: None, .. }) => arena.number(value.clone()),
        Tree::Leaf(Atom::Number { value, unit: Some(unit), .. }) => {
            let Quantity { value, pi_power, .. } =
                quantity(value.clone(), unit).map_err(|why| Mark::unread(&why, None))?;
            let factors = [arena.number(value), arena.powi(Expr::PI, pi_power.into())];
            arena.product(&factors)
        }
        Tree::Leaf(Atom::Name { name, .. }) if name == "s" => s.expr(),
        Tree::Leaf(Atom::Name { name, .. }) if name == "pi" => Expr::PI,
        Tree::Leaf(Atom::Name { name, .. }) => {
            let parameters = || system.parameters.iter().map(|parameter| parameter.symbol);
            let found = parameters().find(|&symbol| arena.name(symbol) == name).ok_or_else(|| {
                let meant = did_you_mean(nearest(name, parameters().map(|symbol| arena.name(symbol))));
                Mark::unread(&format!("`{name}` is neither `s` nor a parameter of the model{meant}"), None)
            });
            found?.expr()
        }
        Tree::Sum(_) => arena.sum(&operands),
        Tree::Product(_) => arena.product(&operands),
        Tree::Negate(_) => arena.neg(operands[0]),
        Tree::Reciprocal(_) => arena.powi(operands[0], -1),
        Tree::Power(_) => arena.pow(operands[0], operands[1]),
        Tree::Call(function, _) => arena.call(*function, &operands),
        Tree::Rate(_) => return Err(Mark::unread("a transfer function has no `der`", Some("a rate is a factor `s`"))),
    })
}
