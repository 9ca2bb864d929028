//! A network as a picture.

use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::math::{Typeset, typeset};
use halfarrow_draw::picture::{Anchor, Colour, Item, Pen, Picture, Text, polyline};
use kurbo::{Circle, Point, Rect, Shape, Size, Vec2};

use super::layout::{Layout, Stop};
use super::network::{Form, Network};

const EM: f64 = 16.0;
const ROW: f64 = 68.0;
const MARGIN: f64 = 24.0;
/// The radius of a summing point, and the length of wire on each side of a block.
const RADIUS: f64 = 9.0;
const LEAD: f64 = 12.0;

struct Sheet {
    picture: Picture,
    ink: Colour,
}

pub fn draw(network: &Network, title: &str) -> Picture {
    let layout = Layout::new(network);
    let set = |latex: &str| typeset(latex).or_else(|_| typeset("\\cdots")).unwrap_or_default();
    let labels = Vec::from_iter(layout.stops.iter().map(|(stop, _)| match *stop {
        Stop::Name(block) => network.blocks[block].name.as_deref().map(set),
        Stop::Block(block) => match &network.blocks[block].form {
            Form::Terminal(latex) | Form::Gain(latex) | Form::Function(latex) => Some(set(latex)),
            Form::Integrator => Some(set("\\textstyle\\int")),
            Form::Sum => None,
        },
        _ => None,
    }));
    // The room that the wire leaves for a stop.
    let size = |stop: usize| match (layout.stops[stop].0, &labels[stop]) {
        (Stop::Block(_), Some(label)) => (label.size * EM + Size::new(14.0, 10.0)).max(Size::new(32.0, 32.0)),
        (Stop::Join { block, .. }, _) if network.blocks[block].form == Form::Sum => {
            Size::new(2.0 * RADIUS, 2.0 * RADIUS)
        }
        (Stop::Join { .. }, _) => Size::new(5.0, 18.0),
        _ => Size::ZERO,
    };
    let centres = layout.centres(|stop| match (layout.stops[stop].0, &labels[stop]) {
        (Stop::Name(_), Some(label)) => 0.85 * EM * label.size.width + 4.0,
        (Stop::Block(_), None) => 0.0,
        (Stop::Branch(_) | Stop::Corner(_), _) => 16.0,
        _ => size(stop).width + 2.0 * LEAD + 4.0,
    });
    let tallest = (0..labels.len()).map(|stop| size(stop).height).fold(0.0, f64::max);
    let pitch = ROW.max(tallest + 24.0);
    let level = |chain: usize| MARGIN + pitch * (layout.chains[chain].row as f64 + 0.35);
    let at = |stop: usize| Point::new(MARGIN + centres[stop], level(layout.stops[stop].1));

    let picture = Picture {
        title: format!("The block diagram of {title}"),
        background: Theme::Light.paper(),
        ..Picture::default()
    };
    let mut sheet = Sheet { picture, ink: Ink::Label.colour(Theme::Light) };
    for (number, chain) in layout.chains.iter().enumerate() {
        let way = Vec2::new(if chain.is_leftward { -1.0 } else { 1.0 }, 0.0);
        let corner = |stop: usize| Point::new(at(stop).x, level(number));
        let mut wire = Vec::from_iter(chain.from.into_iter().flat_map(|from| [at(from), corner(from)]));
        wire.extend(
            chain
                .stops
                .first()
                .filter(|&&first| matches!(layout.stops[first].0, Stop::Corner(_)))
                .map(|&first| at(first)),
        );
        for &stop in chain.stops.iter().filter(|&&stop| size(stop) != Size::ZERO) {
            let half = way * size(stop).width / 2.0;
            wire.push(at(stop) - half);
            sheet.arrow(&std::mem::replace(&mut wire, vec![at(stop) + half]));
        }
        if let Some(to) = chain.to {
            let down = (corner(to).y - at(to).y).signum();
            wire.extend([corner(to), at(to) + (0.0, down * size(to).height / 2.0)]);
            if size(to) == Size::ZERO { sheet.line(&wire) } else { sheet.arrow(&wire) }
        } else if let Some(&last) = chain.stops.last().filter(|&&last| size(last) == Size::ZERO) {
            let further = if let Stop::Name(_) = layout.stops[last].0 {
                0.4 * EM * labels[last].as_ref().map_or(0.0, |label| label.size.width)
            } else {
                0.0
            };
            wire.push(at(last) + way * further);
            if further > 0.0 { sheet.arrow(&wire) } else { sheet.line(&wire) }
        }
    }
    for (stop, &(kind, chain)) in layout.stops.iter().enumerate() {
        let centre = at(stop);
        let way = if layout.chains[chain].is_leftward { -1.0 } else { 1.0 };
        let frame = Rect::from_center_size(centre, size(stop));
        match (kind, &labels[stop]) {
            (Stop::Name(_), Some(label)) => {
                sheet.formula(label, centre - (0.0, 4.0 + 0.425 * EM * label.size.height), 0.85 * EM)
            }
            (Stop::Block(block), Some(label)) => {
                match network.blocks[block].form {
                    Form::Terminal(_) => {}
                    Form::Function(_) => {
                        [frame, frame.inflate(-2.5, -2.5)].into_iter().for_each(|rectangle| sheet.outline(rectangle))
                    }
                    _ => sheet.outline(frame),
                }
                sheet.formula(label, centre, EM);
            }
            (Stop::Branch(_), _)
                if layout.chains[chain].to.is_some() || layout.chains[chain].stops.last() != Some(&stop) =>
            {
                sheet.fill(Circle::new(centre, 2.6));
            }
            (Stop::Join { block, chain: other, minus }, _) if network.blocks[block].form == Form::Sum => {
                sheet.outline(Circle::new(centre, RADIUS));
                let down = (level(other) - centre.y).signum();
                for (is_minus, offset) in
                    minus.into_iter().zip([(-way * 16.0, -down * 10.0), (way * 11.0, down * 18.0)])
                {
                    let text = Text::new(
                        if is_minus { "−" } else { "+" },
                        centre + offset + (0.0, 4.5),
                        13.0,
                        sheet.ink,
                        Anchor::Middle,
                    );
                    sheet.picture.items.push(Item::Text(text));
                }
            }
            (Stop::Join { .. }, _) => sheet.fill(frame),
            _ => {}
        }
    }
    let right = (0..labels.len())
        .map(|stop| at(stop).x + labels[stop].as_ref().map_or(0.0, |label| label.size.width * EM / 2.0));
    let mut corner =
        Point::new(right.fold(0.0, f64::max), (0..layout.chains.len()).map(level).fold(0.0, f64::max) + 0.4 * pitch);
    for line in network.legend.iter().map(|latex| set(latex)) {
        let size = line.size * EM;
        sheet.formula(&line, Point::new(MARGIN + size.width / 2.0, corner.y + 12.0 + size.height / 2.0), EM);
        corner = Point::new(corner.x.max(MARGIN + size.width), corner.y + 12.0 + size.height);
    }
    Picture { size: Size::new(corner.x + MARGIN + LEAD, corner.y + MARGIN), ..sheet.picture }
}

impl Sheet {
    fn line(&mut self, points: &[Point]) {
        self.picture.items.push(Item::Stroke(polyline(points.iter().copied()), Pen::solid(self.ink, 1.1)));
    }

    fn arrow(&mut self, points: &[Point]) {
        let [.., before, tip] = *points else { return };
        let back = (before - tip).normalize();
        self.line(&[&points[..points.len() - 1], &[tip + 4.0 * back]].concat());
        let head = [tip, tip + 8.0 * back + 3.0 * back.turn_90(), tip + 8.0 * back - 3.0 * back.turn_90()];
        self.picture.items.push(Item::Fill(polyline(head), self.ink));
    }

    fn outline(&mut self, shape: impl Shape) {
        self.picture.items.push(Item::Stroke(shape.to_path(0.05), Pen::solid(self.ink, 1.2)));
    }

    fn fill(&mut self, shape: impl Shape) {
        self.picture.items.push(Item::Fill(shape.to_path(0.05), self.ink));
    }

    fn formula(&mut self, formula: &Typeset, centre: Point, em: f64) {
        self.picture.add_formula(formula, centre - formula.size.to_vec2() * em / 2.0, em, self.ink);
    }
}
