//! The Routh–Hurwitz conditions, in the form of Liénard and Chipart: positive coefficients, and every other minor.

use std::cmp::Ordering;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::words::counted;
use halfarrow_symbolic::{Arena, Expr, Notation, Simplifier};

use super::workspace::Workspace;
use crate::linear::Values;
use crate::printing::{Line, Section, Writer};
use crate::records;

const MAX_ORDER: usize = 5;
/// The most terms to which a minor is expanded in search of its sign.
const MAX_TERMS: usize = 4000;
/// A longer minor is written in the names of the coefficients.
const MAX_NODES: usize = 36;

/// When all the roots but those at the origin are in the left half plane.
#[derive(Clone, Debug, Default)]
pub(crate) struct Routh {
    conditions: Vec<Condition>,
    /// How many more hold for all positive parameters.
    always: usize,
    /// Whether one holds for none.
    is_never: bool,
    /// The parameters that are taken as positive, and are 0 in the model.
    zeros: Vec<String>,
    /// Whether that breaks a condition that holds for all positive parameters.
    fails_at_zeros: bool,
    at_origin: usize,
    /// The coefficients, if a condition names them.
    named: Vec<(Expr, Expr)>,
}

#[derive(Clone, Debug)]
struct Condition {
    /// The first must be the greater.
    sides: [Expr; 2],
    /// At the model's values.
    holds: Option<bool>,
}

impl Workspace<'_> {
    pub fn routh(&mut self, polynomial: &[Expr]) -> Result<Routh, Diagnostic> {
        let at_origin = polynomial.iter().take_while(|&&coefficient| coefficient == Expr::ZERO).count();
        let a = &polynomial[at_origin..];
        let order = polynomial.len() - at_origin - 1;
        if order > MAX_ORDER {
            let message =
                format!("the Routh–Hurwitz conditions are given up to order {MAX_ORDER}, and this is of order {order}");
            return Err(Diagnostic::error(Code::Limit, message)
                .with_hint("leave out the fastest stores, or judge the poles at the model's values"));
        }
        let is_led_by_plus = self.signs.is_positive(self.arena, a[order]);
        let prefix = self.arena.free_prefix(&["a", "d", "den"], []);
        let names = Vec::from_iter((0..=order).map(|power| self.arena.parameter(&format!("{prefix}{power}")).expr()));
        let [tests, patterns] = [a, &names].map(|a| positive_when_stable(self.arena, a, is_led_by_plus));
        let mut routh = Routh { at_origin, ..Routh::default() };
        let mut simplifier = Simplifier::with_budget(MAX_TERMS);
        let mut values = Values::new(self.arena, self.system);
        let defined = self.with_definitions(a);
        for symbol in self.arena.symbols(&defined) {
            if self.signs.is_positive(self.arena, symbol.expr())
                && values.exact(self.arena, symbol.expr()) == Expr::ZERO
            {
                routh.zeros.push(self.arena.name(symbol).into());
            }
        }
        // Where the order drops, these are not the conditions at the model's values.
        let is_at_risk = !routh.zeros.is_empty() && values.number(self.arena, a[order]) != 0.0;
        for (place, (unexpanded, pattern)) in tests.into_iter().zip(patterns).enumerate() {
            let test = simplifier.simplify(self.arena, unexpanded).unwrap_or(unexpanded);
            let defined = self.with_definitions(&[test])[0];
            let defined = simplifier.simplify(self.arena, defined).unwrap_or(defined);
            match self.signs.of(self.arena, test).or_else(|| self.signs.of(self.arena, defined)) {
                Some(sign) if sign.is_negative || test == Expr::ZERO || defined == Expr::ZERO => routh.is_never = true,
                Some(sign) if sign.is_strict => {
                    routh.always += 1;
                    routh.fails_at_zeros |= is_at_risk && values.number(self.arena, test) <= 0.0;
                }
                _ => {
                    let mut sides = self.inequality(test);
                    if place >= order && self.arena.pending(&sides, |_| false).len() > MAX_NODES {
                        let pattern = self.simplified(pattern);
                        sides = self.inequality(pattern);
                        routh.named = names.iter().copied().zip(a.iter().copied()).rev().collect();
                    }
                    let holds = values.number(self.arena, test).partial_cmp(&0.0).map(Ordering::is_gt);
                    if routh.conditions.iter().all(|known| known.sides != sides) {
                        routh.conditions.push(Condition { sides, holds });
                    }
                }
            }
        }
        Ok(routh)
    }

    /// `test > 0`, without the factors whose signs are known, and with what is subtracted on the right.
    fn inequality(&mut self, test: Expr) -> [Expr; 2] {
        let (number, factors) = self.arena.split_term(&test);
        let mut is_turned = self.arena.has_minus(number);
        let mut open = Vec::new();
        for &factor in factors {
            let (base, exponent) = self.arena.split_factor(factor);
            match (self.signs.of(self.arena, factor), self.arena.as_integer(exponent)) {
                (Some(sign), _) if sign.is_strict => is_turned ^= sign.is_negative,
                (_, Some(power)) if power % 2 != 0 => open.push(base),
                (_, Some(power)) if power < 0 => {}
                _ => open.push(factor),
            }
        }
        let open = self.arena.product(&open);
        let (subtracted, added): (Vec<Expr>, Vec<Expr>) =
            self.arena.terms_of(&open).iter().partition(|&&term| self.arena.has_minus(term));
        let subtracted = Vec::from_iter(subtracted.into_iter().map(|term| self.arena.neg(term)));
        // With numbers put in, a lone term in symbols is solved for.
        let lone =
            [&subtracted, &added].into_iter().find(|side| side.len() == 1 && self.arena.as_number(side[0]).is_none());
        let scale =
            lone.filter(|_| self.system.has_numbers()).map_or(Expr::ONE, |side| self.arena.split_term(&side[0]).0);
        let mut sides = [added, subtracted].map(|terms| {
            let terms = Vec::from_iter(terms.into_iter().map(|term| self.arena.div(term, scale)));
            let sum = self.arena.sum(&terms);
            if self.system.has_numbers() { sum } else { self.simplified(sum) }
        });
        if is_turned {
            sides.reverse();
        }
        sides
    }
}

