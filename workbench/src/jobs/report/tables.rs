//! The model's own numbers and laws, as its file has them.

use halfarrow_core::Analysis;
use halfarrow_core::graph::{ParameterId, Term};
use halfarrow_model::{Model, Signal, Value};
use halfarrow_symbolic::normal_name;
use maud::{Markup, html};

use super::parts::table;

/// Those that are declared, and then the elements' plain values.
pub fn parameters(model: &Model, Analysis { graph, units, .. }: &Analysis) -> Markup {
    let by_name: std::collections::HashMap<&str, usize> =
        graph.parameters.iter().map(|parameter| &parameter.name[..]).zip(0..).collect();
    let unit = |index: usize| {
        units.of_term(graph, &Term::Parameter(ParameterId(index))).filter(|unit| unit != "1").unwrap_or_default()
    };
    let value = |value: &Option<Value>| value.as_ref().map_or("a symbol", Value::text).to_owned();
    let declared = model.parameters.iter().map(|(name, parameter)| {
        let unit = by_name.get(&*normal_name(name)).copied().map(unit).unwrap_or_default();
        [name.clone(), value(&parameter.value), unit, String::new(), parameter.notes.clone().unwrap_or_default()]
    });
    let plain = graph.parameters.iter().enumerate().filter_map(|(index, parameter)| {
        let (name, element) = model.elements.get_index(parameter.element?.0)?;
        let meaning = units.describe_value(graph, parameter.element?).into();
        Some([name.clone(), value(&element.value), unit(index), meaning, element.notes.clone().unwrap_or_default()])
    });
    let rows = Vec::from_iter(declared.chain(plain));
    html! { @if !rows.is_empty() { h2 { "Parameters" } (table(["Name", "Value", "SI unit", "Meaning", "Notes"], &rows)) } }
}

/// All else that the results depend on.
pub fn laws(model: &Model) -> Markup {
    let pairs = |pairs: &mut dyn Iterator<Item = (&str, &Value)>| {
        Vec::from_iter(pairs.map(|(key, value)| format!("{key} = {value}")))
    };
    let notes = |notes: &Option<String>| notes.clone().unwrap_or_default();
    let elements = model.elements.iter().filter_map(|(name, element)| {
        let is_plain = !element.kind.is_source()
            && element
                .value
                .as_ref()
                .is_none_or(|value| halfarrow_model::units::parse_quantity(value.text()).is_some());
        let value = element.value.iter().filter(|_| !is_plain).map(|value| {
            if element.is_inverse { halfarrow_draw::diagram::reciprocal(value.text()) } else { value.to_string() }
        });
        let energy = element.energy.iter().map(|energy| format!("energy = {energy}"));
        let initial = pairs(&mut element.initial.iter().map(|(key, value)| (&key[..], value))).into_iter();
        let law = value
            .chain(element.law.iter().cloned())
            .chain(energy)
            .chain(initial.map(|value| format!("initial {value}")));
        let law = Vec::from_iter(law).join("; ");
        let is_listed = is_plain && !element.kind.is_junction() && element.law.is_empty() && element.energy.is_none();
        let notes = if is_listed { String::new() } else { notes(&element.notes) };
        (!law.is_empty() || !notes.is_empty()).then(|| [name.clone(), element.kind.name().into(), law, notes])
    });
    let inputs = model.inputs.iter().map(|(name, input)| {
        [name.clone(), "input".into(), input.as_ref().map(Value::to_string).unwrap_or_default(), String::new()]
    });
    let signals = model.signals.iter().map(|(name, signal)| match signal {
        Signal::Expression(value) => [name.clone(), "signal".into(), value.to_string(), String::new()],
        Signal::Block(block) => {
            let mut keys = pairs(&mut block.values.iter().map(|(key, value)| (*key, value)));
            keys.extend((!block.points.is_empty()).then(|| format!("{} points", block.points.len())));
            [name.clone(), block.kind.name().into(), keys.join("; "), notes(&block.notes)]
        }
    });
    let events = model.events.iter().map(|(name, event)| {
        let mut parts = Vec::from_iter(event.when.iter().map(|when| format!("when {when}")));
        parts.extend(pairs(&mut event.set.iter().map(|(key, value)| (&key[..], value))));
        parts.extend(event.dwell.iter().map(|dwell| format!("dwell {dwell}")).chain(event.stop.then(|| "stop".into())));
        parts.extend((!event.at_start).then(|| "not at the start".into()));
        [name.clone(), "event".into(), parts.join("; "), notes(&event.notes)]
    });
    let assumptions = model
        .assumptions
        .iter()
        .map(|(name, assumption)| [name.clone(), "assumption".into(), assumption.to_string(), String::new()]);
    let rows = Vec::from_iter(elements.chain(inputs).chain(signals).chain(events).chain(assumptions));
    html! { @if !rows.is_empty() { h2 { "Sources, laws and signals" } (table(["Name", "Type", "Definition", "Notes"], &rows)) } }
}
