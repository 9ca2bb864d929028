//! A picture as pixels.

use kurbo::{BezPath, PathEl};
use tiny_skia::{Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use super::{Colour, Item, Picture};

/// Enough for a slide to stay sharp on a projector.
const PIXELS_PER_POINT: f64 = 2.5;
const MOST_PIXELS: f64 = 6e7;

impl Picture {
    pub(super) fn png(&self) -> Result<Vec<u8>, String> {
        let scale = PIXELS_PER_POINT.min((MOST_PIXELS / self.size.area()).sqrt());
        self.pixmap(scale).ok_or("the picture has no area")?.encode_png().map_err(|error| error.to_string())
    }

    /// The width and height, and the rows of opaque RGBA. `None` if there are none.
    pub fn pixels(&self, scale: f64) -> Option<([usize; 2], Vec<u8>)> {
        self.pixmap(scale).map(|pixels| ([pixels.width(), pixels.height()].map(|side| side as usize), pixels.take()))
    }

    fn pixmap(&self, scale: f64) -> Option<Pixmap> {
        let size = (self.size * scale).round();
        let mut pixels = Pixmap::new(size.width as u32, size.height as u32)?;
        let transform = Transform::from_scale(scale as f32, scale as f32);
        let [red, green, blue] = self.background;
        pixels.fill(Color::from_rgba8(red, green, blue, 255));
        for item in &self.items {
            let (outline, colour, pen) = match item {
                Item::Fill(outline, colour) => (path(outline), *colour, None),
                Item::Text(text) => (path(&super::outline(text)), text.colour, None),
                Item::Stroke(outline, pen) => (path(outline), pen.colour, Some(pen)),
            };
            let Some(outline) = outline else { continue };
            if let Some(pen) = pen {
                let dash = StrokeDash::new(pen.dashes.to_vec(), 0.0);
                let stroke = Stroke { width: pen.width as f32, line_join: LineJoin::Round, dash, ..Stroke::default() };
                pixels.stroke_path(&outline, &paint(colour), &stroke, transform, None);
            } else {
                pixels.fill_path(&outline, &paint(colour), FillRule::Winding, transform, None);
            }
        }
        Some(pixels)
    }
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

/// `None` if there is nothing to draw.
fn path(outline: &BezPath) -> Option<Path> {
    let mut path = PathBuilder::new();
    for element in outline.iter() {
        match element {
            PathEl::MoveTo(p) => path.move_to(p.x as f32, p.y as f32),
            PathEl::LineTo(p) => path.line_to(p.x as f32, p.y as f32),
            PathEl::QuadTo(a, p) => path.quad_to(a.x as f32, a.y as f32, p.x as f32, p.y as f32),
            PathEl::CurveTo(a, b, p) => {
                path.cubic_to(a.x as f32, a.y as f32, b.x as f32, b.y as f32, p.x as f32, p.y as f32);
            }
            PathEl::ClosePath => path.close(),
        }
    }
    path.finish()
}
