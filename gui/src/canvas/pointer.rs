//! Follows the pointer over the canvas, and the keys that act where it is.

use egui::{CursorIcon, Event, Response, Ui};
use halfarrow_model::edit::Part;
use halfarrow_model::{Kind, edit};
use kurbo::Point;

use super::gesture::Gesture;
use super::prompt::Prompt;
use super::{Canvas, CanvasContext, Options};
use crate::commands::{self, Command};
use crate::link::Pick;
use crate::palette;

impl Canvas {
    pub(super) fn follow_pointer(&mut self, ui: &Ui, response: &Response, subject: &mut CanvasContext) {
        let transform = self.view.transform(response.rect);
        let pointer = ui.input(|input| input.pointer.interact_pos()).map(|at| transform.back(at));
        let over = pointer.filter(|_| response.contains_pointer());
        if !response.context_menu_opened() {
            let is_seeking = matches!(self.gesture, None | Some(Gesture::Bond { .. }));
            self.hovered = over.filter(|_| is_seeking).and_then(|at| self.drawing.part_at(at, self.reach()));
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
        let typed = self.has_keys(ui).then(|| typed_kind(ui)).flatten();
        if !response.dragged()
            && let (Some(gesture), Some(pointer)) = (self.gesture.take(), pointer)
        {
            // Esc also ends a drag, with the button still down.
            if ui.input(|input| input.pointer.any_released()) {
                self.finish(ui, gesture, pointer, subject);
            }
            ui.ctx().request_repaint();
        } else if let (Some(Gesture::Bond { from }), Some(kind), Some(pointer)) = (&self.gesture, typed, over) {
            if self.is_clear_of(*from, pointer) && self.drawing.node_at(pointer, None).is_none() {
                let at = self.place_for_bonded(ui, *from, pointer);
                let known = subject.document.definition();
                subject.document.edit(|model| edit::add_bonded(model, &known, self.drawing.name(*from), kind, at));
            }
        } else if let Some(at) = over.filter(|_| self.gesture.is_none()) {
            self.follow_clicks(ui, response, at, typed, subject);
        }
        response.context_menu(|ui| commands::context_menu(ui, subject.selection, subject.commands));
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
        typed: Option<Kind>,
        subject: &mut CanvasContext,
    ) {
        let dropped = response.dnd_release_payload::<Kind>().map(|kind| *kind);
        let extends = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        if let Some(kind) = dropped.or(self.in_hand.filter(|_| response.clicked())).or(typed) {
            // An undo may have taken away the component that is in hand.
            let is_known = kind != Kind::Component || subject.document.knows_component(&self.component);
            if is_known && self.drawing.node_at(at, None).is_none() {
                let splice = self.drawing.splice_at(at, self.reach(), subject.document);
                subject.document.edit(|model| {
                    if kind == Kind::Component {
                        return edit::add_instance(model, &self.component, Options::of(ui.ctx()).snap(at));
                    }
                    let name = edit::add_element(model, kind, Options::of(ui.ctx()).snap(at));
                    splice.filter(|_| kind != Kind::Port).inspect(|&splice| edit::insert(model, &name, splice));
                });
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
        let (cursor, hint) = match (&self.gesture, &self.hovered) {
            (Some(Gesture::Bond { .. }), _) => {
                (Crosshair, "Let go on an element to bond to it, or on empty canvas to add one. Shift-drag moves.")
            }
            (Some(Gesture::Bend { .. }), _) => (Grabbing, "Let go in line with the bond to remove the bend."),
            (Some(Gesture::Pan | Gesture::Move { .. }), _) => (Grabbing, "Esc cancels."),
            (Some(Gesture::Box { .. }), _) => (Crosshair, "Let go to select what is inside."),
            _ if matches!(self.prompt, Some(Prompt::Element { .. })) => {
                (CursorIcon::Default, "Press the new element's key, or choose it. Esc cancels.")
            }
            _ if self.in_hand.is_some() => (Copy, "Click to place it, or Shift-click to place several."),
            _ if subject.link.wanted == Some(Pick::Input) => (PointingHand, "Click a source. Esc cancels."),
            _ if subject.link.wanted == Some(Pick::Stroke) => {
                (PointingHand, "Click a bond near the end that is given the effort.")
            }
            _ if subject.link.wanted.is_some() => (PointingHand, "Click an element or a bond. Esc cancels."),
            (_, Some(Part::Element(_))) if is_selected => {
                (Move, "Drag or use the arrow keys to move. Enter names it, Delete removes it.")
            }
            (_, Some(Part::Element(_))) => (Crosshair, "Drag to draw a bond, Shift-drag to move. Enter names it."),
            (_, Some(Part::Bond(_))) => {
                (PointingHand, "X reverses this bond, a drag bends it, and an element's key inserts one.")
            }
            (_, Some(Part::Note(_))) => (Move, "Drag to move, double-click to edit."),
            (_, None) => (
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

pub(super) fn typed_kind(ui: &Ui) -> Option<Kind> {
    ui.input(|input| {
        input.events.iter().find_map(|event| match event {
            Event::Key { key, pressed: true, repeat: false, modifiers, .. }
                if !(modifiers.command || modifiers.alt) =>
            {
                palette::kinds().find(|&kind| palette::shortcut(kind) == Some(*key))
            }
            _ => None,
        })
    })
}
