//! Carries out the commands that mean something of their own on a schematic.

use egui::Context;
use halfarrow_model::edit::{self, Part, Selection};
use halfarrow_model::{GRID, Model};
use kurbo::{Point, Rect, Vec2};

use crate::canvas::{Canvas, Options};
use crate::commands::{Action, Command};
use crate::document::{Document, place_parts};

impl Canvas {
    /// Returns whether the command was one of these.
    pub fn act_on_schematic(
        &mut self,
        context: &Context,
        command: Command,
        document: &mut Document,
        selection: &mut Selection,
    ) -> bool {
        if let (Some(stock), Command::Canvas(Action::Turn) | Command::Reverse) = (&mut self.stock, command) {
            if stock.symbol.is_upright {
                return true;
            }
            stock.placement.is_flipped ^= command == Command::Reverse;
            stock.placement.turns = (stock.placement.turns + u8::from(command != Command::Reverse)) % 4;
            return true;
        }
        let is_here = |part: &Part| {
            document.has(part)
                && (self.sheet.index_of(part).is_some() || matches!(part, Part::SchematicWire(_) | Part::Picture(_)))
        };
        let mut target = if selection.is_empty() { self.hovered.iter().cloned().collect() } else { selection.clone() };
        target.retain(is_here);
        let copied =
            |document: &Document| edit::copy_parts(document.with_parts_placed(), &document.definition(), &target);
        let courses = &self.sheet.drawn.scene.courses;
        let change = |document: &mut Document, change: &dyn Fn(&mut Model)| {
            document.edit_schematic(|model| {
                change(model);
                Ok(())
            })
        };
        let arrange = |document: &mut Document, arrange: &dyn Fn(&mut Model)| {
            change(document, &|model| edit::arrange_parts(model, arrange))
        };
        let outcome = match command {
            Command::Canvas(Action::Turn) => change(document, &|model| {
                edit::turn_parts(model, &target);
                edit::join_touching(model, &target, courses);
            }),
            Command::Reverse => change(document, &|model| edit::flip_parts(model, &target)),
            Command::Delete | Command::Canvas(Action::Cut) => {
                copied(document)
                    .filter(|_| command != Command::Delete)
                    .into_iter()
                    .for_each(|it| context.copy_text(it));
                (*selection, self.hovered) = Default::default();
                change(document, &|model| edit::delete_parts(model, &target))
            }
            Command::Canvas(Action::Copy) => {
                copied(document).into_iter().for_each(|text| context.copy_text(text));
                Ok(())
            }
            Command::Canvas(Action::Duplicate) => {
                let boxes = self.sheet.boxes().filter(|(part, _)| target.contains(part)).map(|(_, rect)| rect);
                let extent: Rect = boxes.reduce(|a, b| a.union(b)).unwrap_or_default();
                let at = extent.center() + Vec2::new(extent.width() + 40.0, 0.0);
                copied(document).map_or(Ok(()), |text| paste(&text, at, document).map(|added| *selection = added))
            }
            Command::Canvas(Action::Align(axis)) => arrange(document, &|model| {
                let axis = axis.unwrap_or_else(|| edit::nearest_axis(model, &target));
                edit::align(model, &target, axis);
            }),
            Command::Canvas(Action::SpaceEvenly) => arrange(document, &|model| edit::space_evenly(model, &target)),
            Command::Canvas(Action::Nudge(x, y)) => {
                let step = if Options::of(context).snaps { GRID } else { 1.0 };
                arrange(document, &|model| edit::translate(model, selection, Vec2::new(x.into(), y.into()) * step))
            }
            Command::Canvas(Action::Straighten) => change(document, &|model| {
                let wires = (0..courses.len()).filter(|&wire| target.contains(&Part::SchematicWire(wire)));
                wires.for_each(|wire| edit::set_corners(model, wire, &[]));
            }),
            Command::Canvas(Action::Note) => Err("Notes go on the graph. A part has its own, in the inspector.".into()),
            Command::LayOut => {
                self.is_fitted = true;
                change(document, &|model| {
                    let schematic = model.schematic.get_or_insert_default();
                    schematic.parts.values_mut().for_each(|placement| placement.at = None);
                    schematic.wires.iter_mut().for_each(|wire| wire.points.clear());
                    place_parts(model);
                })
            }
            Command::SelectAll => {
                *selection = self.sheet.boxes().map(|(part, _)| part).collect();
                Ok(())
            }
            _ => return false,
        };
        self.cancel();
        self.report(document, outcome);
        true
    }
}

pub(in crate::canvas) fn paste(text: &str, at: Point, document: &mut Document) -> Result<Selection, String> {
    document.edit_schematic(|model| edit::paste_parts(model, text, at, place_parts))
}
