use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use halfarrow_model::{Model, examples, parse_model, write_model};

use crate::user::{User, on_disk, spot};

pub fn type_path(user: &mut User, path: &Path) {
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
    let file = folder.path().join("file.bg.json");
    let link = folder.path().join("link.bg.json");
    fs::write(&file, write_model(&Model::default())).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let mut user = User::with(Model::default(), Some(link.clone()));
    user.place(Key::R, spot(0, 0));
    user.press_with(Modifiers::COMMAND, Key::S);
    assert!(link.is_symlink() && on_disk(&file).elements.len() == 1);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

pub fn motor_in(folder: &Path) -> PathBuf {
    let path = folder.join("motor.bg.json");
    fs::write(&path, examples::find("dc-motor").unwrap().text).unwrap();
    path
}

/// As most programs save: a new file takes the old one's place.
pub fn change_on_disk(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    let draft = path.with_extension("tmp");
    assert!(text.contains(old));
    fs::write(&draft, text.replacen(old, new, 1)).unwrap();
    fs::rename(draft, path).unwrap();
}

pub fn value(model: &Model, element: &str) -> String {
    model.elements[element].value.as_ref().unwrap().to_string()
}

pub fn set_resistance(user: &mut User, text: &str) {
    user.click("R Ra");
    user.fill("Value", text);
}

#[test]
fn one_change_is_one_line_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.bg.json");
    fs::write(&path, include_str!("../../../tests/samples/format-1.bg.json")).unwrap();
    let mut user = User::with(on_disk(&path), Some(path.clone()));
    user.fill("Title", "First");
    user.press_with(Modifiers::COMMAND, Key::S);
    let first = fs::read_to_string(&path).unwrap();
    // The first edit adds the positions that were automatic, and nothing else may differ from the sample.
    let sample = include_str!("../../../tests/samples/format-1.bg.json").lines();
    let mut saved = first.lines().map(|line| line.trim_end_matches(','));
    for line in sample.filter(|line| !line.contains("Every key")) {
        assert!(saved.any(|saved| saved == line.trim_end_matches(',')), "{line} is lost or out of order in {first}");
    }
    user.fill("Value of k0", "30 N/m");
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(&path).unwrap(), first.replace("25 N/m", "30 N/m"));
}

#[test]
fn a_file_changed_by_another_program_is_followed_and_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let mut user = User::with(on_disk(&path), Some(path.clone()));
    user.click("R Ra");
    user.click_at(user.field("Value").rect().center());
    change_on_disk(&path, "1 ohm", "5 ohm");
    user.wait_until(|user| user.can_see("was loaded again"));
    // The field that had the keyboard must not hand its old text back.
    user.press(Key::Enter);
    assert_eq!(value(user.model(), "Ra"), "5 ohm");
    user.undo();
    assert_eq!([value(user.model(), "Ra"), value(&on_disk(&path), "Ra")], ["1 ohm", "5 ohm"]);
}

#[test]
fn changes_on_both_sides_are_the_users_to_choose_between() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let mut user = User::with(on_disk(&path), Some(path.clone()));
    set_resistance(&mut user, "2 ohm");
    change_on_disk(&path, "1 ohm", "5 ohm");
    user.wait_until(|user| user.can_see("you have unsaved changes"));
    user.press_with(Modifiers::COMMAND, Key::S);
    user.read("Overwrite the other changes?");
    user.click("Cancel");
    assert_eq!([value(user.model(), "Ra"), value(&on_disk(&path), "Ra")], ["2 ohm", "5 ohm"]);
    user.click("Load the file");
    assert_eq!(value(user.model(), "Ra"), "5 ohm");

    user.undo();
    change_on_disk(&path, "5 ohm", "6 ohm");
    user.wait_until(|user| user.can_see("Keep mine"));
    user.click("Keep mine");
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(value(&on_disk(&path), "Ra"), "2 ohm");
    assert!(!user.can_see("changed on disk"));
}

