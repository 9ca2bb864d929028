//! What the canvas draws besides the graph, and what it tells a screen reader.

use egui::{
    Align, Align2, DragAndDrop, FontId, Layout, Painter, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, vec2,
};
use halfarrow_draw::diagram::{End, LABEL_SIZE};
use halfarrow_draw::geometry::exit;
use halfarrow_draw::ink::{Flag, Ink};
use halfarrow_draw::scene::{causal_stroke, full_arrow, half_arrow};
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::names::within;
use halfarrow_model::{GRID, Kind};
use kurbo::{Line, Point};

use super::gesture::Gesture;
use super::joining::Origin;
use super::motion::Shown;
use super::prompt::Prompt;
use super::{Canvas, CanvasContext, Options, pick};
use crate::commands::{self, Command};
use crate::link::Pick;
use crate::paint::Transform;
use crate::palette::Tool;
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
    let accent = theme::accent(ui);
    let node_box = |part: &Part| subject.document.wiring().node_of(part).map(|node| shown.node_box(node));
    let on_screen =
        |rect: kurbo::Rect| Some(transform.rect(rect.inflate(2.0, 2.0))).filter(|rect| ui.is_rect_visible(*rect));
    for (part, tint) in tints(ui, subject.selection, hovered) {
        let rect = match *part {
            _ if !subject.document.has(part) => None,
            Part::SchematicWire(_) | Part::Picture(_) => None,
            Part::Element(_) | Part::Signal(_) => node_box(part),
            Part::Note(note) => Some(shown.note_box(note).inflate(2.0, 1.0)),
            Part::Wire(wire) => {
                let points = shown.wire(wire).iter().map(|&point| transform.point(point)).collect();
                painter.line(points, Stroke::new(transform.length(9.0).max(6.0), tint));
                None
            }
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
    let named_box = |name: &String| [Part::Element, Part::Signal].iter().find_map(|part| node_box(&part(name.clone())));
    for rect in subject.link.lit.iter().chain(offered).filter_map(|name| on_screen(named_box(name)?)) {
        light(ui, painter, transform, rect);
    }
}

/// What is selected or under the pointer, each with its colour.
pub(super) fn tints<'a>(
    ui: &Ui,
    selection: &'a Selection,
    hovered: Option<&'a Part>,
) -> Vec<(&'a Part, egui::Color32)> {
    let hovered = hovered.filter(|part| !selection.contains(part));
    let parts = selection.iter().map(|part| (part, 0.24)).chain(hovered.map(|part| (part, 0.10)));
    parts.map(|(part, strength)| (part, theme::accent(ui).gamma_multiply(strength))).collect()
}

/// Marks what is pointed at somewhere else.
pub(super) fn light(ui: &Ui, painter: &Painter, transform: Transform, rect: Rect) {
    let accent = theme::accent(ui);
    let rect = rect.shrink(transform.length(3.0));
    painter.rect(rect, transform.length(6.0), accent.gamma_multiply(0.14), (2.0, accent), StrokeKind::Outside);
}

pub(super) fn announce(
    ui: &Ui,
    canvas: &Response,
    subject: &CanvasContext,
    part: Part,
    rect: Rect,
    text: &dyn Fn() -> String,
) {
    if canvas.rect.intersects(rect) {
        let is_selected = subject.selection.contains(&part);
        let response = ui.interact(rect, ui.scope_id().with(part), Sense::hover());
        response.widget_info(|| WidgetInfo::selected(Role::GraphicsSymbol, true, is_selected, text()));
    }
}

/// Two slanted strokes across the wire at which a loop is cut.
pub(super) fn cut(ui: &Ui, painter: &Painter, transform: Transform, shown: Shown, subject: &CanvasContext) {
    let Some(wire) = cut_wire(subject) else { return };
    let wires = &subject.document.wiring().wires;
    // The cut is for all readers, so it lies before the first branch.
    let is_branched = wires.iter().filter(|other| other.names == wires[wire].names).count() > 1;
    let stretches = shown.wire(wire).windows(2).map(|pair| Line::new(pair[0], pair[1]));
    let Some(line) = stretches.take(if is_branched { 1 } else { usize::MAX }).max_by_key(|it| it.length() as u64)
    else {
        return;
    };
    let along = (line.p1 - line.p0).normalize();
    let centre = line.p0 + along * if is_branched { 7.0 } else { (line.length() - 18.0).max(line.length() / 2.0) };
    let across = along.turn_90() * 8.0 - along * 3.0;
    for middle in [centre - along * 2.5, centre + along * 2.5] {
        let ends = [middle - across, middle + across].map(|at| transform.point(at));
        painter.line_segment(ends, (transform.length(2.0).max(1.5), theme::accent(ui)));
    }
}

