use kurbo::Point;

use super::*;
use crate::edit::{self, Connection, Selection, Stencil};
use crate::file::{Signal, parse_model, write_model};

/// A mass that the signal `force` pushes.
fn pushed(force: &str) -> Model {
    let text = format!(
        r#"{{"halfarrow": 1, "parameters": {{"k": 2, "aim": 1}}, "inputs": {{"r": "step(t)"}},
        "elements": {{"F": {{"type": "Se", "value": "force"}}, "body": {{"type": "1"}}, "m": {{"type": "I", "value": "2 kg"}},
            "belt": {{"type": "belt"}}}},
        "bonds": [["F", "body"], ["body", "m"]],
        "signals": {{"force": {force}, "x": "body.q", "speed": "body.f"}}}}"#
    );
    let mut model = parse_model(&text).0.unwrap();
    let wiring = Wiring::of_root(&model);
    wiring.pin(&mut model, &Vec::from_iter((0..wiring.nodes.len()).map(|node| Point::new(node as f64, 0.0))));
    model
}

fn known(model: &Model) -> Arc<Definition> {
    Definition::root(model, &model.files)
}

fn wires(model: &Model) -> Vec<String> {
    let Wiring { nodes, wires, .. } = Wiring::of_root(model);
    let sign = |wire: &Wire| if nodes[wire.to].inlets[wire.inlet].is_negative { "-" } else { "" };
    let mut wires =
        Vec::from_iter(wires.iter().map(|it| format!("{}>{}{}", nodes[it.from].key, sign(it), nodes[it.to].key)));
    wires.sort();
    wires
}

fn wire(model: &Model, from: &str) -> usize {
    let wiring = Wiring::of_root(model);
    wiring.wires.iter().position(|wire| wiring.nodes[wire.from].key == from).unwrap()
}

fn text<'a>(model: &'a Model, signal: &str) -> &'a str {
    match &model.signals[signal] {
        Signal::Expression(value) => value.text(),
        Signal::Block(block) => block.values["input"].text(),
    }
}

fn signal(key: &str) -> Part {
    Part::Signal(key.into())
}

fn without(mut model: Model, part: Part) -> Model {
    let known = known(&model);
    edit::delete(&mut model, &known, &[part].into());
    model
}

