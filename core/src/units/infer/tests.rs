use halfarrow_model::parse_model;
use serde_json::{Value, json};

use super::*;
use crate::graph::build_graph;

fn inferred(model: &Value, outputs: &[&str]) -> (Graph, Units, Vec<Diagnostic>) {
    let (model, faults) = parse_model(&model.to_string());
    assert_eq!(faults, []);
    let outputs: Vec<String> = outputs.iter().map(|&output| output.into()).collect();
    let (mut graph, _) = build_graph(&model.unwrap(), &outputs);
    let (units, diagnostics) = infer_units(&mut graph);
    (graph, units, diagnostics)
}

fn messages(model: &Value) -> Vec<String> {
    inferred(model, &[]).2.into_iter().map(|diagnostic| diagnostic.message.plain()).collect()
}

/// One-ports on a 1-junction `j`, with some parameters to use.
fn series(mut elements: Value) -> Value {
    let bonds: Vec<Value> = elements.as_object().unwrap().keys().map(|name| json!(["j", name])).collect();
    elements["j"] = json!({"type": 1});
    let parameters = json!({"ks": "50 N/m", "w": "3 rad/s", "n": 1.852, "two": 2, "Ta": "20 °C", "Tb": "30 °C"});
    json!({"halfarrow": 1, "parameters": parameters, "elements": elements, "bonds": bonds})
}

fn part(kind: &str, value: &str) -> Value {
    json!({"type": kind, "value": value})
}

fn motor(volts: &str, constant: &str, inertia: &str) -> Value {
    json!({"halfarrow": 1,
        "elements": {"V": part("Se", volts), "loop": {"type": 1}, "Ra": part("R", "1"), "K": part("GY", constant),
            "shaft": {"type": 1}, "J": part("I", inertia), "b": part("R", "0.1")},
        "bonds": [["V", "loop"], ["loop", "Ra"], ["loop", "K"], ["K", "shaft"], ["shaft", "J"], ["shaft", "b"]],
        "signals": {"angle": {"type": "integrator", "input": "speed"}, "speed": "shaft.f"}})
}

#[test]
fn a_few_units_label_a_whole_motor() {
    let expected = [
        ("J.p", Some("N·m·s")),
        ("J.e", Some("N·m")),
        ("J.energy", Some("J")),
        ("b.e*b.f", Some("W")),
        ("speed", Some("rad/s")),
        ("angle", Some("rad")),
        ("der(speed)", Some("rad/s²")),
        ("Ra", Some("Ω")),
        ("K", Some("N·m/A")),
        ("loop.f", Some("A")),
        ("9.55*speed", None),
    ];
    for model in [motor("12 V", "0.01", "2 kg*m^2"), motor("12 V", "0.01 V*s/rad", "2")] {
        let (graph, units, diagnostics) = inferred(&model, &expected.map(|pair| pair.0));
        assert_eq!(diagnostics, []);
        for (index, (output, unit)) in expected.into_iter().enumerate() {
            assert_eq!(units.of_output(index).as_deref(), unit, "{output}");
        }
        let momentum = Variable { element: ElementId(5), role: Role::Momentum, port: 0 };
        assert_eq!(units.describe_variable(&graph, momentum), "angular momentum");
        assert_eq!(units.of_value(&graph, ElementId(6)).as_deref(), Some("N·m·s/rad"));
    }
}

#[test]
fn right_models_pass() {
    let force = part("Se", "1 N");
    let mass = part("I", "2 kg");
    for elements in [
        json!({"m": mass, "F": part("Se", "9.81*m"), "spring": part("C", "1/ks")}),
        json!({"m": mass, "F": part("Se", "sin(w*t)"), "G": part("Se", "t"), "H": part("Se", "3[N]*step(t - 1)")}),
        json!({"F": force, "b": part("R", "two"), "m": part("I", "two"), "c": part("C", "1/two")}),
        json!({"F": force, "m": mass, "drag": {"type": "R", "law": "e = 2[N*s^1.852/m^1.852]*abs(f)^n*sign(f)"}}),
        json!({"F": force, "spring": {"type": "C", "energy": "ks*q^2/2", "initial": {"q": "1 mm"}}}),
        json!({"p": part("Se", "2 bar"), "orifice": {"type": "R", "law": "f = 3[L/min/bar^0.5]*sqrt(e)"}}),
        json!({"p": part("Se", "6 bar"), "valve": part("R", "2e7 Pa*s/kg")}),
        json!({"T": part("Se", "(Ta + Tb)/2 + 5[K]"), "wall": part("R", "0.1 K/W")}),
        json!({"T": part("Se", "300 K"), "entropy": part("Sf", "1 W/K")}),
        json!({"mobility": part("Sf", "1 N"), "m": part("C", "2 kg"), "spring": part("I", "1/ks")}),
        json!({"F": {"type": "Se", "value": "1 N", "domain": "pseudo"}, "x": part("Sf", "1 m")}),
        json!({"F": part("Se", "step(t - 5[ms])"), "c": {"type": "C", "law": "e = q"}, "r": {"type": "R", "law": "e = f"}}),
    ] {
        assert_eq!(messages(&series(elements.clone())), [""; 0], "{elements}");
    }
}

#[test]
fn the_odd_one_out_is_named_whatever_the_names() {
    for names in [["a", "b", "c"], ["c", "b", "a"], ["b", "a", "c"], ["b", "c", "a"]] {
        let [source, other, odd] = names;
        let spring = series(json!({source: part("Se", "1 N"), other: part("I", "2 kg"), odd: part("C", "50 N/m")}));
        assert_eq!(messages(&spring), [format!("`{odd}` is a stiffness; a C takes a compliance, 1/{odd}")]);
        let mass = series(json!({odd: part("I", "2 kg"), source: part("Se", "5 V"), other: part("R", "1 ohm")}));
        let diagnostics = inferred(&mass, &[]).2;
        assert_eq!(diagnostics.iter().map(|fault| &fault.elements[0]).collect::<Vec<_>>(), [odd]);
    }
}

