//! A drawing that is only looked at.

use egui::{Role, Sense, Ui, WidgetInfo};
use halfarrow_draw::scene::Scene;
use kurbo::Rect;

use crate::paint::{self, Transform, to_point};
use crate::theme;

const MARGIN: f64 = 14.0;
const MOST_ZOOM: f64 = 1.5;

/// It fits `view` into the space that is left, with a ring round each of `lit`.
pub fn show(ui: &mut Ui, name: &str, scene: &Scene, view: Rect, lit: &[Rect]) {
    let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    painter.rect_filled(response.rect, 0.0, ui.visuals().extreme_bg_color);
    let view = view.inflate(MARGIN, MARGIN);
    let room = to_point(response.rect.size().to_pos2());
    let zoom = (room.x / view.width()).min(room.y / view.height()).clamp(0.01, MOST_ZOOM);
    let transform = Transform { origin: to_point(response.rect.center()) - view.center().to_vec2() * zoom, zoom };
    let accent = theme::accent(ui);
    for rect in lit.iter().map(|rect| transform.rect(rect.inflate(1.0, 0.0))) {
        painter.rect(rect, 6.0, accent.gamma_multiply(0.15), (1.5, accent), egui::StrokeKind::Middle);
    }
    scene.items.iter().for_each(|item| paint::item(ui, &painter, item, transform));
}
