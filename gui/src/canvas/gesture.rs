//! Drags on the canvas. A gesture changes the document once, when it ends.

use egui::{PointerButton, Response, Ui};
use halfarrow_model::edit;
use halfarrow_model::edit::{Part, Selection, Splice};
use kurbo::{Line, ParamCurveNearest, Point, Rect, Vec2};

use super::joining::{Destination, Origin};
use super::pictures::resized;
use super::prompt::Prompt;
use super::schematic::End;
use super::{Canvas, CanvasContext, Options};

#[derive(Clone, Debug)]
pub(super) enum Gesture {
    Pan,
    /// Draws a bond or a wire from the node `from`. A branch of a wire starts at `start`.
    Join {
        from: usize,
        origin: Origin,
        start: Point,
    },
    /// The selection follows what was grabbed, whose place `home` stays on the grid.
    Move {
        home: Point,
        start: Point,
        by: Vec2,
        /// The node, if one is moved alone, and whether it is an element with no bonds.
        alone: Option<(usize, bool)>,
    },
    Bend {
        link: usize,
        bends: Vec<Point>,
        held: usize,
    },
    Box {
        start: Point,
    },
    /// Draws a wire of the schematic.
    Wire {
        from: End,
    },
    /// Moves one stretch of such a wire sideways.
    Slide {
        wire: usize,
        stretch: usize,
        to: Point,
    },
    Resize {
        picture: usize,
        rect: Rect,
    },
}

impl Gesture {
    /// Moves the selection, which becomes this part unless it has it.
    pub fn take(part: Part, home: Point, start: Point, selection: &mut Selection) -> Self {
        if !selection.contains(&part) {
            *selection = [part].into();
        }
        Self::Move { home, start, by: Vec2::ZERO, alone: None }
    }
}

impl Canvas {
    pub(super) fn begin(&self, ui: &Ui, response: &Response, start: Point, subject: &mut CanvasContext) -> Gesture {
        let (shift, command) = ui.input(|input| (input.modifiers.shift, input.modifiers.command));
        if !response.dragged_by(PointerButton::Primary) {
            return Gesture::Pan;
        }
        let drawing = &self.drawing;
        let part = drawing.part_at(start, self.reach());
        let other = self.begin_on_schematic(start, shift, subject.selection);
        let other =
            other.or_else(|| self.pictures.grab(start, self.reach(), subject.selection).filter(|_| part.is_none()));
        if let Some(gesture) = other {
            return gesture;
        }
        let is_selected = part.as_ref().is_some_and(|part| subject.selection.contains(part));
        let mut take = |part: Part, home: Point, node: Option<usize>| {
            if !subject.selection.contains(&part) {
                *subject.selection = [part].into();
            }
            let is_loose = |node| {
                !drawing.diagram.wiring.is_signal(node)
                    && drawing.diagram.links.iter().all(|link| link.from != node && link.to != node)
            };
            let alone = node.filter(|_| subject.selection.len() == 1).map(|node| (node, is_loose(node)));
            Gesture::Move { home, start, by: Vec2::ZERO, alone }
        };
        match (part, drawing.node_at(start, None)) {
            (Some(part), Some(node)) if shift || is_selected => take(part, drawing.positions[node], Some(node)),
            (_, Some(from)) => {
                subject.selection.clear();
                Gesture::Join {
                    from,
                    origin: Origin { part: drawing.part(from), outlet: None },
                    start: drawing.positions[from],
                }
            }
            (Some(Part::Note(note)), _) => take(Part::Note(note), drawing.diagram.notes[note].0, None),
            _ if shift || command => Gesture::Box { start },
            (Some(Part::Wire(wire)), _) => {
                let wire = &drawing.diagram.wiring.wires[wire];
                let origin = Origin { part: drawing.part(wire.from), outlet: wire.names.first().cloned() };
                Gesture::Join { from: wire.from, origin, start }
            }
            _ => self.grab_bond(start).unwrap_or(Gesture::Pan),
        }
    }

    /// By the bend that is there, or else by a new one.
    fn grab_bond(&self, at: Point) -> Option<Gesture> {
        let (link, stretch) = self.drawing.stretch_at(at, self.reach())?;
        let mut bends = self.drawing.diagram.links[link].bends.clone();
        let held = bends.iter().position(|bend| bend.distance(at) < 1.5 * self.reach()).unwrap_or_else(|| {
            let index = stretch.min(bends.len());
            bends.insert(index, at);
            index
        });
        Some(Gesture::Bend { link, bends, held })
    }

