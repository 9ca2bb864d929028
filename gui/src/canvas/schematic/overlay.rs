//! Paints the schematic with its highlights and the gesture under way, and describes it to a screen reader.

use egui::{Align2, DragAndDrop, FontId, Painter, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};
use halfarrow_model::edit::{Part, Stock};
use halfarrow_model::schematic::Fault;
use kurbo::{Point, Rect};

use super::{End, Sheet, Target};
use crate::canvas::gesture::Gesture;
use crate::canvas::overlay::{announce, light, tints};
use crate::canvas::prompt::Prompt;
use crate::canvas::{Canvas, CanvasContext, Options, pick};
use crate::link::Pick;
use crate::paint::{self, Transform};
use crate::{stock, theme};

impl Canvas {
    pub(in crate::canvas) fn paint_schematic(
        &self,
        ui: &Ui,
        painter: &Painter,
        response: &Response,
        subject: &CanvasContext,
    ) {
        let transform = self.view.transform(response.rect);
        let sheet = &self.sheet;
        let scene = &sheet.shown().scene;
        let band = |wire: usize, colour| {
            let points = scene.courses.get(wire).into_iter().flatten().map(|&at| transform.point(at)).collect();
            painter.line(points, Stroke::new(transform.length(9.0).max(6.0), colour));
        };
        for (part, tint) in tints(ui, subject.selection, self.hovered.as_ref()) {
            if let Part::SchematicWire(wire) = *part {
                band(wire, tint);
            } else if let Some(index) = sheet.index_of(part) {
                painter.rect_filled(transform.rect(scene.boxes[index].inflate(4.0, 4.0)), transform.length(5.0), tint);
            }
        }
        let offered = subject.checked.filter(|_| subject.link.wanted == Some(Pick::Input));
        let lit = subject.link.lit.iter().chain(offered.into_iter().flat_map(pick::inputs));
        for index in lit.filter_map(|name| sheet.network.parts.get_index_of(name)) {
            light(ui, painter, transform, transform.rect(scene.boxes[index].inflate(6.0, 6.0)));
        }
        let is_lit = |&wire: &usize| sheet.node_of_wire(wire).is_some_and(|node| subject.link.lit.contains(&node.name));
        (0..scene.courses.len()).filter(is_lit).for_each(|wire| band(wire, theme::accent(ui).gamma_multiply(0.3)));

        let area = Rect::from_points(transform.back(response.rect.min), transform.back(response.rect.max));
        // The pointer meets the parts where they rest, so that is where they are shown to a gesture.
        let is_drawing = self.stock.is_some() || self.gesture.as_ref().is_some_and(|it| !matches!(it, Gesture::Pan));
        let moving = sheet.in_motion.as_ref().filter(|_| !is_drawing).map_or(scene, |moment| &moment.1);
        let options = Options::of(ui.ctx());
        for item in moving.items.iter().filter(|item| area.overlaps(item.shape.bounds().inflate(30.0, 30.0))) {
            options.applied_to(item).inspect(|item| paint::item(ui, painter, item, transform));
        }
        self.paint_terminals(ui, painter, transform, subject);
        self.paint_gesture(ui, painter, transform, response);
        sheet.describe(ui, response, transform, subject);
    }

    /// Those of the part at the pointer, and all while a wire is drawn. Their names give a part's signs.
    fn paint_terminals(&self, ui: &Ui, painter: &Painter, transform: Transform, subject: &CanvasContext) {
        let sheet = &self.sheet;
        let accent = theme::accent(ui);
        let is_wiring = matches!(self.gesture, Some(Gesture::Wire { .. }));
        for (index, (part, places)) in sheet.network.parts.values().zip(&sheet.shown().terminals).enumerate() {
            let own = sheet.part(index);
            let is_meant = self.hovered.as_ref() == Some(&own)
                || (subject.selection.len() == 1 && subject.selection.contains(&own));
            for (name, &at) in part.symbol.terminals.keys().zip(places).filter(|_| is_meant || is_wiring) {
                let at = transform.point(at);
                painter.circle(at, 3.5, ui.visuals().extreme_bg_color, (1.5, accent));
                if is_meant && places.len() > 1 {
                    painter.text(at + vec2(4.0, 3.0), Align2::LEFT_TOP, name, FontId::proportional(10.5), accent);
                }
            }
        }
    }

