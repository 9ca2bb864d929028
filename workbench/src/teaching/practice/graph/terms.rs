//! A student's model in the terms of the reference.

use halfarrow_core::graph::{Graph, build_graph};
use halfarrow_model::edit::has_symbol;
use halfarrow_model::schematic::Schematic;
use halfarrow_model::{Element, Model, Parameter, Value, has_plain_value};
use halfarrow_symbolic::is_name;

use super::MAX_BONDS;
use super::behaviour::Drawn;
use super::laws::is_modulated;
use crate::teaching::practice::notation::value_text;

/// The student's model with the reference's values. An element that stands for a part with no more than a name or a number
/// has that part's value or law, so that an answer may use either. Also gives the elements whose laws cannot be judged, since
/// they read other elements and are not written as the reference's are.
pub fn in_reference_terms(reference: &Model, answer: &Model) -> (Model, Vec<String>) {
    let (given, expected) = given_graph(reference);
    let mut answer = with_values_of(&given, &expected, answer);
    let (graph, _) = build_graph(&answer, &[]);
    let mut unjudged = Vec::new();
    if graph.bonds.len().max(expected.bonds.len()) > MAX_BONDS {
        return (answer, unjudged);
    }
    let parts = Drawn::given(&expected);
    let flat = expected.flat(&given);
    for (id, part) in graph.element_ids().zip(Drawn::answer(&graph, &parts).names) {
        let name = &graph[id].name;
        let (Some(element), Some(right), Some(part_id)) =
            (answer.elements.get_mut(name), flat.elements.get(&part), parts.find(&part))
        else {
            continue;
        };
        let texts =
            |it: &Element| String::from_iter(it.law_texts().chain(it.value.as_ref().map(Value::text))).replace(' ', "");
        if is_modulated(&expected, part_id) {
            unjudged.extend((texts(element) != texts(right)).then(|| name.clone()));
            continue;
        }
        if element.kind.is_source() || !parts.lends_value(&part, &graph, id) {
            continue;
        }
        if let Some(value) = value_text(flat, &part) {
            let value = Some(Value::typed(&if element.is_inverse { format!("1/{value}") } else { value }));
            match has_plain_value(element) && parts.value(&part).is_some() {
                true => {
                    element.value = None;
                    answer.parameters.insert(name.clone(), Parameter::new(value));
                }
                false => element.value = value,
            }
        } else {
            *element = Element { initial: element.initial.clone(), ..right.clone() };
        }
    }
    (answer, unjudged)
}

pub(super) fn given_graph(reference: &Model) -> (Model, Graph) {
    let schematic = reference.schematic.clone().map(|schematic| Schematic { has_own_graph: false, ..schematic });
    let mut given = Model { schematic, assignment: None, ..reference.clone() };
    given.elaborate();
    let (graph, _) = build_graph(&given, &[]);
    (given, graph)
}

/// A name that the student has made up is a symbol.
pub(super) fn with_values_of(given: &Model, expected: &Graph, answer: &Model) -> Model {
    let mut answer = Model { assignment: None, files: given.files.clone(), ..answer.clone() };
    answer.simulation.outputs.clear();
    for parameter in expected.parameters.iter().filter(|parameter| !parameter.name.contains('.')) {
        let name = &parameter.name;
        let part = given.elements.get(name).filter(|part| has_plain_value(part));
        let of_part = || Some(Parameter::new(part?.value.clone()));
        let Some(right) = given.parameters.get(name).cloned().or_else(of_part) else { continue };
        match answer.elements.get_mut(name) {
            Some(own) if has_plain_value(own) && own.value.is_some() => _ = answer.parameters.shift_remove(name),
            Some(own) if own.kind.is_source() => {}
            own => {
                // The name alone stands for the part, also where that is given by its inverse.
                if let Some((own, part)) = own.filter(|own| has_plain_value(own)).zip(part) {
                    own.is_inverse |= part.is_inverse && own.kind == part.kind;
                }
                answer.parameters.insert(name.clone(), right);
            }
        }
    }
    let values = answer.elements.values().filter_map(|element| element.value.as_ref());
    let read =
        Vec::from_iter(values.flat_map(|value| halfarrow_model::names::names_read(value.text())).map(|read| read.0));
    for name in read.into_iter().filter(|name| is_name(name) && !["t", "pi", "s"].contains(&&name[..])) {
        let is_declared = answer.elements.get(&name).is_some_and(|own| has_plain_value(own) || own.kind.is_source());
        if !has_symbol(&answer, &name) && !is_declared {
            answer.parameters.insert(name, Parameter::default());
        }
    }
    answer
}
