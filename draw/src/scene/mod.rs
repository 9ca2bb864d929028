//! The drawing of a bond graph as plain shapes, the same for the screen and for every file format.
//! Lengths are in points, with y downward.

mod bond;
mod flow;
mod picture;
mod signals;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashMap;
use std::sync::Arc;

pub use bond::{causal_stroke, half_arrow};
pub use flow::MARK_SPACING;
use halfarrow_core::Analysis;
use halfarrow_model::units::Domain;
use halfarrow_model::{Glyph, Model};
use kurbo::{Insets, Line, Point, Rect, Size, Vec2};
pub use signals::{SignalLayer, full_arrow};
use text::Obstacles;

use crate::diagram::{
    BASELINE, Diagram, End, Findings, Gauge, LABEL_SIZE, Node, Overlay, TEXT_SIZE, WIDEST, text_size,
};
use crate::font;
use crate::ink::{Flag, Ink};
use crate::layout::lay_out;
use crate::math::{Typeset, Typesetter};

#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// From back to front.
    pub items: Vec<Item>,
    /// By node: the box of its label.
    pub boxes: Vec<Rect>,
    /// By link: its course, from tail to half arrow.
    pub courses: Vec<Vec<Point>>,
    /// By note: the box of its text.
    pub notes: Vec<Rect>,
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
    /// A node, as far as it belongs to the [`SignalLayer`].
    Signal(usize),
    Wire(usize),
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
    /// A rounded, filled box behind a label.
    Patch(Rect),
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

pub fn draw_model(model: &Model, analysis: &Analysis, overlay: &Overlay, has_numbers: bool) -> Scene {
    let (mut diagram, positions) = placed_diagram(model, analysis, has_numbers);
    diagram.apply_overlay(&overlay.seen_from(&analysis.graph, ""));
    draw(&diagram, &positions)
}

/// With the file's positions, or automatic ones.
pub fn placed_diagram(model: &Model, analysis: &Analysis, has_numbers: bool) -> (Diagram, Vec<Point>) {
    let typesetter = &mut Typesetter::default();
    let mut diagram = Diagram::new(model, &Findings::new(model, analysis), typesetter);
    if has_numbers {
        diagram.number_bonds();
    }
    (diagram, positions(model, typesetter))
}

/// By node: where the file puts it, or else the automatic layout.
pub fn positions(model: &Model, typesetter: &mut Typesetter) -> Vec<Point> {
    let diagram = Diagram::new(model, &Findings::default(), typesetter);
    lay_out(&diagram, &diagram.wiring.given_positions(model))
}

/// Draws the diagram with each node at its position.
pub fn draw(diagram: &Diagram, positions: &[Point]) -> Scene {
    draw_with(diagram, positions, &SignalLayer::new(diagram, positions))
}

/// The same, where the wires are routed already.
pub fn draw_with(diagram: &Diagram, positions: &[Point], signals: &SignalLayer) -> Scene {
    let mut scene = Scene { boxes: signals.boxes.clone(), ..Scene::default() };
    let mut obstacles = signals.obstacles.clone();

    let ends = |from: usize, to: usize| (from.min(to), from.max(to));
    let mut parallels: HashMap<_, (usize, usize)> = HashMap::new();
    for link in &diagram.links {
        parallels.entry(ends(link.from, link.to)).or_default().1 += 1;
    }
    // A stroke that is close to an outline would be lost in it.
    let margin = |node: &Node| if node.kind.description().glyph == Glyph::BoxedName { 5.0 } else { 2.0 };
    let labels = Vec::from_iter(
        diagram.nodes.iter().zip(&scene.boxes).map(|(node, rect)| *rect + Insets::uniform(margin(node))),
    );
    // By node: the first stretch of each of its bonds.
    let mut arms = vec![Vec::new(); diagram.nodes.len()];
    let mut domains = vec![None; diagram.nodes.len()];
    for link in &diagram.links {
        let (drawn, count) = parallels.entry(ends(link.from, link.to)).or_default();
        let course = bond::course(link, &labels, (*drawn, *count));
        *drawn += 1;
        arms[link.from].push(Line::new(course[0], course[1]));
        arms[link.to].push(Line::new(course[course.len() - 1], course[course.len() - 2]));
        [link.from, link.to].into_iter().for_each(|node| domains[node] = domains[node].or(link.domain));
        scene.courses.push(course);
    }
    for (index, (link, course)) in diagram.links.iter().zip(&mut scene.courses).enumerate() {
        let last = course.len() - 1;
        for (node, end, next) in [(link.from, 0, course[1]), (link.to, last, course[last - 1])] {
            // Bonds between the same two nodes have made room for each other already.
            if parallels[&ends(link.from, link.to)].1 == 1 || link.from == link.to {
                bond::make_room(&mut course[end], next, positions[node], &arms[node]);
            }
        }
        if let Some((flow, _)) = link.flow {
            flow::draw_flow(link, flow, course, |ink, shape| {
                scene.items.push(Item { owner: Owner::Link(index), ink, shape })
            });
        }
        bond::draw(index, link, course, &mut scene.items);
        obstacles.add_lines(course);
        obstacles.add_lines(&half_arrow(course[last - 1], course[last]));
        // At both ends, so that no text moves when the causality changes.
        [End::From, End::To].into_iter().for_each(|end| obstacles.add_lines(&causal_stroke(course, end)));
    }
    scene.items.extend(signals.items.iter().cloned());
    for (index, node) in diagram.nodes.iter().enumerate() {
        draw_node(index, node, domains[index], scene.boxes[index], &mut obstacles, &mut scene.items);
    }
    // What a run adds comes last, so that it moves no caption.
    draw_bond_texts(diagram, &mut obstacles, &mut scene);
    for (index, (gauge, text)) in
        diagram.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.gauge.as_ref()?)))
    {
        let (ink, widest) = match gauge {
            Gauge::Level(_) => (Ink::Bond(domains[index]), "88.8 mJ".into()),
            Gauge::Loss(_) if let Some((words, _)) = text.split_once("lost ") => {
                (Ink::Bond(domains[index]), format!("{words}lost 88.8 mJ"))
            }
            Gauge::Loss(_) => (Ink::Bond(domains[index]), "off".into()),
            Gauge::Tint(_) => (Ink::Label, String::new()),
        };
        if !text.is_empty() {
            let centre = obstacles.place_caption(scene.boxes[index], [text, &widest]);
            scene.items.push(Item {
                owner: Owner::Node(index),
                ink,
                shape: Shape::Text { centre, text: text.clone() },
            });
        }
    }
    for (index, (corner, note)) in diagram.notes.iter().enumerate() {
        let height = 1.3 * TEXT_SIZE;
        let mut area = Rect::from_origin_size(*corner, (height, height));
        for (row, text) in note.lines().enumerate() {
            // Measured and not estimated, or the lines would not start under each other.
            let size = Size::new(font::width(text, TEXT_SIZE), height);
            let line = Rect::from_origin_size(*corner + Vec2::new(0.0, row as f64 * height), size);
            area = area.union(line);
            let shape = Shape::Text { centre: line.center(), text: text.to_owned() };
            scene.items.push(Item { owner: Owner::Note(index), ink: Ink::Label, shape });
        }
        scene.notes.push(area);
    }
    scene
}