    fn paint_gesture(&self, ui: &Ui, painter: &Painter, transform: Transform, response: &Response) {
        let sheet = &self.sheet;
        let accent = theme::accent(ui);
        let wire = |from: End, to: Point| {
            let start = sheet.place_of(from);
            let out = start - sheet.positions[from.0];
            let corner = if out.y.abs() > out.x.abs() { Point::new(start.x, to.y) } else { Point::new(to.x, start.y) };
            painter.line(
                [start, corner, to].map(|at| transform.point(at)).into(),
                (transform.length(1.7).max(1.0), accent),
            );
            painter.circle_filled(transform.point(to), 4.0, accent);
        };
        if let Some(Prompt::Part { from, at }) = self.prompt {
            wire(from, at);
        }
        let Some(pointer) = ui.input(|input| input.pointer.latest_pos()).map(|at| transform.back(at)) else { return };
        let in_hand =
            DragAndDrop::payload::<Stock>(ui.ctx()).map(|it| Stock::clone(&it)).or_else(|| self.stock.clone());
        if let Some(Gesture::Wire { from }) = self.gesture {
            wire(
                from,
                match sheet.target_at(pointer, self.reach(), from) {
                    Some(Target::Terminal(end)) => sheet.place_of(end),
                    Some(Target::Wire(_, at)) => at,
                    None => self.end_of_wire(ui, from, pointer),
                },
            );
        } else if let Some(stock) = in_hand.filter(|_| response.contains_pointer()) {
            let (stock, at) = self.landing(ui, stock, pointer);
            stock::paint(painter, &stock, transform.shifted(at.to_vec2()), accent);
        }
    }
}

impl Sheet {
    pub(in crate::canvas) fn faults_of<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = &'a Fault> {
        self.network.faults.iter().filter(move |fault| match part {
            Part::SchematicWire(wire) => fault.wire == Some(*wire),
            Part::Element(name) => fault.diagnostic.elements.contains(name),
            _ => false,
        })
    }

    fn describe(&self, ui: &Ui, canvas: &Response, transform: Transform, subject: &CanvasContext) {
        if ui.ctx().accesskit_node_builder(canvas.id, |_| ()).is_none() {
            return;
        }
        let scene = &self.shown().scene;
        for (index, (name, part)) in self.network.parts.iter().enumerate() {
            announce(ui, canvas, subject, self.part(index), transform.rect(scene.boxes[index]), &|| {
                let lit = if subject.link.lit.contains(name) { ", lit" } else { "" };
                let reading = subject.readings.overlay.elements.get(name).map(|gauge| format!(", {}", gauge.1));
                format!("{} {name}{lit}{}", part.symbol.title, reading.unwrap_or_default())
            });
        }
        for end in self.ends() {
            let rect = egui::Rect::from_center_size(transform.point(self.place_of(end)), vec2(6.0, 6.0));
            let label = || format!("Terminal {}", self.network.end_text(end));
            let response = ui.interact(rect, canvas.id.with(end), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::GraphicsSymbol, true, label()));
        }
        for (index, (ends, course)) in self.network.wires.iter().zip(&scene.courses).enumerate() {
            let stretches = course.windows(2).map(|pair| Rect::from_points(pair[0], pair[1]));
            let Some((ends, longest)) = ends.zip(stretches.max_by_key(|it| it.size().max_side() as u64)) else {
                continue;
            };
            let [from, to] = ends.map(|end| self.network.end_text(end));
            let rect = transform.rect(longest).expand(3.0);
            announce(ui, canvas, subject, Part::SchematicWire(index), rect, &|| {
                format!("Wire between {from} and {to}")
            });
        }
    }
}