#[test]
fn wrong_units_are_caught_wherever_they_are() {
    let force = part("Se", "1 N");
    for (model, says) in [
        (series(json!({"k": part("C", "ks"), "m": part("I", "1")})), "`ks` is a stiffness"),
        (series(json!({"V": part("Se", "5 V"), "m": part("I", "2 kg")})), "takes an inductance (H)"),
        (series(json!({"V": part("Se", "5 V"), "G": part("R", "2 mS")})), "is a conductance"),
        (series(json!({"F": force, "c": {"type": "C", "law": "e = ks*q^2"}})), "on the left"),
        (series(json!({"F": force, "c": {"type": "C", "energy": "ks*q"}})), "its bond stores J"),
        (series(json!({"F": force, "m": {"type": "I", "initial": {"f": "1 m"}}})), "must be in m/s"),
        (series(json!({"F": force, "G": part("Se", "1[N]*sin(j.f)")})), "pure number"),
        (series(json!({"T": part("Se", "Ta + 5[°C]*step(t)"), "r": part("R", "1")})), "in K"),
        (series(json!({"T": part("Se", "Ta"), "c": part("C", "200 J/K")})), "absolute zero"),
        (motor("12 V", "0.01 N*m/A", "2 kg"), "`K`"),
    ] {
        let messages = messages(&model);
        assert!(messages.len() == 1 && messages[0].contains(says), "{says}: {messages:?}");
    }
}

#[test]
fn domains_follow_from_units_even_on_a_half_drawn_graph() {
    for (kind, value, domain) in [
        ("C", "200 J/K", Domain::Thermal),
        ("Sf", "2 g/s", Domain::Pneumatic),
        ("Se", "2 bar", Domain::Hydraulic),
        ("Sf", "3000 rpm", Domain::Rotation),
    ] {
        let mut model = series(json!({"x": part(kind, value), "gear": part("TF", "2 m")}));
        model["elements"]["loose"] = part("I", "1 kg");
        let (graph, ..) = inferred(&model, &[]);
        assert_eq!(graph.bonds[0].domain, Some(domain), "{value}");
    }
}

#[test]
fn a_unit_crosses_a_long_train_of_gears() {
    const GEARS: usize = 25_000;
    let mut elements = json!({"drive": part("Se", "1 N*m"), "j0": {"type": 1}, "load": part("I", "1")});
    let mut bonds = vec![json!(["drive", "j0"]), json!([format!("j{GEARS}"), "load"])];
    for index in 1..=GEARS {
        let gear = format!("g{index}");
        let shaft = format!("j{index}");
        bonds.extend([json!([format!("j{}", index - 1), gear]), json!([gear, shaft])]);
        elements[gear] = part("TF", "1 rad/rad");
        elements[shaft] = json!({"type": 1});
    }
    let (_, units, diagnostics) = inferred(&json!({"halfarrow": 1, "elements": elements, "bonds": bonds}), &["load.p"]);
    assert_eq!((diagnostics, units.of_output(0)), (vec![], Some("N·m·s".into())));
}

#[test]
fn turns_are_not_taken_for_radians() {
    let driven = |speed: &str, torque: &str| {
        let mut model =
            series(json!({"drive": part("Sf", speed), "load": part("Se", torque), "J": part("I", "1 kg*m^2")}));
        model["parameters"] =
            json!({"f": "50 Hz", "n": "15 rpm", "w": "2*pi*f", "pitch": 0.1, "a": "30 deg", "tau": "6.28"});
        messages(&model).len()
    };
    for speed in ["3000 1/min", "f", "f/2", "2*pi*n", "2*pi*n/60", "f*step(t - 1)", "if(t > 1, f, 0)"] {
        assert_eq!(driven(speed, "0"), 1, "{speed}");
    }
    for speed in ["3000 r/min", "n", "w", "2*pi*f", "tau*f", "50 rev/s", "50", "f*1[rev]", "f*(a - j.q)"] {
        assert_eq!(driven(speed, "0"), 0, "{speed}");
    }
    for torque in
        ["sin(f*t)", "cos(2*pi*n*t + a)", "2*(f - j.f)", "step(j.f > f)", "square(t, 1/n, 0.5)", "sin(a*pi/180)"]
    {
        assert_eq!(driven("n", torque), 1, "{torque}");
    }
    for torque in [
        "sin(w*t + a)",
        "sin(n*t - pi/2)",
        "sin(2*pi*j.q/pitch)",
        "sin(pi*j.q/a)",
        "square(t, 1/f, 0.5)",
        "square(t, 2*pi/n, 0.5)",
    ] {
        assert_eq!(driven("n", torque), 0, "{torque}");
    }
}

#[test]
fn an_inverse_has_its_own_unit_and_word() {
    let model = series(json!({"k": {"type": "C", "inverse": null}, "J": part("I", "1 kg*m^2")}));
    let (graph, units, _) = inferred(&model, &[]);
    assert_eq!(units.of_value(&graph, ElementId(0)).as_deref(), Some("N·m/rad"));
    assert_eq!(units.describe_value(&graph, ElementId(0)), "stiffness");
}

#[test]
fn a_volt_is_called_a_volt() {
    let found = messages(&series(json!({"B": part("Sf", "5 V"), "R": part("R", "1 ohm"), "C": part("C", "1 uF")})));
    assert_eq!(found, ["`B` has a voltage (V), but an Sf joined to `C` takes a current (A)"]);
}
