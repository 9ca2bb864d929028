//! A model reopens as it was left.

use std::fs;
use std::path::{Path, PathBuf};

use egui::{Key, Modifiers};

use crate::analysis::{LINEAR, RLC};
use crate::user::{User, on_disk};

const SAMPLE: &str = include_str!("../../../tests/samples/view-2.bg.json");
const QUESTION: &str = "Save your changes?";

fn written(folder: &Path, text: &str) -> PathBuf {
    let path = folder.join("model.bg.json");
    fs::write(&path, text).unwrap();
    path
}

fn open(path: &Path) -> User {
    User::with(on_disk(path), Some(path.into()))
}

fn save(user: &mut User) {
    user.press_with(Modifiers::COMMAND, Key::S);
}

fn is_unsaved(user: &mut User) -> bool {
    user.press_with(Modifiers::COMMAND, Key::O);
    let is_asked = user.can_see(QUESTION);
    user.click("Cancel");
    is_asked
}

fn choose_output(user: &mut User, name: &str) {
    user.click("Output");
    user.fill("Variable or expression", name);
}

#[test]
fn variables_ends_tabs_sliders_and_a_study_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(folder.path(), RLC);
    let mut user = open(&path);
    choose_output(&mut user, "R.e");
    user.set_options("Variables…", &["R.f"]);
    user.set_options(LINEAR, &["Sensitivity to", "R"]);
    ["Matrices", "Sliders", "Study", "Add a name…", "Pick V"].into_iter().for_each(|label| user.click(label));
    user.start_filling("Measures", "final(C.e)");
    user.start_filling("Stop time", "40 s");
    save(&mut user);

    let mut user = open(&path);
    assert!(!is_unsaved(&mut user) && !user.can_see("runs of"), "opening changes nothing, and runs no study");
    user.must_see("Slider of R");
    user.click("Run the study");
    // The capacitor ends at the supply's voltage, which goes from a half to twice the model's.
    user.must_see("4 runs of 40 s");
    user.must_see("1.5");
    user.click("Plot");
    user.read("R.e(s)/V(s) = R*C*s/(L*C*s^2 + R*C*s + 1)");
    user.read("S_R(s) =");
    user.read("A = ");
    user.read("R.f");
}

#[test]
fn the_sample_opens_whole_and_is_saved_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(folder.path(), SAMPLE);
    let mut user = open(&path);
    assert!(!user.can_see("could not be read"));
    user.read("Evaluations");
    user.must_see("Slider of b");
    save(&mut user);
    assert_eq!(fs::read_to_string(&path).unwrap(), SAMPLE.replace('\r', ""));
    user.click("Transfer");
    user.read("spring.q(s)/F(s)");
    user.click("Study");
    user.click("Run the study");
    user.must_see("0.4");
}

#[test]
fn a_choice_is_an_unsaved_change_but_no_step_to_undo_and_a_tab_is_neither() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(folder.path(), RLC);
    let mut user = open(&path);
    ["Bode", "Locus", "Sliders", "Energy"].into_iter().for_each(|label| user.click(label));
    assert!(!is_unsaved(&mut user));
    ["Transfer", "Close window", "Plot"].into_iter().for_each(|label| user.click(label));
    save(&mut user);
    assert_eq!(on_disk(&path).format_version(), 1, "the view is as it began");

    user.click("R R");
    user.fill("Value", "4 ohm");
    choose_output(&mut user, "R.e");
    user.undo();
    assert_eq!(user.model().elements["R"].value, Some("3 ohm".into()));
    user.read("R.e(s)/V(s)");
    assert!(is_unsaved(&mut user));
    save(&mut user);
    assert!(!is_unsaved(&mut user) && on_disk(&path).format_version() == 2);

    let mut example = User::with_text(RLC);
    choose_output(&mut example, "R.e");
    assert!(!is_unsaved(&mut example), "it has no file to keep the choice in");
}

#[test]
fn choices_survive_a_crash() {
    let home = tempfile::tempdir().unwrap();
    let path = written(home.path(), RLC);
    choose_output(&mut User::at_home(home.path(), Some(&path)), "L.e");
    let mut user = User::at_home(home.path(), None);
    user.click("Recover");
    user.read("L.e(s)/V(s)");
    assert!(is_unsaved(&mut user));
}

#[test]
fn a_rename_reaches_every_choice_and_no_unit() {
    let folder = tempfile::tempdir().unwrap();
    let view = r#""view": {"shown": {"sliders": {"m": 3.0}}, "transfer": {"output": "m.f"}, "run": {"outputs": ["2*m.p"]},
        "study": {"measures": "max(m.f, target=1 m/s)", "free": "m = 1 kg : 3 kg\nb = 1 N*s/m : 20 N*s/m",
        "constraints": "max(m.f) <= 1 m/s", "bounds": [{"name": "m"}]}}}"#;
    let path = written(folder.path(), &(SAMPLE.split("\"view\"").next().unwrap().to_owned() + view));
    let mut user = open(&path);
    user.click("I m");
    // It is saved in the same frame as the rename, before the analysis has seen that.
    user.start_filling("Name", "mass");
    save(&mut user);
    let sections = on_disk(&path).view.sections;
    assert_eq!(sections["shown"]["sliders"]["mass"], 3.0);
    assert_eq!([&sections["transfer"]["output"], &sections["run"]["outputs"][0]], ["mass.f", "2*mass.p"]);
    let study = &sections["study"];
    assert_eq!([&study["measures"], &study["constraints"]], ["max(mass.f, target=1 m/s)", "max(mass.f) <= 1 m/s"]);
    assert_eq!([&study["free"], &study["bounds"][0]["name"]], ["mass = 1 kg : 3 kg\nb = 1 N*s/m : 20 N*s/m", "mass"]);
    assert!(!is_unsaved(&mut user));
    user.undo();
    user.read("m.f(s)/F(s)");
}

#[test]
fn names_that_the_model_has_lost_are_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let view = r#"{"view": {"shown": {"sliders": {"gone": 1}, "locus": ["gone", [1, 2]]},
        "equations": {"outputs": ["gone.e"], "options": {"kept": ["gone", "R"]}},
        "transfer": {"input": "gone", "output": "2*gone.e", "parameter": "gone", "question": {"sensitivities": ["gone"]}},
        "run": {"outputs": ["gone.f", "gone", "C.e - gone.e"]}},"#;
    let mut user = open(&written(folder.path(), &RLC.replacen('{', view, 1)));
    user.read("C.e(s)/V(s) = 1/(L*C*s^2 + R*C*s + 1)");
    user.must_see("Plot of the run");
    assert!(!user.can_see("gone") && !is_unsaved(&mut user));
}

#[test]
fn a_view_that_cannot_be_read_is_reported_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(folder.path(), &SAMPLE.replace("\"modes\"", "\"nodes\""));
    let mut user = open(&path);
    user.read("could not be read: unknown variant `nodes`");
    user.read("(s)/F(s)");
    save(&mut user);
    assert_eq!(on_disk(&path).view.sections["shown"]["transfer"], "nodes");
}

#[test]
fn a_view_that_another_program_writes_is_taken_up() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = open(&written(folder.path(), RLC));
    written(folder.path(), &RLC.replacen('{', r#"{"view": {"transfer": {"output": "L.e"}},"#, 1));
    user.wait_until(|user| user.can_see("L.e(s)/V(s)"));
    assert!(!is_unsaved(&mut user));
}
