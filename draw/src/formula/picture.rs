//! A formula as a picture.

use kurbo::{Rect, Shape as _, Vec2};

use super::Formula;
use crate::ink::{Ink, Theme};
use crate::picture::{Item, Picture};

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
