//! Transfer functions: exact in the parameters, in lowest terms, with poles and zeros at the file's values.

mod channel;
mod lowest;
mod modular;
mod numeric;
mod show;
#[cfg(test)]
mod tests;
mod twins;

pub use num_complex::Complex64;
pub use numeric::Numeric;

pub(crate) use channel::Channel;
use halfarrow_symbolic::Expr;
use lowest::Ratio;

use crate::diagnostic::{Code, Diagnostic, listed};
use crate::equations::{Page, taken_names};
use crate::graph::Graph;
use crate::linear::{Obstacle, SYMBOLIC_BUDGET};
use crate::system::System;

const WANTED: &str = "transfer function";

#[derive(Clone, Debug)]
pub struct TransferFunction {
    pub input: String,
    pub output: String,
    /// How many of the model's modes are not poles, because the input cannot move them or the output cannot see them.
    pub hidden_modes: usize,
    /// Where every parameter that matters has a value.
    pub numeric: Option<Numeric>,
    /// The parameters that matter and have none.
    pub missing_values: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    page: Page,
    ratio: Ratio,
    /// The numerator and denominator as they are shown, in `s`.
    shown: [Expr; 2],
    /// The coefficients that go by a name there.
    named: Vec<(String, Expr)>,
}

/// From the input of that name to an output that was asked for when the model was analysed. Other inputs are zero.
pub fn transfer_function(
    graph: &Graph,
    system: &System,
    input: &str,
    output: &str,
) -> Result<TransferFunction, Diagnostic> {
    transfer_function_within(graph, system, input, output, SYMBOLIC_BUDGET)
}

/// The same, with a limit of `budget` multiplications on the symbolic work.
pub fn transfer_function_within(
    graph: &Graph,
    system: &System,
    input: &str,
    output: &str,
    budget: usize,
) -> Result<TransferFunction, Diagnostic> {
    let (from, to) = find_ends(graph, input, output)?;
    let mut arena = system.arena.clone();
    let channel = Channel::find(&mut arena, graph, system, from, to, budget)?;
    let whole =
        channel.ratio(&mut arena, budget).ok_or_else(|| Obstacle::Budget.diagnostic(graph, system, WANTED, None))?;

    let (mut numeric, mut missing_values, mut warnings) = (None, Vec::new(), Vec::new());
    match numeric::analyse(&mut arena, system, &channel) {
        Ok(found) => {
            warnings.extend(found.warning());
            numeric = Some(found);
        }
        Err(numeric::Failure::Missing(names)) => missing_values = names,
        Err(numeric::Failure::NotFinite) => warnings.push(
            Diagnostic::warning(Code::NotFinite, "the poles and zeros cannot be computed at the model's values")
                .with_hint("look for a value of zero that the equations divide by, or one of extreme size"),
        ),
    }

    let s = arena.variable("s").expr();
    let mut ratio = lowest::lowest_terms(&mut arena, system, whole, s);
    let mut page = Page::new(arena, graph, system, ratio.numerator.iter_mut().chain(&mut ratio.denominator));
    let mut named = Vec::new();
    let is_large = !page.definitions.entries.is_empty();
    let shown =
        [(&ratio.numerator, ["b", "n", "num"]), (&ratio.denominator, ["a", "d", "den"])].map(|(side, wishes)| {
            let arena = &mut page.arena;
            let prefix = arena.free_prefix(&wishes, taken_names(graph));
            let mut terms = Vec::new();
            for (power, &coefficient) in side.iter().enumerate().rev() {
                let mut coefficient = coefficient;
                if is_large && !arena.node(coefficient).operands().is_empty() {
                    let name = format!("{prefix}{power}");
                    let symbol = arena.parameter(&name).expr();
                    named.push((name, std::mem::replace(&mut coefficient, symbol)));
                }
                terms.push((coefficient, arena.powi(s, power as i64)));
            }
            arena.dot(terms)
        });
    let hidden_modes = system.order + 1 - ratio.denominator.len();
    let (input, output) = (input.into(), output.into());
    Ok(TransferFunction { input, output, hidden_modes, numeric, missing_values, warnings, page, ratio, shown, named })
}

/// The indices of an input and an output.
pub(crate) fn find_ends(graph: &Graph, input: &str, output: &str) -> Result<(usize, usize), Diagnostic> {
    let to = graph.outputs.iter().position(|known| known.name == output);
    let to = to.ok_or_else(|| Diagnostic::error(Code::UnknownName, format!("`{output}` is not among the outputs")));
    Ok((find_input(graph, input)?, to?))
}

pub(crate) fn find_input(graph: &Graph, name: &str) -> Result<usize, Diagnostic> {
    graph.inputs.iter().position(|known| known.name == name).ok_or_else(|| unknown_input(graph, name))
}

fn unknown_input(graph: &Graph, name: &str) -> Diagnostic {
    let is_source = graph.elements.iter().any(|element| element.name == name && element.kind.is_source());
    let message = if is_source {
        format!("`{name}` is not an input, because its value reads other variables or signals")
    } else {
        format!("the model has no input `{name}`")
    };
    Diagnostic::error(Code::UnknownName, message).with_hint(match graph.inputs.len() {
        0 => "the model has no inputs at all: add a source, or an entry under `inputs`".into(),
        1 => format!("its input is `{}`", graph.inputs[0].name),
        _ => format!("its inputs are {}", listed(graph.inputs.iter().map(|input| &input.name))),
    })
}
