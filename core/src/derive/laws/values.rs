//! Parameters and inputs, and the check that what is written has a value.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::Text;
use halfarrow_symbolic::{Arena, Expr, Function, MAX_DIGITS, Node, Tree};

use super::{Laws, Lower};
use crate::derive::algebra::Algebra;
use crate::derive::equation::Owner;
use crate::derive::faults::blame;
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

    pub(super) fn check_values(&mut self, expr: Expr, owner: Owner) {
        if let Some(fault) = value_fault(&mut self.algebra, &self.parameters, expr, 0, owner.name(self.graph)) {
            self.report(fault, owner);
        }
    }

    /// Reports a block's constant that is on the wrong side of zero at the file's values.
    pub(super) fn require_sign(&mut self, constant: Expr, sign: Sign, key: &str, owner: Owner) {
        let value = self.algebra.nominal(constant);
        if (value < 0.0 || (value == 0.0 && sign == Sign::Positive))
            && !lacks_values(&self.algebra.arena, &self.parameters, constant)
        {
            let need = if sign == Sign::Positive { "must be above zero" } else { "cannot be negative" };
            let message = format!("the `{key}` of `{}` {need}, but it is {value}", owner.name(self.graph));
            self.report(Diagnostic::error(Code::OutOfRange, message), owner);
        }
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic, owner: Owner) {
        let diagnostic = blame(self.graph, diagnostic, &[owner]);
        if self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }
}

/// The first constant part of `expr` that is too long, divides by zero, or is not a finite real number. The nodes that
/// vary and are older than `first_new` are taken as sound.
pub fn value_fault(
    algebra: &mut Algebra,
    parameters: &[Parameter],
    expr: Expr,
    first_new: usize,
    name: &str,
) -> Option<Diagnostic> {
    if algebra.arena.take_overflow() {
        let message = format!("`{name}` holds a number of more than {MAX_DIGITS} digits, which is the limit");
        return Some(Diagnostic::error(Code::Limit, message));
    }
    let parts = algebra.arena.pending(&[expr], |part| part.index() < first_new && algebra.arena.varies(part));
    let &part = parts.iter().find(|&&part| !algebra.arena.varies(part) && !algebra.nominal(part).is_finite())?;
    // A branch of `if` may be meaningless so long as it is not taken.
    if parts.iter().any(|&part| matches!(algebra.arena.node(part), Node::Call(Function::If, _))) {
        return None;
    }
    let text = algebra.arena.text(part);
    Some(match algebra.arena.node(part).clone() {
        Node::Symbol(_) => return None,
        Node::Power([base, _]) if algebra.nominal(base) == 0.0 => zero_divisor(&algebra.arena, base, name),
        _ if lacks_values(&algebra.arena, parameters, part) => return None,
        Node::Number(_) => Diagnostic::error(Code::NotFinite, format!("`{name}` holds a number above 1.8e308"))
            .with_hint("simulation is in floating point; choose other units or scales"),
        _ => Diagnostic::error(
            Code::NotFinite,
            text![Text::place(format!("in `{name}`, ")), format!("`{text}` is not a finite real number")],
        ),
    })
}

fn zero_divisor(arena: &Arena, divisor: Expr, name: &str) -> Diagnostic {
    let message = match arena.as_number(divisor) {
        Some(_) => format!("`{name}` divides by zero"),
        None => match arena.text(divisor) {
            text if text == name => format!("the value of `{name}` is zero, and its law divides by it"),
            text => format!("`{name}` divides by `{text}`, which is zero"),
        },
    };
    Diagnostic::error(Code::Singular, message).with_hint("make the divisor other than zero, or remove the part")
}

/// Whether it reads, perhaps through others, a parameter that has no value.
pub(super) fn lacks_values(arena: &Arena, parameters: &[Parameter], expr: Expr) -> bool {
    let mut read: rustc_hash::FxHashSet<_> = arena.symbols(&[expr]).into_iter().collect();
    parameters.iter().rev().any(|parameter| {
        read.contains(&parameter.symbol) && parameter.value.map(|value| read.extend(arena.symbols(&[value]))).is_none()
    })
}
