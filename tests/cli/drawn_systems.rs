//! The schematics that stand beside a written graph, in the examples and in imports, and their export.

use std::path::Path;

use halfarrow_model::schematic::Network;
use halfarrow_model::{Kind, Model, Signal, edit, examples, parse_model, write_model};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{Verdict, items, require, run, succeed};

/// The graph that its schematic alone gives. The signals that read what only the written graph has are left out.
fn from_schematic(written: &Model) -> Verdict<Value> {
    let mut model = Model { bonds: Vec::new(), layout: Default::default(), ..written.clone() };
    model.elements.retain(|_, element| !element.kind.is_junction());
    model.schematic.as_mut().ok_or("it has no schematic")?.has_own_graph = false;
    require!(model.schematic_faults().is_empty(), "{:?}", model.schematic_faults());
    model.elaborate();
    model.schematic = None;
    model.simulation.outputs.clear();
    let mut gone = Vec::from_iter(written.bonds.iter().filter_map(|bond| bond.name.clone()));
    for (name, element) in &written.elements {
        match model.elements.get_mut(name) {
            Some(own) => own.initial = element.initial.clone(),
            None => gone.push(name.clone()),
        }
    }
    let mut file: Value = serde_json::from_str(&write_model(&model)).unwrap();
    let reads = |signal: &Value, gone: &[String]| {
        signal
            .to_string()
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .any(|word| gone.iter().any(|name| name == word))
    };
    if let Some(signals) = file.get_mut("signals").and_then(Value::as_object_mut) {
        while let Some(name) = signals.iter().find(|(_, signal)| reads(signal, &gone)).map(|(name, _)| name.clone()) {
            signals.remove(&name);
            gone.push(name);
        }
    }
    Ok(file)
}

/// At each port of each part but the sources, whose bonds may point either way.
fn behaves_as_written(text: &str) -> Verdict {
    let written = parse_model(text).0.unwrap();
    let texts = [text.to_owned(), from_schematic(&written)?.to_string()];
    let network = Network::new(&written, written.schematic.as_ref().unwrap());
    let mut outputs = Vec::new();
    for branch in &network.branches {
        let (name, port) = (network.part_name(branch.part), &branch.port);
        match written.elements[name].kind {
            Kind::Component => outputs.extend(["e", "f"].map(|it| format!("{name}.{port}.{it}"))),
            kind if !kind.is_source() => outputs.extend(["e", "f"].map(|it| format!("{name}.{it}{port}"))),
            _ => {}
        }
    }
    let mut words = vec!["simulate", "--points", "38", "--rtol", "1e-8"];
    words.extend(outputs.iter().flat_map(|output| ["--output", output]));
    let folder = TempDir::new().unwrap();
    let [wanted, found] = texts.map(|text| {
        let file = folder.path().join("model.bg.json");
        std::fs::write(&file, text).unwrap();
        succeed(&file, &words)
    });
    let runs = [wanted?, found?];
    for output in &outputs {
        let [wanted, found] =
            runs.each_ref().map(|run| Vec::from_iter(items(&run["values"][output]).iter().filter_map(Value::as_f64)));
        require!(wanted.len() == 38 && found.len() == 38, "{output} has {} and {} rows", wanted.len(), found.len());
        let scale = wanted.iter().fold(1e-9, |most: f64, value| most.max(value.abs()));
        let miss = wanted.iter().zip(found).fold(0.0, |most: f64, (a, b)| most.max((a - b).abs()));
        require!(miss <= 1e-4 * scale, "{output} is off by {miss} of {scale}");
    }
    Ok(())
}

