//! The bundled text font, so that a picture depends on the fonts of a machine only for Chinese, Japanese and Korean.

#[cfg(not(target_family = "wasm"))]
mod system;

use std::sync::LazyLock;

use kurbo::{Affine, BezPath};
#[cfg(not(target_family = "wasm"))]
pub use system::system_font;
use ttf_parser::{Face, GlyphId, OutlineBuilder};

pub static REGULAR: &[u8] = include_bytes!("../../fonts/Inter-Regular.otf");
pub static STRONG: &[u8] = include_bytes!("../../fonts/Inter-SemiBold.otf");

static FACES: LazyLock<[Face; 2]> =
    LazyLock::new(|| [REGULAR, STRONG].map(|bytes| Face::parse(bytes, 0).expect("the bundled fonts are sound")));

pub struct SystemFont {
    pub name: String,
    /// Those of its file, and its place among the fonts there.
    pub bytes: &'static [u8],
    pub index: u32,
    face: Face<'static>,
}

#[cfg(target_family = "wasm")]
pub fn system_font(_: char) -> Option<&'static SystemFont> {
    None
}

/// Whether it is of the blocks for Han, kana and Hangul, with their punctuation and their wide forms.
pub(crate) fn is_east_asian(character: char) -> bool {
    matches!(
        u32::from(character),
        0x1100..=0x11ff | 0x2e80..=0x9fff | 0xac00..=0xd7ff | 0xf900..=0xfaff | 0xff00..=0xffef | 0x20000..=0x3ffff
    )
}

pub fn width(text: &str, size: f64) -> f64 {
    size * text.chars().map(room_for).sum::<f64>()
}

/// In ems. It asks no font of the system, so a drawing is laid out the same on every machine.
fn room_for(character: char) -> f64 {
    if is_east_asian(character) { 1.0 } else { advance(&FACES[0], character) }
}

pub(crate) fn face_for(character: char, is_strong: bool) -> &'static Face<'static> {
    system_font(character).map_or(&FACES[usize::from(is_strong)], |font| &font.face)
}

/// The text, cut short with an ellipsis if it is wider than `room`.
pub fn fitted(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let mut left = room - width("…", size);
    let fits = |&character: &char| {
        left -= size * room_for(character);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

pub(crate) fn covers(text: &str) -> bool {
    text.chars().all(|character| face_for(character, false).glyph_index(character).is_some())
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
