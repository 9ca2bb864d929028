//! The start page, and what is remembered between starts.

use std::fs;

use egui::{Key, Modifiers, Theme};
use egui_kittest::kittest::{NodeT, Queryable};
use halfarrow_model::examples;

use crate::files::{motor_in, type_path};
use crate::user::{User, on_disk};

#[test]
fn the_start_page_opens_an_example_and_can_be_left_again() {
    let home = tempfile::tempdir().unwrap();
    let mut user = User::at_home(home.path(), None);
    examples::all().iter().for_each(|example| _ = user.read(&example.title()));
    let title = examples::find("dc-motor").unwrap().title();
    user.click(&title);
    user.read("R Ra");
    user.press_with(Modifiers::COMMAND, Key::A);
    user.click("File");
    user.click("Start page");
    // Keys must not reach the model that is out of sight.
    user.press(Key::Delete);
    user.click(&format!("Back to {title}"));
    user.read("R Ra");
}

#[test]
fn the_files_of_every_window_are_listed_latest_first() {
    let home = tempfile::tempdir().unwrap();
    let motor = motor_in(home.path());
    let copy = home.path().join("copy.bg.json");
    let mut early = User::at_home(home.path(), None);
    drop(User::at_home(home.path(), Some(&motor)));
    early.click("New model");
    early.press_with(Modifiers::COMMAND, Key::S);
    type_path(&mut early, &copy);

    let mut user = User::at_home(home.path(), None);
    assert!(user.place_of("copy.bg.json").y < user.place_of("motor.bg.json").y);
    fs::remove_file(&copy).unwrap();
    user.click("copy.bg.json");
    user.read("there is no such file");
    user.press(Key::Escape);
    user.click("motor.bg.json");
    assert_eq!(*user.model(), on_disk(&motor));
}

#[test]
fn the_theme_and_the_scale_are_remembered() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("preferences.json"), "{ damaged").unwrap();
    let look =
        |user: &User| (user.window.ctx.options(|options| options.theme_preference), user.window.ctx.zoom_factor());
    let mut user = User::at_home(home.path(), None);
    user.click("View");
    user.click("Light");
    user.press_with(Modifiers::COMMAND, Key::Plus);
    assert_eq!(look(&user), (Theme::Light.into(), 1.1));
    assert_eq!(look(&User::at_home(home.path(), None)), (Theme::Light.into(), 1.1));
}

#[test]
fn the_choices_for_the_canvas_are_remembered() {
    let home = tempfile::tempdir().unwrap();
    let motor = motor_in(home.path());
    for was_on in [false, true] {
        let mut user = User::at_home(home.path(), Some(&motor));
        user.click("View");
        let is_on = user.window.get_by_label("Bond numbers").accesskit_node().toggled() == Some(true.into());
        assert_eq!(is_on, was_on);
        user.click("Bond numbers");
    }
}

#[test]
fn the_panels_keep_their_shares_at_another_scale() {
    let mut user = User::with_example("dc-motor");
    let shares = |user: &User| {
        let at = user.place_of("Enlarge the linear analysis");
        let window = user.window.ctx.content_rect();
        [at.x / window.width(), user.place_of("Time").y / window.height()]
    };
    let before = shares(&user);
    user.window.set_size(egui::vec2(1024.0, 576.0));
    user.wait();
    assert!(shares(&user).iter().zip(before).all(|(now, then)| (now - then).abs() < 0.06), "{before:?}");
    user.window.set_size(egui::vec2(1366.0, 768.0));
    user.wait();
    assert_eq!(shares(&user), before);
}
