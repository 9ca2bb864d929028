//! A bond graph's scene, or a formula, as a picture.

use std::collections::HashMap;
use std::sync::LazyLock;

use kurbo::{Affine, BezPath, Point, Rect, Shape as _, Vec2};
use ttf_parser::Face;

use super::{Anchor, Colour, Item, Pen, Picture, Text, font, polyline};
use crate::formula::Formula;
use crate::math::{self, Mark, Typeset};
use crate::scene::{Ink, Scene, Shape, TEXT_SIZE, Theme};

const MARGIN: f64 = 16.0;

static FONTS: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| math::fonts().collect());
static FACES: LazyLock<HashMap<&str, Face>> =
    LazyLock::new(|| FONTS.iter().filter_map(|(name, bytes)| Some((*name, Face::parse(bytes, 0).ok()?))).collect());

impl Scene {
    pub fn picture(&self, title: &str, theme: Theme) -> Picture {
        let bounds = self.bounds().unwrap_or_default().inflate(MARGIN, MARGIN);
        let shift = -bounds.origin().to_vec2();
        let background = theme.paper();
        let mut picture = Picture { title: title.into(), size: bounds.size(), background, items: Vec::new() };
        for item in &self.items {
            let colour = item.ink.colour(theme);
            let pen = |width, dashed| Pen { colour, width, dashes: if dashed { &[5.0, 3.5] } else { &[] } };
            let shifted = |points: &[Point]| polyline(points.iter().map(|&point| point + shift));
            match &item.shape {
                Shape::Line { points, width, dashed } => {
                    picture.items.push(Item::Stroke(shifted(points), pen(*width, *dashed)));
                }
                Shape::Polygon(points) => picture.items.push(Item::Fill(shifted(points), colour)),
                Shape::Patch(rect) => {
                    picture.items.push(Item::Fill((*rect + shift).to_rounded_rect(3.0).to_path(0.05), colour));
                }
                Shape::Halo { rect, dashed } => {
                    let outline = (*rect + shift).to_rounded_rect(4.0).to_path(0.05);
                    picture.items.push(Item::Fill(outline.clone(), theme.tint(colour, 0.08)));
                    picture.items.push(Item::Stroke(outline, pen(1.1, *dashed)));
                }
                Shape::Math { corner, size, formula } => {
                    picture.add_formula(formula, *corner + shift, *size, colour);
                }
                Shape::Text { centre, text } => {
                    let at = *centre + shift + (0.0, 0.36 * TEXT_SIZE);
                    picture.items.push(Item::Text(Text::new(text, at, TEXT_SIZE, colour, Anchor::Middle)));
                }
            }
        }
        picture
    }
}

impl Formula {
    /// In lines no wider than `width`, where it can be broken.
    pub fn picture(&self, width: f64, em: f64, theme: Theme) -> Picture {
        let layout = self.lay_out(width / em);
        let colour = Ink::Label.colour(theme);
        let margin = Vec2::new(3.0, 3.0);
        let size = layout.size * em + 2.0 * margin.to_size();
        let mut picture = Picture { title: self.text.clone(), size, background: theme.paper(), items: Vec::new() };
        for (corner, piece) in layout.pieces {
            picture.add_formula(&piece.typeset, (corner.to_vec2() * em + margin).to_point(), em, colour);
        }
        let rules = layout.rules.iter().map(|rule| rule.scale_from_origin(em) + margin);
        picture.items.extend(
            rules.map(|rule| {
                Item::Fill(Rect::from_center_size(rule.center(), (rule.width(), 0.8)).to_path(0.0), colour)
            }),
        );
        picture
    }
}

impl Picture {
    /// Mathematics becomes outlines, since few readers have its fonts.
    pub(crate) fn add_formula(&mut self, formula: &Typeset, corner: Point, em: f64, colour: Colour) {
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
