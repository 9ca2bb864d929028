//! Finds room for the small texts beside labels and bonds.

use std::collections::HashMap;

use kurbo::{Line, Point, Rect, Size, Vec2};

use super::bond::{barb_side, direction};
use crate::diagram::text_size;
use crate::geometry::passes_through;

/// The side of the squares by which obstacles are looked up.
const CELL: f64 = 100.0;
/// In a square with more than this, no place is free.
const MOST: usize = 48;
/// Two texts in one row that are closer than this read as one.
const WORD_GAP: f64 = 9.0;

/// What is drawn already, for texts to keep clear of.
#[derive(Clone, Debug, Default)]
pub(super) struct Obstacles {
    all: Vec<Obstacle>,
    cells: HashMap<(i32, i32), Vec<usize>>,
}

#[derive(Clone, Copy, Debug)]
enum Obstacle {
    Line(Line),
    Box(Rect),
}

fn cells(rect: Rect) -> impl Iterator<Item = (i32, i32)> {
    let [x0, y0, x1, y1] = [rect.x0, rect.y0, rect.x1, rect.y1].map(|length| (length / CELL).floor() as i32);
    (x0..=x1).take(MOST).flat_map(move |x| (y0..=y1).take(MOST).map(move |y| (x, y)))
}

impl Obstacles {
    fn add(&mut self, obstacle: Obstacle, covered: impl Iterator<Item = Rect>) {
        for cell in covered.flat_map(cells) {
            let held = self.cells.entry(cell).or_default();
            if held.len() < MOST && held.last() != Some(&self.all.len()) {
                held.push(self.all.len());
            }
        }
        self.all.push(obstacle);
    }

    /// Of a line that is many screens long, only the ends count.
    pub fn add_lines(&mut self, points: &[Point]) {
        for line in points.windows(2).map(|pair| Line::new(pair[0], pair[1])) {
            let count = (line.length() / CELL).ceil().max(1.0);
            let pieces = (0..MOST).map(|piece| piece as f64).take_while(|&piece| piece < count / 2.0);
            let pieces = pieces.flat_map(|piece| [piece, count - 1.0 - piece]);
            let at = |piece: f64| line.p0.lerp(line.p1, piece / count);
            self.add(Obstacle::Line(line), pieces.map(|piece| Rect::from_points(at(piece), at(piece + 1.0))));
        }
    }

    pub fn add_box(&mut self, rect: Rect) {
        self.add(Obstacle::Box(rect), [rect].into_iter());
    }

    pub fn add_text(&mut self, place: Rect) {
        self.add_box(place.inflate(WORD_GAP, 0.0));
    }

    /// To lie on something is far worse than to come within `margin` of a line.
    fn touches(&self, place: Rect, margin: Size) -> usize {
        let roomy = place.inflate(margin.width, margin.height);
        let mut near = Vec::from_iter(cells(roomy).filter_map(|cell| self.cells.get(&cell)).flatten().copied());
        near.sort_unstable();
        near.dedup();
        let cost = |index: usize| match self.all[index] {
            Obstacle::Line(line) if passes_through(line, place.inflate(1.0, 1.0)) => 8,
            Obstacle::Line(line) => usize::from(passes_through(line, roomy)),
            Obstacle::Box(rect) => 16 * usize::from(rect.overlaps(place.inflate(0.0, -0.1))),
        };
        near.into_iter().map(cost).sum()
    }

    /// Takes the first place around a label where the text touches the least. Room is kept for `widest`, so that a text
    /// that changes stays where it is.
    pub fn place_caption(&mut self, label: Rect, [text, widest]: [&str; 2]) -> Point {
        let size = text_size(text);
        let slack = (text_size(widest).width - size.width).max(0.0) / 2.0;
        let middle = self.place_around(label, size + Size::new(2.0 * slack, 0.0));
        middle + ((label.center().x - middle.x).clamp(-slack, slack), 0.0)
    }

