//! `--plot`.

use std::path::Path;

use serde_json::{Value, json};

use super::{ask, codes, graph};
use crate::product::{read_json, run};

/// The file, and the command's JSON.
fn drawn(model: &Value, command: &str, file: &str) -> (Vec<u8>, Value) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("model.bg.json");
    let path = folder.path().join(file);
    std::fs::write(&source, model.to_string()).unwrap();
    let words = Vec::from_iter(command.split(' ').chain(["--plot", path.to_str().unwrap()]));
    let (_, reply) = run(&source, &words).unwrap();
    assert_eq!(reply["written"], json!([path]));
    (std::fs::read(path).unwrap(), reply)
}

fn svg(model: &Value, command: &str) -> String {
    String::from_utf8(drawn(model, command, "plot.svg").0).unwrap()
}

fn motor() -> Value {
    read_json(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/dc-motor.bg.json"))
}

#[test]
fn every_chart_has_units_on_its_axes() {
    let charts: [(&str, &[&str]); 7] = [
        ("simulate --output La.f --output shaft.f", &["Time (s)", "La.f (A)", "shaft.f (rad/s)"]),
        ("energy", &["Energy (J)", "supplied", "in La", "lost in Ra"]),
        ("bode --input V --output shaft.f", &["Magnitude (dB)", "Phase (°)", "0 dB is 1 rad/s per V."]),
        ("bode --input V --output La.f --chart margins --set Ra=0.5 --set K=1e-6", &["phase margin 120°"]),
        ("bode --input V --output shaft.f --chart nyquist", &["Real part (rad/s per V)"]),
        ("tf --input V --output shaft.f", &["Real part (1/s)", "Response to a step of 1 V", "shaft.f (rad/s)"]),
        ("tf --input V --output shaft.f --chart poles", &["Imaginary part (rad/s)", "poles"]),
    ];
    for (command, texts) in charts {
        let svg = svg(&motor(), command);
        texts.iter().for_each(|text| assert!(svg.contains(&format!(">{text}</text>")), "{command} lacks {text}"));
    }
}

#[test]
fn names_stay_text_and_a_png_says_what_it_cannot_show() {
    let mut model = motor();
    model["name"] = json!("<b>R&D\u{1} 電機 מנוע");
    let svg = svg(&model, "simulate --output La.f<1");
    assert!(svg.contains(">&lt;b&gt;R&amp;D  電機 מנוע</text>") && svg.contains("La.f&lt;1") && !svg.contains("<b>"));
    let (png, reply) = drawn(&model, "simulate", "PLOT.PNG");
    assert!(png.starts_with(b"\x89PNG\r\n") && png.len() > 20_000);
    assert_eq!(codes(&reply), ["unsupported"]);
}

#[test]
#[ignore = "needs a font for Chinese, Japanese and Korean"]
fn east_asian_names_are_drawn_from_the_systems_fonts() {
    for file in ["plot.png", "plot.pdf"] {
        let pictures = ["质", "量", "ば", "ね", "질", "량"].map(|title| {
            let mut model = motor();
            model["name"] = json!(title);
            let (bytes, reply) = drawn(&model, "simulate", file);
            assert!(codes(&reply).is_empty(), "{reply}");
            // A PDF also has the title as text, after its drawing.
            let end = bytes.windows(9).position(|word| word == b"endstream").unwrap_or(bytes.len());
            bytes[..end].to_vec()
        });
        // A stand-in would be the same for each.
        assert_eq!(std::collections::BTreeSet::from(pictures).len(), 6);
    }
}

#[test]
fn a_plot_shows_what_falls_between_the_rows_and_leaves_them_alone() {
    // The charge swings between 0 and 2, and is 0 at each of the three rows.
    let model = graph("u Se 1; j 1; L I 1; C C 1", "u>j>L j>C");
    let command = "simulate --output C.q --points 3 --stop 12.566370614359172";
    let (svg, reply) = drawn(&model, command, "plot.svg");
    assert!(String::from_utf8(svg).unwrap().contains(">2.0</text>"));
    assert_eq!(reply["values"], ask(&model, command)["values"]);
}

#[test]
fn a_file_that_cannot_be_written_costs_no_result() {
    let (status, reply) = run(Path::new("dc-motor"), &["simulate", "--plot", "no/such/folder/plot.svg"]).unwrap();
    assert_eq!((status, codes(&reply), reply["time"][0].as_f64()), (1, vec!["file"], Some(0.0)));
}