#[test]
fn each_example_is_what_its_schematic_shows() {
    let faults = examples::all().iter().filter_map(|it| Some((it.name, behaves_as_written(it.text).err()?)));
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_part_that_is_wired_the_wrong_way_round_is_noticed() {
    let text = examples::find("series-rlc").unwrap().text;
    let turned = text.replace("\"C.a\"", "\"C.x\"").replace("\"C.b\"", "\"C.a\"").replace("\"C.x\"", "\"C.b\"");
    assert!(behaves_as_written(&turned).unwrap_err().starts_with("C.e is off"));
}

fn imported(netlist: &str) -> String {
    let folder = TempDir::new().unwrap();
    let [file, model] = ["a.cir", "a.bg.json"].map(|name| folder.path().join(name));
    std::fs::write(&file, format!("title\n{netlist}\n.tran 1u 2m uic\n").replace("; ", "\n")).unwrap();
    succeed(&file, &["import", "-o", model.to_str().unwrap()]).unwrap();
    std::fs::read_to_string(model).unwrap()
}

#[test]
fn a_netlist_is_what_its_schematic_shows() {
    for netlist in [
        "V1 a 0 5; R1 a b 40; L1 b c 10m; C1 c 0 1u; I1 0 c 10m; I2 c b 5m; V2 0 d 3; R2 d c 1k",
        "V1 a b sin(0 10 1k); R0 a c 1; D1 c p d; D2 b p d; D3 0 c d; D4 0 b d; C1 p 0 10u; R1 p 0 1k; R2 b 0 1meg; .model d D",
        "V1 a 0 sin(0 1 1k); R1 a b 10; E1 c 0 b 0 3; C1 b 0 1u; R2 c d 1k; G1 d 0 b 0 1m; S1 d 0 a 0 s; .model s SW(vt=0.5 ron=100)",
        "V1 a 0 sin(0 1 1k); R1 a b 1; L1 b 0 1m; L2 c d 4m; L3 0 g 2m; K1 L1 L2 0.9; K2 L1 L3 0.5; K3 L2 L3 0.6; R2 c d 10; R3 g 0 5",
        "V1 a 0 sin(0 1 1k); R1 a b 1; L1 b 0 1m; L2 c 0 4m; K1 L1 L2 1; R2 c 0 10",
    ] {
        assert_eq!(behaves_as_written(&imported(netlist)), Ok(()), "{netlist}");
    }
}

#[test]
fn sources_keep_their_signs_when_the_schematic_replaces_the_graph() {
    // The 5 V drive 1 A from the + terminal of V1 through R2 and R1, so its current in the netlist's sense is −1 A.
    let text = imported(
        "V1 0 a 5; R1 a b 2; R2 b 0 3; F1 d 0 V1 2; R3 d 0 1; V2 x 0 1; R4 x 0 1; R5 x 0 1; \
        I1 p q 1; R6 p 0 2; R7 q 0 3; I2 r 0 1; R8 r 0 4; I3 r q 0",
    );
    let mut model = parse_model(&text).0.unwrap();
    model.signals.insert("v_pq".into(), Signal::Expression("I1.e".into()));
    let text = write_model(&model);
    let delete = |model: &mut Model| {
        edit::delete_parts(model, &edit::Selection::from([edit::Part::Element("R5".into())]));
        Ok(())
    };
    edit::edit_schematic(&mut model, delete).unwrap();
    assert!(!model.schematic.as_ref().unwrap().has_own_graph);
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("model.bg.json");
    for text in [text, write_model(&model)] {
        std::fs::write(&file, &text).unwrap();
        for (output, wanted) in [("i_V1", -1.0), ("v_d", 2.0), ("v_p", -2.0), ("v_pq", -5.0), ("v_r", -4.0)] {
            let run = succeed(&file, &["simulate", "--points", "2", "--output", output]).unwrap();
            assert!((run["values"][output][1].as_f64().unwrap() - wanted).abs() < 1e-12, "{output} in {text}");
        }
    }
}

#[test]
fn a_netlist_too_large_to_read_has_no_schematic() {
    let sections = (0..101).map(|at| format!("; R{at} n{at} n{0} 1k; C{at} n{0} 0 1u", at + 1));
    let model: Value = serde_json::from_str(&imported(&format!("V1 n0 0 1{}", String::from_iter(sections)))).unwrap();
    assert!(model.get("schematic").is_none() && model["elements"].get("C100").is_some());
}

#[test]
fn a_schematic_is_exported_as_each_kind_of_picture_and_is_in_the_report() {
    let folder = TempDir::new().unwrap();
    let written = |words: &[&str], ending: &str| {
        let file = folder.path().join(format!("out.{ending}"));
        succeed(Path::new("series-rlc"), &[words, &["-o", file.to_str().unwrap()]].concat()).unwrap();
        String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()
    };
    for (format, mark) in [("svg", "40 Ω"), ("png", "PNG"), ("pdf", "%PDF"), ("tikz", "10 mH")] {
        let picture = written(&["export", "--schematic", "--to", format], format);
        assert!(picture.contains(mark) && picture != written(&["export", "--to", format], format), "{format}");
    }
    assert!(written(&["report"], "html").contains("<h2>Schematic</h2>"));

    let plain = folder.path().join("plain.bg.json");
    std::fs::write(&plain, json!({"halfarrow": 1, "elements": {}, "bonds": []}).to_string()).unwrap();
    for (model, format, cause) in
        [(&*plain, "svg", "has no schematic"), (Path::new("buck"), "dot", "cannot be written as `dot`")]
    {
        let file = folder.path().join("refused");
        let (status, reply) =
            run(model, &["export", "--schematic", "--to", format, "-o", file.to_str().unwrap()]).unwrap();
        assert!(status != 0 && reply["diagnostics"].to_string().contains(cause) && !file.exists(), "{reply}");
    }
}
