//! A bond graph's scene as a picture.

use kurbo::{Point, Shape as _};

use crate::diagram::TEXT_SIZE;
use crate::ink::Theme;
use crate::picture::{Anchor, Item, Pen, Picture, Text, polyline};
use crate::scene::{Scene, Shape};

const MARGIN: f64 = 16.0;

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
