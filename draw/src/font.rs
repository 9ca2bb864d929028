//! The bundled text font, so that no picture depends on the fonts of a machine.

use std::sync::LazyLock;

use kurbo::{Affine, BezPath};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

pub static REGULAR: &[u8] = include_bytes!("../fonts/Inter-Regular.otf");
pub static STRONG: &[u8] = include_bytes!("../fonts/Inter-SemiBold.otf");

pub(crate) static FACES: LazyLock<[Face; 2]> =
    LazyLock::new(|| [REGULAR, STRONG].map(|bytes| Face::parse(bytes, 0).expect("the bundled fonts are sound")));

pub fn width(text: &str, size: f64) -> f64 {
    size * text.chars().map(|character| advance(&FACES[0], character)).sum::<f64>()
}

/// The text, cut short with an ellipsis if it is wider than `room`.
pub fn fitted(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let mut left = room - width("…", size);
    let fits = |&character: &char| {
        left -= size * advance(&FACES[0], character);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

pub(crate) fn covers(text: &str) -> bool {
    text.chars().all(|character| FACES[0].glyph_index(character).is_some())
}

/// In ems, with y downward.
pub(crate) fn glyph(face: &Face, character: char) -> BezPath {
    let mut outline = Outline(BezPath::new());
    let scale = 1.0 / f64::from(face.units_per_em());
    face.outline_glyph(glyph_id(face, character), &mut outline);
    Affine::scale_non_uniform(scale, -scale) * outline.0
}

pub(crate) fn advance(face: &Face, character: char) -> f64 {
    f64::from(face.glyph_hor_advance(glyph_id(face, character)).unwrap_or_default()) / f64::from(face.units_per_em())
}

fn glyph_id(face: &Face, character: char) -> GlyphId {
    face.glyph_index(character).or_else(|| face.glyph_index('?')).unwrap_or_default()
}

struct Outline(BezPath);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to((x1, y1), (x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.curve_to((x1, y1), (x2, y2), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
