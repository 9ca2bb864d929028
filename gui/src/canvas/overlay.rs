//! What the canvas draws besides the graph, and what it tells a screen reader.

use egui::{
    Align, Align2, DragAndDrop, FontId, Layout, Painter, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, vec2,
};
use halfarrow_draw::diagram::{End, LABEL_SIZE};
use halfarrow_draw::geometry::exit;
use halfarrow_draw::ink::{Flag, Ink};
use halfarrow_draw::scene::{causal_stroke, half_arrow};
use halfarrow_model::edit::Part;
use halfarrow_model::{GRID, Kind, Model};
use kurbo::Point;

use super::gesture::Gesture;
use super::motion::Shown;
use super::prompt::Prompt;
use super::{Canvas, CanvasContext, Options, pick};
use crate::commands::{self, Command};
use crate::link::Pick;
use crate::paint::Transform;
use crate::theme;

pub(super) fn paper(ui: &Ui, painter: &Painter, transform: Transform, has_grid: bool) {
    let rect = painter.clip_rect();
    painter.rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    if !has_grid {
        return;
    }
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
    shown: Shown,
    subject: &CanvasContext,
    hovered: Option<&Part>,
) {
    let model = subject.document.model();
    let accent = theme::accent(ui);
    let node_box = |name: &str| model.elements.get_index_of(name).map(|node| shown.node_box(node));
    let on_screen =
        |rect: kurbo::Rect| Some(transform.rect(rect.inflate(2.0, 2.0))).filter(|rect| ui.is_rect_visible(*rect));
    let hovered = hovered.filter(|part| !subject.selection.contains(part));
    for (part, strength) in subject.selection.iter().map(|part| (part, 0.24)).chain(hovered.map(|part| (part, 0.10))) {
        let tint = accent.gamma_multiply(strength);
        let rect = match *part {
            Part::Element(ref name) => node_box(name),
            Part::Note(note) => part.is_in(model).then(|| shown.note_box(note).inflate(2.0, 1.0)),
            Part::Bond(bond) => {
                let Some(link) = shown.drawing.link_of(bond) else { continue };
                let points: Vec<_> = shown.course(link).into_iter().map(|point| transform.point(point)).collect();
                for &bend in &points[1..points.len() - 1] {
                    painter.circle_stroke(bend, 5.0, (1.5, accent));
                }
                painter.line(points, Stroke::new(transform.length(12.0).max(6.0), tint));
                None
            }
        };
        if let Some(rect) = rect.and_then(on_screen) {
            painter.rect_filled(rect, transform.length(5.0), tint);
        }
    }
    for link in subject.link.lit_bonds.iter().filter_map(|&bond| shown.drawing.link_of(bond)) {
        let points = shown.course(link).into_iter().map(|point| transform.point(point)).collect();
        painter.line(points, Stroke::new(transform.length(16.0).max(6.0), accent.gamma_multiply(0.3)));
    }
    let offered =
        subject.checked.filter(|_| subject.link.wanted == Some(Pick::Input)).into_iter().flat_map(pick::inputs);
    for rect in subject.link.lit.iter().chain(offered).filter_map(|name| on_screen(node_box(name)?)) {
        painter.rect(
            rect.shrink(transform.length(3.0)),
            transform.length(6.0),
            accent.gamma_multiply(0.14),
            (2.0, accent),
            StrokeKind::Outside,
        );
    }
}

/// What would happen if the button were let go, or clicked, now.
pub(super) fn gesture(
    ui: &Ui,
    painter: &Painter,
    transform: Transform,
    canvas: &Canvas,
    response: &Response,
    subject: &CanvasContext,
) {
    let drawing = &canvas.drawing;
    let accent = theme::accent(ui);
    let bond = |from: usize, to: Point, label: Option<usize>| {
        let start = drawing.positions[from];
        let boxes = &drawing.scene.boxes;
        let tail = exit(boxes[from], start, to);
        let tip = label.map_or(to, |node| exit(boxes[node], to, start));
        if tail.distance(tip) > 16.0 {
            for line in [[tail, tip], half_arrow(tail, tip)] {
                painter.line_segment(line.map(|at| transform.point(at)), (transform.length(1.7).max(1.0), accent));
            }
        }
    };
    if let Some(Prompt::Element { from, at }) = &canvas.prompt {
        subject.document.model().elements.get_index_of(from).inspect(|&from| bond(from, *at, None));
    }
    let Some(pointer) = ui.input(|input| input.pointer.latest_pos()).map(|at| transform.back(at)) else { return };
    let in_hand = DragAndDrop::payload::<Kind>(ui.ctx()).map(|kind| *kind).or(canvas.in_hand);
    match (&canvas.gesture, in_hand) {
        (&Some(Gesture::Bond { from }), _) => match drawing.node_at(pointer, Some(from)) {
            Some(to) => bond(from, drawing.positions[to], Some(to)),
            None => bond(from, canvas.place_for_bonded(ui, from, pointer), None),
        },
        (Some(Gesture::Box { start }), _) => {
            let rect = transform.rect(kurbo::Rect::from_points(*start, pointer));
            painter.rect(rect, 0.0, accent.gamma_multiply(0.08), (1.0, accent), StrokeKind::Inside);
        }
        (Some(gesture), _) => {
            if let Some(splice) = canvas.splice_in_gesture(gesture, pointer, subject) {
                let ends = [splice.stretch.p0, splice.stretch.p1].map(|at| transform.point(at));
                painter.line_segment(ends, (transform.length(12.0).max(6.0), accent.gamma_multiply(0.24)));
            }
        }
        (None, Some(kind)) if response.contains_pointer() => {
            let font =
                FontId::new(transform.length(LABEL_SIZE).max(8.0).round(), egui::FontFamily::Name("Main-Bold".into()));
            let at = transform.point(Options::of(ui.ctx()).snap(pointer));
            painter.text(
                at,
                Align2::CENTER_CENTER,
                if kind == Kind::Component { &canvas.component } else { kind.name() },
                font,
                accent,
            );
        }
        _ if subject.link.wanted == Some(Pick::Stroke) && response.contains_pointer() => {
            if let Some((link, end)) = canvas.stroke_at(pointer) {
                let ends = causal_stroke(&drawing.scene.courses[link], end).map(|at| transform.point(at));
                painter.line_segment(ends, (transform.length(3.0), accent.gamma_multiply(0.6)));
            }
        }
        _ => {}
    }
}

