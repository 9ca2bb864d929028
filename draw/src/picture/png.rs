//! Pixels, from the rasteriser that egui uses too.

use kurbo::{Affine, BezPath, Cap, Join, Size, Stroke};
use vello_cpu::color::palette::css::WHITE;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::{Pixmap, RenderContext, Resources};

use super::{Colour, Item, Picture};

/// Enough for a slide to stay sharp on a projector.
const PIXELS_PER_POINT: f64 = 2.5;
const MAX_PIXELS: f64 = 6e7;
/// The rasteriser counts pixels in 16 bits, and rounds a side up to whole tiles.
const MAX_SIDE: f64 = 65_000.0;

impl Picture {
    pub(super) fn png(&self) -> Result<Vec<u8>, String> {
        let scale = PIXELS_PER_POINT.min((MAX_PIXELS / self.size.area()).sqrt()).min(MAX_SIDE / self.size.max_side());
        self.pixmap(scale).ok_or("the picture has no area")?.into_png().map_err(|error| error.to_string())
    }

    /// The width and height, and the rows of opaque RGBA. `None` if there are no pixels, or too many.
    pub fn pixels(&self, scale: f64) -> Option<([usize; 2], Vec<u8>)> {
        self.pixmap(scale).map(rows)
    }

    fn pixmap(&self, scale: f64) -> Option<Pixmap> {
        render(self.size * scale, |canvas| {
            canvas.set_paint(paint(self.background));
            canvas.fill_rect(&(self.size * scale).ceil().to_rect());
            canvas.set_transform(Affine::scale(scale));
            for item in &self.items {
                match item {
                    Item::Fill(outline, colour) => {
                        canvas.set_paint(paint(*colour));
                        canvas.fill_path(outline);
                    }
                    Item::Text(text) => {
                        canvas.set_paint(paint(text.colour));
                        canvas.fill_path(&super::outline(text));
                    }
                    Item::Stroke(outline, pen) => {
                        let dashes = pen.dashes.iter().map(|&length| f64::from(length));
                        let stroke = Stroke::new(pen.width).with_join(Join::Round).with_caps(Cap::Butt);
                        canvas.set_paint(paint(pen.colour));
                        canvas.set_stroke(stroke.with_dashes(0.0, dashes));
                        canvas.stroke_path(outline);
                    }
                }
            }
        })
    }
}

/// A path filled in white on nothing: the width and height, and the rows of premultiplied RGBA.
pub fn stencil(path: &BezPath, transform: Affine, size: Size) -> Option<([usize; 2], Vec<u8>)> {
    let pixels = render(size, |canvas| {
        canvas.set_transform(transform);
        canvas.set_paint(WHITE);
        canvas.fill_path(path);
    });
    pixels.map(rows)
}

fn render(size: Size, draw: impl FnOnce(&mut RenderContext)) -> Option<Pixmap> {
    let size = size.round();
    if !(size.min_side() >= 1.0 && size.max_side() <= MAX_SIDE) {
        return None;
    }
    let mut canvas = RenderContext::new(size.width as u16, size.height as u16);
    draw(&mut canvas);
    canvas.flush();
    let mut pixels = Pixmap::new(canvas.width(), canvas.height());
    canvas.render(&mut pixels, &mut Resources::new());
    Some(pixels)
}

fn rows(pixels: Pixmap) -> ([usize; 2], Vec<u8>) {
    ([pixels.width(), pixels.height()].map(usize::from), pixels.data_as_u8_slice().to_vec())
}

fn paint([red, green, blue]: Colour) -> AlphaColor<Srgb> {
    AlphaColor::from_rgb8(red, green, blue)
}