#[test]
fn a_file_that_is_broken_or_deleted_leaves_the_model_as_unsaved_work() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let motor = on_disk(&path);
    let mut user = User::with(motor.clone(), Some(path.clone()));
    change_on_disk(&path, "\"signals\"", "\"singals\"");
    let broken = fs::read_to_string(&path).unwrap();
    let line = 1 + broken.lines().position(|line| line.contains("singals")).unwrap();
    user.wait_until(|user| user.can_see(&format!("cannot be read now.\nLine {line}: ")));
    user.press_with(Modifiers::COMMAND, Key::S);
    user.click("Cancel");
    assert_eq!(fs::read_to_string(&path).unwrap(), broken);

    fs::remove_file(&path).unwrap();
    user.wait_until(|user| user.can_see("moved or deleted"));
    user.press_with(Modifiers::COMMAND, Key::N);
    user.press(Key::Enter);
    assert_eq!(on_disk(&path), motor);
}

#[test]
fn a_data_file_is_read_again_when_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    change_on_disk(&path, "\"speed\":", r#""load": {"type": "table", "file": "load.csv"}, "speed":"#);
    let mut user = User::with(on_disk(&path), Some(path));
    user.read("there is no such file");
    fs::write(folder.path().join("load.csv"), "0,1\n1,2\n").unwrap();
    user.wait_until(|user| user.can_see("2 states"));
}

#[test]
fn a_model_that_differs_from_its_file_starts_unsaved() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let mut model = on_disk(&path);
    model.elements["Ra"].value = Some("9 ohm".into());
    let mut user = User::with(model, Some(path));
    user.press_with(Modifiers::COMMAND, Key::N);
    user.read("Save your changes?");
}

#[test]
fn a_file_is_picked_from_the_list_of_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lab")).unwrap();
    let path = motor_in(&folder.path().join("lab"));
    let mut user = User::with_empty_canvas();
    user.press_with(Modifiers::COMMAND, Key::O);
    type_path(&mut user, folder.path());
    user.click(&format!("lab{}", std::path::MAIN_SEPARATOR));
    user.click("motor.bg.json");
    assert_eq!(*user.model(), on_disk(&path));
}

#[test]
fn a_window_with_a_watched_file_and_a_caret_asks_for_no_frames() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let mut user = User::at_home(folder.path(), Some(&path));
    set_resistance(&mut user, "2 ohm");
    user.start_filling("Value", "3");
    user.window.remove_cursor();
    user.window.run_steps(40);
    assert_eq!(user.window.output().viewport_output[&ViewportId::ROOT].repaint_delay, std::time::Duration::MAX);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_file_is_opened_once_the_changes_are_settled() {
    let folder = tempfile::tempdir().unwrap();
    let path = motor_in(folder.path());
    let picture = folder.path().join("picture.png");
    fs::write(&picture, b"\x89PNG").unwrap();
    let mut user = User::with_empty_canvas();
    let drop = |user: &mut User, path: &Path| {
        user.window.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
        user.wait();
    };
    drop(&mut user, &picture);
    user.read("The picture cannot be read");
    let other = picture.with_extension("zip");
    fs::rename(&picture, &other).unwrap();
    drop(&mut user, &other);
    user.read("not valid JSON");
    user.press(Key::Escape);
    user.start_filling("Title", "Half typed");
    drop(&mut user, &path);
    assert_eq!(user.model().name.as_deref(), Some("Half typed"));
    user.click("Don't save");
    assert_eq!(*user.model(), on_disk(&path));
}

#[test]
fn a_file_that_is_no_model_is_reported_in_the_window_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.bg.json");
    std::fs::write(&path, "{\"halfarrow\": 1,\n\"elements\": {]}").unwrap();
    let mut user = User::at_home(folder.path(), None);
    let context = user.window.ctx.clone();
    user.window.state_mut().open(&context, path);
    user.wait();
    user.read("line 2");
}
