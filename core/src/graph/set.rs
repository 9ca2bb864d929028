//! Replaces the values of parameters, the numbers in blocks and the waveforms of inputs, as if the file said so.

use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, nearest};
use halfarrow_model::names::is_quantity;
use halfarrow_model::{Model, Signal, Value};
use halfarrow_symbolic::normal_name;

use super::*;

/// Applies each `(name, value)` in turn. Gives the path in the model of each new value, or why it has no place.
pub fn set_values(model: &mut Model, settings: &[(String, String)]) -> Vec<Result<Vec<String>, Diagnostic>> {
    if settings.is_empty() {
        return Vec::new();
    }
    let (graph, _) = build_graph(model, &[]);
    let set = |(name, text): &(String, String)| {
        let name = normal_name(name);
        set_value(model, &graph, &name, Value::typed(text))
            .ok_or_else(|| not_settable(graph.flat(model), &graph, &name))
    };
    settings.iter().map(set).collect()
}

fn set_value(model: &mut Model, graph: &Graph, name: &str, value: Value) -> Option<Vec<String>> {
    if let Some((key, parameter)) = model.parameters.iter_mut().find(|(key, _)| normal_name(key) == name) {
        parameter.value = Some(value);
        return Some(vec!["parameters".into(), key.clone()]);
    }
    if let Some((key, waveform)) = model.inputs.iter_mut().find(|(key, _)| normal_name(key) == name) {
        *waveform = Some(value);
        return Some(vec!["inputs".into(), key.clone()]);
    }
    if let Some((signal, key)) = model.set_block_number(name, value.clone()) {
        return Some(vec!["signals".into(), signal.into(), key.into()]);
    }
    if let Some((instance, within)) = name.split_once('.') {
        let inputs = graph.inputs.iter().map(|input| &input.name);
        let mut known = graph.parameters.iter().map(|parameter| &parameter.name).chain(inputs);
        (known.any(|known| known == name) || graph.flat(model).block_number(name).is_some()).then_some(())?;
        let (key, element) = model.elements.iter_mut().find(|(key, _)| normal_name(key) == instance)?;
        element.set.insert(within.into(), value);
        return Some(vec!["elements".into(), key.clone(), "set".into(), within.into()]);
    }
    let plain =
        graph.parameters.iter().find(|parameter| parameter.name == name).and_then(|parameter| parameter.element);
    let source = || graph.inputs.iter().find(|input| input.name == name)?.source;
    let written = graph.flat(model).elements.get_index(plain.or_else(source)?.0)?.0.clone();
    let (_, key, element) = model.elements.get_full_mut(&written)?;
    if plain.is_some() && !is_quantity(value.text()) {
        // As the element's value, an expression would declare no parameter, and whatever reads it would break.
        element.value = None;
        model.parameters.insert(key.clone(), halfarrow_model::Parameter::new(Some(value)));
        return Some(vec!["parameters".into(), key.clone()]);
    }
    element.value = Some(value);
    Some(vec!["elements".into(), key.clone(), element.value_key().into()])
}

/// The full names of the numbers of the block that `name` is, or is meant to be in.
fn numbers_near(flat: &Model, name: &str) -> Vec<String> {
    let owners = [Some(name), name.rsplit_once('.').map(|parts| parts.0)];
    let numbers = owners.into_iter().flatten().find_map(|owner| match flat.signals.get(owner)? {
        Signal::Block(block) => Some(block.kind.number_keys().map(|key| format!("{owner}.{key}")).collect()),
        Signal::Expression(_) => None,
    });
    numbers.unwrap_or_default()
}

fn not_settable(flat: &Model, graph: &Graph, name: &str) -> Diagnostic {
    let numbers = numbers_near(flat, name);
    let inputs = graph.inputs.iter().map(|input| &input.name);
    let names = graph.parameters.iter().map(|parameter| &parameter.name).chain(inputs);
    let element = graph.elements.iter().find(|element| element.name == name && !element.kind.is_junction());
    let is_signal = graph.signals.iter().any(|signal| signal.name == name);
    let meant =
        nearest(name, names.clone().chain(&numbers).map(String::as_str)).filter(|_| element.is_none() && !is_signal);
    let message =
        format!("`{}` is not a parameter or an input, so it cannot be set{}", excerpt(name), did_you_mean(meant));
    let hint = match element {
        Some(_) => format!("the law of `{name}` is an expression: set one of the parameters that it reads"),
        None if !numbers.is_empty() => {
            format!("the block's numbers are {}", halfarrow_model::diagnostic::listed(&numbers))
        }
        None if is_signal => "it is a signal, or a signal port that follows one: set a parameter that it reads".into(),
        None if names.clone().next().is_none() => "the model has none".into(),
        None => format!("the model has {}", halfarrow_model::diagnostic::listed(names)),
    };
    Diagnostic::error(Code::UnknownName, message).with_hint(hint)
}
