//! An answer in LaTeX just as it was typed. The arena would fold and sort it.

use halfarrow_model::words::rounded;
use halfarrow_symbolic::{Atom, Function, Tree, is_name, latex_name};
use num_traits::ToPrimitive;

pub(super) fn of(tree: &Tree<Atom>) -> String {
    match tree {
        Tree::Leaf(Atom::Name { name, .. }) => latex_name(name),
        Tree::Leaf(Atom::Number { value, unit, .. }) => {
            let digits = rounded(value.to_f64().unwrap_or(f64::INFINITY), 15);
            let number = match digits.split_once('e') {
                Some((mantissa, power)) => format!("{mantissa}\\times 10^{{{power}}}"),
                None => digits,
            };
            number + &unit.as_ref().map_or(String::new(), |unit| format!("\\,{}", latex_name(&format!("[{unit}]"))))
        }
        Tree::Sum(terms) => {
            let term = |(place, term): (usize, &Tree<Atom>)| match factor(term, false) {
                latex if place == 0 || latex.starts_with('-') => latex,
                latex => format!(" + {latex}"),
            };
            terms.iter().enumerate().map(term).collect()
        }
        Tree::Negate(inner) => format!("-{}", factor(inner, true)),
        Tree::Reciprocal(inner) => format!("\\frac{{1}}{{{}}}", of(inner)),
        Tree::Product(factors) => product(factors),
        Tree::Power(pair) => {
            let is_bare = matches!(pair[0], Tree::Leaf(_));
            format!("{{{}}}^{{{}}}", if is_bare { of(&pair[0]) } else { bracketed(&of(&pair[0])) }, of(&pair[1]))
        }
        Tree::Call(function, arguments) => {
            let arguments = Vec::from_iter(arguments.iter().map(of));
            match function {
                Function::Sqrt => format!("\\sqrt{{{}}}", arguments[0]),
                Function::Abs => format!("\\left|{}\\right|", arguments[0]),
                Function::Exp => format!("e^{{{}}}", arguments[0]),
                _ if arguments.len() == 2 && !is_name(function.name()) => {
                    bracketed(&arguments.join(&format!("\\;\\text{{{}}}\\;", function.name())))
                }
                _ => format!("\\mathrm{{{}}}{}", function.name(), bracketed(&arguments.join(", "))),
            }
        }
        Tree::Rate(inner) if let Tree::Leaf(Atom::Name { name, .. }) = &**inner => latex_name(&format!("der({name})")),
        Tree::Rate(inner) => format!("\\frac{{d}}{{dt}}{}", bracketed(&of(inner))),
    }
}

/// Each divisor takes all the factors since the last one.
fn product(factors: &[Tree<Atom>]) -> String {
    let mut done = String::new();
    let mut sign = "";
    let mut above: Vec<&Tree<Atom>> = Vec::new();
    let joined = |factors: &[&Tree<Atom>], follows: bool| -> String {
        let each = factors.iter().enumerate().map(|(place, tree)| {
            let latex = factor(tree, true);
            let is_number = latex.trim_start_matches('{').starts_with(|first: char| first.is_ascii_digit());
            let joint = if place == 0 && !follows {
                ""
            } else if is_number {
                " \\cdot "
            } else {
                "\\,"
            };
            format!("{joint}{latex}")
        });
        each.collect()
    };
    for (place, tree) in factors.iter().enumerate() {
        match (tree, &above[..]) {
            (Tree::Negate(inner), _) if place == 0 => (sign, above) = ("-", vec![&**inner]),
            (Tree::Reciprocal(below), _) => {
                let top = match above[..] {
                    [] => "1".into(),
                    [only] => of(only),
                    _ => joined(&above, false),
                };
                done += &format!("{}\\frac{{{top}}}{{{}}}", if done.is_empty() { "" } else { "\\," }, of(below));
                above.clear();
            }
            _ => above.push(tree),
        }
    }
    format!("{sign}{done}{}", joined(&above, !done.is_empty()))
}

fn factor(tree: &Tree<Atom>, hides_sign: bool) -> String {
    let latex = of(tree);
    if matches!(tree, Tree::Sum(_)) || (hides_sign && latex.starts_with('-')) { bracketed(&latex) } else { latex }
}

fn bracketed(latex: &str) -> String {
    format!("\\left({latex}\\right)")
}
