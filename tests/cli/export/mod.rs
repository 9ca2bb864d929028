//! `export`: what it refuses and how it treats text, and what other programs make of its files.

mod blocks;
mod code;
mod grids;
mod names;
mod pictures;
mod reference;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{Verdict, items, run, succeed};

fn awkward() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports/awkward-names.bg.json")
}

/// Exports every example, and every model that is written to strain an export, and has each file checked.
fn check_all(format: &str, ending: &str, check: impl Fn(&Path, &Path, &str) -> Verdict) {
    let folders = ["examples", "tests/exports"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let paths = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let mut models = Vec::from_iter(paths.filter(|path| path.to_str().unwrap().ends_with(".bg.json")));
    let scratch = TempDir::new().unwrap();
    if ["python", "matlab", "c", "modelica"].contains(&format) {
        // Code is refused for a model with modes.
        models.retain(|model| run(model, &["check"]).unwrap().1["modes"].as_array().is_none_or(Vec::is_empty));
        models.extend(grids::written_in(scratch.path()));
    }
    assert!(models.len() >= 24);
    let complaints = Vec::from_iter(models.iter().filter_map(|model| {
        let folder = TempDir::new().unwrap();
        let file = format!("exported.{ending}");
        let written = succeed(model, &["export", "--to", format, "-o", folder.path().join(&file).to_str().unwrap()]);
        Some(format!("{}: {}", model.display(), written.and_then(|_| check(model, folder.path(), &file)).err()?))
    }));
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

/// The exit status, the messages, and the file if there is one.
fn export(keys: Value, format: &str) -> (i32, String, Option<String>) {
    let folder = TempDir::new().unwrap();
    let mut model = json!({"halfarrow": 1, "elements": {}, "bonds": []});
    model.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let [path, file] = ["model.bg.json", "out"].map(|name| folder.path().join(name));
    std::fs::write(&path, model.to_string()).unwrap();
    let (status, reply) = run(&path, &["export", "--to", format, "-o", file.to_str().unwrap()]).unwrap();
    let said = items(&reply["diagnostics"])
        .iter()
        .map(|diagnostic| format!("{}: {}\n", diagnostic["code"], diagnostic["message"]))
        .collect();
    (status, said, std::fs::read_to_string(file).ok())
}

#[test]
fn what_code_cannot_express_is_refused_by_name() {
    let divider = json!({
        "elements": {"V": {"type": "Se", "value": "step(t - 0.5)"}, "n": {"type": "1"}, "A": {"type": "C", "value": 1}, "B": {"type": "C", "value": 2}},
        "bonds": [["V", "n"], ["n", "A"], ["n", "B"]],
    });
    let delayed = json!({"signals": {"late": {"type": "delay", "input": "t", "time": 0.1}}});
    for (model, words) in [
        (delayed.clone(), "cannot express the delay `late`"),
        (
            json!({"signals": {"hiss": {"type": "noise", "amplitude": 1, "period": 0.1}}}),
            "cannot express the noise `hiss`",
        ),
        (json!({"signals": {"x": "t"}, "events": {"hit": {"when": "x^2 == 0.5"}}}), "the `==` in the event `hit`"),
        (divider, "the impulse that moves its states at t = 0.5 s"),
        (json!({"parameters": {"k": null}, "signals": {"x": "k*t"}}), "`k` has no value"),
    ] {
        for format in ["python", "matlab", "c"] {
            let (status, said, file) = export(model.clone(), format);
            assert!(status == 1 && said.contains(words) && file.is_none(), "{format}: {said}");
        }
    }
    let counted = |by: u8| json!({"when": "t > 0.5", "set": {"n": format!("n + {by}")}});
    let twice = json!({"signals": {"n": {"type": "mode"}}, "events": {"one": counted(1), "ten": counted(10)}});
    assert!(export(twice, "modelica").1.contains("the order of the events `one` and `ten`"));
    assert!(export(delayed, "modelica").2.unwrap().contains("delay(time, 0.1)"));
}

#[test]
fn a_corner_in_a_law_is_no_impulse_but_a_small_jump_is() {
    let capacitors = |first: &str, rtol: f64| {
        json!({
            "elements": {
                "S": {"type": "Sf", "value": "2*cos(t)"}, "n": {"type": "0"}, "R": {"type": "R", "value": 10},
                "A": {"type": "C", "law": format!("e = {first}")},
                "B": {"type": "C", "law": "e = 2*q + abs(q)*q + 3*min(q + 0.2, 0)"},
            },
            "bonds": [["S", "n"], ["n", "A"], ["n", "B"], ["n", "R"]],
            "simulation": {"stop": 40, "rtol": rtol},
        })
    };
    for rtol in [1e-4, 1e-7] {
        for law in ["q + q^3 + 20*max(q - 0.5, 0)", "if(q < 0.5, q, 3*q - 1)", "q + clamp(q, -0.1, 0.1)"] {
            let (status, said, _) = export(capacitors(law, rtol), "python");
            assert_eq!(status, 0, "{law}: {said}");
        }
        // The last is a staircase, of which no one step would matter.
        for law in ["q + 0.001*step(t - 2)", "if(q < 0.5, q, q - 0.001)", "q + 1e-7*floor(20*t)"] {
            assert!(export(capacitors(law, rtol), "python").1.contains("the impulse"), "{law}");
        }
    }
}

#[test]
fn in_modelica_only_the_guards_of_limited_functions_make_no_event() {
    let signals = json!({"x": "2*sin(t)", "arc": "if(abs(x) < 1, asin(x), 0)", "plain": "if(x < 1, x, 0)"});
    let text = export(json!({"signals": signals}), "modelica").2.unwrap();
    assert!(
        text.contains("arc = noEvent(if abs(x) < 1 then asin(x) else 0)") && text.contains("plain = (if x < 1"),
        "{text}"
    );
}

#[test]
fn a_sensor_with_no_delay_or_noise_is_exported() {
    let model = json!({"elements": {"probe": {"type": "sensor", "set": {"u": "sin(t)", "tau": 0.1}}}});
    let (status, said, _) = export(model, "c");
    assert_eq!((status, &*said), (0, ""));
}

#[test]
fn a_faulty_graph_is_still_drawn_but_has_no_equations() {
    let model = json!({"elements": {"A": {"type": "Se"}, "B": {"type": "Se"}, "n": {"type": "0"}}, "bonds": [["A", "n"], ["B", "n"]]});
    for (format, status) in [("svg", 0), ("tikz", 0), ("dot", 0), ("latex", 1), ("blocks", 1), ("python", 1)] {
        let found = export(model.clone(), format);
        assert!(
            found.0 == status && found.1.contains("causal-conflict") && found.2.is_some() == (status == 0),
            "{format}: {found:?}"
        );
    }
}

#[test]
fn the_equations_read_as_they_were_derived() {
    let motor: Value = serde_json::from_str(include_str!("../../../examples/dc-motor.bg.json")).unwrap();
    for (format, line) in [
        ("python", "V - K*J_p/J - Ra*La_p/La,  # der(La.p)"),
        ("matlab", "dx(2) = p.K*La_p/p.La - p.b*J_p/p.J;"),
        ("c", "dx[1] = m->p.K*La_p/m->p.La - m->p.b*J_p/m->p.J;"),
        ("modelica", "parameter Real La = 0.5"),
        ("latex", r"\dot{p}_{J} &= \frac{K}{L_{a}}\,p_{L_{a}} - \frac{b}{J}\,p_{J}"),
    ] {
        let text = export(motor.clone(), format).2.unwrap();
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_name_that_the_fonts_for_mathematics_lack_is_still_text() {
    let model = json!({"elements": {"Сила": {"type": "Se"}, "b": {"type": "R"}}, "bonds": [["Сила", "b"]]});
    assert!(export(model, "svg").2.unwrap().contains(">л</text>"));
}

#[test]
fn a_title_is_no_markup_in_a_picture() {
    for format in ["svg", "blocks"] {
        let text = export(crate::product::read_json(&awkward()), format).2.unwrap();
        assert!(text.contains("&lt;b&gt;&amp;amp;") && !text.contains("<b>"));
    }
}
