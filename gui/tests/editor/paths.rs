//! The paths that are typed for a file, and the files that may not be written.

use std::fs;

use egui::{Event, Key, Modifiers};

use crate::files::{change_on_disk, motor_in, type_path};
use crate::user::{User, on_disk};

fn save_as(user: &mut User) {
    user.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
}

/// Key by key, over what the prompt has selected.
fn type_on(user: &mut User, text: &str) {
    text.chars().for_each(|letter| user.write(&letter.to_string()));
    user.press(Key::Enter);
}

#[test]
fn a_typed_full_path_replaces_the_folder_and_a_name_stays_in_it() {
    let [here, there] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let path = motor_in(here.path());
    let mut user = User::with(on_disk(&path), Some(path.clone()));
    save_as(&mut user);
    type_on(&mut user, there.path().join("far").to_str().unwrap());
    assert_eq!(on_disk(&there.path().join("far.bg.json")), on_disk(&path));
    save_as(&mut user);
    type_on(&mut user, "near");
    assert!(there.path().join("near.bg.json").is_file());

    user.click("File");
    user.click("Export as");
    user.click("The graph for Graphviz");
    type_on(&mut user, here.path().join("graph").to_str().unwrap());
    assert!(here.path().join("graph.dot").is_file());

    change_on_disk(&path, "DC motor", "Another");
    user.press_with(Modifiers::COMMAND, Key::O);
    user.window.input_mut().events.push(Event::Paste(format!("\"{}\"", path.display())));
    user.wait();
    user.press(Key::Enter);
    assert_eq!(user.model().name.as_deref(), Some("Another"));
}

#[test]
fn a_model_is_not_saved_over_data_or_over_a_part_that_it_reads() {
    let folder = tempfile::tempdir().unwrap();
    let part = r#"{"halfarrow": 1, "elements": {"in": {"type": "port"}, "R": {"type": "R"}}, "bonds": [["in", "R"]]}"#;
    let path = motor_in(folder.path());
    change_on_disk(&path, r#""type": "R", "value": "1 ohm""#, r#""type": "part.json""#);
    let files = [("part.json", part, "the model reads it"), ("bench.csv", "0,1\n1,2\n", "it holds data")];
    files.iter().for_each(|(name, text, _)| fs::write(folder.path().join(name), text).unwrap());
    let mut user = User::with(on_disk(&path), Some(path));
    save_as(&mut user);
    for (name, text, reason) in files {
        type_path(&mut user, &folder.path().join(name));
        user.read(reason);
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
}

#[test]
fn nothing_is_exported_over_a_model_or_a_file_that_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let model = fs::read_to_string(&path).unwrap();
    change_on_disk(&path, "\"speed\":", r#""load": {"type": "table", "file": "load.dot"}, "speed":"#);
    let files = [("load.dot", "0,1\n1,2\n", "has read it"), ("copy.dot", &model, "it holds a model")];
    files.iter().for_each(|(name, text, _)| fs::write(folder.path().join(name), text).unwrap());
    let mut user = User::with(on_disk(&path), Some(path));
    user.click("File");
    user.click("Export as");
    user.click("The graph for Graphviz");
    for (name, text, reason) in files {
        type_path(&mut user, &folder.path().join(name));
        user.read(reason);
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
}
