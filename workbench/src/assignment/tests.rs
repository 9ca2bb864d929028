use std::sync::Arc;

use halfarrow_model::assignment::{Answer, Given, Variation};
use halfarrow_model::{Model, Parameter, examples, parse_model, write_model};

use super::number::Key;
use super::*;
use crate::teaching::Verdict;

fn lab(name: &str) -> Model {
    parse_model(examples::find(name).unwrap().text).0.unwrap()
}

fn changed(mut model: Model, change: impl FnOnce(&mut Assignment)) -> Model {
    change(Arc::make_mut(model.assignment.as_mut().unwrap()));
    model
}

fn credit(file: &Model, task: &str, text: &str) -> f64 {
    let pairs = text.split(';').filter_map(|pair| pair.split_once(':'));
    let values = pairs.map(|(name, value)| (name.trim().into(), value.into())).collect();
    let answer = Answer { text: text.into(), values, ..Answer::default() };
    Sheet::of_student(file).unwrap().mark(&file.assignment.as_ref().unwrap().tasks[task], &answer).credit
}

#[test]
fn a_number_is_marked_with_its_unit() {
    for (right, unit, typed, credit, words) in [
        (0.5, "J", "500 mJ", 1.0, "Right"),
        (0.5, "J", "E ≈ 0,505 N·m.", 1.0, "Right"),
        (0.5, "J", "1/2 J", 1.0, "Right"),
        (0.5, "J", "0.5", 0.5, "no unit"),
        (0.5, "J", "0.5 W", 0.5, "not measured in W"),
        (0.5, "J", "-0.5 J", 0.5, "sign"),
        (0.5, "J", "0.5 mJ", 0.0, "power of ten"),
        (0.5, "J", "1 J", 0.0, "factor of two"),
        (0.5, "J", "0.52 J", 0.0, "close"),
        (1500.0, "J", "1,500 J", 0.0, "decimals or thousands"),
        (10.0, "rad/s", "1.59 Hz", 1.0, "Right"),
        (10.0, "rad/s", "95.5 rpm", 1.0, "Right"),
        (10.0, "rad/s", "10 1/s", 1.0, "Right"),
        (10.0, "rad/s", "10 Hz", 0.0, "2π"),
        (50.0, "Hz", "100pi rad/s", 1.0, "Right"),
        (0.73, "", "73 %", 1.0, "Right"),
        (0.73, "1", "0.73 kg", 0.5, "no unit"),
        (293.15, "degC", "68 °F", 1.0, "Right"),
        (293.15, "degC", "24 °C", 0.0, "wrong"),
        (343.15, "K", "76 °C", 0.0, "wrong"),
        (50.0, "K", "50 °C", 1.0, "Right"),
        (77.0, "K", "-196 °C", 1.0, "Right"),
        (0.5, "J", "half", 0.0, "not a number"),
    ] {
        let mark = Key::new(right, unit, None, 0.0).unwrap().mark(typed);
        assert!(mark.credit == credit && mark.text.contains(words), "{typed}: {mark:?}");
    }
}

/// The answers are from closed forms, and the design from a table of runs.
#[test]
fn the_labs_take_the_answers_that_theory_gives() {
    let decay = (-0.3146_f64).exp().to_string();
    let euler = 0.5 * 1.01_f64.powi(100);
    let turned = 0.1 * (20.0 * 0.5_f64.atan()).cos();
    let cases = [
        ("lab-oscillator", "energy0", "0.5 J"),
        ("lab-oscillator", "damping", "0.05"),
        ("lab-oscillator", "equations", "p1' = -k q2 - b p1/m\nx' = v_m"),
        ("lab-oscillator", "balance", "spring: -0.5 J; m: 425 mJ; b: 75 mJ"),
        ("lab-oscillator", "survives", &decay),
        ("lab-oscillator", "critical", "0.5 J"),
        ("lab-oscillator", "reduced", "2 s"),
        ("lab-charging", "charge", "1 mC"),
        ("lab-charging", "balance", "V: 10 mJ; R: 5 mJ; C: 5 mJ"),
        ("lab-charging", "smaller", "5 mJ"),
        ("lab-charging", "ramp", "0.9 mJ"),
        ("lab-solvers", "euler", &format!("{euler} J")),
        ("lab-solvers", "backward", &format!("{} J", 0.5 - 0.25 / euler)),
        ("lab-solvers", "phase", &format!("{turned} m")),
        ("lab-solvers", "hidden", "1 N*s/m"),
        ("lab-circuit", "tf", "R2/((Ls + R1)(R2Cs + 1) + R2)"),
        ("lab-circuit", "equations", "L di_L/dt = V - R1 i_L - v_C; C v_C' = i_L - v_C/R2"),
        ("lab-circuit", "steady", "10.9 V"),
        (
            "lab-quarter-car",
            "equations",
            "q_tyre' = road - v_mw; q_spring' = v_mw - v_mb; p_mb' = ks q_spring + b(v_mw - v_mb)\n\
            p_mw' = kt q_tyre - ks q_spring - b(v_mw - v_mb)",
        ),
        ("lab-quarter-car", "bounce", "1.23 Hz"),
        ("lab-quarter-car", "design", "ks: 12 kN/m; b: 1100"),
    ];
    for (name, task, answer) in cases {
        let file = hand_out(&lab(name)).unwrap();
        assert_eq!(credit(&file, task, answer), 1.0, "{name} {task}");
        assert_eq!(credit(&file, task, "7 kg"), 0.0, "{name} {task}");
    }
    let car = hand_out(&lab("lab-quarter-car")).unwrap();
    assert_eq!(credit(&car, "design", "ks: 20 kN/m; b: 1500"), 1.0 / 3.0);
    assert_eq!(credit(&car, "design", "ks: 12 kg; b: 1100"), 0.0);
    assert_eq!(credit(&car, "design", "ks: 12000 kg; b: 1100"), 0.0);
    let charging = hand_out(&lab("lab-charging")).unwrap();
    assert_eq!(credit(&charging, "balance", "V: 10 mJ; R: -5 mJ"), 0.5);
}

