//! Typeset mathematics in a picture.

use std::collections::HashMap;
use std::sync::LazyLock;

use kurbo::{Affine, BezPath, Point, Shape as _};
use ttf_parser::Face;

use super::{Anchor, Colour, Item, Picture, Text};
use crate::font;
use crate::math::{self, Mark, Typeset};

static FONTS: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| math::fonts().collect());
static FACES: LazyLock<HashMap<&str, Face>> =
    LazyLock::new(|| FONTS.iter().filter_map(|(name, bytes)| Some((*name, Face::parse(bytes, 0).ok()?))).collect());

impl Picture {
    /// Mathematics becomes outlines, since few readers have its fonts.
    pub fn add_formula(&mut self, formula: &Typeset, corner: Point, em: f64, colour: Colour) {
        let place = Affine::translate(corner.to_vec2()) * Affine::scale(em);
        let mut path = BezPath::new();
        for mark in &formula.marks {
            match *mark {
                Mark::Glyph { at, size, font, character } => {
                    match font.and_then(|name| FACES.get(name)).filter(|face| face.glyph_index(character).is_some()) {
                        Some(face) => path.extend(
                            Affine::translate(at.to_vec2()) * Affine::scale(size) * font::glyph(face, character),
                        ),
                        None => {
                            let text = Text::new(&character.to_string(), place * at, em * size, colour, Anchor::Start);
                            self.items.push(Item::Text(text));
                        }
                    }
                }
                Mark::Rule(rule) => path.extend(rule.path_elements(0.0)),
                Mark::Outline(ref outline) => path.extend(outline),
            }
        }
        self.items.push(Item::Fill(place * path, colour));
    }
}
