//! Pan and zoom.

use egui::{Pos2, Rect};
use kurbo::{Point, Vec2};

use crate::paint::Transform;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The point of the scene that is in the middle of the canvas.
    pub centre: Point,
    pub zoom: f64,
}

impl Default for View {
    fn default() -> Self {
        Self { centre: Point::ZERO, zoom: 1.0 }
    }
}

impl View {
    const LEAST_ZOOM: f64 = 0.002;
    const MAX_ZOOM: f64 = 6.0;

    pub fn fitting(bounds: kurbo::Rect, canvas: Rect) -> Self {
        let room = canvas.size() - egui::vec2(56.0, 48.0);
        let zoom = (f64::from(room.x) / bounds.width().max(1.0)).min(f64::from(room.y) / bounds.height().max(1.0));
        Self { centre: bounds.center(), zoom: zoom.clamp(Self::LEAST_ZOOM, 1.4) }
    }

    pub fn transform(self, canvas: Rect) -> Transform {
        let middle = Point::new(canvas.center().x.into(), canvas.center().y.into());
        Transform { origin: (middle - self.centre.to_vec2() * self.zoom).round(), zoom: self.zoom }
    }

    /// Near enough to read what is there.
    pub fn go_to(&mut self, place: Point) {
        *self = Self { centre: place, zoom: self.zoom.max(0.8) };
    }

    pub fn pan(&mut self, by: egui::Vec2) {
        self.centre -= Vec2::new(by.x.into(), by.y.into()) / self.zoom;
    }

    /// What is at `fixed` on the screen stays there.
    pub fn zoom_by(&mut self, factor: f64, fixed: Pos2, canvas: Rect) {
        self.pan(canvas.center() - fixed);
        self.zoom = (self.zoom * factor).clamp(Self::LEAST_ZOOM, Self::MAX_ZOOM);
        self.pan(fixed - canvas.center());
    }
}
