//! The names that a field offers to complete.

use egui::CompletionQuery;
use halfarrow_core::graph::{ElementId, Graph, InputId, ParameterId, Role, SignalId, Term};
use halfarrow_core::units::Units;
use halfarrow_model::Model;
use halfarrow_model::names::{qualified, within};
use halfarrow_symbolic::function_names;

use super::form::meaning;

const MOST: usize = 30;

/// What a field may name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Nothing: it is no expression.
    Text,
    Parameters,
    Anything,
    /// What an event can set, or a tolerance be given for.
    States,
    Elements,
}

/// With its meaning.
type Name = (String, String);

pub fn suggestions(
    query: &CompletionQuery,
    scope: Scope,
    (model, instance): (&Model, &str),
    analysis: Option<(&Graph, &Units)>,
) -> Vec<Name> {
    let word = query.word;
    let before: String = query.text.chars().take(query.word_range.start.0).collect();
    let Some((graph, units)) = analysis.filter(|_| word.starts_with(char::is_alphabetic) && !is_unit(&before)) else {
        return vec![];
    };
    let typed = word.to_lowercase();
    let fits = |name: &str| name.to_lowercase().starts_with(&typed) || typed.starts_with(&(name.to_lowercase() + "."));

    let mut names = match scope {
        Scope::Elements => {
            let elements = model.elements.iter().filter(|(name, _)| fits(name));
            elements.map(|(name, element)| (qualified(instance, name), element.kind.name().to_owned())).collect()
        }
        _ => symbols(graph, units, scope),
    };
    if matches!(scope, Scope::Anything | Scope::States) {
        let elements = graph.element_ids().filter(|&id| within(&graph[id].name, instance).is_some_and(fits)).take(MOST);
        names.extend(elements.flat_map(|id| variables(graph, units, id, scope)));
    }
    if scope == Scope::Anything {
        for (id, name) in graph.bond_ids().filter_map(|id| Some((id, graph[id].name.as_ref()?))) {
            names.extend(
                [(Role::Effort, "e", "effort"), (Role::Flow, "f", "flow"), (Role::Power, "power", "power")].map(
                    |(role, key, word)| {
                        (format!("{name}.{key}"), meaning(word, units.of_term(graph, &Term::Bond(id, role))))
                    },
                ),
            );
        }
    }
    names = names.into_iter().filter_map(|(name, words)| Some((within(&name, instance)?.into(), words))).collect();
    // A single letter is more often a symbol than the start of a function.
    if matches!(scope, Scope::Anything | Scope::Parameters) && word.chars().count() > 1 {
        names.extend(function_names().map(|name| (format!("{name}("), "function".to_owned())));
    }
    // A name that is whole leaves Tab to go on to the next field.
    if ["t", "s", "pi", "and", "or", "not"].contains(&word) || names.iter().any(|(name, _)| name == word) {
        return vec![];
    }
    names.retain(|(name, _)| name.to_lowercase().starts_with(&typed));
    names.sort_by_key(|(name, _)| !name.starts_with(word));
    names.truncate(MOST);
    names
}

/// Whether what follows this text is a unit: in brackets, or after the number that starts a quantity.
fn is_unit(before: &str) -> bool {
    let mut words = before.trim_start().splitn(2, ' ');
    let starts_quantity = words.next().is_some_and(|first| first.parse::<f64>().is_ok())
        && words.next().is_some_and(|rest| !rest.trim_start().starts_with(['+', '-', '*', '/', '^', '<', '>', '=']));
    starts_quantity || before.rfind('[') > before.rfind(']')
}

fn symbols(graph: &Graph, units: &Units, scope: Scope) -> Vec<Name> {
    let parameters = graph.parameters.iter().enumerate().filter(|_| scope != Scope::States);
    let parameters = parameters.map(|(id, parameter)| (&parameter.name, "parameter", Term::Parameter(ParameterId(id))));
    let inputs = graph.inputs.iter().enumerate().filter(|_| scope == Scope::Anything);
    let inputs = inputs.map(|(id, input)| (&input.name, "input", Term::Input(InputId(id))));
    let signals = graph.signals.iter().enumerate().filter(|(_, signal)| match scope {
        Scope::States => signal.block.memory().is_settable(),
        _ => scope == Scope::Anything,
    });
    let signals = signals.map(|(id, signal)| (&signal.name, "signal", Term::Signal(SignalId(id))));
    let all = parameters.chain(inputs).chain(signals);
    all.map(|(name, word, term)| (name.clone(), meaning(word, units.of_term(graph, &term)))).collect()
}

fn variables(graph: &Graph, units: &Units, element: ElementId, scope: Scope) -> Vec<Name> {
    let is_state = |role| {
        matches!(role, Role::Displacement | Role::Momentum) || graph[element].kind.co_energy_variable() == Some(role)
    };
    let all = graph.variables_of(element).into_iter();
    let wanted = all.filter(|variable| scope != Scope::States || is_state(variable.role));
    let described =
        |variable| meaning(units.describe_variable(graph, variable), units.due_to_variable(graph, variable));
    wanted.map(|variable| (graph.variable_name(variable), described(variable))).collect()
}
