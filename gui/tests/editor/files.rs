use std::fs;
use std::path::Path;

use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use halfarrow_core::examples;
use halfarrow_core::model::{Model, parse_model};

use crate::user::{User, spot};

fn on_disk(path: &Path) -> Model {
    parse_model(&fs::read_to_string(path).unwrap()).0.unwrap()
}

fn type_path(user: &mut User, path: &Path) {
    user.fill("Path", path.to_str().unwrap());
}

#[test]
fn an_unfinished_graph_is_saved_and_opened_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_empty_canvas();
    user.place(Key::T, spot(0, 0));
    let drawn = user.model().clone();
    user.press_with(Modifiers::COMMAND, Key::S);
    type_path(&mut user, &folder.path().join("lever"));
    let path = folder.path().join("lever.bg.json");
    assert_eq!(on_disk(&path), drawn);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    user.press_with(Modifiers::COMMAND, Key::N);
    assert!(user.model().elements.is_empty());
    user.press_with(Modifiers::COMMAND, Key::O);
    type_path(&mut user, &path);
    assert_eq!(*user.model(), drawn);
}

#[test]
fn saving_takes_in_the_field_being_typed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("motor.bg.json");
    let mut user = User::with(parse_model(examples::find("dc-motor").unwrap().text).0.unwrap(), Some(path.clone()));
    user.click("R Ra");
    user.start_filling("Value", "7 ohm");
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(on_disk(&path).elements["Ra"].value, Some("7 ohm".into()));
}

#[test]
fn changes_are_not_lost_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_empty_canvas();
    user.place(Key::R, spot(0, 0));
    user.press_with(Modifiers::COMMAND, Key::N);
    user.click("Cancel");
    assert_eq!(user.model().elements.len(), 1);

    user.press_with(Modifiers::COMMAND, Key::N);
    user.click("Save");
    type_path(&mut user, &folder.path().join("no such folder/a.bg.json"));
    user.read("could not be saved");
    assert_eq!(user.model().elements.len(), 1);
    type_path(&mut user, &folder.path().join("a.bg.json"));
    assert_eq!((user.model().elements.len(), on_disk(&folder.path().join("a.bg.json")).elements.len()), (0, 1));

    user.place(Key::C, spot(0, 0));
    user.press_with(Modifiers::COMMAND, Key::N);
    user.click("Don't save");
    assert!(user.model().elements.is_empty());
}

#[test]
fn the_window_stays_open_while_it_has_changes() {
    let mut user = User::with_empty_canvas();
    let refuses_to_close = |user: &mut User| {
        user.window.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
        user.window.step();
        user.window.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose)
    };
    assert!(!refuses_to_close(&mut user));
    user.place(Key::R, spot(0, 0));
    assert!(refuses_to_close(&mut user));
    user.wait();
    user.read("Save your changes?");
}

#[test]
fn another_file_is_neither_opened_if_broken_nor_replaced_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("other.bg.json");
    let broken = r#"{"halfarrow": 1, "elements": {}, "bonds": [], "singals": {}}"#;
    fs::write(&path, broken).unwrap();
    let mut user = User::with_example("dc-motor");
    let motor = user.model().clone();

    user.press_with(Modifiers::COMMAND, Key::O);
    type_path(&mut user, &path);
    assert!(user.read("could not be opened").contains("singals"));
    user.press(Key::Escape);
    assert_eq!(*user.model(), motor);

    user.press_with(Modifiers::COMMAND, Key::S);
    type_path(&mut user, &path);
    assert_eq!(fs::read_to_string(&path).unwrap(), broken);
    user.click("Replace");
    assert_eq!(on_disk(&path), motor);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file.bg.json"), folder.path().join("link.bg.json"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let mut user = User::with(Model::default(), Some(link.clone()));
    user.place(Key::R, spot(0, 0));
    user.press_with(Modifiers::COMMAND, Key::S);
    assert!(link.is_symlink() && on_disk(&file).elements.len() == 1);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}
