//! The guide lines under a panel's curves, and the labels that keep clear of them.

use kurbo::{Circle, Line, Point, Rect, Shape as _, Size, Vec2};

use super::draw::{Frame, Sheet, TEXT};
use super::{Mark, Panel};
use crate::geometry::passes_through;
use crate::picture::{Anchor, Item, Pen, font, polyline};
use crate::scene::{Ink, series_colour};

impl Sheet {
    pub(super) fn guides(&mut self, panel: &Panel, frame: &Frame) {
        for mark in &panel.marks {
            let path = match mark {
                Mark::UnitCircle => {
                    let turn = (0..=180).map(|step| Vec2::from_angle(f64::from(2 * step).to_radians()).to_point());
                    frame.curve(&turn.collect::<Vec<_>>())
                }
                _ if let Some(line) = guide(mark, frame) => polyline([line.p0, line.p1]),
                _ => continue,
            };
            self.items.push(Item::Stroke(path, Pen { colour: self.faint(0.9), width: 0.9, dashes: &[4.0, 3.0] }));
        }
    }

    pub(super) fn annotations(&mut self, panel: &Panel, frame: &Frame) {
        let mut obstacles: Vec<Line> = panel.series.iter().flat_map(|series| frame.segments(&series.points)).collect();
        obstacles.extend(panel.marks.iter().filter_map(|mark| guide(mark, frame)));
        let (ink, mut labels) = (Ink::Label.colour(self.theme), Vec::new());
        let inside = |point: Point| Some(frame.place(point)).filter(|&at| frame.rect.inflate(0.5, 0.5).contains(at));
        for mark in &panel.marks {
            match mark {
                Mark::Dot(point, label) if let Some(at) = inside(*point) => {
                    self.items.push(Item::Fill(Circle::new(at, 3.2).to_path(0.05), ink));
                    labels.push((at, label));
                }
                Mark::Label(point, label) => labels.extend(inside(*point).map(|at| (at, label))),
                Mark::Span(from, to, label) if let Some(line) = frame.segments(&[*from, *to]).next() => {
                    let pen = Pen::solid(series_colour(1, self.theme), 2.6);
                    self.items.push(Item::Stroke(polyline([line.p0, line.p1]), pen));
                    obstacles.push(line);
                    labels.push((line.midpoint(), label));
                }
                Mark::Arrow(point, way) if let Some(at) = inside(*point) => {
                    let along = (frame.place(*point + *way) - at).normalize();
                    let head = [7.0 * along, 4.5 * along.turn_90() - 5.0 * along, -4.5 * along.turn_90() - 5.0 * along];
                    let head = Item::Fill(polyline(head.map(|corner| at + corner)), series_colour(0, self.theme));
                    self.items.extend(along.is_finite().then_some(head));
                }
                _ => {}
            }
        }
        let mut taken = Vec::new();
        for (at, label) in labels {
            let place = clearest(at, Size::new(font::width(label, TEXT), 1.1 * TEXT), frame.rect, &obstacles, &taken);
            self.text(label, place.center() + (0.0, 0.36 * TEXT), Ink::Label, Anchor::Middle);
            taken.push(place);
        }
    }
}

fn guide(mark: &Mark, frame: &Frame) -> Option<Line> {
    let rect = frame.rect;
    match *mark {
        Mark::Vertical(x) => {
            let x = frame.place(Point::new(x, 0.0)).x;
            (rect.x0..=rect.x1).contains(&x).then(|| Line::new((x, rect.y0), (x, rect.y1)))
        }
        Mark::Horizontal(y) => {
            let y = frame.place(Point::new(0.0, y)).y;
            (rect.y0..=rect.y1).contains(&y).then(|| Line::new((rect.x0, y), (rect.x1, y)))
        }
        _ => None,
    }
}

/// The nearest place beside a point, and inside the frame, that hides the least.
fn clearest(at: Point, size: Size, frame: Rect, lines: &[Line], labels: &[Rect]) -> Rect {
    let sides = [(1.0, 0.0), (1.0, -1.0), (-1.0, 0.0), (-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (0.0, -1.0), (0.0, 1.0)];
    let beside = |gap: f64| {
        let offset = move |(x, y): (f64, f64)| Vec2::new(x * (size.width / 2.0 + 8.0), y * (size.height / 2.0 + gap));
        sides.map(|side| Rect::from_center_size(at + offset(side), size))
    };
    let cost = |place: &Rect| {
        let covers_label = labels.iter().any(|label| label.overlaps(*place));
        let covers_line = lines.iter().any(|&line| passes_through(line, place.inflate(2.0, 1.0)));
        (!frame.contains_rect(*place), covers_label, covers_line)
    };
    [5.0, 12.0, 22.0].into_iter().flat_map(beside).min_by_key(cost).unwrap_or_default()
}
