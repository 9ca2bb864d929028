//! What the canvas draws besides the graph, and what it tells a screen reader.

use egui::{Align, Align2, DragAndDrop, FontId, Layout, Painter, Rect, Response, Role, Sense, Stroke, StrokeKind};
use egui::{Ui, UiBuilder, WidgetInfo, vec2};
use halfarrow_core::graph::Kind;
use halfarrow_exchange::diagram::{End, Flag};
use halfarrow_exchange::layout::{GRID, snap};
use halfarrow_exchange::scene::{Ink, LABEL_SIZE, Scene, half_arrow};
use kurbo::Point;

use super::gesture::Gesture;
use super::{Canvas, Subject, node_at};
use crate::commands::{self, Command};
use crate::edit::Part;
use crate::paint::Transform;
use crate::theme;

pub(super) fn paper(ui: &Ui, painter: &Painter, transform: Transform) {
    let rect = painter.clip_rect();
    painter.rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    let mut step = 2.0 * GRID;
    while transform.length(step) < 18.0 {
        step *= 2.0;
    }
    let corner = transform.back(rect.min);
    let first = transform.point(Point::new((corner.x / step).floor() * step, (corner.y / step).floor() * step));
    let step = transform.length(step);
    let colour = theme::colour(ui, Ink::Caption).gamma_multiply(0.3);
    let mut dots = egui::Mesh::default();
    for column in 0..(rect.width() / step) as u32 + 2 {
        for row in 0..(rect.height() / step) as u32 + 2 {
            let at = first + vec2(column as f32, row as f32) * step;
            dots.add_colored_rect(Rect::from_min_size(at.floor(), vec2(1.0, 1.0)), colour);
        }
    }
    painter.add(dots);
}

pub(super) fn highlights(
    ui: &Ui,
    painter: &Painter,
    transform: Transform,
    scene: &Scene,
    subject: &Subject,
    hovered: Option<&Part>,
) {
    let tint = |part: Part| match subject.selection.contains(&part) {
        true => Some(theme::accent(ui).gamma_multiply(0.24)),
        false => (hovered == Some(&part)).then(|| theme::accent(ui).gamma_multiply(0.10)),
    };
    for (node, rect) in subject.diagram.nodes.iter().zip(&scene.boxes) {
        if let Some(tint) = tint(Part::Element(node.name.clone())) {
            painter.rect_filled(transform.rect(rect.inflate(2.0, 2.0)), transform.length(5.0), tint);
        }
    }
    for (link, course) in subject.diagram.links.iter().zip(&scene.courses) {
        if let Some(tint) = tint(Part::Bond(link.bond)) {
            let points = course.iter().map(|&point| transform.point(point)).collect();
            painter.line(points, Stroke::new(transform.length(12.0).max(6.0), tint));
        }
    }
}

/// What would happen if the button were let go, or clicked, now.
pub(super) fn gesture(
    ui: &Ui,
    painter: &Painter,
    transform: Transform,
    scene: &Scene,
    canvas: &Canvas,
    response: &Response,
) {
    let Some(pointer) = ui.input(|input| input.pointer.latest_pos()).map(|at| transform.back(at)) else { return };
    let accent = theme::accent(ui);
    let in_hand = DragAndDrop::payload::<Kind>(ui.ctx()).map(|kind| *kind).or(canvas.in_hand);
    match (canvas.gesture, in_hand) {
        (Some(Gesture::Bond { from }), _) => {
            let target = node_at(pointer, scene).filter(|&node| node != from);
            let (tail, tip) = (scene.boxes[from].center(), target.map_or(pointer, |node| scene.boxes[node].center()));
            if tail.distance(tip) > 40.0 {
                let inset = (tip - tail).normalize() * 18.0;
                let (tail, tip) = (tail + inset, if target.is_some() { tip - inset } else { tip });
                for line in [[tail, tip], half_arrow(tail, tip)] {
                    painter.line_segment(line.map(|at| transform.point(at)), (transform.length(1.7).max(1.0), accent));
                }
            }
        }
        (Some(Gesture::Box { start }), _) => {
            let rect = transform.rect(kurbo::Rect::from_points(start, pointer));
            painter.rect(rect, 0.0, accent.gamma_multiply(0.08), (1.0, accent), StrokeKind::Inside);
        }
        (None, Some(kind)) if response.contains_pointer() => {
            let font =
                FontId::new(transform.length(LABEL_SIZE).max(8.0).round(), egui::FontFamily::Name("Main-Bold".into()));
            painter.text(transform.point(snap(pointer)), Align2::CENTER_CENTER, kind.name(), font, accent);
        }
        _ => {}
    }
}

/// Gives each element and bond in view an accessible label.
pub(super) fn describe(ui: &Ui, canvas: Rect, transform: Transform, scene: &Scene, subject: &Subject) {
    let announce = |part: Part, rect: Rect, text: &dyn Fn() -> String| {
        if canvas.intersects(rect) {
            let is_selected = subject.selection.contains(&part);
            let response = ui.interact(rect, ui.scope_id().with(part), Sense::hover());
            response.widget_info(|| WidgetInfo::selected(Role::GraphicsSymbol, true, is_selected, text()));
        }
    };
    let nodes = &subject.diagram.nodes;
    for (node, rect) in nodes.iter().zip(&scene.boxes) {
        announce(Part::Element(node.name.clone()), transform.rect(*rect), &|| {
            let flag = node.flag.map(|flag| format!(", {}", Flag::word(flag).unwrap_or("needs a bond")));
            format!("{} {}{}", node.kind.name(), node.name, flag.unwrap_or_default())
        });
    }
    for (link, course) in subject.diagram.links.iter().zip(&scene.courses) {
        let rect = transform.rect(kurbo::Rect::from_points(course[0], course[1])).expand(3.0);
        announce(Part::Bond(link.bond), rect, &|| {
            let (from, to) = (&nodes[link.from].name, &nodes[link.to].name);
            let stroke = link.stroke.map(|end| format!(", stroke at {}", if end == End::To { to } else { from }));
            let note = if link.note.is_empty() { String::new() } else { format!(", {}", link.note) };
            format!("Bond from {from} to {to}{}{note}", stroke.unwrap_or_default())
        });
    }
}

pub(super) fn welcome(ui: &mut Ui, canvas: Rect, commands: &mut Vec<Command>) {
    let rect = Rect::from_center_size(canvas.center(), vec2(460.0, 130.0)).intersect(canvas);
    ui.scope_builder(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Center)), |ui| {
        ui.style_mut().interaction.selectable_labels = false;
        ui.heading("Draw a bond graph");
        ui.weak("Point anywhere and press 0, 1, E, F, R, C, I, T or G to place an element.");
        ui.weak("Drag from one element to another to bond them.");
        ui.add_space(4.0);
        let button = ui.button("Open an example");
        egui::Popup::menu(&button).show(|ui| commands::example_menu(ui, commands));
    });
}
