//! Follows the pointer over the canvas, and the keys that act where it is.

use egui::{CursorIcon, Response, Ui};
use halfarrow_model::Kind;
use halfarrow_model::edit::Part;
use halfarrow_model::names::qualified;
use kurbo::Point;

use super::gesture::Gesture;
use super::joining::Destination;
use super::prompt::Prompt;
use super::{Canvas, CanvasContext};
use crate::commands::{self, Command};
use crate::link::Pick;
use crate::palette::{self, Tool};
use crate::widgets::long_menu;

impl Canvas {
    pub(super) fn follow_pointer(&mut self, ui: &Ui, response: &Response, subject: &mut CanvasContext) {
        let transform = self.view.transform(response.rect);
        let pointer = ui.input(|input| input.pointer.interact_pos()).map(|at| transform.back(at));
        let over = pointer.filter(|_| response.contains_pointer());
        if !response.context_menu_opened() {
            let is_seeking = matches!(self.gesture, None | Some(Gesture::Join { .. } | Gesture::Wire { .. }));
            self.hovered = over.filter(|_| is_seeking).and_then(|at| self.part_at(at));
            self.pointed = over;
        }
        if response.is_pointer_button_down_on() {
            ui.memory_mut(|memory| memory.focused().map(|id| memory.surrender_focus(id)));
            self.notice = None;
        }
        if response.contains_pointer() {
            self.follow_wheel(ui, response);
        }

        if response.drag_started()
            && let Some(start) = ui.input(|input| input.pointer.press_origin())
        {
            self.gesture = Some(self.begin(ui, response, transform.back(start), subject));
            self.is_fitted = false;
        }
        if let Some(pointer) = pointer {
            self.advance(ui, response, pointer);
        }
        let typed = (self.has_keys(ui) && !self.is_schematic).then(|| typed_tool(ui)).flatten();
        if !response.dragged()
            && let (Some(gesture), Some(pointer)) = (self.gesture.take(), pointer)
        {
            // Esc also ends a drag, with the button still down.
            if ui.input(|input| input.pointer.any_released()) {
                self.finish(ui, gesture, pointer, subject);
            }
            ui.ctx().request_repaint();
        } else if let (Some(Gesture::Join { from, origin, .. }), Some(tool), Some(pointer)) =
            (&self.gesture, typed, over)
        {
            if self.is_clear_of(*from, pointer) && self.drawing.node_at(pointer, None).is_none() {
                let at = self.place_for_bonded(ui, *from, pointer);
                self.join(origin.clone(), Destination::New(tool, at), pointer, subject);
                self.gesture = None;
            }
        } else if let Some(at) = over {
            let has_placed = self.is_schematic && self.follow_placing(ui, response, at, subject);
            if !has_placed && self.gesture.is_none() {
                self.follow_clicks(ui, response, at, typed, subject);
            }
        }
        // On the graph, T places a transformer.
        if self.is_schematic && self.is_active && self.has_keys(ui) {
            let turn = |key| (key == egui::Key::T).then_some(Command::Canvas(commands::Action::Turn));
            subject.commands.extend(commands::typed_key(ui, turn));
        }
        response.context_menu(|ui| {
            long_menu(ui, |ui| commands::context_menu(ui, subject.selection, self.is_schematic, subject.commands))
        });
        self.advise(ui, response, subject);
    }

    pub(super) fn has_keys(&self, ui: &Ui) -> bool {
        self.prompt.is_none() && commands::keys_are_free(ui.ctx())
    }