    pub(super) fn advance(&mut self, ui: &Ui, response: &Response, pointer: Point) {
        let options = Options::of(ui.ctx());
        match &mut self.gesture {
            None => return,
            Some(Gesture::Pan) => return self.view.pan(response.drag_delta()),
            Some(Gesture::Move { home, start, by, .. }) => *by = options.snap(*home + (pointer - *start)) - *home,
            Some(Gesture::Bend { bends, held, .. }) => bends[*held] = options.snap(pointer),
            Some(Gesture::Slide { to, .. }) => *to = options.snap(pointer),
            Some(Gesture::Resize { rect, .. }) => *rect = resized(*rect, pointer),
            Some(Gesture::Join { .. } | Gesture::Wire { .. } | Gesture::Box { .. }) => {}
        }
        // Past the edge, the view follows the pointer.
        if let Some(at) = response.interact_pointer_pos().filter(|&at| !response.rect.contains(at)) {
            let step = (response.rect.clamp(at) - at).clamp(egui::Vec2::splat(-80.0), egui::Vec2::splat(80.0));
            self.view.pan(step * 8.0 * ui.input(|input| input.stable_dt.min(0.05)));
            ui.ctx().request_repaint();
        }
    }

    /// The bond that the element being moved would go into.
    pub(super) fn splice_in_gesture(
        &self,
        gesture: &Gesture,
        pointer: Point,
        subject: &CanvasContext,
    ) -> Option<Splice> {
        let is_loose = matches!(gesture, Gesture::Move { alone: Some((_, true)), .. });
        is_loose.then(|| self.drawing.splice_at(pointer, self.reach(), subject.document))?
    }

    pub(super) fn finish(&mut self, ui: &Ui, gesture: Gesture, pointer: Point, subject: &mut CanvasContext) {
        let drawing = &self.drawing;
        let splice = self.splice_in_gesture(&gesture, pointer, subject);
        match gesture {
            Gesture::Pan => {}
            Gesture::Resize { picture, rect } => Self::resize_picture(subject.document, picture, rect.width()),
            Gesture::Wire { .. } | Gesture::Slide { .. } => self.finish_on_schematic(ui, &gesture, pointer, subject),
            Gesture::Move { .. } if self.is_schematic => self.finish_on_schematic(ui, &gesture, pointer, subject),
            // Nobody means to put one node on top of another.
            Gesture::Move { alone: Some((from, _)), .. } if let Some(to) = drawing.node_at(pointer, Some(from)) => {
                let origin = Origin { part: drawing.part(from), outlet: None };
                self.join(origin, Destination::Old(drawing.part(to), None), pointer, subject);
                subject.selection.clear();
            }
            Gesture::Join { from, origin, start } => {
                if let Some(to) = drawing.node_at(pointer, Some(from)) {
                    self.join(origin, Destination::Old(drawing.part(to), None), pointer, subject);
                    subject.selection.clear();
                } else if self.is_clear_of(from, pointer) && start.distance(pointer) > 24.0 {
                    self.prompt = Some(Prompt::Node { origin, start, at: self.place_for_bonded(ui, from, pointer) });
                }
            }
            Gesture::Move { alone: Some((node, _)), .. } if let Some(splice) = splice => {
                subject.document.edit(|model| edit::insert(model, drawing.name(node), splice));
            }
            Gesture::Move { by, .. } => subject.document.edit(|model| edit::translate(model, subject.selection, by)),
            Gesture::Bend { link, mut bends, held } => {
                let link = &drawing.diagram.links[link];
                let before = held.checked_sub(1).map_or(drawing.positions[link.from], |index| bends[index]);
                let after = bends.get(held + 1).copied().unwrap_or(drawing.positions[link.to]);
                if Line::new(before, after).nearest(bends[held], 0.1).distance_sq < self.reach().powi(2) {
                    bends.remove(held);
                }
                subject.document.edit(|model| edit::set_bends(model, link.bond, drawing.name(link.from), &bends));
            }
            Gesture::Box { start } => {
                if !ui.input(|input| input.modifiers.command) {
                    subject.selection.clear();
                }
                let area = Rect::from_points(start, pointer);
                let inside = |boxes: &[Rect]| -> Vec<usize> {
                    (0..boxes.len()).filter(|&index| area.contains(boxes[index].center())).collect()
                };
                subject.selection.extend(inside(&drawing.scene.boxes).into_iter().map(|node| drawing.part(node)));
                subject.selection.extend(inside(&drawing.scene.notes).into_iter().map(Part::Note));
                let parts = self.sheet.boxes().filter(|(_, rect)| area.contains(rect.center()));
                let pictures = self.pictures.boxes().filter(|(_, rect)| area.contains_rect(*rect));
                subject.selection.extend(parts.chain(pictures).map(|(part, _)| part));
            }
        }
    }

    /// Whether a new element at a point would leave room for a bond from this node.
    pub(super) fn is_clear_of(&self, node: usize, point: Point) -> bool {
        !self.drawing.scene.boxes[node].inflate(24.0, 24.0).contains(point)
    }

    pub(super) fn place_for_bonded(&self, ui: &Ui, from: usize, pointer: Point) -> Point {
        Options::of(ui.ctx()).in_line_with(self.drawing.positions[from], pointer)
    }
}
