//! Nothing heavy starts unasked.

use std::time::Duration;

use egui_kittest::kittest::Queryable;
use halfarrow_gui::Editor;
use halfarrow_model::{Bond, Element, Kind, Model};

use crate::results::CHARGING;
use crate::user::User;

const OFFER: &str = "Work it out";

/// Each section has a resistor in series and a capacitor across, and so one state.
pub fn ladder(sections: usize) -> Model {
    let mut model = Model::default();
    let mut add = |name: &str, kind, value: Option<&str>, after: Option<&str>, at: [usize; 2]| {
        model.elements.insert(name.into(), Element { value: value.map(Into::into), ..Element::new(kind) });
        model.bonds.extend(after.map(|after| Bond::new(after, name)));
        model.layout.positions.insert(name.into(), at.map(|step| 100.0 * step as f64));
    };
    add("n0", Kind::Se, Some("1"), None, [0, 0]);
    for k in 1..=sections {
        let [series, node] = [format!("s{k}"), format!("n{k}")];
        add(&series, Kind::One, None, Some(&format!("n{}", k - 1)), [2 * k - 1, 0]);
        add(&node, Kind::Zero, None, Some(&series), [2 * k, 0]);
        add(&format!("R{k}"), Kind::R, Some("1"), Some(&series), [2 * k - 1, 1]);
        add(&format!("C{k}"), Kind::C, Some("1"), Some(&node), [2 * k, 1]);
    }
    model.simulation.stop = Some("0.1".into());
    model
}

fn offers(user: &User) -> usize {
    user.window.query_all_by_label(OFFER).count()
}

#[test]
fn a_large_model_has_its_equations_and_offers_the_rest() {
    let mut user = User::with(ladder(401), None);
    user.read("der(C1.q) = ");
    assert!(offers(&user) == 2 && !user.can_see("(s)/") && !user.can_see("Plot of the run"));
    for tab in ["Bode", "Nyquist", "Poles", "Step", "Modes", "Locus", "Energy", "Details", "Plot"] {
        user.window.get_all_by_label(tab).last().unwrap().click();
        user.wait();
        assert_eq!(offers(&user), 2, "{tab}");
    }
    user.set_options("Options of the equations", &["Characteristic polynomial"]);
    assert_eq!(offers(&user), 3);
    user.click(OFFER);
    assert!(offers(&user) == 2 && user.can_see("Plot of the run"));
}

#[test]
fn work_that_outlasts_its_time_is_given_up_and_offered() {
    let endless = CHARGING.replace(r#""stop": 2"#, r#""stop": 2, "solver": "rk4", "step": 1e-8"#);
    let mut user = User::with_empty_canvas();
    Editor::limit_unasked_work(&user.window.ctx, Duration::from_millis(500));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("endless.bg.json");
    std::fs::write(&path, endless).unwrap();
    let context = user.window.ctx.clone();
    user.window.state_mut().open(&context, path);
    user.wait();
    user.read("Stopped, since it takes a while");

    user.window.get_by_label("Work it all out").click();
    user.window.run_steps(3);
    std::thread::sleep(Duration::from_millis(1000));
    user.window.run_steps(3);
    assert!(user.can_see("Progress"), "now that it is asked for, it goes on");
}

#[test]
fn what_was_asked_for_and_proved_quick_follows_the_edits() {
    let mut user = User::with_text(CHARGING);
    Editor::limit_unasked_work(&user.window.ctx, Duration::ZERO);
    user.click("R R");
    user.fill("Value", "2 kohm");
    user.click("Work it all out");
    user.fill("Value", "4 kohm");
    assert!(!user.can_see("Work it all out") && user.can_see("Plot of the run"));
}
