//! Placing parts, and the drags that only a schematic has.

use egui::{CursorIcon, Response, Ui};
use halfarrow_model::Model;
use halfarrow_model::edit::{self, Part, Selection, Stock};
use halfarrow_model::schematic::Sort;
use kurbo::{Point, Vec2};

use super::{End, Target, draw};
use crate::canvas::drawing::place_on;
use crate::canvas::gesture::Gesture;
use crate::canvas::prompt::Prompt;
use crate::canvas::{Canvas, CanvasContext, Options};
use crate::document::Document;
use crate::stock;

impl Canvas {
    /// `None` if nothing of the schematic is there to take.
    pub(in crate::canvas) fn begin_on_schematic(
        &self,
        start: Point,
        shift: bool,
        selection: &mut Selection,
    ) -> Option<Gesture> {
        let sheet = &self.sheet;
        let is_moved = |end: &End| {
            let is_dot = sheet.network.parts[end.0].symbol.sort == Sort::Dot;
            shift || (is_dot && selection.contains(&sheet.part(end.0)))
        };
        if let Some(from) = sheet.terminal_at(start, self.reach(), None).filter(|end| !is_moved(end)) {
            selection.clear();
            return Some(Gesture::Wire { from });
        }
        let part = sheet.part_at(start, self.reach())?;
        if let Some(home) = sheet.position_of(&part) {
            return Some(Gesture::take(part, home, start, selection));
        }
        let (wire, stretch) = sheet.stretch_at(start, self.reach()).filter(|_| !shift)?;
        Some(Gesture::Slide { wire, stretch, to: start })
    }

    /// What a drag does to the schematic, short of joining.
    fn drag(&self, gesture: &Gesture, selection: &Selection, model: &mut Model) {
        match *gesture {
            Gesture::Move { by, .. } => edit::arrange_parts(model, |model| edit::translate(model, selection, by)),
            Gesture::Slide { wire, stretch, to } => {
                let course = &self.sheet.drawn.scene.courses[wire];
                let line = self.sheet.stretch((wire, stretch));
                let along = line.p1 - line.p0;
                let is_level = along.x.abs() >= along.y.abs();
                let slid =
                    [line.p0, line.p1].map(|at| if is_level { Point::new(at.x, to.y) } else { Point::new(to.x, at.y) });
                if slid != [line.p0, line.p1] {
                    edit::set_corners(model, wire, &[&course[..=stretch], &slid, &course[stretch + 1..]].concat());
                }
            }
            _ => {}
        }
    }

    pub(in crate::canvas) fn preview_on_schematic(&mut self, selection: &Selection) {
        let (gesture, step) = match &self.gesture {
            Some(gesture @ Gesture::Move { by, .. }) => (gesture, *by),
            Some(gesture @ Gesture::Slide { to, .. }) => (gesture, to.to_vec2()),
            _ => return self.sheet.preview = None,
        };
        if self.sheet.preview.as_ref().is_none_or(|preview| preview.0 != step) {
            let mut model = self.sheet.model.clone();
            self.drag(gesture, selection, &mut model);
            self.sheet.preview = Some((step, draw(&model, &self.sheet.network, &mut self.sheet.typesetter).1));
        }
    }

    pub(in crate::canvas) fn finish_on_schematic(
        &mut self,
        ui: &Ui,
        gesture: &Gesture,
        pointer: Point,
        subject: &mut CanvasContext,
    ) {
        let sheet = &self.sheet;
        let courses = &sheet.drawn.scene.courses;
        let outcome = match *gesture {
            Gesture::Wire { from } => {
                let Some(target) = sheet.target_at(pointer, self.reach(), from) else {
                    let is_clear = sheet.body_at(pointer).is_none() && sheet.place_of(from).distance(pointer) > 16.0;
                    self.prompt = is_clear.then(|| Prompt::Part { from, at: self.end_of_wire(ui, from, pointer) });
                    return;
                };
                subject.document.edit_schematic(|model| {
                    let to = match target {
                        Target::Terminal(end) => sheet.network.end_text(end),
                        Target::Wire(wire, at) => edit::add_dot(model, wire, &courses[wire], at),
                    };
                    edit::add_wire(model, &sheet.network.end_text(from), &to);
                    Ok(())
                })
            }
            Gesture::Move { by: Vec2::ZERO, .. } => Ok(()),
            _ => subject.document.edit_schematic(|model| {
                self.drag(gesture, subject.selection, model);
                if matches!(gesture, Gesture::Move { .. }) {
                    edit::join_touching(model, subject.selection, courses);
                }
                Ok(())
            }),
        };
        self.report(subject.document, outcome);
    }

    pub(super) fn end_of_wire(&self, ui: &Ui, from: End, pointer: Point) -> Point {
        Options::of(ui.ctx()).in_line_with(self.sheet.place_of(from), pointer)
    }

