//! A map of a large drawing, with the part that is in view. A click or a drag on it moves the view.

use std::collections::BTreeSet;

use egui::{Align2, Area, CursorIcon, Id, Rect, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use halfarrow_draw::scene::Scene;
use kurbo::Point;

use super::Canvas;
use crate::document::Revision;
use crate::paint::{Transform, to_point};
use crate::theme;

/// A drawing with fewer nodes is found again at a glance.
const LEAST_NODES: usize = 30;
const LARGEST: Vec2 = vec2(200.0, 130.0);
/// A long, thin drawing still gets a map that can be hit.
const LEAST_SIDE: f32 = 36.0;
const MARGIN: f32 = 6.0;

#[derive(Default)]
pub struct Overview {
    source: Option<(Revision, kurbo::Rect, Vec2)>,
    /// In whole points from the map's centre, so that their number is bounded by the map's size. A node is a stroke with
    /// no length.
    strokes: BTreeSet<[[i16; 2]; 2]>,
}

impl Canvas {
    pub(super) fn show_overview(&mut self, ui: &Ui, canvas: Rect, revision: Revision) {
        let Some(extent) = self.extent() else { return };
        let scene = if self.is_schematic { self.sheet.scene() } else { &self.drawing.scene };
        let view = self.view.transform(canvas);
        let in_view = kurbo::Rect::from_points(view.back(canvas.min), view.back(canvas.max));
        if scene.boxes.len() < LEAST_NODES || in_view.contains_rect(extent) {
            return;
        }
        let room = (LARGEST.min(0.4 * canvas.size()) - Vec2::splat(2.0 * MARGIN)).max(Vec2::splat(1.0));
        let zoom = (f64::from(room.x) / extent.width()).min(f64::from(room.y) / extent.height());
        let drawn = vec2(extent.width() as f32, extent.height() as f32) * zoom as f32;
        let size = (drawn + Vec2::splat(2.0 * MARGIN)).max(Vec2::splat(LEAST_SIDE));
        if self.overview.source.replace((revision, extent, size)) != Some((revision, extent, size)) {
            self.overview.strokes = strokes(scene, extent.center(), zoom);
        }

        // It has a layer of its own, so that the pointer does not reach the drawing under it.
        let area = Area::new(Id::unique(("overview", self.is_schematic))).fade_in(false).pivot(Align2::RIGHT_BOTTOM);
        area.fixed_pos(canvas.max - vec2(8.0, 28.0)).show(ui.ctx(), |ui| {
            let (map, painter) = ui.allocate_painter(size, Sense::CLICK | Sense::DRAG);
            map.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Overview map"));
            let centre = map.rect.center();
            let transform = Transform { origin: to_point(centre) - extent.center().to_vec2() * zoom, zoom };
            let visuals = ui.visuals();
            painter.rect(map.rect, 4.0, visuals.panel_fill, visuals.window_stroke, StrokeKind::Inside);
            for ends in &self.overview.strokes {
                let [from, to] = ends.map(|[x, y]| centre + vec2(x.into(), y.into()));
                match from == to {
                    true => {
                        painter.rect_filled(Rect::from_center_size(from, Vec2::splat(2.0)), 0.0, visuals.text_color())
                    }
                    false => painter.line_segment([from, to], (0.6, visuals.weak_text_color())),
                };
            }
            // It stays on the map, to show which way the drawing has been left.
            let inside = map.rect.shrink(2.0);
            let frame = transform.rect(in_view);
            let frame = Rect::from_min_max(inside.clamp(frame.min), inside.clamp(frame.max)).expand(1.0);
            let accent = theme::accent(ui);
            painter.rect(frame, 1.0, accent.gamma_multiply(0.15), (1.2, accent), StrokeKind::Inside);
            if let Some(pointer) = map.interact_pointer_pos() {
                (self.view.centre, self.is_fitted) = (transform.back(map.rect.clamp(pointer)), false);
                ui.ctx().request_repaint();
            }
            map.on_hover_cursor(CursorIcon::Move);
        });
    }
}

fn strokes(scene: &Scene, centre: Point, zoom: f64) -> BTreeSet<[[i16; 2]; 2]> {
    let place = |point: Point| [point.x - centre.x, point.y - centre.y].map(|length| (length * zoom).round() as i16);
    let links = scene.courses.iter().flat_map(|course| course.windows(2)).map(|ends| [ends[0], ends[1]].map(place));
    links.chain(scene.boxes.iter().map(|node| [place(node.center()); 2])).collect()
}
