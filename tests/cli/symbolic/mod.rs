//! `tf` and `equations`: how they read, and that they equal closed forms at random points modulo a prime.

mod analysis;
mod printed;
mod size;
mod small_signals;

use serde_json::{Value, json};

use crate::exact::Transfer;
use crate::linear::{ask, graph};
use crate::oracle::{Field, Random, Values, evaluate};
use crate::product::{items, texts};

/// `s` and each of the names, which are separated by spaces, at random.
fn random_values(names: &str) -> Values {
    let mut random = Random(7);
    names.split_whitespace().chain(["s"]).map(|name| (name.into(), random.field())).collect()
}

fn value(text: &str, values: &Values) -> Field {
    evaluate(text, values).unwrap()
}

/// With the names that an object defines.
fn defined(object: &Value, values: &Values) -> Values {
    let mut values = values.clone();
    for definition in items(&object["definitions"]).iter().map(texts) {
        values.insert(definition[0].into(), value(definition[1], &values));
    }
    values
}

/// `order` is the degree of the denominator in lowest terms.
#[track_caller]
fn assert_function(reply: &Value, values: &Values, wanted: Field, order: usize) {
    let found = Transfer::read(reply, values).unwrap();
    assert!(found.at(values["s"]) == wanted, "{} over {}", reply["numerator"], reply["denominator"]);
    assert_eq!(found.denominator.len() - 1, order);
}

#[track_caller]
fn assert_closed_form(reply: &Value, names: &str, wanted: &str, order: usize) {
    let values = random_values(names);
    assert_function(reply, &values, value(wanted, &values), order);
}

/// A model whose `parameters` have no values, with the input `u`. Values with `=` in them are laws.
fn model(parameters: &str, elements: &str, paths: &str, signals: Value) -> Value {
    let mut model =
        if elements.is_empty() { graph("load R 1; idle Se 0", "idle>load") } else { graph(elements, paths) };
    for element in model["elements"].as_object_mut().unwrap().values_mut().filter_map(Value::as_object_mut) {
        if element.get("value").and_then(Value::as_str).is_some_and(|text| text.contains('=')) {
            let law = element.remove("value").unwrap();
            element.insert("law".into(), law);
        }
    }
    model["parameters"] = parameters.split_whitespace().map(|name| (name, Value::Null)).collect();
    (model["inputs"], model["signals"]) = (json!({"u": "0"}), signals);
    model
}

fn block(input: &str, function: &str) -> Value {
    json!({"type": "transfer", "input": input, "value": function})
}

/// From `u` to the signal `y`.
fn through(parameters: &str, signals: Value, flags: &str) -> Value {
    ask(&model(parameters, "", "", signals), format!("tf --input u --output y {flags}").trim())
}