    /// Returns whether a key or a click was taken to place a part.
    pub(in crate::canvas) fn follow_placing(
        &mut self,
        ui: &Ui,
        response: &Response,
        at: Point,
        subject: &mut CanvasContext,
    ) -> bool {
        let typed = self.has_keys(ui).then(|| stock::typed(ui, subject.document)).flatten();
        if let Some(Gesture::Wire { from }) = self.gesture {
            let Some(stock) = typed.filter(|_| self.sheet.body_at(at).is_none()) else { return false };
            self.gesture = None;
            self.place_wired(from, stock, self.end_of_wire(ui, from, at), subject.document);
            return true;
        }
        let dropped = response.dnd_release_payload::<Stock>().map(|stock| Stock::clone(&stock));
        let stock = dropped.or_else(|| self.stock.clone().filter(|_| response.clicked())).or(typed);
        let Some(stock) = stock.filter(|_| self.gesture.is_none()) else { return false };
        // An undo may have taken away the component that is in hand.
        let is_known = stock.placement.symbol.is_some() || subject.document.knows_component(&stock.title);
        let is_on_terminal = self.sheet.terminal_at(at, self.reach(), None).is_some();
        if is_known && (self.sheet.body_at(at).is_none() || is_on_terminal) {
            let (stock, at) = self.landing(ui, stock, at);
            let outcome = subject.document.edit_schematic(|model| {
                let added = [Part::Element(edit::add_part(model, &stock, at))].into();
                edit::join_touching(model, &added, &self.sheet.drawn.scene.courses);
                Ok(())
            });
            self.report(subject.document, outcome);
            subject.selection.clear();
            self.stock.take_if(|_| !ui.input(|input| input.modifiers.shift || input.modifiers.command));
        }
        true
    }

    /// How and where a part is put down. On a wire, it lies along the wire.
    pub(super) fn landing(&self, ui: &Ui, stock: Stock, pointer: Point) -> (Stock, Point) {
        let Some(stretch) = self.sheet.stretch_at(pointer, self.reach()) else {
            return (stock, Options::of(ui.ctx()).snap(pointer));
        };
        let line = self.sheet.stretch(stretch);
        let heading = line.p1 - line.p0;
        let is_across =
            stock.symbol.terminals.len() == 2 && (stock.offset_of(1) - stock.offset_of(0)).cross(heading) != 0.0;
        (if is_across { stock.facing(0, heading) } else { stock }, place_on(line, pointer))
    }

    /// A new part at the end of a wire from an old one.
    fn place_wired(&mut self, from: End, stock: Stock, at: Point, document: &mut Document) {
        let sheet = &self.sheet;
        let terminal = stock.terminal_for(sheet.node_at(from).domain).unwrap_or(0);
        let stock = stock.facing(terminal, at - sheet.place_of(from));
        let outcome = document.edit_schematic(|model| {
            let name = edit::add_part(model, &stock, at - stock.offset_of(terminal));
            let terminal = stock.symbol.terminals.keys().nth(terminal).map_or("", String::as_str);
            edit::add_wire(model, &sheet.network.end_text(from), &format!("{name}.{terminal}"));
            edit::join_touching(model, &[Part::Element(name)].into(), &sheet.drawn.scene.courses);
            Ok(())
        });
        self.report(document, outcome);
    }

    /// Offers the parts that fit a wire. Returns whether it stays open.
    pub(in crate::canvas) fn offer_parts(
        &mut self,
        ui: &Ui,
        (from, at): (End, Point),
        on_screen: egui::Pos2,
        document: &mut Document,
    ) -> bool {
        let mut chosen = stock::typed(ui, document);
        let domain = self.sheet.node_at(from).domain;
        let is_open = crate::canvas::prompt::menu(ui, "new part", on_screen, |ui| {
            chosen = stock::menu(ui, document, domain).or(chosen.take());
        });
        chosen.map(|stock| self.place_wired(from, stock, at, document)).is_none() && is_open
    }

    /// `None` where the graph's canvas would say the same.
    pub(in crate::canvas) fn advice_on_schematic(&self) -> Option<(CursorIcon, &'static str)> {
        let is_on_terminal = self.pointed.and_then(|at| self.sheet.terminal_at(at, self.reach(), None)).is_some();
        Some(match (&self.gesture, &self.hovered) {
            (Some(Gesture::Wire { .. }), _) => {
                (CursorIcon::Crosshair, "Let go on a terminal or a wire, or on empty canvas to add a part.")
            }
            (Some(_), _) => return None,
            _ if self.prompt.is_some() => (CursorIcon::Default, "Press the new part's key, or choose it. Esc cancels."),
            _ if self.stock.is_some() => {
                (CursorIcon::Copy, "Click to place it, or Shift-click to place several. T turns it, and X flips it.")
            }
            _ if is_on_terminal => (CursorIcon::Crosshair, "Drag to draw a wire, Shift-drag to move."),
            (_, Some(Part::Element(_))) => {
                (CursorIcon::Move, "Drag to move. T turns it, X flips it, and Enter names it.")
            }
            (_, Some(Part::SchematicWire(_))) => (
                CursorIcon::PointingHand,
                "A drag bends this wire, a part's key inserts one, and Enter names its node.",
            ),
            (_, Some(_)) => return None,
            (_, None) => (
                CursorIcon::Default,
                "Press a part's key to place it, or L to find one. Drag to pan, Shift-drag to select.",
            ),
        })
    }
}
