//! A bond graph's scene as a picture.

use std::collections::HashMap;

use kurbo::{Affine, BezPath, Point, Shape as _};
use ttf_parser::Face;

use super::{Anchor, Colour, Item, Pen, Picture, Text, font, polyline};
use crate::math::{self, Mark, Typeset};
use crate::scene::{Scene, Shape, TEXT_SIZE, Theme};

const MARGIN: f64 = 16.0;

impl Scene {
    pub fn picture(&self, title: &str, theme: Theme) -> Picture {
        let bounds = self.bounds().unwrap_or_default().inflate(MARGIN, MARGIN);
        let (shift, background) = (-bounds.origin().to_vec2(), theme.paper());
        let mut picture = Picture { title: title.into(), size: bounds.size(), background, items: Vec::new() };
        let fonts: Vec<_> = math::fonts().collect();
        let faces = fonts.iter().filter_map(|(name, bytes)| Some((*name, Face::parse(bytes, 0).ok()?))).collect();
        for item in &self.items {
            let colour = item.ink.colour(theme);
            let pen = |width, dashed| Pen { colour, width, dashes: if dashed { &[5.0, 3.5] } else { &[] } };
            let shifted = |points: &[Point]| polyline(points.iter().map(|&point| point + shift));
            match &item.shape {
                Shape::Line { points, width, dashed } => {
                    picture.items.push(Item::Stroke(shifted(points), pen(*width, *dashed)));
                }
                Shape::Polygon(points) => picture.items.push(Item::Fill(shifted(points), colour)),
                Shape::Halo { rect, dashed } => {
                    let outline = (*rect + shift).to_rounded_rect(4.0).to_path(0.05);
                    let tint = |at: usize| (0.08 * f64::from(colour[at]) + 0.92 * f64::from(background[at])) as u8;
                    picture.items.push(Item::Fill(outline.clone(), std::array::from_fn(tint)));
                    picture.items.push(Item::Stroke(outline, pen(1.1, *dashed)));
                }
                Shape::Math { corner, size, formula } => {
                    picture.add_formula(formula, *corner + shift, *size, colour, &faces);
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

impl Picture {
    /// Mathematics becomes outlines, since few readers have its fonts.
    fn add_formula(&mut self, formula: &Typeset, corner: Point, em: f64, colour: Colour, faces: &HashMap<&str, Face>) {
        let (place, mut path) = (Affine::translate(corner.to_vec2()) * Affine::scale(em), BezPath::new());
        for mark in &formula.marks {
            match *mark {
                Mark::Glyph { at, size, font, character } => match font.and_then(|name| faces.get(name)) {
                    Some(face) => path
                        .extend(Affine::translate(at.to_vec2()) * Affine::scale(size) * font::glyph(face, character)),
                    None => {
                        let text = Text::new(&character.to_string(), place * at, em * size, colour, Anchor::Start);
                        self.items.push(Item::Text(text));
                    }
                },
                Mark::Rule(rule) => path.extend(rule.path_elements(0.0)),
                Mark::Outline(ref outline) => path.extend(outline),
            }
        }
        self.items.push(Item::Fill(place * path, colour));
    }
}
