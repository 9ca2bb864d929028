//! An expression as LaTeX, in the order in which it was written and with its units.

use halfarrow_model::names::in_expression;
use halfarrow_model::wiring::OPEN;
use halfarrow_symbolic::{Atom, Function, Tree, is_name, latex_name, parse_expression};
use num_traits::ToPrimitive;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Condition,
    Sum,
    Product,
    Operand,
}

/// `None` if it is not well formed, or has a unit that LaTeX could not set.
pub(super) fn latex(text: &str) -> Option<String> {
    operand(&parse_expression(&in_expression(text).replace(OPEN, "_")).ok()?, Binding::Condition)
}

fn operand(tree: &Tree<Atom>, least: Binding) -> Option<String> {
    let (text, binding) = write(tree)?;
    Some(if binding < least { format!(r"\left({text}\right)") } else { text })
}

fn write(tree: &Tree<Atom>) -> Option<(String, Binding)> {
    Some(match tree {
        Tree::Leaf(Atom::Name { name, .. }) if name == "_" => (OPEN.into(), Binding::Operand),
        Tree::Leaf(Atom::Name { name, .. }) => (latex_name(name), Binding::Operand),
        Tree::Leaf(Atom::Number { value, unit, .. }) => {
            let (digits, binding) = number(value.to_f64()?)?;
            match unit {
                Some(unit) => (format!(r"{digits}\,\mathrm{{{}}}", unit_latex(unit)?), binding_of_quantity(binding)),
                None => (digits, binding),
            }
        }
        Tree::Sum(terms) => {
            let mut text = String::new();
            for term in terms {
                let (latex, binding) = write(term)?;
                let is_signed = latex.starts_with('-') && !matches!(term, Tree::Sum(_)) && binding > Binding::Condition;
                text += if is_signed || text.is_empty() { "" } else { "+" };
                text += &if is_signed || binding > Binding::Sum { latex } else { format!(r"\left({latex}\right)") };
            }
            (text, Binding::Sum)
        }
        Tree::Product(factors) => product(factors)?,
        Tree::Reciprocal(_) => product(std::slice::from_ref(tree))?,
        Tree::Negate(inner) => (format!("-{}", operand(inner, Binding::Product)?), Binding::Sum),
        Tree::Power(pair) => {
            let exponent = operand(&pair[1], Binding::Condition)?;
            (format!("{{{}}}^{{{exponent}}}", operand(&pair[0], Binding::Operand)?), Binding::Product)
        }
        Tree::Rate(inner) => (format!(r"\tfrac{{d}}{{dt}}{}", operand(inner, Binding::Operand)?), Binding::Product),
        Tree::Call(function, arguments) => call(*function, arguments)?,
    })
}

fn binding_of_quantity(of_number: Binding) -> Binding {
    if of_number < Binding::Product { of_number } else { Binding::Product }
}

fn product(factors: &[Tree<Atom>]) -> Option<(String, Binding)> {
    let (sign, first) = match &factors[0] {
        Tree::Negate(first) => ("-", &**first),
        first => ("", first),
    };
    let (mut above, mut below) = (vec![], vec![]);
    for factor in [first].into_iter().chain(&factors[1..]) {
        match factor {
            Tree::Reciprocal(divisor) => below.push(&**divisor),
            factor => above.push(factor),
        }
    }
    let row = |factors: &[&Tree<Atom>]| {
        let least = if factors.len() == 1 && !below.is_empty() { Binding::Condition } else { Binding::Product };
        factors.iter().try_fold(String::new(), |text, factor| {
            let next = operand(factor, least)?;
            let is_number = next.trim_start_matches('{').starts_with(|first: char| first.is_ascii_digit());
            Some(if text.is_empty() {
                next
            } else {
                format!(r"{text}\{} {next}", if is_number { "cdot" } else { "," })
            })
        })
    };
    let top = if above.is_empty() { "1".into() } else { row(&above)? };
    let text = if below.is_empty() { top } else { format!(r"\frac{{{top}}}{{{}}}", row(&below)?) };
    Some((format!("{sign}{text}"), if sign.is_empty() { Binding::Product } else { Binding::Sum }))
}

fn call(function: Function, arguments: &[Tree<Atom>]) -> Option<(String, Binding)> {
    let all = |least| arguments.iter().map(|argument| operand(argument, least)).collect::<Option<Vec<_>>>();
    let operator = match function.name() {
        "sqrt" => return Some((format!(r"\sqrt{{{}}}", all(Binding::Condition)?[0]), Binding::Operand)),
        "abs" => return Some((format!(r"\left|{}\right|", all(Binding::Condition)?[0]), Binding::Operand)),
        "not" => return Some((format!(r"\neg {}", all(Binding::Operand)?[0]), Binding::Product)),
        name if is_name(name) => {
            return Some((format!(r"\mathrm{{{name}}}({})", all(Binding::Condition)?.join(", ")), Binding::Operand));
        }
        "and" => r"\wedge ",
        "or" => r"\vee ",
        "<=" => r"\le ",
        ">=" => r"\ge ",
        "!=" => r"\ne ",
        "==" => "=",
        sign => sign,
    };
    Some((all(Binding::Sum)?.join(operator), Binding::Condition))
}

fn number(value: f64) -> Option<(String, Binding)> {
    let (text, binding) = match format!("{value:e}").split_once('e')? {
        _ if value == 0.0 || (1e-4..1e6).contains(&value.abs()) => (value.to_string(), Binding::Operand),
        (digits, power) => (format!(r"{digits}\cdot 10^{{{power}}}"), Binding::Product),
    };
    Some((text, if value < 0.0 { Binding::Sum } else { binding }))
}

fn unit_latex(unit: &str) -> Option<String> {
    let piece = |character: char| match character {
        '*' | '·' | ' ' => Some(r"\,".into()),
        'Ω' | '\u{2126}' => Some(r"\Omega ".into()),
        'µ' | 'μ' => Some(r"\mu ".into()),
        '°' => Some(r"{}^\circ ".into()),
        '²' => Some("^2".into()),
        '³' => Some("^3".into()),
        _ => (character.is_ascii_alphanumeric() || "/()^".contains(character)).then(|| character.to_string()),
    };
    unit.chars().map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_stand_only_where_the_meaning_needs_them() {
        for (text, wanted) in [
            ("K/(tau*s + 1)", r"\frac{K}{\tau\, s+1}"),
            ("a - (b - c) - 2*d", r"a-\left(b-c\right)-2\, d"),
            ("-(a + b)*2", r"-\left(a+b\right)\cdot 2"),
            ("(-x)^2", r"{\left(-x\right)}^{2}"),
            ("15 N*m", r"15\,\mathrm{N\,m}"),
        ] {
            assert_eq!(latex(text).as_deref(), Some(wanted));
        }
    }
}