fn draw_bond_texts(diagram: &Diagram, obstacles: &mut Obstacles, scene: &mut Scene) {
    const WIDE_NOTE: &str = "−88.8 mW";
    for (index, (link, course)) in diagram.links.iter().zip(&scene.courses).enumerate() {
        let (power, band) = link.flow.as_ref().map_or(("", 0.0), |flow| (&flow.1, 0.33 * WIDEST));
        let texts = [(power, WIDE_NOTE, -1.0, Ink::Bond(link.domain)), (&link.label, &link.label, 1.0, Ink::Label)];
        for (text, widest, side, ink) in texts.into_iter().filter(|(text, ..)| !text.is_empty()) {
            let centre = text::place_beside(course, (side, band), [text, widest], obstacles);
            scene.items.push(Item {
                owner: Owner::Link(index),
                ink,
                shape: Shape::Text { centre, text: text.to_owned() },
            });
        }
    }
}

fn draw_node(
    index: usize,
    node: &Node,
    domain: Option<Domain>,
    rect: Rect,
    obstacles: &mut Obstacles,
    items: &mut Vec<Item>,
) {
    let mut push = |ink, shape| items.push(Item { owner: Owner::Node(index), ink, shape });
    node.gauge.iter().for_each(|gauge| flow::draw_gauge(gauge.0, domain, rect, &mut push));
    if let Some(flag) = node.flag {
        push(
            Ink::Flag(flag),
            Shape::Halo { rect: rect.inflate(-1.5, -1.5), dashed: matches!(flag, Flag::Unfinished | Flag::Loop) },
        );
    }
    if node.kind.description().glyph == Glyph::BoxedName {
        let Rect { x0, y0, x1, y1 } = rect.inflate(-1.5, -1.5);
        let points = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)].map(Point::from).into();
        push(Ink::Label, Shape::Line { points, width: 1.2, dashed: false });
    }
    // Labels share a baseline, whatever their ascenders and subscripts.
    let baseline = rect.center().y + BASELINE;
    let formula = node.label.clone();
    let left = rect.center().x - formula.size.width * LABEL_SIZE / 2.0;
    let corner = Point::new(left, baseline - formula.baseline * LABEL_SIZE);
    push(Ink::Label, Shape::Math { corner, size: LABEL_SIZE, formula });

    // A fault of the structure names every junction on its way, and their boxes are enough to show it.
    let flag = node.flag.filter(|&flag| flag != Flag::Error || !node.kind.is_junction());
    let flag = flag.and_then(|flag| Some((Ink::Flag(flag), flag.word()?)));
    for (ink, text) in [(Ink::Caption, node.caption.as_str())].into_iter().chain(flag).filter(|it| !it.1.is_empty()) {
        push(ink, Shape::Text { centre: obstacles.place_caption(rect, [text; 2]), text: text.to_owned() });
    }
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
            Self::Patch(rect) | Self::Halo { rect, .. } => *rect,
            Self::Math { corner, size, formula } => Rect::from_origin_size(*corner, formula.size * *size),
            Self::Text { centre, text } => Rect::from_center_size(*centre, text_size(text)),
        }
    }
}
