//! Other programs' files, in and out.

use egui::{Key, Modifiers};

use crate::user::{User, spot};

fn export(user: &mut User, entry: &str, path: &std::path::Path) {
    user.click("File");
    user.click("Export as");
    user.click(entry);
    user.fill("Path", path.to_str().unwrap());
}

#[test]
fn the_graph_is_exported_where_it_was_last_moved_to() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_empty_canvas();
    user.place(Key::R, spot(1, 1));
    user.wait();
    user.press(Key::ArrowRight);
    export(&mut user, "The graph for Graphviz", &folder.path().join("graph"));
    let [x, y] = user.model().layout.positions[0];
    assert!(std::fs::read_to_string(folder.path().join("graph.dot")).unwrap().contains(&format!("pos=\"{x},{}\"", -y)));
}

#[test]
fn bond_numbers_are_exported_while_they_are_shown() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_example("dc-motor");
    let has_last_number = |user: &mut User, name: &str| {
        export(user, "The graph as TikZ", &folder.path().join(name));
        std::fs::read_to_string(folder.path().join(name)).unwrap().contains("{7}")
    };
    assert!(!has_last_number(&mut user, "plain.tikz"));
    user.set_options("View", &["Bond numbers"]);
    assert!(has_last_number(&mut user, "numbered.tikz"));
}

#[test]
fn what_an_export_has_to_say_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_example("dc-motor");
    export(&mut user, "A MATLAB or Octave function", &folder.path().join("my-motor"));
    assert!(user.can_see("name it `my_motor.m`") && folder.path().join("my-motor.m").is_file());
}

#[test]
fn a_netlist_opens_as_an_unsaved_model_and_is_never_written_over() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_empty_canvas();
    let path = folder.path().join("rc.cir");
    let netlist = "Filter\nV1 in 0 5\nR1 in out 4k7\nC1 out 0 1u\n";
    std::fs::write(&path, netlist).unwrap();
    user.press_with(Modifiers::COMMAND, Key::O);
    user.fill("Path", path.to_str().unwrap());
    assert_eq!(user.model().elements.len(), 4);
    assert!(user.can_see("was imported") && user.can_see("as in LTspice"));
    user.press_with(Modifiers::COMMAND, Key::S);
    user.fill("Path", path.to_str().unwrap());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), netlist);
    assert!(folder.path().join("rc.cir.bg.json").is_file() && !user.can_see("was imported"));
}
