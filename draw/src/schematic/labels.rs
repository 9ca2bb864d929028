//! Names, values and marks, each where it is clear of all that was drawn before it.

use std::sync::Arc;

use halfarrow_model::schematic::Network;
use halfarrow_model::{Element, Kind, Model, has_plain_value};
use halfarrow_symbolic::latex_name;
use kurbo::{Point, Rect, Size, Vec2};

use super::figure::Figure;
use super::stretches::Stretch;
use super::{circle, line};
use crate::diagram::{TEXT_SIZE, caption, typeset_caption};
use crate::font;
use crate::ink::{Flag, Ink};
use crate::math::{Typeset, Typesetter};
use crate::maze::HEADINGS;
use crate::scene::{Item, Owner, Shape};

const NAME_SIZE: f64 = 16.0;
const NODE_SIZE: f64 = 15.0;
/// Between a label and what it names.
const GAP: f64 = 5.0;

pub(super) struct Labels<'a> {
    pub items: Vec<Item>,
    figures: &'a [Figure],
    stretches: &'a [Stretch],
    taken: Vec<Rect>,
}

impl<'a> Labels<'a> {
    pub fn new(figures: &'a [Figure], stretches: &'a [Stretch], items: Vec<Item>) -> Self {
        let mut taken = Vec::from_iter(stretches.iter().map(|it| Rect::from_points(it.ends[0], it.ends[1])));
        for figure in figures {
            taken.push(figure.body);
            taken.extend(figure.pins.iter().map(|pin| {
                let Rect { x0, y0, x1, y1 } = figure.body;
                Rect::from_points(pin.at, (pin.at.x.clamp(x0, x1), pin.at.y.clamp(y0, y1)))
            }));
        }
        Self { items, figures, stretches, taken }
    }

    /// A small plus at the first terminal of each part whose art does not show its direction.
    pub fn mark_polarities(&mut self) {
        for (part, figure) in self.figures.iter().enumerate().filter(|(_, figure)| figure.symbol.is_symmetric) {
            let Some((pin, heading)) = figure.pins.first().and_then(|pin| Some((pin, pin.heading?))) else { continue };
            let side = if heading % 2 == 0 { Vec2::new(0.0, 8.0) } else { Vec2::new(-8.0, 0.0) };
            let at = pin.at - HEADINGS[heading] * 6.0 + side;
            let shape = Shape::Text { centre: at, text: "+".into() };
            self.items.push(Item { owner: Owner::Node(part), ink: figure.ink, shape });
            self.taken.push(Rect::from_center_size(at, (3.0, 3.0)));
        }
    }

    /// A ring on each terminal, and the word at the first.
    pub fn mark_fault(&mut self, terminals: &[(usize, usize)], flag: Flag, word: &str) {
        const RADIUS: f64 = 4.5;
        for (place, &(part, terminal)) in terminals.iter().enumerate() {
            let pin = self.figures[part].pins[terminal];
            let (owner, ink) = (Owner::Node(part), Ink::Flag(flag));
            let mut ring = circle(pin.at, RADIUS);
            ring.push(ring[0]);
            self.items.push(Item { owner, ink, shape: line(ring) });
            let rect = Rect::from_center_size(pin.at, (2.0 * RADIUS, 2.0 * RADIUS));
            self.taken.push(rect);
            if place == 0 {
                let ahead = pin.heading.unwrap_or(1);
                let (place, _) =
                    self.clearest(&beside(rect, text_size(word), [0, 1, 3, 2].map(|turn| (ahead + turn) % 4)));
                self.write(owner, ink, place, word);
            }
        }
    }