/// Gives each element, bond and note in view an accessible label, if a screen reader is there to read it.
pub(super) fn describe(ui: &Ui, canvas: &Response, transform: Transform, shown: Shown, subject: &CanvasContext) {
    if ui.ctx().accesskit_node_builder(canvas.id, |_| ()).is_none() {
        return;
    }
    let announce = |part: Part, rect: Rect, text: &dyn Fn() -> String| {
        if canvas.rect.intersects(rect) {
            let is_selected = subject.selection.contains(&part);
            let response = ui.interact(rect, ui.scope_id().with(part), Sense::hover());
            response.widget_info(|| WidgetInfo::selected(Role::GraphicsSymbol, true, is_selected, text()));
        }
    };
    let diagram = &shown.drawing.diagram;
    let nodes = &diagram.nodes;
    for (index, node) in nodes.iter().enumerate() {
        announce(Part::Element(node.name.clone()), transform.rect(shown.node_box(index)), &|| {
            let flag = node.flag.map(|flag| format!(", {}", Flag::word(flag).unwrap_or("needs a bond")));
            let lit = if subject.link.lit.contains(&node.name) { ", lit" } else { "" };
            format!("{} {}{}{lit}", node.kind.name(), node.name, flag.unwrap_or_default())
        });
        if let Some((_, words)) = &node.gauge {
            let id = ui.scope_id().with(Part::Element(node.name.clone()));
            ui.ctx().accesskit_node_builder(id, |builder| builder.set_value(format!("{}: {words}", node.name)));
        }
    }
    for (index, link) in diagram.links.iter().enumerate() {
        let course = shown.course(index);
        let rect = transform.rect(kurbo::Rect::from_points(course[0], course[1])).expand(3.0);
        announce(Part::Bond(link.bond), rect, &|| {
            let (from, to) = (&nodes[link.from].name, &nodes[link.to].name);
            let stroke = link.stroke.map(|end| format!(", stroke at {}", if end == End::To { to } else { from }));
            let lit = if subject.link.lit_bonds.contains(&link.bond) { ", lit" } else { "" };
            let note = link.flow.as_ref().map(|flow| format!(", {}", flow.1)).unwrap_or_default() + lit;
            let title = format!("Bond {}", link.label);
            format!("{} from {from} to {to}{}{note}", title.trim_end(), stroke.unwrap_or_default())
        });
    }
    for (index, (_, text)) in diagram.notes.iter().enumerate() {
        announce(Part::Note(index), transform.rect(shown.note_box(index)), &|| format!("Note: {text}"));
    }
}

pub(super) fn welcome(ui: &mut Ui, canvas: Rect, model: &Model, commands: &mut Vec<Command>) {
    let rect = Rect::from_center_size(canvas.center(), vec2(460.0, 130.0)).intersect(canvas);
    ui.scope_builder(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Center)), |ui| {
        ui.style_mut().interaction.selectable_labels = false;
        if !model.signals.is_empty() {
            ui.heading("No bonds, only signals");
            ui.weak("They are on the inspector's Signals page.");
            return;
        }
        ui.heading("Draw a bond graph");
        ui.weak("Point anywhere and press 0, 1, E, F, R, C, I, T or G to place an element.");
        ui.weak("Drag from it to another element, or to empty canvas to add the next.");
        ui.add_space(4.0);
        let button = ui.button("Open an example");
        egui::Popup::menu(&button).show(|ui| commands::example_menu(ui, commands));
    });
}
