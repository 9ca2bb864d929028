//! The panel for learning, which takes the place of the results.

mod construction;
mod derivation;
pub mod figure;
mod stepper;
mod strokes;

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Align, Button, CentralPanel, Frame, Layout, Ui};
use halfarrow_core::graph::{BondId, ElementId, Graph};
use halfarrow_draw::diagram::{End, Overlay};
use halfarrow_model::edit::Selection;
use halfarrow_workbench::assignment::Hidden;

use crate::analyser::Checked;
use crate::canvas::Readings;
use crate::commands::Lesson;
use crate::link::Link;
use crate::theme;

#[derive(Default)]
pub struct Lessons {
    pub open: Option<Lesson>,
    construction: construction::Construction,
    causality: strokes::Strokes,
    derivation: derivation::Derivations,
    /// Those that the open lesson shows, by bond of the model.
    strokes: HashMap<usize, End>,
}

impl Lessons {
    /// `checked` is `None` until the analysis has caught up with the document.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        checked: Option<&Arc<Checked>>,
        hidden: Hidden,
        selection: &mut Selection,
        link: &mut Link,
    ) {
        CentralPanel::no_frame().frame(Frame::new().inner_margin(egui::vec2(10.0, 7.0))).show(ui, |ui| {
            ui.horizontal(|ui| self.tabs(ui));
            let (Some(lesson), Some(checked)) = (self.open, checked) else { return };
            let strokes = match lesson {
                Lesson::Construction => {
                    if self.construction.show(ui, checked) {
                        self.open = Some(Lesson::Causality);
                    }
                    Vec::new()
                }
                Lesson::Causality if hidden.strokes => {
                    crate::course::show_hidden(ui, "The strokes");
                    Vec::new()
                }
                Lesson::Derivation if hidden.equations => {
                    crate::course::show_hidden(ui, "The derivation");
                    Vec::new()
                }
                Lesson::Causality => self.causality.show(ui, checked, selection, link),
                _ if !checked.is_solved() => {
                    ui.weak("The graph has no equations yet. Close this panel to see what it lacks.");
                    Vec::new()
                }
                Lesson::Derivation => {
                    self.derivation.show(ui, checked, selection, link);
                    checked.analysis.causality.strokes.clone()
                }
            };
            let placed = checked.analysis.graph.bonds.iter().zip(strokes).filter_map(|(bond, stroke)| {
                Some((bond.number - 1, if stroke? == bond.to { End::To } else { End::From }))
            });
            self.strokes = placed.collect();
        });
    }

    fn tabs(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 2.0;
        let before = self.open;
        for (lesson, title) in Lesson::ALL.into_iter().zip(["From the schematic", "Causality", "Derivation"]) {
            if ui.add(Button::selectable(self.open == Some(lesson), theme::strong(title))).clicked() {
                self.open = Some(lesson);
            }
        }
        if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.button("Back to the results")).inner.clicked() {
            self.open = None;
        }
        if self.open != before {
            ui.ctx().request_repaint();
        }
    }

    pub fn readings(&self) -> Option<Readings> {
        let overlay = || Arc::new(Overlay { strokes: Some(self.strokes.clone()), ..Overlay::default() });
        self.open.map(|_| Readings { overlay: overlay(), ..Readings::default() })
    }

    /// Shows what the open lesson has in place of the canvas and its panels. Returns whether it has anything.
    pub fn show_stage(&self, ui: &mut Ui) -> bool {
        self.open == Some(Lesson::Construction) && self.construction.show_stage(ui)
    }

    pub fn is_busy(&self) -> bool {
        match self.open {
            Some(Lesson::Construction) => self.construction.task.is_busy(),
            Some(Lesson::Derivation) => self.derivation.task.is_busy(),
            _ => false,
        }
    }
}

fn light(link: &mut Link, graph: &Graph, elements: &[ElementId], bonds: &[BondId]) {
    link.lit.extend(elements.iter().map(|&id| graph[id].name.clone()));
    link.lit_bonds.extend(bonds.iter().map(|&id| graph[id].number - 1));
}
