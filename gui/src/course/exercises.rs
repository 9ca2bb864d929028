//! The choice of an exercise in drawing a graph from its schematic.

use egui::{Align, DragValue, Layout, Ui};
use halfarrow_model::Model;
use halfarrow_workbench::assignment::exercise_on;
use halfarrow_workbench::teaching::{Level, Subject, exercise};

use crate::theme;

#[derive(Default)]
pub struct Exercises {
    /// Whether it is shown beside a model that is no exercise.
    pub is_open: bool,
    subject: Subject,
    level: Level,
    /// The number of the next exercise, less one.
    done: u64,
    /// For the editor to open.
    pub chosen: Option<Model>,
}

impl Exercises {
    pub fn closed(self) -> Self {
        Self { is_open: false, ..self }
    }

    pub fn show(&mut self, ui: &mut Ui, own: &Model) {
        ui.horizontal(|ui| {
            ui.label(theme::strong("Drawing practice"));
            if self.is_open {
                self.is_open =
                    !ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.button("Close")).inner.clicked();
            }
        });
        ui.horizontal_wrapped(|ui| {
            ui.selectable_value(&mut self.subject, Subject::Circuit, "Circuits");
            ui.selectable_value(&mut self.subject, Subject::Mechanical, "Mechanics");
            ui.separator();
            for (level, title) in [(Level::Simple, "Simple"), (Level::Medium, "Medium"), (Level::Hard, "Hard")] {
                ui.selectable_value(&mut self.level, level, title);
            }
        });
        ui.horizontal_wrapped(|ui| {
            let mut number = self.done + 1;
            let is_asked = ui.button("New exercise").clicked();
            let field = ui.add(DragValue::new(&mut number).range(1..=999_999).prefix("No. "));
            field
                .accessible_name("Number of the exercise")
                .on_hover_text("The same number gives the same exercise to everyone");
            self.done = if is_asked { number } else { number - 1 };
            if is_asked {
                self.chosen = Some(exercise_on(&exercise(self.subject, self.level, number)));
            }
            let is_students = own.assignment.as_ref().is_some_and(|assignment| assignment.is_students());
            if own.schematic.is_some() && !is_students && ui.button("Practise on this model's schematic").clicked() {
                self.chosen = Some(exercise_on(own));
            }
        });
        ui.separator();
    }
}
