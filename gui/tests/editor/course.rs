//! Assignments, as a lecturer sets and marks them and as a student answers them.

use std::fs;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::learning::{stroke, strokes};
use crate::user::{User, on_disk};

fn reach(user: &mut User, label: &str) {
    user.window.query_all_by_label(label).last().unwrap_or_else(|| panic!("{label}")).scroll_to_me();
    user.wait();
    user.click(label);
}

fn add_task(user: &mut User, kind: &str) {
    reach(user, "Add a task");
    user.click(kind);
}

/// Into a field of several lines.
fn write_lines(user: &mut User, label: &str, text: &str) {
    user.start_filling(label, text);
    user.press(Key::Tab);
}

#[test]
fn an_assignment_is_set_answered_in_part_recovered_handed_in_and_marked() {
    let folder = tempfile::tempdir().unwrap();
    let [home, class] = ["home", "class"].map(|name| folder.path().join(name));
    let [handout, mine] = [folder.path().join("week1.bg.json"), class.join("mine.bg.json")];
    fs::create_dir(&class).unwrap();

    let mut lecturer = User::with_example("series-rlc");
    lecturer.click("Learn");
    lecturer.click("Set an assignment");
    write_lines(&mut lecturer, "Statement", "A circuit rings.");
    lecturer.click("Graded");
    lecturer.click("Vary");
    lecturer.click("R");
    lecturer.fill("Variation of R", "30 ohm; 50 ohm");
    ["Causality", "State equations", "Number"].into_iter().for_each(|kind| add_task(&mut lecturer, kind));
    lecturer.read("This cannot be marked: it has no value");
    write_lines(&mut lecturer, "Question of task 3", "The first current's slope is V/L. What is L/R?");
    lecturer.fill("Value of task 3", "L/R");
    lecturer.read("The answer at the model's values: 0.00025 s");
    lecturer.fill("Marks of task 2", "4");
    lecturer.click("Hand out…");
    lecturer.fill("Path", handout.to_str().unwrap());
    let text = fs::read_to_string(&handout).unwrap();
    assert!(!text.contains("\"L/R\"") && !text.contains("10,000 rad/s"), "{text}");

    let mut student = User::at_home(&home, Some(&handout));
    student.read("A circuit rings.");
    student.fill("Your name or number", "20417");
    let ohms: f64 = student.read("Your values: R = ")[17..19].parse().unwrap();
    assert!(
        strokes(&student) == 0 && !["der(", "Check", "2 states", "Plot of"].iter().any(|text| student.can_see(text))
    );
    for (bond, end) in [(1, "1 loop"), (2, "1 loop"), (3, "I L"), (4, "1 loop")] {
        stroke(&mut student, bond, end);
    }
    student.click("File");
    student.click("Write a report…");
    student.read("That would give away a task");
    student.start_filling("Answer 2", "q4' = p3/");
    student.read("This cannot be read yet");
    student.write("I3");
    student.must_see(r"\dot{q}_{4} = \frac{p_{3}}{I_{3}}");
    let typed = student.model().clone();
    drop(student);

    let mut student = User::at_home(&home, None);
    student.click("Recover");
    assert_eq!(student.model().assignment, typed.assignment);
    assert_eq!(strokes(&student), 4);
    student.start_filling("Answer 3", "1");
    student.write(" s");
    student.press(Key::Enter);
    student.undo();
    assert_eq!(student.model().assignment, typed.assignment);
    student.fill("Answer 3", &format!("{:.0} µs", 1e4 / ohms));
    student.press_with(Modifiers::COMMAND, Key::Q);
    student.click("Cancel");
    reach(&mut student, "Save to hand in…");
    student.fill("Path", mine.to_str().unwrap());
    assert_eq!(on_disk(&mine).assignment.unwrap().student, "20417");

    fs::write(class.join("broken.bg.json"), "{").unwrap();
    lecturer.click("Mark a folder…");
    lecturer.fill("Path", class.to_str().unwrap());
    assert_eq!(lecturer.texts_after("20417"), ["4"]);
    lecturer.read("not marked: syntax");
    let gradebook = fs::read_to_string(class.join("marks/marks.csv")).unwrap();
    assert!(gradebook.contains("20417,mine.bg.json,1,2,1,4,6,"), "{gradebook}");
}

#[test]
fn a_lab_opens_from_the_menu_and_shows_its_results_as_they_are_earned() {
    let home = tempfile::tempdir().unwrap();
    let mut user = User::at_home(home.path(), None);
    user.click("Learn");
    user.click("Lab 2: Why does charging lose half the energy?");
    assert!(user.can_see("would give away a task") && !user.can_see("Plot of the run") && !user.can_see("Give up"));
    user.fill("Answer 1", "1 C");
    user.read("off by a power of ten");
    user.fill("Answer 1", "1 mC");
    user.read("C·V = 1 mC.");
    user.fill("Answer 2: V", "5 mJ");
    assert!(!user.can_see("Plot of the run"));
    reach(&mut user, "Give up: task 2");
    user.read("Plot of the run");

    user.click("R R");
    user.press(Key::Delete);
    reach(&mut user, "Restore the given model");
    assert!(
        user.model().elements.contains_key("R") && user.model().assignment.as_ref().unwrap().answer("charge").is_some()
    );

    // The work goes on where it was left.
    let reopened = User::with(user.model().clone(), None);
    reopened.read("Task 1 is right");
    reopened.read("Plot of the run");
}

#[test]
fn practice_is_unsaved_work_once_it_has_an_answer() {
    let mut user = User::with_example("series-rlc");
    let practise = |user: &mut User| ["Learn", "Practise"].into_iter().for_each(|label| user.click(label));
    practise(&mut user);
    user.click("Learn");
    user.click("Step through a derivation");
    user.read("would give away a task");
    user.click("Examples");
    user.click("Quarter car");
    practise(&mut user);
    user.fill("Answer 3", "1/s");
    user.press_with(Modifiers::COMMAND, Key::Q);
    user.read("Save your changes?");
}
