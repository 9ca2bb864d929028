//! What the pointer does on the canvas. A gesture changes the document once, when it ends.

use egui::{CursorIcon, Event, PointerButton, Response, Ui};
use halfarrow_core::graph::Kind;
use halfarrow_exchange::layout::snap;
use halfarrow_exchange::scene::Scene;
use kurbo::{Point, Rect, Vec2};

use super::{Canvas, Subject, node_at, part_at};
use crate::commands::{self, Command};
use crate::edit::{self, Part};
use crate::palette;

#[derive(Clone, Copy, Debug)]
pub(super) enum Gesture {
    Pan,
    Bond {
        from: usize,
    },
    /// The selection follows the node that was grabbed, which stays on the grid.
    Move {
        grabbed: usize,
        start: Point,
        by: Vec2,
    },
    Box {
        start: Point,
    },
}

impl Canvas {
    pub(super) fn positions_in_gesture(&self, subject: &Subject) -> Vec<Point> {
        let mut positions = subject.document.positions().to_vec();
        if let Some(Gesture::Move { by, .. }) = self.gesture {
            for part in subject.selection.iter() {
                if let Part::Element(name) = part
                    && let Some(index) = subject.document.model().elements.get_index_of(name)
                {
                    positions[index] += by;
                }
            }
        }
        positions
    }

    pub(super) fn follow_pointer(&mut self, ui: &Ui, response: &Response, scene: &Scene, subject: &mut Subject) {
        let transform = self.view.transform(response.rect);
        let reach = 8.0 / transform.zoom.min(1.0);
        let pointer = ui.input(|input| input.pointer.interact_pos()).map(|at| transform.back(at));
        let over = pointer.filter(|_| response.contains_pointer());
        if !response.context_menu_opened() {
            self.hovered = over.and_then(|at| part_at(at, reach, scene, subject.diagram));
        }
        if response.is_pointer_button_down_on() {
            ui.memory_mut(|memory| memory.focused().map(|id| memory.surrender_focus(id)));
        }
        if response.contains_pointer() {
            self.follow_wheel(ui, response);
        }

        if response.drag_started()
            && let Some(start) = ui.input(|input| input.pointer.press_origin())
        {
            self.gesture = Some(begin(ui, response, transform.back(start), scene, subject));
            self.is_fitted = false;
        }
        match (&mut self.gesture, pointer) {
            (Some(Gesture::Pan), _) => self.view.pan(response.drag_delta()),
            (Some(Gesture::Move { grabbed, start, by }), Some(pointer)) => {
                let home = subject.document.positions()[*grabbed];
                let now = snap(home + (pointer - *start)) - home;
                if std::mem::replace(by, now) != now {
                    ui.ctx().request_repaint();
                }
            }
            _ => {}
        }
        if !response.dragged()
            && let (Some(gesture), Some(pointer)) = (self.gesture.take(), pointer)
        {
            // Esc also ends a drag, with the button still down.
            if ui.input(|input| input.pointer.any_released()) {
                finish(gesture, pointer, scene, subject);
            }
            ui.ctx().request_repaint();
        } else if let Some(at) = over.filter(|_| self.gesture.is_none()) {
            self.follow_clicks_and_keys(ui, response, at, scene, subject);
        }
        response.context_menu(|ui| commands::context_menu(ui, subject.selection, subject.commands));
        self.advise(ui, response, subject);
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

    fn follow_clicks_and_keys(
        &mut self,
        ui: &Ui,
        response: &Response,
        at: Point,
        scene: &Scene,
        subject: &mut Subject,
    ) {
        let dropped = response.dnd_release_payload::<Kind>().map(|kind| *kind);
        let extends = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        let clicked_down = self.in_hand.filter(|_| response.clicked());
        if let Some(kind) = dropped.or(clicked_down).or_else(|| typed_kind(ui)) {
            if node_at(at, scene).is_none() {
                subject.document.edit(|model| edit::add_element(model, kind, snap(at)));
                subject.selection.clear();
                self.in_hand = self.in_hand.filter(|_| extends);
            }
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
                subject.commands.push(Command::EditValue);
            }
            ui.ctx().request_repaint();
        }
    }

