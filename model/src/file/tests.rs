use proptest::prelude::*;

use super::read::{DOMAINS, ELEMENT_KEYS, EVENT_KEYS, MODEL_KEYS, SIMULATION_KEYS};
use super::*;
use crate::diagnostic::Code;

const EVERY_KEY: &str = include_str!("../../../tests/samples/format-1.bg.json");
const NEW_KEYS: &str = include_str!("../../../tests/samples/format-2.bg.json");
const VIEW: &str = include_str!("../../../tests/samples/view-2.bg.json");

fn read(text: &str) -> Model {
    let (model, diagnostics) = parse_model(text);
    assert_eq!(diagnostics, []);
    model.unwrap()
}

#[test]
fn a_file_survives_load_and_save_byte_for_byte() {
    for text in crate::examples::all().iter().map(|example| example.text).chain([EVERY_KEY, NEW_KEYS, VIEW]) {
        assert_eq!(write_model(&read(text)), text.replace('\r', ""));
    }
}

#[test]
fn a_model_is_saved_in_the_oldest_format_that_holds_it() {
    let mut model = read(&NEW_KEYS.replace(r#""halfarrow": 2"#, r#""halfarrow": 1"#));
    assert_eq!(write_model(&model), NEW_KEYS.replace('\r', ""));
    model.events["back"].at_start = true;
    let spring = model.components.shift_remove("Spring").unwrap();
    let mut each = [Model::default(), Model::default(), Model::default()];
    each[0].parameters = spring.parameters.clone();
    each[1].elements.insert("in".into(), spring.elements["in"].clone());
    each[2].elements.insert("C".into(), spring.elements["C"].clone());
    assert_eq!(each.map(|model| model.format_version()), [2; 3]);
    let latch = model.components.shift_remove("Latch").unwrap();
    for name in ["S", "R"] {
        let mut alone = Model::default();
        alone.elements.insert(name.into(), latch.elements[name].clone());
        assert_eq!(alone.format_version(), 2, "{name}");
    }
    model.elements["C"].is_inverse = false;
    assert_eq!(model.format_version(), 2, "its component still has the key");
    Arc::make_mut(&mut model.components["Counter"]).events["rise"].at_start = true;
    assert_eq!(model.format_version(), 2, "a signal still has a position");
    model.layout.signals.clear();
    let saved = write_model(&model);
    assert!(saved.contains(r#""halfarrow": 1,"#) && !saved.contains("at_start"), "{saved}");
}

#[test]
fn a_view_needs_format_2_and_its_sections_are_checked() {
    let mut model = read(VIEW);
    assert_eq!(model.format_version(), 2);
    model.view.sections.clear();
    assert_eq!(model.format_version(), 1);
    for (view, code) in [(r#"{"rnu": {}}"#, Code::UnknownKey), (r#"{"run": ["x"]}"#, Code::Syntax)] {
        let (model, faults) =
            parse_model(&format!(r#"{{"halfarrow": 2, "elements": {{}}, "bonds": [], "view": {view}}}"#));
        assert_eq!((model, faults[0].code), (None, code));
    }
}

#[test]
fn keys_keep_their_order_and_a_new_one_finds_its_place() {
    let mut model = read(r#"{"bonds": [], "elements": {}, "halfarrow": 1}"#);
    model.name = Some("x".into());
    assert_eq!(
        write_model(&model),
        "{\n  \"bonds\": [],\n  \"elements\": {},\n  \"halfarrow\": 1,\n  \"name\": \"x\"\n}\n"
    );
}

#[test]
fn a_spelling_goes_when_the_type_changes() {
    let mut model = read(EVERY_KEY);
    model.elements["V"].kind = Kind::Sf;
    assert_eq!(read(&write_model(&model)).elements["V"].kind, Kind::Sf);
}

#[test]
fn a_junction_may_be_any_spelling_of_its_number() {
    for written in ["1", "1.0", r#"" 1""#] {
        let model = read(&format!(r#"{{"halfarrow": 1.0, "elements": {{"j": {{"type": {written}}}}}, "bonds": []}}"#));
        assert_eq!(model.elements["j"].kind, Kind::One);
        assert_eq!(read(&write_model(&model)), model);
    }
}

#[test]
fn a_broken_graph_loads_but_a_key_that_would_be_lost_does_not() {
    let broken = r#"{"halfarrow": 1, "elements": {"2 x": {"type": "1", "value": "(("}}, "bonds": [["a", "a.9"]],
        "signals": {"c": {"type": "pid", "kp": 2}}}"#;
    assert_eq!(read(&write_model(&read(broken))), read(broken));
    let misspelt = broken.replace("value", "vaule");
    assert_eq!(parse_model(&misspelt).0, None);
    assert_eq!(parse_model_leniently(&misspelt).0, Some(read(broken)));
}

#[test]
fn a_slip_for_a_key_that_is_there_does_not_double_it() {
    let model = parse_model_leniently(r#"{"halfarrow": 1, "elements": {}, "bondsts": {}, "bonds": []}"#).0.unwrap();
    assert_eq!(read(&write_model(&model)), Model::default());
}

#[test]
fn what_pasting_brings_in_changes_nothing() {
    let clean = r#"{"halfarrow": 1, "name": "a \"−\" b", "parameters": {"k": -1.5e-3}, "elements": {}, "bonds": []}"#;
    let pasted = format!("\u{feff}{}\r\n", clean.replace('-', "−").replace(": ", ":\u{a0}").replace(", ", ",\r\n\t"));
    assert_eq!(read(&pasted), read(clean));
}

#[test]
fn deep_json_does_not_overflow_the_stack() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let model = read(&format!(r#"{{"halfarrow": 1, "elements": {{}}, "bonds": [], "meta": {deep}}}"#));
    assert_eq!(model.meta.unwrap().text(), deep);
}

#[test]
fn too_many_elements_are_refused_before_any_is_read() {
    let text = format!(r#"{{"halfarrow": 1, "bonds": [], "elements": {{{}"a":0}}}}"#, r#""a":0,"#.repeat(MAX_ELEMENTS));
    assert_eq!(Vec::from_iter(parse_model(&text).1.iter().map(|fault| fault.code)), [Code::Limit]);
}

#[test]
fn the_schema_has_the_keys_that_are_read() {
    let schema = schema();
    for (object, keys) in [
        ("", MODEL_KEYS),
        ("/properties/elements/additionalProperties/anyOf/0", ELEMENT_KEYS),
        ("/properties/signals/additionalProperties/anyOf/1", &["type", "input", "initial", "notes"]),
        ("/properties/events/additionalProperties", EVENT_KEYS),
        ("/properties/simulation", SIMULATION_KEYS),
    ] {
        assert_eq!(Vec::from_iter(schema.pointer(object).unwrap()["properties"].as_object().unwrap().keys()), keys);
    }
    assert!(DOMAINS.iter().all(|&word| serde_json::from_value::<Domain>(word.into()).is_ok()));
}

proptest! {
    #[test]
    fn whatever_is_typed_survives_saving(name in any::<String>(), typed in "[-+0-9.eE ]{0,6}|.*", at in any::<[i32; 2]>()) {
        let mut model = Model { notes: Some(name.clone()), ..Model::default() };
        let element = Element { value: Some(Value::typed(&typed)), law: vec![typed], ..Element::new(Kind::R) };
        model.elements.insert(name.clone(), element);
        model.bonds.push(Bond::new(&name, &name));
        model.layout.positions.insert(name, at.map(|coordinate| f64::from(coordinate) / 7.0));
        prop_assert_eq!(read(&write_model(&model)), model);
    }
}

#[test]
fn the_newer_blocks_are_saved_whole_as_format_2() {
    for (block, version) in [
        (
            r#"{"type": "state-space", "input": "t", "A": [[0, 1.50], ["-k", -2]], "B": [0, 1], "C": [1, 0], "period": 1}"#,
            2,
        ),
        (
            r#"{"type": "table2d", "input": "t", "input2": 1, "rows": [0, 1], "columns": [0, "1 V"], "values": [[0, 1], [2, 3]]}"#,
            2,
        ),
        (r#"{"type": "transfer", "input": "t", "value": "k/z", "period": 1}"#, 2),
        (r#"{"type": "delay", "input": "t", "time": "k*t"}"#, 2),
        (r#"{"type": "delay", "input": "t", "time": "2*k"}"#, 1),
    ] {
        let text = format!(
            r#"{{"halfarrow": 1, "parameters": {{"k": 1, "z": 2}}, "elements": {{}}, "bonds": [], "signals": {{"y": {block}}}}}"#
        );
        let model = parse_model(&text).0.unwrap();
        assert_eq!(model.format_version(), version, "{block}");
        assert_eq!(parse_model(&write_model(&model)).0.unwrap(), model);
        // A function's z is not the parameter of that name.
        assert!(!model.names_used().contains(&"z".into()));
    }
}
