//! A finished drawing: paths and lines of text in their final places and colours. Charts and bond graphs become a
//! [`Picture`], and each file format is written from that alone. Lengths are in points, with y downward.

mod formula;
mod pdf;
mod png;
mod svg;

use std::path::Path;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use kurbo::{Affine, BezPath, Point, Size, Vec2};

pub use self::png::stencil;
use crate::font;

/// In sRGB.
pub type Colour = [u8; 3];

#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// What a screen reader says.
    pub title: String,
    pub size: Size,
    pub background: Colour,
    /// From back to front.
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Fill(BezPath, Colour),
    Stroke(BezPath, Pen),
    Text(Text),
}

#[derive(Clone, Copy, Debug)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of dashes and gaps in turn. A solid line has none.
    pub dashes: &'static [f32],
}

#[derive(Clone, Debug)]
pub struct Text {
    pub text: String,
    /// On the baseline.
    pub at: Point,
    pub size: f64,
    pub colour: Colour,
    pub anchor: Anchor,
    pub is_strong: bool,
    /// Whether it reads from bottom to top.
    pub is_upright: bool,
}

/// Which part of a text is at its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Svg,
    Png,
    Pdf,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }
}

impl Picture {
    /// Rows of pictures, each from the left.
    pub fn in_rows<'a>(title: &str, rows: impl IntoIterator<Item = &'a [Self]>, background: Colour) -> Self {
        let mut whole = Self { title: title.into(), background, ..Self::default() };
        for row in rows {
            let mut corner = Vec2::new(0.0, whole.size.height);
            for picture in row {
                whole.items.extend(picture.items.iter().map(|item| match item {
                    Item::Fill(path, colour) => Item::Fill(Affine::translate(corner) * path, *colour),
                    Item::Stroke(path, pen) => Item::Stroke(Affine::translate(corner) * path, *pen),
                    Item::Text(text) => Item::Text(Text { at: text.at + corner, ..text.clone() }),
                }));
                whole.size = whole.size.max((corner + picture.size.to_vec2()).to_size());
                corner.x += picture.size.width;
            }
        }
        whole
    }

    /// The bytes of a file, or why there can be none.
    pub fn encode(&self, format: Format) -> Result<Vec<u8>, String> {
        match format {
            Format::Svg => Ok(self.svg().into_bytes()),
            Format::Png => self.png(),
            Format::Pdf => Ok(self.pdf()),
        }
    }

    /// A warning if the fonts lack a character. In an SVG the reader's own fonts show it.
    pub fn misprints(&self, format: Format) -> Option<Diagnostic> {
        let texts = Vec::from_iter(self.items.iter().filter_map(|item| match item {
            Item::Text(text) if format != Format::Svg && !font::covers(&text.text) => Some(text.text.as_str()),
            _ => None,
        }));
        let message = format!("the font for PNG and PDF lacks characters of {}, and has `?` for them", listed(&texts));
        (!texts.is_empty())
            .then(|| Diagnostic::warning(Code::Unsupported, message).with_hint("an SVG keeps every character"))
    }
}

impl Pen {
    pub fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: &[] }
    }
}

impl Text {
    /// Control characters become spaces, since a text is one line and XML has no way to write them.
    pub fn new(text: &str, at: Point, size: f64, colour: Colour, anchor: Anchor) -> Self {
        let is_illegal = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
        Self { text: text.replace(is_illegal, " "), at, size, colour, anchor, is_strong: false, is_upright: false }
    }
}

pub fn polyline(points: impl IntoIterator<Item = Point>) -> BezPath {
    let mut path = BezPath::new();
    for point in points {
        if path.elements().is_empty() { path.move_to(point) } else { path.line_to(point) }
    }
    path
}

fn outline(text: &Text) -> BezPath {
    let mut path = BezPath::new();
    let mut length = 0.0;
    for character in text.text.chars() {
        let face = font::face_for(character, text.is_strong);
        path.extend(Affine::translate((length, 0.0)) * font::glyph(face, character));
        length += font::advance(face, character);
    }
    let before = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => length / 2.0,
        Anchor::End => length,
    };
    let turn = Affine::rotate(if text.is_upright { -std::f64::consts::FRAC_PI_2 } else { 0.0 });
    Affine::translate(text.at.to_vec2()) * turn * Affine::scale(text.size) * Affine::translate((-before, 0.0)) * path
}
