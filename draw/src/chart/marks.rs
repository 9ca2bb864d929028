//! The guide lines under a panel's curves, and the labels that keep clear of them.

use kurbo::{BezPath, Circle, Line, ParamCurve as _, Point, Rect, Shape as _, Size, Vec2};

use super::{Frame, Mark, Panel, Sheet};
use crate::font;
use crate::geometry::passes_through;
use crate::ink::{Ink, series_colour};
use crate::picture::{Anchor, Item, Pen, polyline};

impl Sheet {
    pub(super) fn guides(&mut self, panel: &Panel, frame: &Frame) {
        for path in panel.marks.iter().map(|mark| guide(mark, frame)).filter(|path| !path.is_empty()) {
            self.items.push(Item::Stroke(path, Pen { colour: self.faint(0.9), width: 0.9, dashes: &[4.0, 3.0] }));
        }
    }

    pub(super) fn annotations(&mut self, panel: &Panel, frame: &Frame) {
        let mut obstacles = Vec::new();
        let ink = Ink::Label.colour(self.theme);
        let mut labels = Vec::new();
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
        if labels.is_empty() {
            return;
        }
        obstacles.extend(panel.series.iter().flat_map(|series| frame.segments(&series.points)));
        let guides: Vec<Line> = panel
            .marks
            .iter()
            .flat_map(|mark| guide(mark, frame).segments().collect::<Vec<_>>())
            .map(|part| Line::new(part.start(), part.end()))
            .collect();
        let mut taken = Vec::from_iter(labels.iter().map(|label| Rect::from_center_size(label.0, (8.0, 8.0))));
        for (at, label) in labels.into_iter().filter(|(_, label)| !label.is_empty()) {
            let place = clearest(
                at,
                Size::new(font::width(label, self.text_size), 1.1 * self.text_size),
                frame.rect,
                [&obstacles, &guides],
                &taken,
            );
            // A guide gives way to a label that could not keep clear of it.
            if !obstacles.iter().any(|&line| passes_through(line, place.inflate(2.0, 1.0))) {
                self.items.push(Item::Fill(place.inflate(1.0, 0.0).to_path(0.0), self.theme.paper()));
            }
            self.text(label, place.center() + (0.0, 0.36 * self.text_size), Ink::Label, Anchor::Middle);
            taken.push(place);
        }
    }
}

/// Empty for a mark that is no guide line, or is out of view.
fn guide(mark: &Mark, frame: &Frame) -> BezPath {
    let rect = frame.rect;
    match *mark {
        Mark::Vertical(x) => match frame.place(Point::new(x, 0.0)).x {
            x if (rect.x0..=rect.x1).contains(&x) => polyline([Point::new(x, rect.y0), Point::new(x, rect.y1)]),
            _ => BezPath::new(),
        },
        Mark::Horizontal(y) => match frame.place(Point::new(0.0, y)).y {
            y if (rect.y0..=rect.y1).contains(&y) => polyline([Point::new(rect.x0, y), Point::new(rect.x1, y)]),
            _ => BezPath::new(),
        },
        Mark::UnitCircle => frame.curve(&Vec::from_iter(
            (0..=180).map(|step| Vec2::from_angle(f64::from(2 * step).to_radians()).to_point()),
        )),
        _ => BezPath::new(),
    }
}

/// The nearest place beside a point, and inside the frame, that hides the least: curves count before guides.
fn clearest(at: Point, size: Size, frame: Rect, lines: [&[Line]; 2], labels: &[Rect]) -> Rect {
    let sides = [(1.0, 0.0), (1.0, -1.0), (-1.0, 0.0), (-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (0.0, -1.0), (0.0, 1.0)];
    let beside = |gap: f64| {
        let offset = move |(x, y): (f64, f64)| Vec2::new(x * (size.width / 2.0 + 8.0), y * (size.height / 2.0 + gap));
        sides.map(|side| Rect::from_center_size(at + offset(side), size))
    };
    let cost = |place: &Rect| {
        let covers_label = labels.iter().any(|label| label.overlaps(*place));
        let covers_line = lines.map(|lines| lines.iter().any(|&line| passes_through(line, place.inflate(2.0, 1.0))));
        // A label that is placed past another mark at the same height would seem to belong to that mark.
        let way = Rect::from_points(at, place.center()).inflate(0.0, 1.0);
        let passes_mark = labels.iter().any(|other| !other.contains(at) && other.overlaps(way));
        (!frame.contains_rect(*place), covers_label, passes_mark, covers_line)
    };
    [5.0, 11.0, 24.0].into_iter().flat_map(beside).min_by_key(cost).unwrap_or_default()
}
