//! The canvases of the schematic and the graph: which are shown, and which the keys and the palette are for.

use egui::{CentralPanel, Frame, Panel, Ui};
use halfarrow_model::Signal;

use crate::canvas::{Canvas, CanvasContext};
use crate::commands::Command;
use crate::document::Document;
use crate::shares;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    Schematic,
    Both,
    #[default]
    Graph,
}

impl View {
    pub const ALL: [Self; 3] = [Self::Schematic, Self::Both, Self::Graph];

    pub fn title(self) -> &'static str {
        ["Schematic", "Side by side", "Graph"][self as usize]
    }
}

pub struct Views {
    pub graph: Canvas,
    pub schematic: Canvas,
    /// For a model that has a schematic. It is chosen when that is first seen.
    chosen: Option<View>,
    shown: View,
    keys_are_for_schematic: bool,
    /// It follows clicks, since the pointer may cross one canvas on its way from the other to the palette.
    pub palette_is_for_schematic: bool,
}

impl Default for Views {
    fn default() -> Self {
        let mut views = Self {
            graph: Canvas::default(),
            schematic: Canvas::of_schematic(),
            chosen: None,
            shown: View::Graph,
            keys_are_for_schematic: false,
            palette_is_for_schematic: false,
        };
        views.fit();
        views
    }
}

impl Views {
    /// Called before the panels are shown. A lesson needs the graph.
    pub fn follow(&mut self, document: &Document, needs_graph: bool, is_narrow: bool) {
        let model = document.model();
        // A block diagram is too wide to be read in half of the canvas.
        let has_blocks =
            || !model.layout.signals.is_empty() || model.signals.values().any(|it| matches!(it, Signal::Block(_)));
        let wanted = model.schematic.as_ref().map(|schematic| {
            *self.chosen.get_or_insert_with(|| match schematic.has_own_graph {
                false => View::Schematic,
                true if is_narrow || has_blocks() => View::Graph,
                true => View::Both,
            })
        });
        let wanted =
            wanted.map_or(View::Graph, |view| if needs_graph && view == View::Schematic { View::Both } else { view });
        if std::mem::replace(&mut self.shown, wanted) != wanted {
            for canvas in self.both() {
                (canvas.is_fitted, canvas.hovered) = (true, None);
            }
        }
        if wanted != View::Both {
            self.keys_are_for_schematic = wanted == View::Schematic;
            self.palette_is_for_schematic = wanted == View::Schematic;
        }
    }

    /// Those of another level of the same model.
    pub fn start_afresh(&mut self) {
        *self = Self { chosen: self.chosen, ..Self::default() };
    }

    pub fn choose(&mut self, view: View) {
        self.chosen = Some(view);
    }

    pub fn both(&mut self) -> [&mut Canvas; 2] {
        [&mut self.graph, &mut self.schematic]
    }

    /// The one that the keys are for.
    pub fn active(&mut self) -> &mut Canvas {
        if self.keys_are_for_schematic { &mut self.schematic } else { &mut self.graph }
    }

    pub fn fit(&mut self) {
        self.both().into_iter().for_each(|canvas| canvas.is_fitted = true);
    }

    /// A view that followed an edit would move what the user did not touch. A graph that follows the schematic is new
    /// anyway.
    pub fn hold_still(&mut self) {
        self.graph.is_fitted &= self.keys_are_for_schematic;
        self.schematic.is_fitted = false;
    }

    /// From right to left.
    pub fn switch(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        for view in View::ALL.into_iter().rev() {
            let button = ui.selectable_label(self.shown == view, view.title());
            commands.extend(
                button.accessible_name(format!("View: {}", view.title())).clicked().then_some(Command::View(view)),
            );
        }
    }

    pub fn palette_tabs(&mut self, ui: &mut Ui) {
        if self.shown == View::Both {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                ui.selectable_value(&mut self.palette_is_for_schematic, true, "Parts");
                ui.selectable_value(&mut self.palette_is_for_schematic, false, "Elements");
            });
        }
    }

    pub fn show(&mut self, ui: &mut Ui, mut subject: CanvasContext) {
        subject.localize();
        let [on_graph, on_schematic] = self.both().map(|canvas| canvas.pointed_name());
        if self.shown == View::Both {
            self.follow_pointer(ui, subject.selection.is_empty());
        }
        let lit = std::mem::take(&mut subject.link.lit);
        let keys_are_for_schematic = self.keys_are_for_schematic;
        let mut show = |ui: &mut Ui, canvas: &mut Canvas, pointed_elsewhere: &Option<String>| {
            subject.link.lit = lit.iter().chain(pointed_elsewhere).cloned().collect();
            canvas.is_active = canvas.is_schematic == keys_are_for_schematic;
            canvas.show(ui, &mut subject);
        };
        if self.shown == View::Both {
            let width = ui.available_width();
            let panel = Panel::left("schematic").frame(Frame::NONE).size_range(0.15 * width..=0.85 * width);
            shares::show(ui, panel, ("schematic", 0.45), (width, 0), |ui| show(ui, &mut self.schematic, &on_graph));
        }
        CentralPanel::no_frame().show(ui, |ui| match self.shown {
            View::Schematic => show(ui, &mut self.schematic, &None),
            _ => show(ui, &mut self.graph, &on_schematic),
        });
        let pointed = self.both().map(|canvas| canvas.pointed_name());
        if self.shown == View::Both && pointed != [on_graph, on_schematic] {
            ui.ctx().request_repaint();
        }
        let scope = subject.document.inside().scope();
        subject.link.pointed =
            pointed.into_iter().flatten().next().map(|it| halfarrow_model::names::qualified(&scope, &it));
        (subject.link.lit, subject.link.lit_bonds) = Default::default();
    }

    /// While something is selected, the keys stay with the canvas on which that was done.
    fn follow_pointer(&mut self, ui: &Ui, is_free: bool) {
        let is_pressed = ui.input(|input| input.pointer.any_pressed());
        let is_free = is_free && self.active().is_idle() && !ui.ctx().any_popup_open();
        let pointed = self.both().into_iter().find(|canvas| canvas.has_pointer(ui)).map(|it| it.is_schematic);
        if let Some(is_schematic) = pointed {
            if is_pressed || is_free {
                self.keys_are_for_schematic = is_schematic;
            }
            if is_pressed {
                self.palette_is_for_schematic = is_schematic;
            }
        }
    }
}