    pub fn name_parts(&mut self, model: &Model, network: &Network, typesetter: &mut Typesetter) {
        let leftmost = self.figures.iter().map(|figure| figure.body.center().x).fold(f64::INFINITY, f64::min);
        for (part, (name, figure)) in network.parts.keys().zip(self.figures).enumerate() {
            let Some(element) = model.elements.get(name) else { continue };
            let owner = Owner::Node(part);
            let mut formula = typesetter.set(&latex_name(name));
            // The start of a long formula says nothing.
            let mut value =
                Some(value_of(model, name, element, figure)).filter(|text| !text.ends_with('…')).unwrap_or_default();
            let size_of = |formula: &Option<Arc<Typeset>>, value: &str| {
                let height = |name: &Typeset| (0.7 + name.size.height - name.baseline).max(1.0);
                let name = formula.as_ref().map_or(Size::ZERO, |it| Size::new(it.size.width, height(it)) * NAME_SIZE);
                let value = if value.is_empty() { Size::ZERO } else { text_size(value) };
                Size::new(name.width.max(value.width), name.height + value.height)
            };
            if let Some(inside) = figure.inside() {
                let fits = |value: &&str| size_of(&formula, value).width + 2.0 <= inside.width();
                let held = [value.as_str(), ""].into_iter().find(fits).map(String::from);
                if let Some(held) = held {
                    let place = Rect::from_center_size(inside.center(), size_of(&formula, &held));
                    self.write_both(owner, place, formula.take(), &held, 0.5);
                    value = value[held.len()..].to_owned();
                }
            }
            if formula.is_none() && value.is_empty() {
                continue;
            }
            let is_upright = figure.pins.first().and_then(|pin| pin.heading).is_some_and(|heading| heading % 2 == 1);
            let sides = match (is_upright, figure.body.center().x <= leftmost) {
                (true, true) => [2, 0, 3, 1],
                (true, false) => [0, 2, 3, 1],
                (false, _) => [3, 1, 2, 0],
            };
            let (mut place, overlap) = self.clearest(&beside(figure.body, size_of(&formula, &value), sides));
            // A value that would lie on something is left to the tables.
            if overlap > 0.0 {
                value.clear();
                place = self.clearest(&beside(figure.body, size_of(&formula, ""), sides)).0;
            }
            let alignment = match () {
                () if place.x0 >= figure.body.x1 => 0.0,
                () if place.x1 <= figure.body.x0 => 1.0,
                () => 0.5,
            };
            self.write_both(owner, place, formula, &value, alignment);
            // Or the next label in its row would read as part of it.
            self.taken.push(place.inflate(GAP, 0.0));
        }
    }

    /// Beside the node's longest stretch that has room.
    pub fn name_nodes(&mut self, network: &Network, typesetter: &mut Typesetter) {
        for (index, node) in network.nodes.iter().enumerate().filter(|(_, node)| node.is_named) {
            let Some(formula) = typesetter.set(&latex_name(&node.name)) else { continue };
            let size = Size::new(formula.size.width * NODE_SIZE, NODE_SIZE);
            let mut stretches = Vec::from_iter(self.stretches.iter().filter(|stretch| stretch.node == index));
            stretches.sort_by_key(|it| (it.ends[0].y != it.ends[1].y, -(it.ends[0].distance(it.ends[1]) as i64)));
            let Some(wire) = stretches.first().map(|stretch| stretch.wire) else { continue };
            let rects = stretches.iter().take(8).map(|it| Rect::from_points(it.ends[0], it.ends[1]));
            let lists = Vec::from_iter(rects.map(|rect| beside(rect, size, [3, 1, 0, 2])));
            let places = Vec::from_iter((0..lists[0].len()).flat_map(|rank| lists.iter().map(move |list| list[rank])));
            let (place, _) = self.clearest(&places);
            let corner = Point::new(place.x0, place.y0 + (0.78 - formula.baseline) * NODE_SIZE);
            let shape = Shape::Math { corner, size: NODE_SIZE, formula };
            self.items.push(Item { owner: Owner::Link(wire), ink: Ink::Bond(node.domain), shape });
            self.taken.push(place);
        }
    }

