//! Numbers in place of all but a few parameters.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::Update;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::text;
use halfarrow_model::text::by_setting;
use halfarrow_symbolic::{Arena, Evaluator, Expr, Node, Substitution, Symbol, normal_name};
use rustc_hash::FxHashMap;

use super::values::exact_decimal;
use crate::system::AnalysisSystem;

/// A system in which only the parameters of these names are symbols, with any warnings.
/// Numbers stay exact, but for `pi` and the values of functions. A parameter with no value has to stay too.
pub fn keep_symbols(
    graph: &Graph,
    original: &AnalysisSystem,
    names: &[String],
) -> Result<(AnalysisSystem, Vec<Diagnostic>), Diagnostic> {
    let mut kept: Vec<Symbol> = names.iter().map(|name| parameter(graph, original, name)).collect::<Result<_, _>>()?;
    kept.sort_unstable();
    kept.dedup();
    let mut system = original.without_run_blocks();
    let roots = Vec::from_iter(system.expressions().map(|expr| *expr));
    let read = system.arena.symbols(&roots);
    let mut numbers = Numbers::default();
    for parameter in &mut system.parameters {
        let Some(value) = parameter.value.map(|value| numbers.exact.apply(&mut system.arena, value)) else { continue };
        let value = numbers.rounded(&mut system.arena, value);
        parameter.value = Some(value);
        if kept.contains(&parameter.symbol) {
            parameter.is_plain = system.arena.as_number(value).is_some();
        } else {
            numbers.exact.insert(&system.arena, parameter.symbol, value);
        }
    }
    let mut left = Vec::new();
    let mut put_in = |arena: &mut Arena, expr| {
        let exact = numbers.exact.apply(arena, expr);
        numbers.rounded(arena, exact)
    };
    system.rewrite(|arena, expr| *left.push_mut(put_in(arena, expr)));
    system.rewrite_energies(&mut put_in);
    for held in &mut system.discretes {
        let (Update::Mode { initial: constant } | Update::Sample { period: constant, .. }) = &mut held.update;
        *constant = put_in(&mut system.arena, *constant);
    }
    for delay in &mut system.delays {
        [delay.time, delay.initial] = [delay.time, delay.initial].map(|constant| put_in(&mut system.arena, constant));
        left.push(delay.time);
    }

    let mut warnings = Vec::new();
    let mut left = system.arena.symbols(&left);
    left.retain(|symbol| !system.arena.varies(symbol.expr()) && !kept.contains(symbol));
    if let Some(&first) = left.first() {
        let names = listed(left.iter().map(|&symbol| system.arena.name(symbol)));
        let hint = text!["give a number ", by_setting(system.arena.name(first))];
        let words =
            if left.len() == 1 { "has no value, so it stays a symbol" } else { "have no values, so they stay symbols" };
        warnings.push(Diagnostic::warning(Code::MissingValue, format!("{names} {words}")).with_hint(hint));
    }
    let point = original.point().into_iter().flat_map(|point| &point.symbols).map(|pair| pair.1);
    let fixed =
        point.filter(|symbol| read.binary_search(symbol).is_ok() && !kept.contains(symbol) && !left.contains(symbol));
    let fixed = Vec::from_iter(fixed.map(|symbol| system.arena.name(symbol)));
    if !kept.is_empty() && !fixed.is_empty() {
        let message =
            "the operating point has the numbers of the model's own values, and does not follow the kept symbols";
        warnings.push(Diagnostic::warning(Code::Approximate, message).with_hint(format!("keep {} too", listed(fixed))));
    }
    Ok((original.with_numbers(system, kept), warnings))
}

/// The parameter that a user names.
pub(crate) fn parameter(graph: &Graph, system: &AnalysisSystem, name: &str) -> Result<Symbol, Diagnostic> {
    let name = normal_name(name.trim());
    let symbols = || system.parameters.iter().map(|parameter| parameter.symbol);
    symbols().find(|&symbol| system.arena.name(symbol) == name).ok_or_else(|| {
        let names = || symbols().map(|symbol| system.arena.name(symbol));
        let is_element = graph.elements.iter().any(|element| element.name == name);
        let message = if is_element {
            format!("the element `{name}` has no parameter of its own name")
        } else {
            format!("the model has no parameter `{}`{}", excerpt(&name), did_you_mean(nearest(&name, names())))
        };
        let hint = if system.parameters.is_empty() {
            "it has none at all".into()
        } else {
            format!("it has {}", listed(names()))
        };
        Diagnostic::error(Code::UnknownName, message).with_hint(hint)
    })
}

#[derive(Default)]
struct Numbers {
    exact: Substitution,
    done: FxHashMap<Expr, Expr>,
}

impl Numbers {
    /// With a decimal for each part that is a number and has no exact form, such as `sqrt(2)`.
    fn rounded(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        for expr in arena.pending(&[root], |expr| self.done.contains_key(&expr)) {
            let operands = Vec::from_iter(arena.node(expr).operands().iter().map(|operand| self.done[operand]));
            let mut result = arena.with_operands(expr, &operands);
            let is_inexact = matches!(arena.node(result), Node::Pi | Node::Power(_) | Node::Call(..));
            if is_inexact && operands.iter().all(|&operand| arena.as_number(operand).is_some()) {
                let value = Evaluator::default().value(arena, result);
                result = exact_decimal(arena, value).unwrap_or(result);
            }
            self.done.insert(expr, result);
        }
        self.done[&root]
    }
}
