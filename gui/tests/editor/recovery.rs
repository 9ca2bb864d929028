//! A window that is dropped with no chance to ask stands for a crash.

use std::fs;
use std::path::Path;

use egui::{Key, Modifiers};

use crate::files::{change_on_disk, motor_in, set_resistance, value};
use crate::user::{User, on_disk, spot};

const OFFER: &str = "Recover unsaved work?";

fn files_kept(home: &Path) -> usize {
    fs::read_dir(home.join("unsaved")).map_or(0, Iterator::count)
}

fn drawing(home: &Path, key: Key) -> User {
    let mut user = User::at_home(home, None);
    assert!(!user.can_see(OFFER));
    user.click("New model");
    user.place(key, spot(0, 0));
    user
}

#[test]
fn an_untitled_drawing_comes_back_after_each_crash_until_it_is_given_up() {
    let home = tempfile::tempdir().unwrap();
    let drawn = drawing(home.path(), Key::T).model().clone();
    for _ in 0..2 {
        let mut user = User::at_home(home.path(), None);
        user.read("1 element, ");
        user.click("Recover");
        assert_eq!(*user.model(), drawn);
    }
    let mut user = User::at_home(home.path(), None);
    user.click("Later");
    user.click("File");
    user.click("Recover unsaved work…");
    user.click("Recover");
    user.press_with(Modifiers::COMMAND, Key::Q);
    user.click("Don't save");
    drop(user);
    assert_eq!(files_kept(home.path()), 0);
}

#[test]
fn recovered_work_is_an_unsaved_change_to_its_file() {
    let home = tempfile::tempdir().unwrap();
    let path = motor_in(home.path());
    set_resistance(&mut User::at_home(home.path(), Some(&path)), "2 ohm");
    let mut user = User::at_home(home.path(), None);
    user.read(path.to_str().unwrap());
    user.click("Recover");
    assert_eq!([value(user.model(), "Ra"), value(&on_disk(&path), "Ra")], ["2 ohm", "1 ohm"]);
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(value(&on_disk(&path), "Ra"), "2 ohm");
    user.wait_until(|_| files_kept(home.path()) == 0);
}

#[test]
fn recovered_work_does_not_wipe_out_what_was_saved_since() {
    let home = tempfile::tempdir().unwrap();
    let path = motor_in(home.path());
    set_resistance(&mut User::at_home(home.path(), Some(&path)), "2 ohm");
    change_on_disk(&path, "0.5 H", "3 H");
    let mut user = User::at_home(home.path(), Some(&path));
    user.click("Recover");
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(value(&on_disk(&path), "La"), "3 H");
    user.click("Overwrite");
    assert_eq!([value(&on_disk(&path), "La"), value(&on_disk(&path), "Ra")], ["0.5 H", "2 ohm"]);
}

#[test]
fn each_window_has_its_own_copy_and_only_one_window_gets_it() {
    let home = tempfile::tempdir().unwrap();
    let mut first = drawing(home.path(), Key::R);
    first.wait_until(|_| files_kept(home.path()) == 2);
    let second = drawing(home.path(), Key::C);
    let drawn = second.model().clone();
    drop(second);

    let [mut quick, mut slow] = [(); 2].map(|()| User::at_home(home.path(), None));
    assert_eq!(quick.texts().iter().filter(|text| *text == "Recover").count(), 1);
    quick.click("Recover");
    assert_eq!(*quick.model(), drawn);
    slow.click("Recover");
    slow.read("Another window has taken it");
    drop((first, quick, slow));

    let mut user = User::at_home(home.path(), None);
    user.click("Discard");
    assert_eq!(files_kept(home.path()), 2);
    user.click("Discard");
    assert!(files_kept(home.path()) == 0 && !user.can_see(OFFER));
}

#[test]
fn the_user_is_told_when_no_copy_can_be_kept() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("unsaved"), "a file is in the way").unwrap();
    let mut user = drawing(home.path(), Key::R);
    user.wait_until(|user| user.can_see("would not survive a crash"));
    fs::remove_file(home.path().join("unsaved")).unwrap();
    user.place(Key::C, spot(1, 0));
    user.wait_until(|user| !user.can_see("would not survive a crash"));
}
