//! Parameters and inputs, and the check that what is written has a value.

use halfarrow_symbolic::{Expr, MAX_DIGITS, Node, Tree};

use super::Laws;
use crate::derive::equation::Owner;
use crate::derive::faults::blame;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Term;
use crate::system::{Input, Parameter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Positive,
    NotNegative,
}

impl Laws<'_> {
    pub(super) fn write_parameters(&mut self) {
        let graph = self.graph;
        for (index, parameter) in graph.parameters.iter().enumerate() {
            let symbol = self.algebra.arena.parameter(&parameter.name);
            let owner = parameter.element.map_or(Owner::Parameter(index), Owner::Element);
            let value = parameter.value.as_ref().map(|value| self.lower(value, owner));
            let is_plain = matches!(parameter.value, None | Some(Tree::Leaf(Term::Quantity(_))));
            let parameter = Parameter { symbol, value, is_plain };
            self.algebra.bind(&parameter);
            self.parameters.push(parameter);
        }
    }

    pub(super) fn write_inputs(&mut self) {
        let graph = self.graph;
        for (index, input) in graph.inputs.iter().enumerate() {
            let symbol = self.algebra.arena.variable(&input.name);
            let owner = input.source.map_or(Owner::Input(index), Owner::Element);
            let waveform = input.waveform.as_ref().map(|formula| {
                let raw = self.lower(formula, owner);
                let smooth = self.build(formula, &mut |laws, x| laws.algebra.arena.derivative(x, laws.time));
                self.impulsive_inputs.extend((raw != smooth).then_some((symbol, raw)));
                smooth
            });
            self.inputs.push(Input { symbols: vec![symbol], waveform });
        }
    }

    /// Reports the first constant part of `expr` that is too long, divides by zero, or is not a finite real number.
    pub(super) fn check_values(&mut self, expr: Expr, owner: Owner) {
        let name = owner.name(self.graph);
        if self.algebra.arena.take_overflow() {
            let message = format!("`{name}` holds a number of more than {MAX_DIGITS} digits, which is the limit");
            return self.report(Diagnostic::error(Code::Limit, message), owner);
        }
        for part in self.algebra.arena.pending(&[expr], |_| false) {
            if self.algebra.arena.varies(part) || self.algebra.nominal(part).is_finite() {
                continue;
            }
            let text = self.algebra.arena.text(part);
            let diagnostic = match self.algebra.arena.node(part).clone() {
                Node::Symbol(_) => return,
                Node::Power([base, _]) if self.algebra.nominal(base) == 0.0 => self.zero_divisor(base, name),
                _ if self.lacks_values(part) => return,
                Node::Number(_) => Diagnostic::error(Code::NotFinite, format!("`{name}` holds a number above 1.8e308"))
                    .with_hint("simulation is in floating point; choose other units or scales"),
                _ => Diagnostic::error(Code::NotFinite, format!("in `{name}`, `{text}` is not a finite real number")),
            };
            // A branch of `if` may be meaningless so long as it is not taken.
            if !self.has_branches(expr) {
                self.report(diagnostic, owner);
            }
            return;
        }
    }

    /// Reports a block's constant that is on the wrong side of zero at the file's values.
    pub(super) fn require_sign(&mut self, constant: Expr, sign: Sign, key: &str, owner: Owner) {
        let value = self.algebra.nominal(constant);
        if (value < 0.0 || (value == 0.0 && sign == Sign::Positive)) && !self.lacks_values(constant) {
            let need = if sign == Sign::Positive { "must be above zero" } else { "cannot be negative" };
            let message = format!("the `{key}` of `{}` {need}, but it is {value}", owner.name(self.graph));
            self.report(Diagnostic::error(Code::OutOfRange, message), owner);
        }
    }

    fn zero_divisor(&self, divisor: Expr, name: &str) -> Diagnostic {
        let message = match self.algebra.arena.as_number(divisor) {
            Some(_) => format!("`{name}` divides by zero"),
            None => match self.algebra.arena.text(divisor) {
                text if text == name => format!("the value of `{name}` is zero, and its law divides by it"),
                text => format!("`{name}` divides by `{text}`, which is zero"),
            },
        };
        Diagnostic::error(Code::Singular, message).with_hint("make the divisor other than zero, or remove the part")
    }

    fn has_branches(&self, expr: Expr) -> bool {
        let arena = &self.algebra.arena;
        let is_branch = |part: Expr| matches!(arena.node(part), Node::Call(halfarrow_symbolic::Function::If, _));
        arena.pending(&[expr], |_| false).into_iter().any(is_branch)
    }

    /// Whether it reads, perhaps through others, a parameter that has no value.
    pub(super) fn lacks_values(&self, expr: Expr) -> bool {
        let arena = &self.algebra.arena;
        let mut read: rustc_hash::FxHashSet<_> = arena.symbols(&[expr]).into_iter().collect();
        self.parameters.iter().rev().any(|parameter| {
            read.contains(&parameter.symbol)
                && parameter.value.map(|value| read.extend(arena.symbols(&[value]))).is_none()
        })
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic, owner: Owner) {
        let diagnostic = blame(self.graph, diagnostic, &[owner]);
        if self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }
}