#[test]
fn every_lab_is_handed_out_and_saved_whole() {
    for known in examples::labs() {
        let master = lab(known.name);
        assert_eq!(write_model(&master), known.text, "{}", known.name);
        let file = with_student(&hand_out(&master).unwrap(), "Student 1");
        assert_eq!(parse_model(&write_model(&file)).0.map(|it| write_model(&it)), Some(write_model(&file)));
    }
}

#[test]
fn a_graded_file_has_nothing_of_the_reference() {
    let mut master = lab("lab-circuit");
    master.notes = Some("secret".into());
    master.elements["C"].notes = Some("secret".into());
    master.parameters.insert("secret".into(), Parameter::new(Some("sqrt(L*C)".into())));
    master.signals.insert("secrets".into(), halfarrow_model::Signal::Expression("secret*C.e".into()));
    for given in [Given::Schematic, Given::Statement] {
        let master = changed(master.clone(), |assignment| (assignment.is_graded, assignment.given) = (true, given));
        let text = write_model(&hand_out(&master).unwrap());
        for leak in ["secret", "solution", "sqrt", "max(", "rad/s", "\"type\": \"1\"", "\"type\": \"0\""] {
            assert!(!text.contains(leak), "{leak} in {text}");
        }
        assert_eq!(text.contains("\"schematic\": {"), given == Given::Schematic);
        assert_eq!(text.contains("\"type\": \"I\""), given == Given::Schematic);
    }
}

#[test]
fn values_follow_from_the_name_and_the_seed_alone() {
    let master = lab("lab-circuit");
    let assignment = master.assignment.as_deref().unwrap();
    let values = |student: &str, seed| values_of(&master, &Assignment { seed, ..assignment.clone() }, student).unwrap();
    assert_eq!(values("Student 1", 0), values(" student1", 0));
    assert_ne!(values("Student 1", 0), values("Student 1", 1));
    // Files that are handed out by one version are marked by the next.
    assert_eq!(
        Vec::from_iter(values("Student 1", 0).into_iter().map(|pair| pair.1)),
        ["1.88 ohm", "21.8 ohm", "10 mH"]
    );
    let loads =
        std::collections::BTreeSet::from_iter((0..300).map(|number| values(&number.to_string(), 0).swap_remove(1).1));
    assert_eq!((loads.len(), &loads.first().unwrap()[..], &loads.last().unwrap()[..]), (21, "14 ohm", "26 ohm"));
}

#[test]
fn a_task_that_could_not_be_marked_is_not_handed_out() {
    type Change = fn(&mut Assignment);
    let cases: [(Change, &str); 9] = [
        (|it| it.tasks["frequency"].unit.clear(), "could be `rad/s`"),
        (|it| it.tasks["steady"].value = Some("R3".into()), "`R3`"),
        (|it| it.tasks["steady"].value = Some("C.e".into()), "final(C.e)"),
        (|it| it.tasks["steady"].tolerance = Some("1 kg".into()), "another unit"),
        (|it| it.tasks["steady"].text.clear(), "no question"),
        (|it| it.tasks["tf"].input = "U".into(), "`U`"),
        (|it| it.given = Given::Graph, "the graph is given"),
        (|it| it.vary["R1"] = Variation::Spread("150%".into()), "under 100 %"),
        (|it| it.vary["L"] = Variation::Choices(vec!["1 kg".into()]), "`L` cannot be 1 kg"),
    ];
    for (change, words) in cases {
        let faults = hand_out(&changed(lab("lab-circuit"), change)).unwrap_err();
        assert!(faults[0].message.plain().contains(words), "{words}: {faults:?}");
    }
}

#[test]
fn a_renamed_value_is_renamed_in_the_tasks() {
    let mut master = lab("lab-quarter-car");
    halfarrow_model::edit::rename_element(&mut master, "mb", "m").unwrap();
    halfarrow_model::edit::rename_symbol(&mut master, "ks", "k").unwrap();
    halfarrow_model::edit::rename_element(&mut master, "m", "body").unwrap();
    let design = &master.assignment.as_ref().unwrap().tasks["design"];
    assert_eq!([&design.free[0], &design.require[0]], ["k=8 kN/m:30 kN/m", "max(abs(body.e/body)) <= 3.3 m/s^2"]);
    hand_out(&master).unwrap();
}

