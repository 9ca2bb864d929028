//! Runs of small models, against closed forms.

mod audit;
mod events;
mod features;
mod fit;
mod laws;
mod library;
mod rows;
mod simulator;
mod solvers;
mod studies;

use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::parse_model;
use halfarrow_sim::{Run, Settings, simulate};

/// `elements` has one to a line or between semicolons, as a name, a type, and then a value or the rest of its JSON.
/// `bonds` are paths such as `V>loop>R`, and `rest` is any further keys. Single quotes stand for double ones.
fn model(elements: &str, bonds: &str, rest: &str, outputs: &[&str]) -> Analysis {
    let element = |line: &str| {
        let mut words = line.trim().splitn(3, ' ');
        let name = words.next().unwrap();
        let kind = words.next().unwrap();
        let more = match words.next() {
            Some(keys) if keys.starts_with('\'') => format!(", {keys}"),
            Some(value) => format!(", 'value': '{value}'"),
            None => String::new(),
        };
        format!("'{name}': {{'type': '{kind}'{more}}}")
    };
    let elements: Vec<String> = elements.split([';', '\n']).map(element).collect();
    let paths: Vec<Vec<&str>> = bonds.split_whitespace().map(|path| path.split('>').collect()).collect();
    let bonds: Vec<&[&str]> = paths.iter().flat_map(|path| path.windows(2)).collect();
    let comma = if rest.is_empty() { "" } else { "," };
    let text = format!("{{'halfarrow': 1, 'elements': {{{}}}, 'bonds': {bonds:?}{comma} {rest}}}", elements.join(", "));
    let (model, faults) = parse_model(&text.replace('\'', "\""));
    let outputs: Vec<String> = outputs.iter().map(|&output| output.into()).collect();
    let analysis = analyse(&model.unwrap_or_else(|| panic!("{faults:?}")), &outputs);
    assert!(analysis.system.is_some(), "{:?}", analysis.diagnostics);
    analysis
}

fn until(stop: f64) -> Settings {
    Settings { stop: Some(stop), points: 21, ..Settings::default() }
}

fn run(model: &Analysis, settings: &Settings) -> Run {
    simulate(&model.graph, model.system.as_ref().unwrap(), settings, &mut |_| true)
}

/// The first output is right to `tolerance` of its range, at every row.
#[track_caller]
fn assert_follows(run: &Run, tolerance: f64, exact: impl Fn(f64) -> f64) {
    assert!(!run.has_failed(), "{:?}", run.diagnostics);
    let range = run.time.iter().map(|&time| exact(time).abs()).fold(0.0, f64::max);
    for (&time, value) in run.time.iter().zip(&run.outputs[0].values) {
        assert!((value - exact(time)).abs() <= tolerance * range, "{value} for {} at {time}", exact(time));
    }
}

#[track_caller]
fn only(diagnostics: &[Diagnostic], code: Code) -> &Diagnostic {
    assert_eq!(diagnostics.iter().map(|diagnostic| diagnostic.code).collect::<Vec<_>>(), [code], "{diagnostics:?}");
    &diagnostics[0]
}
