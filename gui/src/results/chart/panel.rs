//! One panel of a chart in egui_plot. The plot works in stretched units, and the library's rulers give its ticks.

use egui::text::LayoutJob;
use egui::{
    Align2, Color32, FontId, Label, PointerButton, Pos2, Rect, Response, Shape, Stroke, TextFormat, Ui, UiBuilder,
    Vec2, pos2, vec2,
};
use egui_plot::{
    FilledArea, GridInput, GridMark, HoverPosition, Line, LineStyle, MarkerShape, Plot, PlotMemory, PlotPoint,
    PlotTransform, PlotUi, Points,
};
use halfarrow_draw::chart::{Axis, Chart, Mark, Panel, Ruler, Series, Style, clearest};
use halfarrow_draw::figures::rounded;
use halfarrow_draw::ink::series_colour;
use kurbo::Point;

use crate::theme;

/// The room for the ticks of the y axis.
pub const GUTTER: f32 = 44.0;
const FONT: FontId = FontId::proportional(11.5);
const MOST_IN_LEGEND: usize = 12;

/// Returns the plot's response and the title of its x axis.
pub fn show(
    ui: &mut Ui,
    chart: &Chart,
    index: usize,
    name: &str,
    height: f32,
    cursors: &mut [Option<f64>; 2],
) -> (Response, String) {
    let panel = &chart.panels[index];
    let group = ui.scope_id().with((name, &chart.title));
    let id = group.with((index, &panel.y.unit, &panel.y.label));
    let memory = PlotMemory::load(ui.ctx(), id);
    let size = vec2((ui.available_width() - GUTTER - 10.0).max(20.0), height);
    let whole = panel.view(kurbo::Size::new(size.x.into(), size.y.into()));
    let zoomed = [0, 1].map(|axis| {
        let bounds = memory.as_ref().filter(|memory| !memory.auto_bounds[axis])?.bounds();
        Some([bounds.min()[axis], bounds.max()[axis]])
    });
    legend(ui, panel, &Ruler::new(&panel.y, zoomed[1].unwrap_or(whole[1]), 2.0).title, *cursors);
    let frame = Rect::from_min_size(ui.allocate_space(size + vec2(GUTTER, 0.0)).1.min + vec2(GUTTER, 0.0), size);

    // A dashed curve that ran far out of view would take for ever. There is a margin for this frame's pan or zoom.
    let [x, y] =
        [0, 1].map(|axis| zoomed[axis].map_or(whole[axis], |[low, high]| [2.0 * low - high, 2.0 * high - low]));
    let near = kurbo::Rect::new(x[0], y[0], x[1], y[1]);
    let most = [size.x / 62.0, (size.y / 28.0).clamp(5.5, 10.0).min(size.y / 13.0)].map(f64::from);
    let plot = Plot::new(id).id(id).width(size.x).height(size.y).min_size(Vec2::splat(1.0));
    let plot = plot
        .include_x(whole[0][0])
        .include_x(whole[0][1])
        .include_y(whole[1][0])
        .include_y(whole[1][1])
        .set_margin_fraction(Vec2::ZERO)
        .show_axes(false)
        .show_crosshair(false)
        .allow_scroll(false)
        .allow_zoom([true, panel.is_map()])
        .link_axis(group, [true, false])
        .pan_pointer_button(if panel.is_map() { PointerButton::Primary } else { PointerButton::Middle })
        .grid_color(ui.visuals().widgets.noninteractive.bg_stroke.color)
        .grid_spacing(1.0..=40.0)
        .x_grid_spacer(|input| grid(&panel.x, input, most[0]))
        .y_grid_spacer(|input| grid(&panel.y, input, most[1]))
        .label_formatter(|hover| readout(chart, panel, hover));
    let colours = Vec::from_iter(panel.series.iter().map(|series| own_colour(ui, series)));
    let theme = theme::of(ui);
    let shown = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(frame)), |plot| {
        for (series, edges) in panel.layers() {
            let [lower, upper] = edges.each_ref().map(|edge| Vec::from_iter(edge.iter().map(|point| point.y)));
            let [red, green, blue] = series.rgb(theme);
            let x = Vec::from_iter(series.points.iter().map(|point| point.x));
            plot.add(FilledArea::new(&series.name, &x, &lower, &upper).fill_color(Color32::from_rgb(red, green, blue)));
        }
        // The first series is the one that matters most, so it lies on top.
        panel.series.iter().zip(colours).rev().for_each(|(series, colour)| add(plot, panel, series, colour, near));
    });
    let transform = &shown.transform;
    let response = shown.response.accessible_name(name);
    if memory.is_none_or(|memory| memory.bounds() != transform.bounds()) {
        ui.ctx().request_repaint();
    }
    let is_pressed = response.clicked() || response.dragged_by(PointerButton::Primary);
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_pressed && !panel.is_map()) {
        let is_second = cursors[0].is_some() && ui.input(|input| input.modifiers.shift);
        cursors[usize::from(is_second)] =
            Some(panel.x.scale.unstretch(transform.value_from_position(frame.clamp(pointer)).x));
        ui.ctx().request_repaint();
    }
    let x_title = ticks(ui, panel, transform, most, index + 1 == chart.panels.len());
    marks(ui, panel, transform, *cursors);
    (response, x_title)
}