#[test]
fn only_what_gives_a_task_away_is_hidden() {
    let file = hand_out(&lab("lab-quarter-car")).unwrap();
    let assignment = file.assignment.as_deref().unwrap();
    let hidden = |open: &[&str]| Hidden::of(assignment, |task| !open.contains(&task));
    assert_eq!(hidden(&["graph", "jolt", "design"]), Hidden::default());
    assert_eq!(hidden(&["equations"]), Hidden { equations: true, transfer: true, ..Hidden::default() });
    assert!(hidden(&["hop"]).run && !hidden(&["hop"]).strokes);
    assert!(Hidden::of(&Assignment { is_graded: true, ..assignment.clone() }, |_| true).strokes);
    let given_up = Answer { given_up: true, text: "1.23 Hz".into(), ..Answer::default() };
    assert_eq!(
        Sheet::of_student(&file).unwrap().mark(&assignment.tasks["bounce"], &given_up).verdict(),
        Verdict::Unfinished
    );
}

#[test]
fn a_students_file_of_format_2_is_read_saved_and_marked() {
    let text = include_str!("../../../tests/samples/assignment-2.bg.json");
    let file = parse_model(text).0.unwrap();
    assert_eq!(write_model(&file), text);
    let retyped = text.replace("\"marks\":2", "\"marks\":\"2\"").replace("\"right\":2", "\"right\":2.0");
    assert_eq!(parse_model(&retyped).0.as_ref(), Some(&file));
    let (sheet, assignment) = (Sheet::of_student(&file).unwrap(), file.assignment.as_deref().unwrap());
    for (name, task) in assignment.tasks.iter().filter(|(name, _)| *name != "why") {
        assert_eq!(sheet.mark(task, assignment.answer(name).unwrap()).credit, 1.0, "{name}");
    }
}

/// A tank that is filled, and drains through an orifice.
#[test]
fn laws_are_marked_however_they_are_written() {
    let model = |[source, tank, valve]: [&str; 3]| {
        let text = format!(
            r#"{{"halfarrow": 2, "parameters": {{"kv": 0.02}}, "bonds": [["Q", "n"], ["n", "k"], ["n", "valve"]],
            "elements": {{"Q": {{"type": "Sf"{source}}}, "n": {{"type": "0"}}, "k": {{"type": "C"{tank}}}, "valve": {{"type": "R"{valve}}}}},
            "assignment": {{"given": "statement", "tasks": {{"graph": {{"type": "graph"}}, "equations": {{"type": "equations"}}}}}}}}"#
        );
        parse_model(&text).0.unwrap()
    };
    let master = model([r#", "value": 0.1"#, r#", "inverse": 50"#, r#", "law": "f = kv*sqrt(e)""#]);
    let tasks = &master.assignment.as_ref().unwrap().tasks;
    let equation = Answer { text: "q' = Q - kv sqrt(k q)".into(), ..Answer::default() };
    for (drawn, credit, words) in [
        (["", "", ""], 1.0, "behaves as"),
        ([r#", "value": "Q0""#, r#", "law": "e = k*q""#, r#", "law": "e = (f/kv)^2""#], 1.0, "behaves as"),
        (["", r#", "energy": "k*q^2/2""#, r#", "law": "f = 0.02001*sqrt(e)""#], 1.0, "behaves as"),
        (["", "", r#", "law": "f = kv*e^2""#], 0.75, "The law that you gave"),
        (["", "", r#", "law": "f = 0""#], 0.75, "The law that you gave"),
        (["", "", r#", "value": "1/kv""#], 0.75, "The law that you gave"),
        (["", r#", "law": "e = q/k""#, ""], 0.75, "not that of the part `k`"),
        (["", r#", "value": "c""#, ""], 0.75, "not that of the part `k`"),
        ([r#", "value": "kv*k.e""#, "", ""], 0.75, "not that of the part `Q`"),
    ] {
        let sheet = Sheet::of_lecturer(&master, "").unwrap().with_drawing(model(drawn));
        let mark = sheet.mark(&tasks["graph"], &Answer::default());
        assert!(mark.credit == credit && mark.remarks[0].1.contains(words), "{drawn:?}: {mark:?}");
        assert_eq!(sheet.mark(&tasks["equations"], &equation).credit, 1.0, "{drawn:?}");
    }
}

#[test]
fn every_link_of_a_chain_must_be_right() {
    let file = hand_out(&lab("lab-circuit")).unwrap();
    let numbers = "1e6/(s^2 + 700s + 1.1e6)";
    assert_eq!(credit(&file, "tf", &format!("V_C(s)/V(s) = R2/((Ls + R1)(R2Cs + 1) + R2) = {numbers}")), 1.0);
    assert_eq!(credit(&file, "tf", &format!("R2/(L s) = {numbers}")), 0.0);
}
