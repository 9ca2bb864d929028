//! Typeset mathematics. This is the only module that knows RaTeX.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use kurbo::{Affine, BezPath, Point, Rect, Size};
use ratex_layout::{LayoutOptions, layout, to_display_list, validate_layout};
use ratex_types::display_item::DisplayItem;
use ratex_types::path_command::PathCommand;

/// A formula, measured in ems from its top left corner, with y downward.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Typeset {
    pub latex: String,
    pub size: Size,
    pub baseline: f64,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// `at` is on the baseline. With no `font`, the character is in none of [`fonts`] and the back end's own serves.
    Glyph {
        at: Point,
        size: f64,
        font: Option<&'static str>,
        character: char,
    },
    Rule(Rect),
    /// A tall bracket or a root sign, to be filled.
    Outline(BezPath),
}

const FONTS: [&str; 10] = [
    "AMS-Regular",
    "Caligraphic-Regular",
    "Main-Bold",
    "Main-Italic",
    "Main-Regular",
    "Math-Italic",
    "Size1-Regular",
    "Size2-Regular",
    "Size3-Regular",
    "Size4-Regular",
];

/// The TrueType fonts that glyphs name.
pub fn fonts() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let bytes = |name| ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{name}.ttf"));
    FONTS.into_iter().filter_map(move |name| Some((name, bytes(name)?.into_owned())))
}

/// Sets one line of LaTeX in display style, or says why it cannot.
pub fn typeset(latex: &str) -> Result<Typeset, String> {
    typeset_with_tags(latex).map(|(formula, _)| formula)
}

/// Marks a part of a formula, so that it can be found once it is set. The number travels as a colour.
pub(crate) fn tag(number: usize, latex: &str) -> String {
    format!("\\textcolor{{#{:06x}}}{{{latex}}}", number + 1)
}

/// With each tag's number and about the box that its glyphs take.
pub(crate) fn typeset_with_tags(latex: &str) -> Result<(Typeset, BTreeMap<usize, Rect>), String> {
    let nodes = ratex_parser::parse(latex).map_err(|error| error.to_string())?;
    let root = layout(&nodes, &LayoutOptions::default());
    validate_layout(&root)?;
    let list = to_display_list(&root);
    let mut tags = BTreeMap::new();
    for item in &list.items {
        let DisplayItem::GlyphPath { x, y, scale, char_code, color, .. } = *item else { continue };
        let colour =
            [color.r, color.g, color.b].iter().fold(0, |sum, part| 256 * sum + (255.0 * part).round() as usize);
        let is_wide = char::from_u32(char_code).is_some_and(|letter| letter.is_uppercase() || "mw".contains(letter));
        let glyph = Rect::new(x, y - 0.72 * scale, x + scale * if is_wide { 0.78 } else { 0.52 }, y + 0.2 * scale);
        if let Some(number) = colour.checked_sub(1) {
            tags.entry(number).and_modify(|known: &mut Rect| *known = known.union(glyph)).or_insert(glyph);
        }
    }
    let formula = Typeset {
        latex: latex.to_owned(),
        size: Size::new(list.width, list.total_height()),
        baseline: list.height,
        marks: list.items.iter().map(mark).collect(),
    };
    Ok((formula, tags))
}

fn mark(item: &DisplayItem) -> Mark {
    match *item {
        DisplayItem::GlyphPath { x, y, scale, ref font, char_code, .. } => Mark::Glyph {
            at: Point::new(x, y),
            size: scale,
            font: FONTS.into_iter().find(|name| name == font),
            character: char::from_u32(char_code).unwrap_or(char::REPLACEMENT_CHARACTER),
        },
        DisplayItem::Line { x, y, width, thickness, .. } => {
            Mark::Rule(Rect::new(x, y - thickness / 2.0, x + width, y + thickness / 2.0))
        }
        DisplayItem::Rect { x, y, width, height, .. } => Mark::Rule(Rect::new(x, y, x + width, y + height)),
        DisplayItem::Path { x, y, ref commands, fill, .. } => {
            let path = Affine::translate((x, y)) * path(commands);
            let pen = kurbo::Stroke::new(0.04);
            Mark::Outline(if fill { path } else { kurbo::stroke(path, &pen, &Default::default(), 0.001) })
        }
    }
}

fn path(commands: &[PathCommand]) -> BezPath {
    let mut path = BezPath::new();
    for command in commands {
        match *command {
            PathCommand::MoveTo { x, y } => path.move_to((x, y)),
            PathCommand::LineTo { x, y } => path.line_to((x, y)),
            PathCommand::QuadTo { x1, y1, x, y } => path.quad_to((x1, y1), (x, y)),
            PathCommand::CubicTo { x1, y1, x2, y2, x, y } => path.curve_to((x1, y1), (x2, y2), (x, y)),
            PathCommand::Close => path.close_path(),
        }
    }
    path
}

/// Remembers short formulas, so that an edit sets only the labels that it changed.
#[derive(Default)]
pub struct Typesetter {
    known: HashMap<String, Option<Arc<Typeset>>>,
}

impl Typesetter {
    pub fn set(&mut self, latex: &str) -> Option<Arc<Typeset>> {
        if let Some(known) = self.known.get(latex) {
            return known.clone();
        }
        let formula = typeset(latex).ok().map(Arc::new);
        self.known.insert(latex.to_owned(), formula.clone());
        formula
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glyph(formula: &Typeset, wanted: char) -> (Point, f64) {
        let found = formula.marks.iter().find_map(|mark| match *mark {
            Mark::Glyph { at, size, character, font: Some(_) } if character == wanted => Some((at, size)),
            _ => None,
        });
        found.unwrap()
    }

    #[test]
    fn a_fraction_has_its_rule_between_its_parts() {
        let formula = typeset(r"\frac{\omega}{R_1}").unwrap();
        let rule = formula.marks.iter().find_map(|mark| if let Mark::Rule(rule) = mark { Some(*rule) } else { None });
        let (omega, _) = glyph(&formula, 'ω');
        let (r, r_size) = glyph(&formula, 'R');
        let (one, one_size) = glyph(&formula, '1');
        assert!(omega.y < rule.unwrap().y0 && rule.unwrap().y1 < r.y);
        assert!(one.y > r.y && one_size < r_size);
    }

    #[test]
    fn broken_latex_is_an_error() {
        assert!(typeset(r"\frac{1").is_err());
    }

    #[test]
    fn every_font_is_bundled() {
        assert_eq!(fonts().count(), FONTS.len());
    }
}