fn add(plot: &mut PlotUi, panel: &Panel, series: &Series, colour: Color32, near: kurbo::Rect) {
    let pair = |point: Point| [point.x, point.y];
    if series.is_scattered() {
        let points = series.points.iter().map(|&point| panel.stretch(point)).filter(|&point| near.contains(point));
        let shape = if series.style == Style::Crosses { MarkerShape::Cross } else { MarkerShape::Circle };
        let points = Points::new(&series.name, Vec::from_iter(points.map(pair)));
        let is_dot = series.style == Style::Dots;
        return plot.points(points.shape(shape).filled(is_dot).radius(if is_dot { 1.6 } else { 6.5 }).color(colour));
    }
    let style = match series.style {
        Style::Layer => return,
        Style::Dashed => LineStyle::Dashed { length: 6.0 },
        Style::Dotted => LineStyle::Dashed { length: 2.5 },
        _ => LineStyle::Solid,
    };
    for strand in panel.strands(&series.points, near) {
        plot.line(
            Line::new(&series.name, Vec::from_iter(strand.into_iter().map(pair))).style(style).color(colour).width(1.8),
        );
    }
}

/// egui fades a line by its step size, which here only tells the minor ones from the rest.
fn grid(axis: &Axis, input: GridInput, most: f64) -> Vec<GridMark> {
    let mark = |(value, label): (f64, String)| GridMark {
        value: axis.scale.stretch(value),
        step_size: input.base_step_size * if label.is_empty() { 6.0 } else { 40.0 },
    };
    Ruler::new(axis, input.bounds.into(), most).ticks.into_iter().map(mark).collect()
}

/// Returns the title of the x axis.
fn ticks(ui: &Ui, panel: &Panel, transform: &PlotTransform, most: [f64; 2], has_foot: bool) -> String {
    let bounds = transform.bounds();
    let frame = transform.frame();
    let ink = ui.visuals().text_color();
    let [x, y] = [(&panel.x, 0), (&panel.y, 1)]
        .map(|(axis, at)| Ruler::new(axis, [bounds.min()[at], bounds.max()[at]], most[at]));
    for (value, label) in x.ticks.iter().filter(|_| has_foot) {
        let at = pos2(transform.position_from_point_x(panel.x.scale.stretch(*value)), frame.bottom() + 3.0);
        let text = ui.painter().layout_no_wrap(label.clone(), FONT, ink);
        let left = (at.x - text.size().x / 2.0).min(frame.right() + 9.0 - text.size().x);
        ui.painter().galley(pos2(left, at.y), text, ink);
    }
    for (value, label) in &y.ticks {
        let at = pos2(frame.left() - 5.0, transform.position_from_point_y(panel.y.scale.stretch(*value)));
        let at = at.max(pos2(at.x, frame.top() + 4.0));
        ui.painter().text(at, Align2::RIGHT_CENTER, label, FONT, ink);
    }
    x.title
}

