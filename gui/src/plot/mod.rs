//! One panel of a chart as a widget. The library draws it, and this adds the zoom, the cursors and the readings.

mod reading;
mod zoom;

use egui::{CursorIcon, PointerButton, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use halfarrow_draw::chart::{Chart, FittedAxis, Frame, Panel, Sheet};
use kurbo::Point;

use self::zoom::Zoom;
use crate::paint::{self, position, to_point};
use crate::theme;

/// The room for the ticks of the y axis, and for those of the x axis under the last panel.
pub const GUTTER: f32 = 44.0;
pub const TICKS: f32 = 18.0;
const RIGHT_MARGIN: f32 = 10.0;
const TICK_TEXT: f64 = 11.5;
const LEGEND_TEXT: f64 = 13.0;
const MAX_IN_LEGEND: usize = 12;

/// A place on the x axis, and a second one to measure from.
pub type Cursors = [Option<f64>; 2];

/// `name` is for screen readers. Returns the plot's response, and where its values are on the screen.
pub fn show(
    ui: &mut Ui,
    chart: &Chart,
    index: usize,
    name: &str,
    height: f32,
    cursors: &mut Cursors,
) -> (Response, Frame) {
    let panel = &chart.panels[index];
    let chart_id = ui.scope_id().with((name, &chart.title));
    let id = chart_id.with((index, &panel.y.unit, &panel.y.label));
    let size = vec2((ui.available_width() - GUTTER - RIGHT_MARGIN).max(20.0), height);
    let zoom = Zoom { ids: [chart_id, id], whole: panel.view(to_point(size.to_pos2()).to_vec2().to_size()) };
    legend(ui, id, panel, FittedAxis::new(&panel.y, zoom.view(ui)[1], 2.0).title, *cursors);
    let rect = Rect::from_min_size(ui.allocate_space(size + vec2(GUTTER, 0.0)).1.min + vec2(GUTTER, 0.0), size);
    let response = ui.interact(rect, id, Sense::click_and_drag()).on_hover_cursor(CursorIcon::Crosshair);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    let zoom_box = zoom.follow(ui, &response, panel.is_map());
    let frame = Frame::new(panel, kurbo::Rect::from_points(to_point(rect.min), to_point(rect.max)), zoom.view(ui));

    let is_pressed = response.clicked() || response.dragged_by(PointerButton::Primary);
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_pressed && !panel.is_map()) {
        let is_second = cursors[0].is_some() && ui.input(|input| input.modifiers.shift);
        cursors[usize::from(is_second)] = Some(frame.value(to_point(rect.clamp(pointer))).x);
        ui.ctx().request_repaint();
    }

    let painter = ui.painter().with_clip_rect(rect.expand(1.0));
    painter.rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    let mut sheet = Sheet::new(theme::of(ui), TICK_TEXT);
    sheet.plot(panel, &frame);
    paint::items(&painter, &std::mem::take(&mut sheet.items));
    let room = frame.rect.inflate(f64::from(RIGHT_MARGIN) - 1.0, 0.0);
    sheet.tick_labels(&frame, index + 1 == chart.panels.len(), room);
    paint::items(ui.painter(), &sheet.items);

    let accent = theme::accent(ui);
    for (x, strength) in cursors.iter().zip([1.0, 0.5]).filter_map(|(&x, strength)| Some((x?, strength))) {
        painter.vline(frame.place(Point::new(x, 1.0)).x as f32, rect.y_range(), (1.0, accent.gamma_multiply(strength)));
    }
    match zoom_box {
        Some(area) => _ = painter.rect(area, 0.0, accent.gamma_multiply(0.08), (1.0, accent), egui::StrokeKind::Middle),
        None => reading::at_pointer(ui, &response, chart, panel, &frame),
    }
    (response, frame)
}

/// The title of the y axis, and each series with its value at the cursor.
fn legend(ui: &mut Ui, id: egui::Id, panel: &Panel, y_title: String, cursors: Cursors) {
    let most = MAX_IN_LEGEND + usize::from(!y_title.is_empty());
    let readings = panel.series.iter().map(|series| (reading::at_cursors(panel, series, cursors), Some(series)));
    let entries = [(y_title, None)].into_iter().chain(readings).filter(|(words, _)| !words.is_empty()).collect();
    let corner = ui.cursor().min;
    let span = [corner.x, corner.x + ui.available_width()].map(f64::from);
    let mut sheet = Sheet::new(theme::of(ui), LEGEND_TEXT);
    let written = sheet.legend(&panel.title, entries, most, span, f64::from(corner.y) + 1.0);
    paint::items(ui.painter(), &sheet.items);
    ui.allocate_space(vec2(0.0, written.last().map_or(0.0, |(_, rect)| rect.y1 as f32 - corner.y)));
    for (index, (words, rect)) in written.iter().enumerate() {
        let rect = Rect::from_min_max(position(rect.origin()), pos2(rect.x1 as f32, rect.y1 as f32));
        ui.interact(rect, id.with(("legend", index)), Sense::hover())
            .widget_info(|| WidgetInfo::labeled(Role::Label, true, words));
    }
}
