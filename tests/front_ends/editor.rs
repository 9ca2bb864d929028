//! What the editor copies and writes, beside the command line and the API.

#[expect(dead_code, reason = "the editor's own tests use the rest")]
#[path = "../../gui/tests/editor/user.rs"]
mod user;

use egui::Key;
use halfarrow::jobs::*;
use serde_json::Value;

use self::user::User;
use crate::{Bench, RLC};

const LINEAR: &str = "Options of the linear analysis";
const RUN: &str = "Options of the run";

fn copied_json(user: &mut User, menu: &str) -> Value {
    user.click(menu);
    serde_json::from_str(&user.copy("Copy all as JSON")).unwrap()
}

fn saved(user: &mut User, bench: &Bench, entries: &[&str], name: &str) -> String {
    entries.iter().for_each(|entry| user.click(entry));
    user.fill("Path", bench.path(name).to_str().unwrap());
    std::fs::read_to_string(bench.path(name)).unwrap()
}

fn csv<J: Job<Answer: Tabular>>(bench: &Bench, job: &J) -> String {
    let mut bytes = Vec::new();
    bench.ask(job).write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn equations_and_linear_analysis() {
    let bench = Bench::new();
    let mut user = User::with_text(RLC);
    user.set_options("Options of the equations", &["Kind of states", "Efforts and flows"]);
    let job = Equations { view: View { states: States::Power, ..View::default() }, ..Equations::default() };
    assert_eq!(copied_json(&mut user, "Options of the equations"), bench.agree("equations --states power", &job));

    let ends = Ends::one("V", "C.e");
    user.set_options(LINEAR, &["Sensitivity to", "R"]);
    let job = Transfer { ends: ends.clone(), sensitivities: vec!["R".into()], ..Transfer::default() };
    assert_eq!(copied_json(&mut user, LINEAR), bench.agree("tf --input V --output C.e --sensitivity R", &job));
    user.click("Bode");
    assert_eq!(
        copied_json(&mut user, LINEAR),
        bench.agree("bode --input V --output C.e", &Bode { ends, ..Bode::default() })
    );
    user.click("Modes");
    let job = Linearize { outputs: vec!["C.e".into()], ..Linearize::default() };
    assert_eq!(copied_json(&mut user, LINEAR), bench.agree("linearize --output C.e", &job));
}

#[test]
fn a_run_a_sweep_and_a_report() {
    let bench = Bench::new();
    let mut user = User::with_text(RLC);
    let rows = bench.print("simulate");
    assert_eq!(csv(&bench, &Simulate::default()), rows);
    assert_eq!(saved(&mut user, &bench, &[RUN, "Export as CSV…"], "run.csv"), rows);

    let page = saved(&mut user, &bench, &["File", "Write a report…"], "page.html");
    assert!(page == bench.print("report -o -"));
    assert!(page.as_bytes() == bench.ask(&Report::default()).record().unwrap().bytes);

    user.click("Study");
    ["Add a name…", "Pick R"].into_iter().for_each(|label| user.click(label));
    user.start_filling("Low end of R", "1");
    user.start_filling("High end of R", "4");
    user.start_filling("Measures", "max(C.e)");
    user.click("Run the study");
    let rows = bench.print("sweep --vary R=1:4:4 --measure max(C.e)");
    let job = Sweep {
        ranges: vec!["R=1:4:4".parse().unwrap()],
        measures: vec!["max(C.e)".parse().unwrap()],
        ..Sweep::default()
    };
    assert_eq!(csv(&bench, &job), rows);
    assert_eq!(saved(&mut user, &bench, &[RUN, "Export as CSV…"], "sweep.csv"), rows);
}

#[test]
fn a_sankey_interval_that_starts_between_rows() {
    let bench = Bench::new();
    let mut user = User::with_text(RLC);
    ["Energy", "Sankey", "Sankey from"].into_iter().for_each(|label| user.click(label));
    // The nearest row is at 2.5 ms.
    user.write("3.3 ms");
    user.press(Key::Enter);
    user.click(RUN);
    let copied = user.copy("Copy all as text").replace('−', "-");
    assert!(copied.starts_with("From t = 3.30 ms to 5.00 s"), "{copied}");
    assert!(bench.print("energy --between 3.3ms 5").ends_with(&copied));
    assert!(bench.ask(&Energy { between: Some([0.0033, 5.0]), ..Energy::default() }).text().ends_with(&copied));
}