    fn advise(&mut self, ui: &Ui, response: &Response, subject: &Subject) {
        let is_selected = self.hovered.as_ref().is_some_and(|part| subject.selection.contains(part));
        let (cursor, hint) = match (self.gesture, &self.hovered) {
            (Some(Gesture::Bond { .. }), _) => {
                (CursorIcon::Crosshair, "Let go on another element to bond them. To move one, click it first.")
            }
            (Some(Gesture::Pan | Gesture::Move { .. }), _) => (CursorIcon::Grabbing, "Esc cancels."),
            (Some(Gesture::Box { .. }), _) => (CursorIcon::Crosshair, "Let go to select what is inside."),
            _ if self.in_hand.is_some() => (CursorIcon::Copy, "Click to place it, or Shift-click to place several."),
            (_, Some(Part::Element(_))) if is_selected => {
                (CursorIcon::Move, "Drag to move. Enter names it, Delete removes it.")
            }
            (_, Some(Part::Element(_))) => {
                (CursorIcon::Crosshair, "Drag to draw a bond, Shift-drag to move. Enter names it.")
            }
            (_, Some(Part::Bond(_))) if !is_selected && !subject.selection.is_empty() => {
                (CursorIcon::PointingHand, "X reverses this bond.")
            }
            (_, Some(Part::Bond(_))) => (CursorIcon::PointingHand, "X reverses this bond, Delete removes it."),
            (_, None) => (CursorIcon::Default, "Press an element's key to place it. Drag to pan, scroll to zoom."),
        };
        if std::mem::replace(&mut self.hint, hint) != hint {
            ui.ctx().request_repaint();
        }
        if response.contains_pointer() {
            ui.ctx().set_cursor_icon(cursor);
        }
    }
}

fn begin(ui: &Ui, response: &Response, start: Point, scene: &Scene, subject: &mut Subject) -> Gesture {
    let shift = ui.input(|input| input.modifiers.shift);
    match node_at(start, scene) {
        _ if !response.dragged_by(PointerButton::Primary) => Gesture::Pan,
        Some(node) => {
            let part = Part::Element(subject.diagram.nodes[node].name.clone());
            if !subject.selection.contains(&part) {
                subject.selection.clear();
                if !shift {
                    return Gesture::Bond { from: node };
                }
                subject.selection.insert(part);
            }
            Gesture::Move { grabbed: node, start, by: Vec2::ZERO }
        }
        None if shift => Gesture::Box { start },
        None => Gesture::Pan,
    }
}

fn finish(gesture: Gesture, pointer: Point, scene: &Scene, subject: &mut Subject) {
    let name = |node: usize| subject.diagram.nodes[node].name.as_str();
    let other_than = |node: usize| {
        let mut others = scene.boxes.iter().enumerate().filter(|(other, _)| *other != node);
        others.find(|(_, rect)| rect.inflate(4.0, 4.0).contains(pointer)).map(|(other, _)| other)
    };
    match gesture {
        Gesture::Pan => {}
        // Nobody means to put one element on top of another.
        Gesture::Bond { from } | Gesture::Move { grabbed: from, .. }
            if subject.selection.len() <= 1
                && let Some(to) = other_than(from) =>
        {
            subject.document.edit(|model| edit::add_bond(model, name(from), name(to)));
            subject.selection.clear();
        }
        Gesture::Bond { .. } => {}
        Gesture::Move { by, .. } => subject.document.edit(|model| edit::translate(model, subject.selection, by)),
        Gesture::Box { start } => {
            let area = Rect::from_points(start, pointer);
            let inside = (0..scene.boxes.len()).filter(|&node| area.contains(scene.boxes[node].center()));
            *subject.selection = inside.map(|node| Part::Element(name(node).to_owned())).collect();
        }
    }
}

fn typed_kind(ui: &Ui) -> Option<Kind> {
    if !commands::keys_are_free(ui.ctx()) {
        return None;
    }
    ui.input(|input| {
        input.events.iter().find_map(|event| match event {
            Event::Key { key, pressed: true, repeat: false, modifiers, .. }
                if !(modifiers.command || modifiers.alt) =>
            {
                palette::ENTRIES.iter().find(|entry| entry.key == *key).map(|entry| entry.kind)
            }
            _ => None,
        })
    })
}