    fn follow_wheel(&mut self, ui: &Ui, response: &Response) {
        let (scroll, pinch, at) =
            ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta(), input.pointer.hover_pos()));
        let factor = f64::from(pinch * (scroll.y / 500.0).exp());
        if let Some(at) = at.filter(|_| factor != 1.0 || scroll.x != 0.0) {
            self.view.zoom_by(factor, at, response.rect);
            self.view.pan(egui::vec2(scroll.x, 0.0));
            self.is_fitted = false;
        }
    }

    fn follow_clicks(
        &mut self,
        ui: &Ui,
        response: &Response,
        at: Point,
        typed: Option<Tool>,
        subject: &mut CanvasContext,
    ) {
        let dropped = response.dnd_release_payload::<Tool>().map(|tool| *tool).filter(|_| !self.is_schematic);
        let extends = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        if let Some(tool) = dropped.or(self.in_hand.filter(|_| response.clicked())).or(typed) {
            // An undo may have taken away the component that is in hand.
            let is_known = tool != Tool::Element(Kind::Component) || subject.document.knows_component(&self.component);
            if is_known && self.drawing.node_at(at, None).is_none() {
                self.place_tool(ui, tool, at, subject);
                subject.selection.clear();
                self.in_hand = self.in_hand.filter(|_| extends);
            }
        } else if let Some(pick) = subject.link.wanted.filter(|_| response.clicked()) {
            self.pick(pick, at, subject);
            ui.ctx().request_repaint();
        } else if response.clicked() || response.secondary_clicked() {
            let is_selected = self.hovered.as_ref().is_some_and(|part| subject.selection.contains(part));
            if !(extends || is_selected && response.secondary_clicked()) {
                subject.selection.clear();
            }
            match &self.hovered {
                Some(part) if extends && is_selected => _ = subject.selection.remove(part),
                part => subject.selection.extend(part.clone()),
            }
            if let Some(Part::Wire(wire)) =
                self.hovered.as_ref().filter(|part| response.clicked() && subject.document.has(part))
                && let Some(name) = subject.document.wiring().cut_at(subject.document.model(), *wire)
            {
                subject.link.cut = Some(qualified(&subject.document.inside().scope(), name));
            }
            if response.double_clicked() && self.hovered.is_some() {
                let element = |name| subject.document.model().elements.get(name);
                let is_instance = matches!(&self.hovered, Some(Part::Element(name)) if element(name).is_some_and(|element| element.kind == Kind::Component));
                subject.commands.push(if is_instance { Command::Enter } else { Command::EditValue });
            }
            ui.ctx().request_repaint();
        }
    }

    fn advise(&mut self, ui: &Ui, response: &Response, subject: &CanvasContext) {
        use CursorIcon::{Copy, Crosshair, Grabbing, Move, PointingHand};
        let is_selected = self.hovered.as_ref().is_some_and(|part| subject.selection.contains(part));
        let on_schematic = self.advice_on_schematic().filter(|_| self.is_schematic && subject.link.wanted.is_none());
        let (cursor, hint) = match (&self.gesture, &self.hovered) {
            _ if let Some(advice) = on_schematic => advice,
            (Some(Gesture::Join { origin, .. }), _) if self.draws_wire(origin) => {
                (Crosshair, "Let go on a node to feed it, on an element to modulate it, or on empty canvas to add one.")
            }
            (Some(Gesture::Join { .. }), _) => (
                Crosshair,
                "Let go on an element to bond to it, on a signal node to measure, or on empty canvas to add one.",
            ),
            (Some(Gesture::Bend { .. }), _) => (Grabbing, "Let go in line with the bond to remove the bend."),
            (Some(Gesture::Box { .. }), _) => (Crosshair, "Let go to select what is inside."),
            (Some(_), _) => (Grabbing, "Esc cancels."),
            _ if matches!(self.prompt, Some(Prompt::Node { .. })) => {
                (CursorIcon::Default, "Press the new node's key, or choose it. Esc cancels.")
            }
            _ if self.in_hand.is_some() => (Copy, "Click to place it, or Shift-click to place several."),
            _ if subject.link.wanted == Some(Pick::Input) => (PointingHand, "Click a source. Esc cancels."),
            _ if subject.link.wanted == Some(Pick::Stroke) => {
                (PointingHand, "Click a bond near the end that is given the effort.")
            }
            _ if subject.link.wanted.is_some() => (PointingHand, "Click an element or a bond. Esc cancels."),
            (_, Some(Part::Element(_) | Part::Signal(_))) if is_selected => {
                (Move, "Drag or use the arrow keys to move. Enter names it, Delete removes it.")
            }
            (_, Some(Part::Element(_))) => (Crosshair, "Drag to draw a bond, Shift-drag to move. Enter names it."),
            (_, Some(Part::Bond(_))) => {
                (PointingHand, "X reverses this bond, a drag bends it, and an element's key inserts one.")
            }
            (_, Some(Part::Signal(_))) => {
                (Crosshair, "Drag to draw a wire, Shift-drag to move. A double click edits it.")
            }
            (_, Some(Part::Wire(_))) => {
                (PointingHand, "A click cuts the loop here, a drag branches off, and a node's key inserts one.")
            }
            (_, Some(Part::Note(_))) => (Move, "Drag to move, double-click to edit."),
            (_, Some(Part::Picture(_))) if is_selected => {
                (Move, "Drag to move, or drag its lower right corner to resize.")
            }
            (_, Some(Part::Picture(_))) => (CursorIcon::Default, "Click the picture to move, resize or delete it."),
            _ => (
                CursorIcon::Default,
                "Press an element's key to place it. Drag to pan, Shift-drag to select, scroll to zoom.",
            ),
        };
        if std::mem::replace(&mut self.hint, hint) != hint {
            ui.ctx().request_repaint();
        }
        if response.contains_pointer() {
            ui.ctx().set_cursor_icon(cursor);
        }
    }
}

pub(super) fn typed_tool(ui: &Ui) -> Option<Tool> {
    commands::typed_key(ui, |key| palette::columns().concat().into_iter().find(|tool| tool.shortcut() == Some(key)))
}
