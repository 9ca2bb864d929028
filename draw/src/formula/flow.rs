//! Fills lines with a formula's pieces. Lengths are in ems, with y downward.

use kurbo::{Point, Rect, Size, Vec2};

use super::{Parts, Piece};

const INDENT: f64 = 1.5;
const LEADING: f64 = 0.3;
/// How far a fraction's rule is above the baseline.
const AXIS: f64 = 0.25;

#[derive(Default)]
pub struct Layout<'a> {
    pub size: Size,
    baseline: f64,
    /// Each with its top left corner.
    pub pieces: Vec<(Point, &'a Piece)>,
    /// Those of the fractions whose sides take several lines.
    pub rules: Vec<Rect>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alignment {
    Hanging,
    Centred,
}

pub(super) fn lines(pieces: &[Piece], width: f64, alignment: Alignment) -> Layout<'_> {
    let mut blocks = Vec::new();
    pieces.iter().for_each(|piece| fit(piece, width, &mut blocks));
    let mut lines = Vec::<Vec<(f64, Layout)>>::new();
    let mut x = f64::INFINITY;
    for block in blocks {
        let advance = block.size.width;
        if x + advance > width + 1e-6 {
            let hangs = alignment == Alignment::Hanging && !lines.is_empty();
            x = if hangs { INDENT.min(width - advance).max(0.0) } else { 0.0 };
            lines.push(Vec::new());
        }
        if let Some(line) = lines.last_mut() {
            line.push((x, block));
        }
        x += advance;
    }
    let length = |line: &Vec<(f64, Layout)>| line.last().map_or(0.0, |(x, block)| x + block.size.width);
    let mut whole = Layout::default();
    let widest = lines.iter().map(length).fold(0.0, f64::max);
    let mut top = 0.0;
    for line in lines {
        let above = line.iter().map(|(_, block)| block.baseline).fold(0.0, f64::max);
        let shift = if alignment == Alignment::Centred { (widest - length(&line)) / 2.0 } else { 0.0 };
        for (x, block) in line {
            whole.add(Vec2::new(shift + x, top + above - block.baseline), block);
        }
        top = whole.size.height + LEADING;
    }
    whole
}

/// The piece itself, or else its parts.
fn fit<'a>(piece: &'a Piece, width: f64, blocks: &mut Vec<Layout<'a>>) {
    let size = piece.typeset.size;
    let baseline = piece.typeset.baseline;
    match &piece.parts {
        Parts::Row(parts) if size.width > width => parts.iter().for_each(|part| fit(part, width, blocks)),
        Parts::Fraction(sides) if size.width > width => {
            // Room is left for a sign in front.
            let [above, below] =
                sides.each_ref().map(|side| lines(std::slice::from_ref(side), width - INDENT, Alignment::Centred));
            let length = above.size.width.max(below.size.width) + 0.2;
            let rule = above.size.height + LEADING;
            let mut fraction = Layout { baseline: rule + AXIS, ..Layout::default() };
            fraction.add(Vec2::new((length - above.size.width) / 2.0, 0.0), above);
            fraction.add(Vec2::new((length - below.size.width) / 2.0, rule + LEADING), below);
            fraction.rules.push(Rect::new(0.0, rule - 0.02, length, rule + 0.02));
            fraction.size.width = length;
            blocks.push(fraction);
        }
        _ => blocks.push(Layout { size, baseline, pieces: vec![(Point::ZERO, piece)], rules: Vec::new() }),
    }
}

impl Layout<'_> {
    fn add(&mut self, offset: Vec2, block: Self) {
        self.size = self.size.max(block.size + offset.to_size());
        self.pieces.extend(block.pieces.into_iter().map(|(corner, piece)| (corner + offset, piece)));
        self.rules.extend(block.rules.into_iter().map(|rule| rule + offset));
    }
}
