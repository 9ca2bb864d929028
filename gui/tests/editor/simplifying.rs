use egui::{Key, Modifiers};
use halfarrow_core::analyse;
use halfarrow_model::edit::simplify;
use halfarrow_model::{Bond, Element, Kind, Model, Signal, examples, parse_model};
use halfarrow_sim::{Settings, Solver, simulate};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::user::User;

/// From `"V:Se j:1"`, `"V>j"` and more keys of the file. Each value is another number.
fn model(elements: &str, bonds: &str, rest: &str) -> Model {
    let mut model = parse_model(&format!(r#"{{"halfarrow": 1, "elements": {{}}, "bonds": [] {rest}}}"#)).0.unwrap();
    for ((name, kind), number) in elements.split(' ').map(|element| element.split_once(':').unwrap()).zip(1..) {
        let kind = Kind::from_name(kind).unwrap();
        let value = (!kind.is_junction()).then(|| format!("1.{number}").as_str().into());
        model.elements.insert(name.into(), Element { value, ..Element::new(kind) });
    }
    model.bonds = bonds.split(' ').map(|bond| bond.split_once('>').unwrap()).map(|(a, b)| Bond::new(a, b)).collect();
    model
}

fn junctions(model: &Model) -> Vec<&str> {
    model.elements.iter().filter(|(_, element)| element.kind.is_junction()).map(|(name, _)| name.as_str()).collect()
}

/// At a fixed step, the same equations give the same numbers up to rounding, and other equations do not.
fn assert_same_equations(before: &Model, after: &Model) {
    let one_ports = before
        .elements
        .iter()
        .filter(|(_, element)| matches!(element.kind, Kind::R | Kind::C | Kind::I | Kind::Se | Kind::Sf));
    let variables = one_ports.flat_map(|(name, _)| [format!("{name}.e"), format!("{name}.f")]);
    let outputs: Vec<String> = variables.chain(before.signals.keys().cloned()).collect();
    let [(order, first), (new_order, second)] = [before, after].map(|model| {
        let analysis = analyse(model, &outputs);
        let system = analysis.system.as_ref().unwrap_or_else(|| panic!("{:#?}", analysis.diagnostics));
        let stop = Settings::from_model(&model.simulation).unwrap().stop.unwrap_or(10.0) / 10.0;
        let settings = Settings {
            stop: Some(stop),
            points: 11,
            solver: Solver::Rk4,
            step: Some(stop / 200.0),
            ..Settings::default()
        };
        let run = simulate(&analysis.graph, system, &settings, &mut |_| true);
        assert_eq!((run.time.len(), run.outputs.len()), (11, outputs.len()), "{:#?}", run.diagnostics);
        (system.order, run.outputs)
    });
    assert_eq!(order, new_order);
    assert!(first.iter().any(|series| series.values[10] != 0.0));
    for (old, new) in first.iter().zip(second) {
        let size = old.values.iter().fold(1e-6, |size, value| value.abs().max(size));
        assert!(old.values.iter().zip(&new.values).all(|(a, b)| (a - b).abs() < 1e-9 * size), "{old:?}\n{new:?}");
    }
}

fn simplified(before: &Model) -> Model {
    let after = simplify(before);
    assert_same_equations(before, &after);
    assert_eq!(simplify(&after), after);
    after
}

#[test]
fn a_circuit_drawn_node_by_node_becomes_one_mesh() {
    let before = model(
        "V:Se a:0 x:1 R:R b:0 y:1 L:I c:0 C:C",
        "V>a a>x x>R x>b b>y y>L y>c C>c",
        r#", "signals": {"middle": "2*c.e", "current": "y.f + x.f"}"#,
    );
    let after = simplified(&before);
    assert_eq!(junctions(&after), ["x"]);
    assert_eq!(after.signals["current"], Signal::Expression("x.f + x.f".into()));
    assert_eq!(after.bonds[3], Bond { name: Some("c".into()), ..Bond::new("x", "C") });
}

#[test]
fn a_spring_and_damper_side_by_side_share_one_difference() {
    let before = model("F:Se a:1 m:I x:0 k:C y:0 b:R c:1 n:I", "F>a a>m a>x x>k x>c a>y y>c y>b c>n", "");
    let after = simplified(&before);
    assert_eq!((junctions(&after), after.bonds.len()), (vec!["a", "x", "y"], 7));
    assert_eq!(after.elements["y"].kind, Kind::One);
}

#[test]
fn a_junction_stays_where_something_would_go_with_it() {
    let cases = [
        // It changes a sign.
        model("F:Se j:0 v:1 m:I b:R", "F>j v>j v>m v>b", ""),
        // Its integral is read.
        model("F:Se j:1 m:I", "F>j j>m", r#", "signals": {"x": "j.q"}"#),
        // The bonds point opposite ways, so these are not the same difference.
        model("F:Se a:1 m:I x:0 k:C y:0 b:R c:1 n:I", "F>a a>m a>x x>k x>c y>a c>y y>b c>n", ""),
    ];
    for before in cases {
        assert_eq!(simplified(&before), before);
    }
    // The flow between two equal efforts would be lost in a merger, so the bond that carries it stays.
    let before = model("F:Sf a:0 C:C j:1 b:0 R:R L:I", "F>a a>C a>j j>b b>R b>L", r#", "signals": {"y": "j.f"}"#);
    assert_eq!(junctions(&simplified(&before)), ["a", "b"]);
}

#[test]
fn a_faulty_graph_loses_nothing() {
    let before = model("a:0 b:1 c:0 d:0", "a>b b>a c>d d>nowhere d>d", "");
    assert_eq!(simplify(&before), before);
}

#[test]
fn simplifying_is_one_step_and_says_what_it_did() {
    let before = model("F:Se a:1 m:I j:0 b:1 R:R", "F>a a>m a>j j>b b>R", "");
    let mut user = User::with(before.clone(), None);
    user.press_with(Modifiers::COMMAND, Key::J);
    user.read("Removed 2 junctions and 2 bonds.");
    user.undo();
    assert_eq!(*user.model(), before);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn junctions_put_into_an_example_come_out_again(
        example in select(vec!["dc-motor", "quarter-car", "wheatstone-bridge", "geared-inertias", "loudspeaker", "solenoid"]),
        insertions in prop::collection::vec((any::<Index>(), any::<bool>(), prop::bool::weighted(0.4)), 1..8),
    ) {
        let plain = parse_model(examples::find(example).unwrap().text).0.unwrap();
        let mut padded = plain.clone();
        for (number, (bond, is_zero, is_read)) in insertions.into_iter().enumerate() {
            let (name, bond) = (format!("extra{number}"), bond.index(padded.bonds.len()));
            padded.elements.insert(name.clone(), Element::new(if is_zero { Kind::Zero } else { Kind::One }));
            let tip = std::mem::replace(&mut padded.bonds[bond].to, name.clone());
            padded.bonds.push(Bond::new(&name, tip));
            if is_read {
                let reading = format!("{name}.{}", if is_zero { "e" } else { "f" });
                padded.signals.insert(format!("probe{number}"), Signal::Expression(reading.as_str().into()));
            }
        }
        prop_assert!(junctions(&simplified(&padded)).len() <= junctions(&plain).len());
    }
}