    pub fn place_around(&mut self, label: Rect, text: Size) -> Point {
        let down = (label.height() + text.height) / 2.0;
        let across = (label.width() + text.width) / 2.0 + 2.0;
        let corner = Vec2::new(text.width / 2.0 + 13.0, down + 2.0);
        let offsets = [
            (0.0, down),
            (0.0, -down),
            (corner.x, -corner.y),
            (corner.x, corner.y),
            (-corner.x, -corner.y),
            (-corner.x, corner.y),
            (across, 0.0),
            (-across, 0.0),
            (0.0, down + text.height + 1.0),
            (0.0, -down - text.height - 1.0),
            (corner.x + 16.0, -corner.y),
            (corner.x + 16.0, corner.y),
            (-corner.x - 16.0, -corner.y),
            (-corner.x - 16.0, corner.y),
        ];
        let row = text.height + 1.0;
        let farther = [(0.0, row), (16.0, row), (0.0, 2.0 * row)].into_iter().flat_map(|(x, y)| {
            [(1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (-1.0, 1.0)]
                .map(|way| (way.0 * (corner.x + x), way.1 * (corner.y + y)))
        });
        let offsets = offsets.into_iter().chain(farther);
        let places = offsets.map(|offset| Rect::from_center_size(label.center() + Vec2::from(offset), text));
        let place = least(places, |place| self.touches(place, Size::new(6.0, 4.0)));
        self.add_text(place);
        place.center()
    }
}

/// Takes a place beside the middle stretch of a bond. `side` is 1 to prefer the side of the
/// barb, and −1 the other; `band` is kept clear on both. Room is kept for `widest`, so that a text that changes stays where it is.
pub(super) fn place_beside(
    course: &[Point],
    (side, band): (f64, f64),
    [text, widest]: [&str; 2],
    obstacles: &mut Obstacles,
) -> Point {
    let a = course[(course.len() - 1) / 2];
    let b = course[(course.len() - 1) / 2 + 1];
    let barb = barb_side(direction(a, b));
    let place = |(along, turn, farther): (f64, f64, f64), size: Size| {
        let away = barb * side * turn;
        let clearance =
            4.0 + band + farther + 2.0 * away.x.abs() + (away.x.abs() * size.width + away.y.abs() * size.height) / 2.0;
        Rect::from_center_size(a.lerp(b, along) + away * clearance, size)
    };
    let sides = |(alongs, farther): ([f64; 3], f64)| {
        [1.0, -1.0].into_iter().flat_map(move |turn| alongs.map(|along| (along, turn, farther)))
    };
    let room = text_size(widest);
    let choices = [([0.5, 0.6, 0.4], 0.0), ([0.7, 0.3, 0.8], 0.0), ([0.5, 0.7, 0.3], room.height + 1.0)];
    let touches = |choice, margin: f64| obstacles.touches(place(choice, room), Size::new(margin, margin));
    // In a fan of bonds, a text between two could be taken for either's.
    let is_aslant = barb.x.abs().min(barb.y.abs()) > 0.1;
    let cost = |choice: (f64, f64, f64)| {
        8 * touches(choice, 1.0) + if is_aslant { touches(choice, 14.0) } else { 0 } + 6 * usize::from(choice.2 > 0.0)
    };
    let choice = least(choices.into_iter().flat_map(sides), cost);
    obstacles.add_text(place(choice, room));
    place(choice, text_size(text)).center()
}

/// The first place with the lowest cost. Most texts fit at the first try, so the search stops at a cost of 0.
pub(super) fn least<T: Copy + Default>(choices: impl IntoIterator<Item = T>, cost: impl Fn(T) -> usize) -> T {
    let mut best = (usize::MAX, T::default());
    for choice in choices {
        match cost(choice) {
            0 => return choice,
            cost if cost < best.0 => best = (cost, choice),
            _ => {}
        }
    }
    best.1
}