/// The title of the y axis, and each series with its value at the cursor.
fn legend(ui: &mut Ui, panel: &Panel, y_title: &str, cursors: [Option<f64>; 2]) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 20.0;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(12.0, 0.0);
            for title in [&panel.title, y_title].into_iter().filter(|title| !title.is_empty()) {
                ui.weak(title);
            }
            for series in panel.series.iter().take(MOST_IN_LEGEND) {
                let [first, second] = cursors.map(|x| panel.value_at(series, x?).filter(|_| !panel.is_map()));
                let mut words = first.map_or_else(|| series.name.clone(), |value| reading(panel, series, value));
                if let Some((first, second)) = first.zip(second) {
                    words += &format!(", Δ {}", quantity(&panel.y, second - first));
                }
                if !words.is_empty() {
                    let sample = ["—", "--", "···", "×", "o", "    ", "·"][series.style as usize];
                    let mut job = LayoutJob::default();
                    job.append(
                        sample,
                        0.0,
                        TextFormat::simple(FontId::new(13.0, theme::strong_family()), own_colour(ui, series)),
                    );
                    if series.style == Style::Layer {
                        job.sections[0].format.background = own_colour(ui, series);
                    }
                    job.append(&words, 4.0, TextFormat::simple(FontId::proportional(13.0), ui.visuals().text_color()));
                    ui.add(Label::new(job).extend());
                }
            }
            if panel.series.len() > MOST_IN_LEGEND {
                ui.weak(format!("and {} more", panel.series.len() - MOST_IN_LEGEND));
            }
        });
    });
}

/// At the pointer: every curve of the chart, or on a map the nearest point.
fn readout(chart: &Chart, panel: &Panel, hover: &HoverPosition) -> Option<String> {
    let (HoverPosition::NearDataPoint { position, .. } | HoverPosition::Elsewhere { position }) = hover;
    let x = panel.x.scale.unstretch(position.x);
    let y = panel.y.scale.unstretch(position.y);
    if panel.is_map() {
        let number = format!("{} {} {}j", rounded(x, 5), if y < 0.0 { "−" } else { "+" }, rounded(y.abs(), 5));
        return matches!(hover, HoverPosition::NearDataPoint { .. }).then_some(number);
    }
    let curves = chart.panels.iter().flat_map(|panel| panel.series.iter().map(move |series| (panel, series)));
    let values = curves.filter_map(|(panel, series)| Some(reading(panel, series, panel.value_at(series, x)?)));
    Some(
        Vec::from_iter([format!("at {}", quantity(&panel.x, x))].into_iter().chain(values.take(MOST_IN_LEGEND)))
            .join("\n"),
    )
}

fn reading(panel: &Panel, series: &Series, value: f64) -> String {
    format!("{} = {}", if series.name.is_empty() { &panel.y.label } else { &series.name }, quantity(&panel.y, value))
}

fn quantity(axis: &Axis, value: f64) -> String {
    let unit = axis.unit.as_deref().unwrap_or_default();
    format!("{}{}{unit}", rounded(value, 4), if matches!(unit, "" | "°") { "" } else { " " })
}