    /// The first of the places that is covered least, and the area that is covered.
    fn clearest(&self, places: &[Rect]) -> (Rect, f64) {
        const MARGIN: f64 = 2.5;
        let all = places.iter().fold(places[0], |all, &place| all.union(place)).inflate(MARGIN, MARGIN);
        let near = Vec::from_iter(self.taken.iter().filter(|it| it.overlaps(all)).map(|it| it.inflate(MARGIN, MARGIN)));
        let covered =
            places.iter().map(|&place| (place, near.iter().map(|it| it.intersect(place).area()).sum::<f64>()));
        covered.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    fn write(&mut self, owner: Owner, ink: Ink, place: Rect, text: &str) {
        self.items.push(Item { owner, ink, shape: Shape::Text { centre: place.center(), text: text.into() } });
        self.taken.push(place);
    }

    /// The name over the value. `alignment` is 0 for the left, and 1 for the right.
    fn write_both(&mut self, owner: Owner, place: Rect, name: Option<Arc<Typeset>>, value: &str, alignment: f64) {
        let left = |width: f64| place.x0 + alignment * (place.width() - width);
        if let Some(formula) = name {
            let corner =
                Point::new(left(formula.size.width * NAME_SIZE), place.y0 + (0.75 - formula.baseline) * NAME_SIZE);
            self.items.push(Item { owner, ink: Ink::Label, shape: Shape::Math { corner, size: NAME_SIZE, formula } });
        }
        if !value.is_empty() {
            let size = text_size(value);
            self.write(
                owner,
                Ink::Caption,
                Rect::from_origin_size((left(size.width), place.y1 - size.height), size),
                value,
            );
        }
    }
}

/// Places for a label on the `sides` of a box, the best first: in the middle of each, then slid along, then farther off.
fn beside(rect: Rect, size: Size, sides: [usize; 4]) -> Vec<Rect> {
    let place = |side: usize, slide: f64, gap: f64| {
        let half = (rect.size() + size).to_vec2() / 2.0;
        let outward = HEADINGS[side] * ([half.x, half.y][side % 2] + gap);
        let along = [Vec2::new(0.0, -half.y - 3.0), Vec2::new(half.x + 3.0, 0.0)][side % 2] * slide;
        Rect::from_center_size(rect.center() + outward + along, size)
    };
    let mut places = Vec::new();
    for gap in [GAP, 3.0 * GAP] {
        for (pair, slides) in [(0, &[0.0, 0.2, -0.2][..]), (2, &[0.0]), (0, &[0.5, -0.5, 0.75, -0.75, 1.0, -1.0])] {
            places.extend(slides.iter().flat_map(|&slide| [pair, pair + 1].map(|at| place(sides[at], slide, gap))));
        }
    }
    places
}

/// Measured, so that a value lines up under its name.
fn text_size(text: &str) -> Size {
    Size::new(font::width(text, TEXT_SIZE), 1.2 * TEXT_SIZE)
}

/// As on the graph, but a spring has its stiffness, and a parameter its value.
fn value_of(model: &Model, name: &str, element: &Element, figure: &Figure) -> String {
    let value = element.value.as_ref().map(|value| value.text().trim());
    let is_as_written = figure.symbol.is_inverse || !element.is_inverse;
    let parameter = value.and_then(|text| model.parameters.get(text)?.value.as_ref());
    match (value, parameter) {
        (Some(text), Some(number)) if text == name => typeset_caption(number.text()),
        (Some(text), Some(number)) => typeset_caption(&format!("{text} = {}", number.text())),
        (Some(text), None) if has_plain_value(element) => typeset_caption(text).replace("ohm", "Ω").replace(" u", " µ"),
        (Some(text), None) if is_as_written => typeset_caption(text),
        // The symbol says what such a part is.
        (None, _) if element.kind == Kind::Component && !figure.symbol.element.is_empty() => String::new(),
        (None, _) if !figure.symbol.law.is_empty() && !figure.symbol.is_symmetric => String::new(),
        _ => caption(name, element),
    }
}
