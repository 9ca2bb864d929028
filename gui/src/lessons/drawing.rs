//! Practice in drawing: the student is given a schematic, and draws its graph on the canvas.

use std::sync::Arc;

use egui::{DragValue, Panel, Ui};
use halfarrow_draw::scene::Scene;
use halfarrow_model::Model;
use halfarrow_workbench::teaching::{Level, Subject, blank_for, exercise, mark_graph};

use super::figure;
use super::practice::Marker;
use crate::analyser::Checked;
use crate::link::Link;
use crate::widgets::scrolled;

#[derive(Default)]
pub struct Drawing {
    subject: Subject,
    level: Level,
    /// The number of the next exercise, less one.
    done: u64,
    given: Option<(Arc<Model>, Scene)>,
    /// It is given once the blank for it has replaced the model, which the user may decline.
    pending: Option<Model>,
    /// For the editor to open.
    pub blank: Option<Model>,
    pub marks: Marker<Arc<Model>>,
}

impl Drawing {
    /// `checked` is `None` until the analysis has caught up with the document.
    pub fn show(&mut self, ui: &mut Ui, checked: Option<&Arc<Checked>>, link: &mut Link) {
        if let Some((_, scene)) = &self.given {
            let panel =
                Panel::left("given schematic").frame(egui::Frame::NONE).show_separator_line(false).resizable(false);
            panel.exact_size(0.58 * ui.available_width()).show(ui, |ui| {
                figure::show(ui, "The given schematic", scene, scene.bounds().unwrap_or_default(), &[]);
            });
        }
        egui::Frame::NONE.inner_margin(egui::vec2(10.0, 2.0)).show(ui, |ui| {
            scrolled(ui, |ui| {
                if let Some((reference, _)) = &self.given {
                    ui.label(
                        "Draw this system's bond graph on the canvas, and give each element the name of its part.",
                    );
                    let is_asked = ui.button("Check").accessible_name("Check the graph").clicked();
                    checked.into_iter().for_each(|checked| {
                        self.marks.show(ui, checked, link, (reference.clone(), is_asked), |checked, reference| {
                            Vec::from_iter(
                                reference.schematic.iter().map(|given| mark_graph(&reference, given, &checked.model)),
                            )
                        });
                    });
                    ui.separator();
                }
                self.choices(ui, checked.map(|checked| &*checked.model));
            });
        });
    }

    fn choices(&mut self, ui: &mut Ui, own: Option<&Model>) {
        ui.horizontal_wrapped(|ui| {
            ui.selectable_value(&mut self.subject, Subject::Circuit, "Circuits");
            ui.selectable_value(&mut self.subject, Subject::Mechanical, "Mechanics");
            ui.separator();
            for (level, title) in [(Level::Simple, "Simple"), (Level::Medium, "Medium"), (Level::Hard, "Hard")] {
                ui.selectable_value(&mut self.level, level, title);
            }
        });
        let mut chosen = None;
        ui.horizontal_wrapped(|ui| {
            let mut number = self.done + 1;
            let is_asked = ui.button("New exercise").clicked();
            let field = ui.add(DragValue::new(&mut number).range(1..=999_999).prefix("No. "));
            field
                .accessible_name("Number of the exercise")
                .on_hover_text("The same number gives the same exercise to everyone");
            self.done = if is_asked { number } else { number - 1 };
            chosen = is_asked.then(|| exercise(self.subject, self.level, number));
            if own.is_some_and(|own| own.schematic.is_some())
                && ui.button("Practise on this model's schematic").clicked()
            {
                chosen = own.cloned();
            }
        });
        if let Some(reference) = chosen {
            self.blank = Some(blank_for(&reference));
            self.pending = Some(reference);
        }
    }

    /// The editor has opened `model`. Returns whether that is the blank of an exercise.
    pub fn follow(&mut self, model: &Model) -> bool {
        let reference = self.pending.take().filter(|reference| blank_for(reference).name == model.name);
        self.given = reference.and_then(|reference| {
            let scene = figure::schematic_scene(&reference, reference.schematic.as_ref()?);
            Some((Arc::new(reference), scene))
        });
        self.marks = Marker::default();
        self.given.is_some()
    }
}