/// Unless the leading coefficient is known to be positive, each is made of even degree, so that its sign is no matter.
fn positive_when_stable(arena: &mut Arena, a: &[Expr], is_led_by_plus: bool) -> Vec<Expr> {
    let sign = if is_led_by_plus { Expr::ONE } else { a[a.len() - 1] };
    let mut tests = Vec::from_iter(a.iter().rev().skip(1).map(|&coefficient| arena.mul(coefficient, sign)));
    let mut cross = |p: [Expr; 4]| {
        let (first, second) = (arena.mul(p[0], p[1]), arena.mul(p[2], p[3]));
        arena.sub(first, second)
    };
    match *a {
        [a0, a1, a2, a3] => tests.push(cross([a2, a1, a3, a0])),
        [a0, a1, a2, a3, a4] => {
            let second = cross([a3, a2, a4, a1]);
            let square = cross([a3, a3, Expr::ZERO, Expr::ZERO]);
            let third = cross([second, a1, square, a0]);
            tests.push(arena.mul(third, sign));
        }
        [a0, a1, a2, a3, a4, a5] => {
            let [second, low, mixed] = [[a4, a3, a5, a2], [a2, a1, a3, a0], [a4, a1, a5, a0]].map(&mut cross);
            tests.extend([second, cross([second, low, mixed, mixed])]);
        }
        _ => {}
    }
    tests
}

impl Routh {
    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.conditions
            .iter_mut()
            .flat_map(|condition| &mut condition.sides)
            .chain(self.named.iter_mut().map(|named| &mut named.1))
    }

    pub fn record(&self, writer: &mut Writer) -> records::Routh {
        let conditions = self.conditions.iter().map(|condition| {
            let [greater, lesser] = condition.sides.map(|side| writer.print(side));
            records::Condition { condition: format!("{greater} > {lesser}"), holds: condition.holds }
        });
        let at_zero = || records::AtZero { parameters: self.zeros.clone(), fails: self.fails_at_zeros };
        records::Routh {
            conditions: conditions.collect(),
            definitions: self.named.iter().map(|&(name, value)| (writer.print(name), writer.print(value))).collect(),
            always_hold: self.always,
            never_stable: self.is_never,
            at_origin: self.at_origin,
            at_zero: (!self.zeros.is_empty()).then(at_zero),
        }
    }

    pub fn sections(&self, writer: &mut Writer) -> Vec<Section> {
        let mut sections = self.for_positive_parameters(writer);
        if !self.zeros.is_empty() {
            let verb = if self.zeros.len() == 1 { "is" } else { "are" };
            let verdict =
                if self.fails_at_zeros { ", and the model is not asymptotically stable" } else { ", not positive" };
            sections.push(Section::new(format!("But here {} {verb} 0{verdict}.", listed(&self.zeros)), Vec::new()));
        }
        sections
    }

    fn for_positive_parameters(&self, writer: &mut Writer) -> Vec<Section> {
        let note = |title: String| Section::new(title, Vec::new());
        let subject = match self.at_origin {
            0 => "Routh–Hurwitz:".into(),
            count => format!("Routh–Hurwitz: but for {} at the origin,", counted(count, "root")),
        };
        if self.is_never {
            return vec![note(format!("{subject} not asymptotically stable for any positive parameters."))];
        }
        if self.conditions.is_empty() {
            return vec![note(format!("{subject} stable for all positive parameters."))];
        }
        let line = |condition: &Condition| {
            let [greater, lesser] = condition.sides.map(|side| writer.line("", side).right);
            let is_bound = writer.is_number(condition.sides[0]);
            let (mut right, mut rest) = if is_bound { (lesser, greater) } else { (greater, lesser) };
            rest[0].insert_str(0, if is_bound { " < " } else { " > " });
            right.extend(rest);
            right.extend(condition.holds.map(|holds| match writer.notation {
                Notation::Text => format!("   ({holds} at the model's values)"),
                Notation::Latex => format!("\\qquad\\text{{({holds} at the model's values)}}"),
            }));
            Line { left: String::new(), right }
        };
        let mut lines: Vec<Line> = self.conditions.iter().map(line).collect();
        lines.extend(
            self.named.iter().map(|&(name, value)| Line { left: writer.print(name), ..writer.line("", value) }),
        );
        let others = match self.always {
            0 => String::new(),
            1 => "; one more holds for all positive parameters".into(),
            count => format!("; {count} more hold for all positive parameters"),
        };
        vec![Section::new(format!("{subject} the conditions for stability{others}"), lines)]
    }
}
