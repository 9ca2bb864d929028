//! `report`, and `--explain`.

use std::path::Path;

use serde_json::{Value, json};

use crate::product::{items, read_json, run, succeed, texts};

/// The exit status and the page.
fn report(model: &Value, flags: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("model.bg.json");
    let page = folder.path().join("lab.html");
    std::fs::write(&source, model.to_string()).unwrap();
    let (status, reply) = run(&source, &[&["report", "-o", page.to_str().unwrap()], flags].concat()).unwrap();
    assert_eq!(reply["written"], json!([page]));
    (status, std::fs::read_to_string(page).unwrap())
}

fn model(path: &str) -> Value {
    read_json(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{path}.bg.json")))
}

#[test]
fn every_example_has_a_whole_page_that_needs_no_other_file() {
    for example in halfarrow_model::examples::all() {
        let (status, page) = report(&serde_json::from_str(example.text).unwrap(), &[]);
        assert_eq!(status, 0, "{}", example.name);
        let headings = [
            "Causal bond graph",
            "Parameters",
            "State equations",
            "Transfer functions",
            "Simulation",
            "Energy audit",
            "Settings",
        ];
        assert!(headings.iter().all(|heading| page.contains(&format!("<h2>{heading}</h2>"))), "{}", example.name);
        assert!(page.contains("The energy balances") && page.contains(env!("CARGO_PKG_VERSION")));
        assert!(
            !["src=", "href=", "url(", "<script", "NaN"].iter().any(|text| page.contains(text)),
            "{}",
            example.name
        );
    }
}

#[test]
fn the_first_transfer_function_is_not_one_that_repeats_its_input() {
    let mut circuit = model("examples/series-rlc");
    circuit["simulation"]["outputs"] = json!(["V.e", "C.e"]);
    let (_, page) = report(&circuit, &[]);
    let place = |output: &str| page.find(&format!("From <code>V</code> to <code>{output}</code>")).unwrap();
    assert!(place("C.e") < place("V.e"));
}

#[test]
fn the_page_has_the_models_own_figures() {
    let (_, page) = report(&model("labs/lab-charging"), &["--set", "C=200uF", "--stop", "8"]);
    // CV² is supplied, and half of it is lost.
    for text in [
        ">3</text>",
        "<td>200uF</td><td>F</td><td>capacitance</td>",
        "der(C.q) = ",
        "= 1/(R*C*s + 1)<",
        "0.02 J",
        "lost in R: 10.0 mJ, 50 %",
        "<td>8 s</td>",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn names_and_notes_stay_text() {
    const WILD: &str = "</title></style></svg><script>alert(\"1\")</script> & <b>'`x` <!-- \u{1}電";
    let mut model = model("examples/mass-spring-damper");
    for place in ["/name", "/notes", "/parameters/k/notes", "/elements/body/notes", "/elements/spring/notes"] {
        *model.pointer_mut(place).unwrap() = json!(WILD);
    }
    model["layout"] = json!({"notes": [{"at": [0, 0], "text": WILD}]});
    let (status, page) = report(&model, &["--output", "if(x<0.1,x,0)"]);
    assert_eq!((status, page.matches("&lt;script&gt;").count()), (0, 9));
    assert!(!["<script", "<!-- ", "<b>'", "x<0"].iter().any(|text| page.contains(text)));
}

#[test]
fn a_model_with_a_fault_gets_what_it_can() {
    let mut broken = model("labs/lab-charging");
    broken["elements"]["loop"]["type"] = json!("0");
    broken["elements"]["C"] = json!({"type": "Se"});
    broken["signals"] = json!({"voltage": 1, "current": 1});
    let (status, page) = report(&broken, &[]);
    assert!(
        status == 1 && page.contains("causal-conflict") && page.contains("<svg") && !page.contains("State equations")
    );

    let mut symbolic = model("labs/lab-charging");
    symbolic["elements"]["R"] = json!({"type": "R"});
    let (status, page) = report(&symbolic, &[]);
    assert!(status == 0 && page.contains("1/(R*C*s + 1)") && page.contains("missing-value"));

    let (status, page) = report(&model("labs/lab-solvers"), &["--solver", "euler", "--step", "0.01"]);
    assert!(status == 1 && page.contains("The audit fails") && page.contains("from nowhere"));
}

#[test]
fn the_models_file_is_not_written_over() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model("labs/lab-charging").to_string()).unwrap();
    assert_eq!(run(file.path(), &["report", "-o", file.path().to_str().unwrap()]).unwrap().0, 1);
    assert_eq!(read_json(file.path()), model("labs/lab-charging"));
}

#[test]
fn explain_gives_the_steps_that_lead_to_the_usual_results() {
    let check = succeed(Path::new("geared-inertias"), &["check", "--explain"]).unwrap();
    let rules = Vec::from_iter(items(&check["steps"]).iter().flat_map(|step| texts(&step["rule"])));
    assert_eq!(rules, ["source", "integral", "junction", "transformer", "junction", "junction"]);
    for step in items(&check["steps"]) {
        assert_eq!(step["stroke"], check["bonds"][step["bond"].as_u64().unwrap() as usize - 1]["stroke"]);
    }
    assert!(check["steps"][4]["text"].as_str().unwrap().contains("forces `J2` into derivative causality"));

    let equations = succeed(Path::new("geared-inertias"), &["equations", "--explain"]).unwrap();
    let steps = items(&equations["derivations"][0]["steps"]);
    assert_eq!(steps[1]["equation"], "der(J1.p) = e1 - e3");
    let result = format!("der(J1.p) = {}", equations["derivatives"][0].as_str().unwrap());
    assert_eq!(steps[steps.len() - 1]["equation"], json!(result));
}
