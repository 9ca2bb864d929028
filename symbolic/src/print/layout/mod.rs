//! How one node is set: its signs, brackets and fraction bar. Operands are left for the caller to expand in turn.

use std::borrow::Cow;

use num_traits::{One, Signed};

use super::order::Order;
use super::{Notation, latex_name, number};
use crate::{Arena, Expr, Function, Node, Rational};

mod call;

pub(super) struct Layout<'a> {
    pub arena: &'a Arena,
    pub order: &'a Order,
    pub notation: Notation,
    pub digits: Option<u32>,
}

pub(super) enum Piece {
    Text(Cow<'static, str>),
    Node(Expr, Slot),
    Break,
}

/// Where an operand stands: it needs brackets if it binds more loosely than this.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    binding: Binding,
    /// For a sum, whether every sign is turned.
    is_negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Power,
    Atom,
}

struct Term {
    is_negative: bool,
    coefficient: Rational,
    above: Vec<Factor>,
    below: Vec<Factor>,
}

struct Factor {
    base: Expr,
    /// The magnitude of the numeric exponent.
    exponent: Rational,
    is_negated: bool,
}

fn text(text: impl Into<Cow<'static, str>>) -> Piece {
    Piece::Text(text.into())
}

fn operand(expr: Expr, binding: Binding) -> Piece {
    Piece::Node(expr, Slot { binding, is_negated: false })
}

