//! The drawing of a bond graph as plain shapes, the same for the screen and for every file format.
//! Lengths are in points, with y downward.

mod bond;
mod ink;
mod signal;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use kurbo::{Line, Point, Rect, Size, Vec2};

use crate::diagram::{Diagram, Flag, Node};
use crate::geometry::passes_through;
use crate::math::Typeset;
pub use bond::half_arrow;
pub use ink::{Ink, SERIES_COLOURS, Theme, series_colour};

/// The size of an element's label.
pub const LABEL_SIZE: f64 = 21.0;
/// The size of captions and of notes on bonds.
pub const TEXT_SIZE: f64 = 11.5;

#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// From back to front.
    pub items: Vec<Item>,
    /// By node: the box of its label.
    pub boxes: Vec<Rect>,
    /// By link: its course, from tail to half arrow.
    pub courses: Vec<Vec<Point>>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub owner: Owner,
    pub ink: Ink,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Node(usize),
    Link(usize),
    Modulation(usize),
    Note(usize),
}

#[derive(Clone, Debug)]
pub enum Shape {
    Line {
        points: Vec<Point>,
        width: f64,
        dashed: bool,
    },
    /// Convex and filled.
    Polygon(Vec<Point>),
    /// A rounded, tinted box behind a label.
    Halo {
        rect: Rect,
        dashed: bool,
    },
    Math {
        corner: Point,
        size: f64,
        formula: Arc<Typeset>,
    },
    /// One line of plain text, in [`TEXT_SIZE`].
    Text {
        centre: Point,
        text: String,
    },
}

/// Draws the diagram with each node at its position.
pub fn draw(diagram: &Diagram, positions: &[Point]) -> Scene {
    let label_box = |(node, &position): (&Node, _)| Rect::from_center_size(position, node.label_size());
    let mut scene = Scene { boxes: diagram.nodes.iter().zip(positions).map(label_box).collect(), ..Scene::default() };
    let mut departures = vec![vec![]; diagram.nodes.len()];

    let ends = |from: usize, to: usize| (from.min(to), from.max(to));
    let mut parallels: HashMap<_, (usize, usize)> = HashMap::new();
    for link in &diagram.links {
        parallels.entry(ends(link.from, link.to)).or_default().1 += 1;
    }
    for link in &diagram.links {
        let (drawn, count) = parallels.entry(ends(link.from, link.to)).or_default();
        let course = bond::course(link, &scene.boxes, *drawn as f64 - (*count - 1) as f64 / 2.0);
        *drawn += 1;
        departures[link.from].push(Line::new(course[0], course[1]));
        departures[link.to].push(Line::new(course[course.len() - 1], course[course.len() - 2]));
        scene.courses.push(course);
    }
    for (index, (link, course)) in diagram.links.iter().zip(&mut scene.courses).enumerate() {
        let last = course.len() - 1;
        for (node, end, next) in [(link.from, 0, course[1]), (link.to, last, course[last - 1])] {
            bond::make_room(&mut course[end], next, positions[node], &departures[node]);
        }
        bond::draw(index, link, course, &mut scene.items);
    }
    for (index, &(from, to)) in diagram.modulations.iter().enumerate() {
        let course = signal::course(from, to, &scene.boxes);
        departures[from].extend(course.windows(2).take(3).map(|pair| Line::new(pair[0], pair[1])));
        departures[to].extend(course.windows(2).rev().take(3).map(|pair| Line::new(pair[1], pair[0])));
        signal::draw(index, course, &mut scene.items);
    }
    for (index, node) in diagram.nodes.iter().enumerate() {
        draw_node(index, node, scene.boxes[index], &mut departures[index], &mut scene.items);
    }
    for (index, (corner, note)) in diagram.notes.iter().enumerate() {
        for (row, text) in note.lines().enumerate() {
            let size = text_size(text);
            let centre = *corner + Vec2::new(size.width / 2.0, (row as f64 + 0.5) * size.height);
            let shape = Shape::Text { centre, text: text.to_owned() };
            scene.items.push(Item { owner: Owner::Note(index), ink: Ink::Label, shape });
        }
    }
    scene
}

fn draw_node(index: usize, node: &Node, rect: Rect, obstacles: &mut Vec<Line>, items: &mut Vec<Item>) {
    let mut push = |ink, shape| items.push(Item { owner: Owner::Node(index), ink, shape });
    if let Some(flag) = node.flag {
        push(Ink::Flag(flag), Shape::Halo { rect, dashed: matches!(flag, Flag::Unfinished | Flag::Loop) });
    }
    // Labels share a baseline, whatever their ascenders and subscripts.
    let baseline = rect.center().y + 0.34 * LABEL_SIZE;
    let formula = node.label.clone();
    let left = rect.center().x - formula.size.width * LABEL_SIZE / 2.0;
    let corner = Point::new(left, baseline - formula.baseline * LABEL_SIZE);
    push(Ink::Label, Shape::Math { corner, size: LABEL_SIZE, formula });

    let flag = node.flag.and_then(|flag| Some((Ink::Flag(flag), flag.word()?)));
    for (ink, text) in [(Ink::Caption, node.caption.as_str())].into_iter().chain(flag) {
        if !text.is_empty() {
            let place = free_side(rect, text_size(text), obstacles);
            obstacles.push(Line::new((place.x0, place.center().y), (place.x1, place.center().y)));
            push(ink, Shape::Text { centre: place.center(), text: text.to_owned() });
        }
    }
}

/// The first place around a label where text touches the fewest bonds.
fn free_side(label: Rect, text: Size, obstacles: &[Line]) -> Rect {
    let (down, across) = ((label.height() + text.height) / 2.0, (label.width() + text.width) / 2.0 + 2.0);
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
    ];
    let places = offsets.map(|offset| Rect::from_center_size(label.center() + Vec2::from(offset), text));
    let touches =
        |place: &Rect| obstacles.iter().filter(|&&line| passes_through(line, place.inflate(6.0, 4.0))).count();
    places.into_iter().min_by_key(touches).unwrap_or(label)
}

/// An estimate, since each back end has its own text font.
pub(crate) fn text_size(text: &str) -> Size {
    let ems = text.chars().map(|character| match character {
        'm' | 'w' | 'M' | 'W' => 0.92,
        ' ' | '.' | '·' | 'i' | 'l' | 'j' => 0.28,
        _ => 0.59,
    });
    Size::new(TEXT_SIZE * ems.sum::<f64>(), 1.2 * TEXT_SIZE)
}

impl Scene {
    /// `None` for an empty drawing.
    pub fn bounds(&self) -> Option<Rect> {
        self.items.iter().map(|item| item.shape.bounds()).reduce(|a, b| a.union(b))
    }
}

impl Shape {
    pub fn bounds(&self) -> Rect {
        match self {
            Self::Line { points, .. } | Self::Polygon(points) => points
                .iter()
                .map(|&point| Rect::from_points(point, point))
                .reduce(|a, b| a.union(b))
                .unwrap_or_default(),
            Self::Halo { rect, .. } => *rect,
            Self::Math { corner, size, formula } => Rect::from_origin_size(*corner, formula.size * *size),
            Self::Text { centre, text } => Rect::from_center_size(*centre, text_size(text)),
        }
    }
}