fn cut_wire(subject: &CanvasContext) -> Option<usize> {
    let name = within(subject.link.cut.as_ref()?, &subject.document.inside().scope())?;
    subject.document.wiring().wires.iter().position(|wire| wire.names.iter().any(|carried| carried == name))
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
    let arrow = |origin: &Origin, start: Point, to: Point, label: Option<usize>| {
        let (wiring, boxes) = (&drawing.diagram.wiring, &drawing.scene.boxes);
        let from = wiring.node_of(&origin.part).map(|node| boxes[node]).filter(|rect| rect.contains(start));
        let tail = from.map_or(start, |rect| exit(rect, start, to));
        let tip = label.map_or(to, |node| exit(boxes[node], to, start));
        let stroke = Stroke::new(transform.length(1.7).max(1.0), accent);
        if tail.distance(tip) <= 16.0 {
            return;
        }
        if canvas.draws_wire(origin) || label.is_some_and(|node| wiring.is_signal(node)) {
            let [shaft, head] = full_arrow(tail, tip).map(|it| it.into_iter().map(|at| transform.point(at)).collect());
            painter.line(shaft, stroke);
            painter.add(egui::Shape::convex_polygon(head, accent, Stroke::NONE));
        } else {
            for line in [[tail, tip], half_arrow(tail, tip)] {
                painter.line_segment(line.map(|at| transform.point(at)), stroke);
            }
        }
    };
    if let Some(Prompt::Node { origin, start, at }) = &canvas.prompt {
        arrow(origin, *start, *at, None);
    }
    let Some(pointer) = ui.input(|input| input.pointer.latest_pos()).map(|at| transform.back(at)) else { return };
    let in_hand = DragAndDrop::payload::<Tool>(ui.ctx()).map(|tool| *tool).or(canvas.in_hand);
    match (&canvas.gesture, in_hand) {
        (&Some(Gesture::Join { from, ref origin, start }), _) => match drawing.node_at(pointer, Some(from)) {
            Some(to) => arrow(origin, start, drawing.positions[to], Some(to)),
            None => arrow(origin, start, canvas.place_for_bonded(ui, from, pointer), None),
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
        (None, Some(tool)) if response.contains_pointer() && !canvas.is_schematic => {
            let font =
                FontId::new(transform.length(LABEL_SIZE).max(8.0).round(), egui::FontFamily::Name("Main-Bold".into()));
            let at = transform.point(Options::of(ui.ctx()).snap(pointer));
            let text = match tool {
                Tool::Element(Kind::Component) => canvas.component.clone(),
                Tool::Element(kind) => kind.name().into(),
                Tool::Signal(_) => tool.title(),
            };
            painter.text(at, Align2::CENTER_CENTER, text, font, accent);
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

/// Gives each node, bond, wire and note in view an accessible label, if a screen reader is there to read it.
pub(super) fn describe(ui: &Ui, canvas: &Response, transform: Transform, shown: Shown, subject: &CanvasContext) {
    if ui.ctx().accesskit_node_builder(canvas.id, |_| ()).is_none() {
        return;
    }
    let announce = |part, rect, text: &dyn Fn() -> String| announce(ui, canvas, subject, part, rect, text);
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
    let wiring = &diagram.wiring;
    for (index, node) in wiring.nodes.iter().enumerate().skip(nodes.len()) {
        announce(wiring.part(index), transform.rect(shown.node_box(index)), &|| {
            let is_open = node.inlets.iter().any(|inlet| inlet.wire.is_none());
            format!("{} {}{}", node.form.name(), node.key, if is_open { ", needs a wire" } else { "" })
        });
    }
    let cut = cut_wire(subject);
    for (index, wire) in wiring.wires.iter().enumerate() {
        let [.., before, tip] = *shown.wire(index) else { continue };
        announce(Part::Wire(index), transform.rect(kurbo::Rect::from_points(before, tip)).expand(3.0), &|| {
            let from = wire.names.first().unwrap_or(&wiring.nodes[wire.from].key);
            let reader = &wiring.nodes[wire.to];
            let sign = if reader.inlets[wire.inlet].is_negative { ", subtracted" } else { "" };
            format!("Wire from {from} to {}{sign}{}", reader.key, if cut == Some(index) { ", cut" } else { "" })
        });
    }
    for (index, (_, text)) in diagram.notes.iter().enumerate() {
        announce(Part::Note(index), transform.rect(shown.note_box(index)), &|| format!("Note: {text}"));
    }
}

pub(super) fn welcome(ui: &mut Ui, canvas: Rect, is_schematic: bool, commands: &mut Vec<Command>) {
    let rect = Rect::from_center_size(canvas.center(), vec2(460.0, 130.0)).intersect(canvas);
    ui.scope_builder(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Center)), |ui| {
        ui.style_mut().interaction.selectable_labels = false;
        if is_schematic {
            ui.heading("Draw the physical system");
            ui.weak("Take parts from the palette, or point and press R, C, I, V, G, M, K, B, F or W.");
            ui.weak("Drag from a terminal to another, or to empty canvas to add the next part.");
            ui.weak("You can paste a netlist too, or a picture to draw beside.");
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