#[test]
fn a_sum_in_a_controllers_input_is_a_summing_point_and_outputs_are_left_out() {
    let model = pushed(r#"{"type": "pid", "input": "r/belt.r - x", "kp": 1}"#);
    assert_eq!(
        wires(&model),
        ["body>-force/sum", "force/gain>force/sum", "force/sum>force", "force>F", "r>force/gain"]
    );
    let wiring = Wiring::of_root(&model);
    assert_eq!(wiring.wires[wire(&model, "body")].names, ["x", "body.q"]);
    assert_eq!(wiring.nodes[wiring.node_of(&signal("force/gain")).unwrap()].form, Form::Gain("1/belt.r".into()));
    assert_eq!(wiring.node_of(&signal("speed")), None);
}

#[test]
fn only_a_constant_factor_is_a_gain() {
    for (expression, form) in [
        ("-k*x/2", Form::Gain("-k/2".into())),
        ("-(x + r)", Form::Gain("-1".into())),
        ("(k + 1)*x", Form::Gain("k + 1".into())),
        ("-(k + 1)*x", Form::Gain("-(k + 1)".into())),
        ("k/x", Form::Formula),
        ("x*r", Form::Formula),
        ("t*x", Form::Formula),
        ("x - r > 0", Form::Formula),
        ("x - ", Form::Formula),
        ("clamp(x, -r, r)", Form::Formula),
        ("clamp(x, -k, k)", Form::Limit(["-k".into(), "k".into()])),
        ("k*sin(t)", Form::Source),
    ] {
        let wiring = Wiring::of_root(&pushed(&format!("{expression:?}")));
        assert_eq!(wiring.nodes[wiring.node_of(&signal("force")).unwrap()].form, form, "{expression}");
    }
}

#[test]
fn only_a_wire_in_a_loop_has_a_cut() {
    let model = pushed(r#""k*(r - x)""#);
    let wiring = Wiring::of_root(&model);
    let cuts = ["r", "body", "force/sum", "force"].map(|from| wiring.cut_at(&model, wire(&model, from)));
    assert_eq!(cuts, [None, Some("x"), Some("force"), Some("force")]);
    // Cutting the output would open the inner loop too.
    let model = pushed(r#""k*(r - x) - speed""#);
    assert_eq!(Wiring::of_root(&model).cut_at(&model, wire(&model, "force/sum")), None);
}

#[test]
fn deleting_opens_an_inlet_and_keeps_what_led_to_it() {
    let model = pushed(r#""k*(r - x) + 3*(aim - speed + r)""#);
    let cut = without(model.clone(), Part::Wire(wire(&model, "force/sum")));
    assert_eq!([text(&cut, "force"), text(&cut, "sum1")], ["k*? + 3*(aim - speed + r)", "r - x"]);
    for (old, new) in [("force/sum", "sum1"), ("force/sum2", "force/sum"), ("force/gain2", "force/gain2")] {
        assert_eq!(cut.layout.signals[new], model.layout.signals[old]);
    }
    assert_eq!(text(&without(model.clone(), signal("r")), "force"), "k*(? - x) + 3*(aim - speed)");
    let bare = without(model, signal("force"));
    assert_eq!(bare.elements["F"].value, None);
    assert_eq!(wires(&bare).len(), 7);
}

#[test]
fn a_second_wire_makes_a_summing_point_that_subtracts_feedback() {
    let mut model = pushed(r#""k*r""#);
    let known = known(&model);
    let mut connect = |from: Part, outlet: Option<&str>, to: Part| {
        edit::connect(&mut model, &known, &Connection { from, outlet: outlet.map(String::from), to, inlet: None })
    };
    connect(Part::Element("body".into()), Some("body.f"), signal("force")).unwrap();
    connect(signal("r"), None, signal("force/sum")).unwrap();
    connect(signal("force/sum"), None, Part::Element("F".into())).unwrap();
    assert!(connect(signal("r"), None, Part::Element("body".into())).unwrap_err().contains("no value to modulate"));
    assert_eq!([text(&model, "force"), text(&model, "sum1")], ["k*sum1", "r - body.f + r"]);
    assert_eq!(model.elements["F"].value, Some("force + sum1".into()));
}

#[test]
fn a_node_goes_into_a_wire() {
    let mut model = pushed(r#""k*(r - x)""#);
    let known = known(&model);
    let sensor = edit::add_node(&mut model, &known, Stencil::Part("sensor"), Point::ZERO);
    edit::insert_in_wire(&mut model, &known, &sensor, (signal("force/sum"), 1));
    assert_eq!(text(&model, "force"), "k*(r - sensor1.y)");
    assert_eq!(model.elements["sensor1"].set["u"].text(), "x");
}

#[test]
fn positions_outlast_renaming_and_saving_where_an_element_has_a_signals_name() {
    let mut model = pushed(r#""k*(r - x)""#);
    let before = Wiring::of_root(&model).given_positions(&model);
    edit::rename_symbol(&mut model, "force", "body").unwrap();
    let text = write_model(&model);
    assert!(text.contains(r#""halfarrow": 2"#));
    let model = parse_model(&text).0.unwrap();
    assert_eq!(Wiring::of_root(&model).given_positions(&model), before);
}

#[test]
fn a_pasted_node_is_a_new_one_that_reads_the_same_sources() {
    let mut model = pushed(r#""k*(r - x)""#);
    let known = known(&model);
    let copied = edit::copy(model.clone(), &known, &[signal("force"), signal("force/sum")].into()).unwrap();
    let added = edit::paste(&mut model, (&known, &[]), &copied, Point::new(500.0, 0.0), |_| vec![]).unwrap();
    assert_eq!(added, Selection::from([signal("force2"), signal("force2/sum")]));
    assert_eq!((text(&model, "force2"), model.inputs.len()), ("k*(r - x)", 1));
}

#[test]
fn grouped_signals_become_a_signal_part() {
    let mut model = pushed(r#""k*(r - x)""#);
    let (root, before) = (model.clone(), known(&model));
    edit::group(&mut model, (&root, &before), &[signal("force"), signal("force/sum")].into()).unwrap();
    assert_eq!(wires(&model), ["body>part1", "part1>F", "r>part1"]);
    assert_eq!(Wiring::of_root(&model).nodes[4].form, Form::SignalPart);
    assert_eq!(wires(&model.components["Part1"]), ["force/sum>force", "r>force/sum", "x>-force/sum"]);
}

#[test]
fn rings_of_names_and_deep_nesting_end() {
    let mut model = pushed(&format!("\"{}x{}\"", "2*(r + ".repeat(90), ")".repeat(90)));
    assert!(Wiring::of_root(&model).nodes.len() < 20);
    model.signals["x"] = Signal::Expression("speed".into());
    model.signals["speed"] = Signal::Expression("x".into());
    assert!(Wiring::of_root(&model).nodes.len() < 22);
}

#[test]
fn a_wire_from_a_blocks_state_outlasts_renaming_the_block() {
    let mut model = pushed(r#"{"type": "pid", "input": "r - force.x1", "ki": 1}"#);
    edit::rename_symbol(&mut model, "force", "push").unwrap();
    assert_eq!(wires(&model), ["push/sum>push", "push>-push/sum", "push>F", "r>push/sum"]);
}
