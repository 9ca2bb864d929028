//! The Rust API, as a program would use it.

use halfarrow::{Auxiliary, Element, ErrorKind, Model, RunOptions};

fn oscillator() -> Model {
    let mut model = Model::new();
    model
        .parameter("k", 50)
        .add("F", Element::effort_source(0))
        .add("body", Element::one_junction())
        .add("m", Element::inertia(2))
        .add("spring", Element::capacitor("1/k").initial("q", 0.1))
        .add("b", Element::resistor(12))
        .bond("F", "body")
        .bond("body", "m")
        .bond("body", "spring")
        .bond("body", "b")
        .signal("x", "spring.q");
    model
}

#[test]
fn a_built_model_gives_the_textbook_s_results_and_survives_its_file() {
    let model = Model::from_json(&oscillator().to_json().unwrap()).unwrap();
    assert_eq!(model, oscillator());
    let equations = model.equations().unwrap();
    assert_eq!((equations.states.join(" "), &*equations.derivatives[1]), ("m.p spring.q".into(), "m.p/m"));
    let function = model.transfer_function("F", "x").unwrap();
    assert_eq!((function.denominator.join(" "), function.delay), ("m b k".into(), None));
    assert!(function.poles.unwrap().iter().all(|[re, im]| (re + 3.0).abs() + (im.abs() - 4.0).abs() < 1e-12));

    let run = model.run(&["x"], &RunOptions::new().stop(1.0).points(11).rtol(1e-9)).unwrap();
    assert_eq!(run.time.len(), 11);
    for (t, x) in run.time.iter().zip(run.values("x").unwrap()) {
        assert!((x - 0.1 * (-3.0 * t).exp() * ((4.0 * t).cos() + 0.75 * (4.0 * t).sin())).abs() < 1e-9);
    }
    let audit = model.audit(&RunOptions::new().stop(10.0)).unwrap();
    assert!(audit.passes() && (audit.dissipated - 0.5 * 50.0 * 0.1 * 0.1).abs() < 1e-6, "{audit:?}");
}

#[test]
fn an_audit_that_fails_is_a_result() {
    let audit = oscillator().set("b", -1).unwrap().audit(&RunOptions::new().stop(1.0)).unwrap();
    assert_eq!((audit.passes(), audit.faults[0].code), (false, "active-resistor"));
}

#[test]
fn each_fault_has_its_kind() {
    let with = |name: &str, element| oscillator().add(name, element).bond("body", name).clone();
    let options = RunOptions::new().stop(1.0);
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(1 << 30).unwrap();
    let errors = [
        (Model::load("no such file").err(), ErrorKind::File),
        (Model::from_json("{").err(), ErrorKind::Invalid),
        (oscillator().set("nothing", 1).err(), ErrorKind::Invalid),
        (with("m", Element::inertia(1)).check().err(), ErrorKind::Invalid),
        (with("m", Element::inertia(1)).to_json().err(), ErrorKind::Invalid),
        (with("R", Element::resistor("log(-1)")).check().err(), ErrorKind::IllPosed),
        (Model::load(huge.path()).err(), ErrorKind::Limit),
        (oscillator().run(&[], &RunOptions::new().stop(f64::NAN)).err(), ErrorKind::Invalid),
        (
            with("A", Element::flow_source(1)).add("B", Element::flow_source(2)).bond("B", "body").check().err(),
            ErrorKind::IllPosed,
        ),
        (with("R", Element::resistor("")).run(&[], &options).err(), ErrorKind::MissingValue),
        (with("R", Element::resistor("").law("e = f^3")).transfer_function("F", "x").err(), ErrorKind::Nonlinear),
        (oscillator().run(&["log(x - 1)"], &options).err(), ErrorKind::Run),
    ];
    for (error, kind) in errors {
        assert_eq!(error.as_ref().map(|error| error.kind()), Some(kind), "{error:?}");
    }
}

#[test]
fn a_fault_has_its_line_until_the_model_is_changed() {
    let text = "{\"halfarrow\": 1,\n\"elements\": {\n  \"R\": {\"type\": \"R\"}}, \"bonds\": []}";
    let place = |model: &Model| {
        let error = model.check().unwrap_err();
        (error.diagnostics()[0].code, error.diagnostics()[0].line.zip(error.diagnostics()[0].column))
    };
    let mut model = Model::from_json(text).unwrap();
    assert_eq!(place(&model), ("port-count", Some((3, 3))));
    assert_eq!(place(model.parameter("k", 1)), ("port-count", None));
}

#[test]
fn the_equations_say_what_they_read_besides_the_states() {
    let model = Model::from_json(
        r#"{"halfarrow": 1,
            "elements": {"V": {"type": "Se", "value": "late"}, "n": {"type": 1}, "C": {"type": "C"},
                         "R": {"type": "R", "law": "e = f + sinh(f)"}},
            "bonds": [["V", "n"], ["n", "C"], ["n", "R"]],
            "signals": {"late": {"type": "delay", "input": "C.q", "time": 2}, "twice": "2*C.q"}}"#,
    );
    let equations = model.unwrap().equations().unwrap();
    assert!(equations.signals.contains(&("twice".into(), "2*C.q".into())));
    let [Auxiliary::Implicit { unknowns, .. }, Auxiliary::Delay { input, time, .. }] = &equations.auxiliaries[..]
    else {
        panic!("{equations:?}")
    };
    assert_eq!((unknowns, &**input, &**time), (&equations.derivatives, "C.q", "2"));
}

#[test]
fn the_deepest_nesting_fits_a_thread_of_the_usual_size() {
    let deep = format!("{}k{}", "1 - 2/sin(".repeat(200), ")^2".repeat(200));
    let work = move || oscillator().signal("deep", &deep).set("b", 2).unwrap().equations().unwrap().signals.len();
    assert_eq!(std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(), 2);
}
