//! Functions, comparisons and logic.

use super::{Binding, Layout, Piece, operand, text};
use crate::{Expr, Function, Notation};

impl Layout<'_> {
    pub(super) fn call(&self, function: Function, arguments: &[Expr]) -> (Binding, Vec<Piece>) {
        use Function::*;
        let infix = |precedence, inner, plain, latex| {
            (precedence, vec![operand(arguments[0], inner), self.either(plain, latex), operand(arguments[1], inner)])
        };
        let comparison = |plain, latex| infix(Binding::Comparison, Binding::Sum, plain, latex);
        let between = |left, right| vec![text(left), operand(arguments[0], Binding::Or), text(right)];
        let name: String = match function {
            Less => return comparison(" < ", " < "),
            LessEqual => return comparison(" <= ", " \\le "),
            Greater => return comparison(" > ", " > "),
            GreaterEqual => return comparison(" >= ", " \\ge "),
            Equal => return comparison(" == ", " = "),
            NotEqual => return comparison(" != ", " \\ne "),
            And => return infix(Binding::And, Binding::Not, " and ", "\\text{ and }"),
            Or => return infix(Binding::Or, Binding::And, " or ", "\\text{ or }"),
            Not => {
                return (Binding::Not, vec![self.either("not ", "\\text{not }"), operand(arguments[0], Binding::Sum)]);
            }
            Table => {
                let (curve, order) = self.arena.curve(arguments);
                let name = match self.notation {
                    Notation::Text => curve.name().to_owned(),
                    Notation::Latex => format!("{{{}}}", crate::latex_name(curve.name())),
                };
                return (Binding::Atom, self.applied(name + &"'".repeat(order.into()), &arguments[..1]));
            }
            _ if self.notation == Notation::Text => function.name().into(),
            Abs => return (Binding::Atom, between("\\left|", "\\right|")),
            Floor => return (Binding::Atom, between("\\left\\lfloor ", "\\right\\rfloor ")),
            If => return (Binding::Product, self.cases(arguments)),
            Sin | Cos | Tan | Sinh | Cosh | Tanh | Exp | Min | Max => format!("\\{}", function.name()),
            Asin | Acos | Atan => format!("\\arc{}", &function.name()[1..]),
            Log => "\\ln".into(),
            Log10 => "\\log_{10}".into(),
            Sign => "\\operatorname{sgn}".into(),
            _ => format!("\\operatorname{{{}}}", function.name()),
        };
        (Binding::Atom, self.applied(name, arguments))
    }

    pub(super) fn applied(&self, name: String, arguments: &[Expr]) -> Vec<Piece> {
        let listed = arguments.iter().flat_map(|&argument| [text(", "), operand(argument, Binding::Or)]).skip(1);
        let mut pieces = self.bracketed(listed.collect());
        pieces.insert(0, text(name));
        pieces
    }

    fn cases(&self, arguments: &[Expr]) -> Vec<Piece> {
        let [condition, then, otherwise] = [0, 1, 2].map(|place| operand(arguments[place], Binding::Or));
        let [start, middle, end] = ["\\begin{cases}", " \\\\ ", " & \\text{otherwise}\\end{cases}"].map(text);
        vec![start, then, text(" & \\text{if }"), condition, middle, otherwise, end]
    }
}
