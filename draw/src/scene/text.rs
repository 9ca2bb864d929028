//! Finds room for the small texts beside labels and bonds.

use kurbo::{Line, Point, Rect, Size, Vec2};

use super::bond::{barb_side, direction};
use crate::diagram::text_size;
use crate::geometry::passes_through;

/// What is drawn around one node.
#[derive(Clone, Debug, Default)]
pub(super) struct Obstacles {
    pub lines: Vec<Line>,
    pub boxes: Vec<Rect>,
}

impl Obstacles {
    fn touches(&self, place: Rect, margin: Size) -> usize {
        // Around a junction with more bonds than this, no place is free.
        const MOST: usize = 48;
        let roomy = place.inflate(margin.width, margin.height);
        let lines = self.lines.iter().take(MOST).filter(|&&line| passes_through(line, roomy)).count();
        lines + 2 * self.boxes.iter().take(MOST).filter(|rect| rect.overlaps(place.inflate(2.0, 0.0))).count()
    }

    /// Takes the first place around a label where the text touches the least.
    pub fn place_caption(&mut self, label: Rect, text: &str) -> Point {
        self.place_around(label, text_size(text))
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
        let places = offsets.map(|offset| Rect::from_center_size(label.center() + Vec2::from(offset), text));
        let place = least(places, |place| self.touches(place, Size::new(6.0, 4.0)));
        self.boxes.push(place);
        place.center()
    }
}

/// Takes a place beside the middle stretch of a bond between the nodes `ends`. `side` is 1 to prefer the side of the
/// barb, and −1 the other; `band` is kept clear on both. Room is kept for `widest`, so that a text that changes stays where it is.
pub(super) fn place_beside(
    course: &[Point],
    (side, band): (f64, f64),
    [text, widest]: [&str; 2],
    ends: [usize; 2],
    obstacles: &mut [Obstacles],
) -> Point {
    let a = course[(course.len() - 1) / 2];
    let b = course[(course.len() - 1) / 2 + 1];
    let barb = barb_side(direction(a, b));
    let place = |(along, turn): (f64, f64), size: Size| {
        let away = barb * side * turn;
        let clearance =
            4.0 + band + 2.0 * away.x.abs() + (away.x.abs() * size.width + away.y.abs() * size.height) / 2.0;
        Rect::from_center_size(a.lerp(b, along) + away * clearance, size)
    };
    let sides = |alongs: [f64; 3]| [1.0, -1.0].into_iter().flat_map(move |turn| alongs.map(|along| (along, turn)));
    let room = text_size(widest);
    let touches = |choice, margin: f64| -> usize {
        ends.iter().map(|&end| obstacles[end].touches(place(choice, room), Size::new(margin, margin))).sum()
    };
    // In a fan of bonds, a text between two could be taken for either's.
    let is_aslant = barb.x.abs().min(barb.y.abs()) > 0.1;
    let cost = |choice| 8 * touches(choice, 1.0) + if is_aslant { touches(choice, 14.0) } else { 0 };
    let choice = least(sides([0.5, 0.6, 0.4]).chain(sides([0.7, 0.3, 0.8])), cost);
    ends.iter().for_each(|&end| obstacles[end].boxes.push(place(choice, room)));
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