fn marks(ui: &Ui, panel: &Panel, transform: &PlotTransform, cursors: [Option<f64>; 2]) {
    let frame = *transform.frame();
    let visuals = ui.visuals();
    let painter = ui.painter().with_clip_rect(frame);
    let on_screen = |at: Point| transform.position_from_point(&PlotPoint::new(at.x, at.y));
    let place = |point: Point| on_screen(panel.stretch(point));
    let guide =
        |points: &[Pos2]| painter.extend(Shape::dashed_line(points, (0.8, visuals.weak_text_color()), 4.0, 3.0));
    let upright = |x: f64| [frame.top(), frame.bottom()].map(|y| pos2(place(Point::new(x, 1.0)).x, y));
    let mut labels = Vec::new();
    for mark in &panel.marks {
        match mark {
            Mark::Vertical(x) if frame.x_range().contains(upright(*x)[0].x) => guide(&upright(*x)),
            Mark::Horizontal(y)
                if let y = place(Point::new(1.0, *y)).y
                    && frame.y_range().contains(y) =>
            {
                guide(&[pos2(frame.left(), y), pos2(frame.right(), y)]);
            }
            Mark::UnitCircle => {
                let [x0, y0] = transform.bounds().min();
                let [x1, y1] = transform.bounds().max();
                let circle = (0..=180).map(|step| kurbo::Vec2::from_angle(f64::from(2 * step).to_radians()).to_point());
                for arc in panel.strands(&Vec::from_iter(circle), kurbo::Rect::new(x0, y0, x1, y1)) {
                    guide(&Vec::from_iter(arc.into_iter().map(on_screen)));
                }
            }
            Mark::Dot(point, label) => {
                painter.circle_filled(place(*point), 3.0, visuals.text_color());
                labels.push((place(*point), label));
            }
            Mark::Label(point, label) => labels.push((place(*point), label)),
            Mark::Span(from, to, label) => {
                let [from, to] = [place(*from), place(*to)].map(|end| frame.expand(9.0).clamp(end));
                painter.line_segment([from, to], (2.6, colour(ui, 1)));
                labels.push((from.lerp(to, 0.5), label));
            }
            Mark::Arrow(point, way) => {
                let along = vec2(way.x as f32, -way.y as f32).normalized();
                let head = [7.0 * along, 4.5 * along.rot90() - 5.0 * along, -4.5 * along.rot90() - 5.0 * along];
                painter.add(Shape::convex_polygon(
                    head.map(|corner| place(*point) + corner).into(),
                    colour(ui, 0),
                    Stroke::NONE,
                ));
            }
            Mark::Vertical(_) | Mark::Horizontal(_) => {}
        }
    }
    for (x, strength) in cursors.into_iter().zip([1.0, 0.5]).filter_map(|(x, strength)| Some((x?, strength))) {
        painter.line_segment(upright(x), (1.0, theme::accent(ui).gamma_multiply(strength)));
    }
    labels.retain(|(at, _)| frame.expand(1.0).contains(*at));
    if !labels.is_empty() {
        let curves =
            panel.series.iter().filter(|series| !series.is_scattered()).flat_map(|series| series.points.windows(2));
        let lines = curves.map(|pair| kurbo::Line::new(off_screen(place(pair[0])), off_screen(place(pair[1]))));
        write_labels(ui, frame, &labels, &Vec::from_iter(lines.filter(|line| line.is_finite())));
    }
}

/// Each beside its point, and clear of the curves where there is room.
fn write_labels(ui: &Ui, frame: Rect, labels: &[(Pos2, &String)], curves: &[kurbo::Line]) {
    let painter = ui.painter().with_clip_rect(frame);
    let visuals = ui.visuals();
    let mut taken =
        Vec::from_iter(labels.iter().map(|label| kurbo::Rect::from_center_size(off_screen(label.0), (8.0, 8.0))));
    let room = kurbo::Rect::from_points(off_screen(frame.min), off_screen(frame.max));
    for &(at, label) in labels {
        let text = painter.layout_no_wrap(label.clone(), FONT, visuals.text_color());
        let size = off_screen(text.size().to_pos2()).to_vec2().to_size();
        let place = clearest(off_screen(at), size, room, [curves, &[]], &taken);
        taken.push(place);
        let place = Rect::from_min_size(pos2(place.x0 as f32, place.y0 as f32), text.size());
        painter.rect_filled(place, 2.0, visuals.extreme_bg_color.gamma_multiply(0.6));
        painter.galley(place.min, text, visuals.text_color());
    }
}

fn off_screen(at: Pos2) -> Point {
    Point::new(at.x.into(), at.y.into())
}

fn colour(ui: &Ui, turn: usize) -> Color32 {
    let [red, green, blue] = series_colour(turn, theme::of(ui));
    Color32::from_rgb(red, green, blue)
}

fn own_colour(ui: &Ui, series: &Series) -> Color32 {
    let [red, green, blue] = series.rgb(theme::of(ui));
    Color32::from_rgb(red, green, blue)
}