impl Layout<'_> {
    pub fn outermost(&self, expr: Expr) -> Vec<Piece> {
        match self.arena.node(expr) {
            Node::Sum(_) => self.sum(expr, false, true),
            _ => vec![operand(expr, Binding::Or)],
        }
    }

    pub fn node(&self, expr: Expr, slot: Slot) -> Vec<Piece> {
        let (binding, pieces) = match *self.arena.node(expr) {
            Node::Pi => (Binding::Atom, vec![self.either("pi", "\\pi")]),
            Node::Symbol(_) => self.symbol(expr),
            Node::Number(ref value)
                if let Some(digits) = number::decimal(&number::rounded(value, self.digits), self.notation) =>
            {
                match digits {
                    _ if value.is_negative() => (Binding::Sum, vec![text("-"), text(digits)]),
                    _ if digits.contains('^') => (Binding::Product, vec![text(digits)]),
                    _ => (Binding::Atom, vec![text(digits)]),
                }
            }
            Node::Power([base, exponent]) if self.arena.as_number(exponent).is_none() => {
                (Binding::Power, self.power(operand(base, Binding::Atom), self.exponent(exponent)))
            }
            Node::Call(function, ref arguments) => self.call(function, arguments),
            Node::Sum(_) => (Binding::Sum, self.sum(expr, slot.is_negated, false)),
            Node::Number(_) | Node::Power(_) | Node::Product(_) => {
                let mut term = self.term(expr);
                self.absorb_minus(&mut term);
                let mut pieces = if term.is_negative { vec![text("-")] } else { Vec::new() };
                pieces.extend(self.magnitude(&term));
                let binding = match (&term.above[..], &term.below[..]) {
                    _ if term.is_negative => Binding::Sum,
                    ([_], []) if term.coefficient.is_one() => Binding::Power,
                    _ => Binding::Product,
                };
                (binding, pieces)
            }
        };
        if binding < slot.binding { self.bracketed(pieces) } else { pieces }
    }

    fn symbol(&self, expr: Expr) -> (Binding, Vec<Piece>) {
        let name = self.arena.as_symbol(expr).map_or("", |symbol| self.arena.name(symbol));
        match self.notation {
            Notation::Text => (Binding::Atom, vec![text(name.to_string())]),
            Notation::Latex => {
                let latex = latex_name(name);
                (if latex.contains('^') { Binding::Power } else { Binding::Atom }, vec![text(latex)])
            }
        }
    }

    fn sum(&self, expr: Expr, is_negated: bool, may_break: bool) -> Vec<Piece> {
        let mut flat = Vec::new();
        let mut nested = vec![expr];
        while let Some(next) = nested.pop() {
            match self.arena.node(next) {
                Node::Sum(terms) => nested.extend_from_slice(terms),
                _ => flat.push(next),
            }
        }
        flat.sort_by_cached_key(|&term| self.order.term_key(self.arena, term));
        let mut terms: Vec<Term> = flat.into_iter().map(|term| self.term(term)).collect();
        terms.iter_mut().for_each(|term| term.is_negative ^= is_negated);
        match terms.iter().position(|term| !term.is_negative) {
            Some(first_added) => terms[..=first_added].rotate_right(1),
            None => self.absorb_minus(&mut terms[0]),
        }
        let mut pieces = Vec::new();
        for (place, term) in terms.iter().enumerate() {
            pieces.extend((may_break && place > 0).then_some(Piece::Break));
            pieces.push(text(match (place, term.is_negative) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            }));
            pieces.extend(self.magnitude(term));
        }
        pieces
    }

    /// A sum in which every term is subtracted gives its sign to the term that it is a factor of.
    fn term(&self, expr: Expr) -> Term {
        let (coefficient, factors) = self.arena.split_term(&expr);
        let size = |value| number::rounded(value, self.digits).abs();
        let coefficient = self.arena.as_number(coefficient).map_or_else(Rational::one, size);
        let mut term = Term { is_negative: self.arena.has_minus(expr), coefficient, above: vec![], below: vec![] };
        let mut factors = factors.to_vec();
        factors.sort_by_key(|&factor| self.order.factor_key(factor));
        for factor in factors {
            let (base, power) = self.arena.split_factor(factor);
            let exponent = self.arena.as_number(power).map_or_else(Rational::one, Signed::abs);
            let is_negated = exponent.is_integer()
                && matches!(self.arena.node(base), Node::Sum(terms) if terms.iter().all(|&t| self.arena.has_minus(t)));
            term.is_negative ^= is_negated && exponent.numer().bit(0);
            let side = if self.arena.has_minus(power) { &mut term.below } else { &mut term.above };
            side.push(Factor { base, exponent, is_negated });
        }
        term
    }

    /// `k*(b - a)` for `-k*(a - b)`.
    fn absorb_minus(&self, term: &mut Term) {
        let is_difference = |factor: &&mut Factor| {
            factor.exponent.is_one()
                && !factor.is_negated
                && matches!(self.arena.node(factor.base), Node::Sum(terms) if terms.iter().any(|&t| self.arena.has_minus(t)))
        };
        if term.is_negative
            && let Some(factor) = term.above.iter_mut().rev().find(is_difference)
        {
            (factor.is_negated, term.is_negative) = (true, false);
        }
    }

    /// A term without its sign.
    fn magnitude(&self, term: &Term) -> Vec<Piece> {
        let [top, bottom] = number::coefficient(&term.coefficient, self.notation, self.digits.is_none());
        let divisors = term.below.len() + usize::from(bottom.is_some());
        if divisors == 0 {
            return self.product(top, &term.above, Binding::Power);
        }
        let mut pieces = Vec::new();
        if self.notation == Notation::Text {
            pieces.extend(self.product(top, &term.above, Binding::Power));
            pieces.push(text("/"));
            let below = self.product(bottom, &term.below, Binding::Power);
            pieces.extend(if divisors > 1 { self.bracketed(below) } else { below });
            return pieces;
        }
        // The variables follow a constant fraction, which then reads as their coefficient.
        let constants = term.above.iter().take_while(|factor| !self.arena.varies(factor.base)).count();
        let is_coefficient = (constants > 0 || top.is_some()) && term.below.iter().all(|f| !self.arena.varies(f.base));
        let (above, after) = term.above.split_at(if is_coefficient { constants } else { term.above.len() });
        pieces.push(text("\\frac{"));
        pieces.extend(self.product(top, above, Binding::Sum));
        pieces.push(text("}{"));
        pieces.extend(self.product(bottom, &term.below, Binding::Sum));
        pieces.push(text("}"));
        if !after.is_empty() {
            pieces.push(text("\\,"));
            pieces.extend(self.product(None, after, Binding::Power));
        }
        pieces
    }

    /// `alone` is how tightly a factor must bind if it is the only one.
    fn product(&self, number: Option<String>, factors: &[Factor], alone: Binding) -> Vec<Piece> {
        let binding = if number.is_none() && factors.len() == 1 { alone } else { Binding::Power };
        let mut pieces: Vec<Piece> =
            number.or_else(|| factors.is_empty().then(|| "1".into())).map(text).into_iter().collect();
        for factor in factors {
            if !pieces.is_empty() {
                let first = match *self.arena.node(factor.base) {
                    Node::Power([base, _]) => base,
                    _ => factor.base,
                };
                let is_numeral = self.arena.as_number(first).is_some() && !is_half(&factor.exponent);
                pieces.push(self.either("*", if is_numeral { " \\cdot " } else { "\\," }));
            }
            pieces.extend(self.factor(factor, binding));
        }
        pieces
    }

    fn factor(&self, factor: &Factor, binding: Binding) -> Vec<Piece> {
        let base = |binding| Piece::Node(factor.base, Slot { binding, is_negated: factor.is_negated });
        if factor.exponent.is_one() {
            return vec![base(binding)];
        }
        if is_half(&factor.exponent) {
            return vec![self.either("sqrt(", "\\sqrt{"), base(Binding::Or), self.either(")", "}")];
        }
        let exponent = number::decimal(&factor.exponent, self.notation).unwrap_or_else(|| match self.notation {
            Notation::Text => format!("({})", factor.exponent),
            Notation::Latex => factor.exponent.to_string(),
        });
        match *self.arena.node(factor.base) {
            Node::Call(function @ (Function::Sin | Function::Cos | Function::Tan), ref angle)
                if self.notation == Notation::Latex && factor.exponent.is_integer() =>
            {
                self.applied(format!("\\{}^{{{exponent}}}", function.name()), angle)
            }
            _ => self.power(base(Binding::Atom), text(exponent)),
        }
    }

    fn exponent(&self, exponent: Expr) -> Piece {
        operand(exponent, if self.notation == Notation::Text { Binding::Atom } else { Binding::Or })
    }

    fn power(&self, base: Piece, exponent: Piece) -> Vec<Piece> {
        vec![base, self.either("^", "^{"), exponent, self.either("", "}")]
    }

    fn bracketed(&self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        pieces.insert(0, self.either("(", "\\left("));
        pieces.push(self.either(")", "\\right)"));
        pieces
    }

    fn either(&self, plain: &'static str, latex: &'static str) -> Piece {
        text(if self.notation == Notation::Text { plain } else { latex })
    }
}

fn is_half(exponent: &Rational) -> bool {
    exponent.numer().is_one() && u8::try_from(exponent.denom()) == Ok(2)
}
