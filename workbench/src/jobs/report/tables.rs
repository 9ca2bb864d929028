//! The model's own numbers and laws, as its file has them.

use halfarrow_core::Analysis;
use halfarrow_core::components::Slot;
use halfarrow_core::graph::{Graph, ParameterId, Term};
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
    let value = |name: &str, value: &Option<Value>| match value {
        Some(value) => graph.namespace(name, Slot::Value).with_full_names(value.text()),
        None => "a symbol".into(),
    };
    let declared = model.parameters.iter().map(|(name, parameter)| {
        let unit = by_name.get(&*normal_name(name)).copied().map(unit).unwrap_or_default();
        [name.clone(), value(name, &parameter.value), unit, String::new(), parameter.notes.clone().unwrap_or_default()]
    });
    let plain = graph.parameters.iter().enumerate().filter_map(|(index, parameter)| {
        let (name, element) = model.elements.get_index(parameter.element?.0)?;
        let meaning = units.describe_value(graph, parameter.element?).into();
        Some([
            name.clone(),
            value(name, &element.value),
            unit(index),
            meaning,
            element.notes.clone().unwrap_or_default(),
        ])
    });
    let rows = Vec::from_iter(declared.chain(plain));
    html! { @if !rows.is_empty() { h2 { "Parameters" } (table(["Name", "Value", "SI unit", "Meaning", "Notes"], &rows)) } }
}

/// All else that the results depend on.
pub fn laws(model: &Model, graph: &Graph) -> Markup {
    let in_full = |owner: &str, slot, text: &str| graph.namespace(owner, slot).with_full_names(text);
    let notes = |notes: &Option<String>| notes.clone().unwrap_or_default();
    let elements = model.elements.iter().filter_map(|(name, element)| {
        let is_plain = !element.kind.is_source()
            && element
                .value
                .as_ref()
                .is_none_or(|value| halfarrow_model::units::parse_quantity(value.text()).is_some());
        let mut parts = Vec::from_iter(element.value.iter().filter(|_| !is_plain).map(|value| {
            let value = in_full(name, Slot::Value, value.text());
            if element.is_inverse { halfarrow_draw::diagram::reciprocal(&value) } else { value }
        }));
        parts.extend(element.law.iter().map(|law| in_full(name, Slot::Law, law)));
        parts.extend(
            element.energy.iter().map(|energy| format!("energy = {}", in_full(name, Slot::Law, energy.text()))),
        );
        let initial =
            |(key, value): (_, &Value)| format!("initial {key} = {}", in_full(name, Slot::Other, value.text()));
        parts.extend(element.initial.iter().map(initial));
        let is_listed = is_plain && !element.kind.is_junction() && element.law.is_empty() && element.energy.is_none();
        let notes = if is_listed { String::new() } else { notes(&element.notes) };
        (!parts.is_empty() || !notes.is_empty())
            .then(|| [name.clone(), element.kind.name().into(), parts.join("; "), notes])
    });
    let inputs = model.inputs.iter().map(|(name, input)| {
        let waveform = input.as_ref().map(|waveform| in_full(name, Slot::Value, waveform.text()));
        [name.clone(), "input".into(), waveform.unwrap_or_default(), String::new()]
    });
    let signals = model.signals.iter().map(|(name, signal)| match signal {
        Signal::Expression(value) => {
            [name.clone(), "signal".into(), in_full(name, Slot::Value, value.text()), String::new()]
        }
        Signal::Block(block) => {
            let mut block = block.clone();
            block.expressions_mut().for_each(|value| *value = Value::typed(&in_full(name, Slot::Other, value.text())));
            let mut keys = Vec::from_iter(block.values.iter().map(|(key, value)| format!("{key} = {value}")));
            keys.extend(block.matrices.iter().map(|(key, rows)| {
                let row = |row: &Vec<Value>| Vec::from_iter(row.iter().map(Value::text)).join(", ");
                format!("{key} = [{}]", Vec::from_iter(rows.iter().map(row)).join("; "))
            }));
            keys.extend((!block.points.is_empty()).then(|| format!("{} points", block.points.len())));
            [name.clone(), block.kind.name().into(), keys.join("; "), notes(&block.notes)]
        }
    });
    let events = model.events.iter().map(|(name, event)| {
        let in_full = |text: &str| in_full(name, Slot::Condition, text);
        let mut parts = Vec::from_iter(event.when.iter().map(|when| format!("when {}", in_full(when.text()))));
        parts.extend(event.set.iter().map(|(key, value)| format!("{} = {}", in_full(key), in_full(value.text()))));
        parts.extend(event.dwell.iter().map(|dwell| format!("dwell {}", in_full(dwell.text()))));
        parts.extend(event.stop.then(|| "stop".into()));
        parts.extend((!event.at_start).then(|| "not at the start".into()));
        [name.clone(), "event".into(), parts.join("; "), notes(&event.notes)]
    });
    let assumptions = model.assumptions.iter().map(|(name, assumption)| {
        [name.clone(), "assumption".into(), in_full(name, Slot::Condition, assumption.text()), String::new()]
    });
    let rows = Vec::from_iter(elements.chain(inputs).chain(signals).chain(events).chain(assumptions));
    html! { @if !rows.is_empty() { h2 { "Sources, laws and signals" } (table(["Name", "Type", "Definition", "Notes"], &rows)) } }
}
