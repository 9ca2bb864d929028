//! Lays a chart out on a page: titles, frames, ticks, curves and legends.

use kurbo::{BezPath, Circle, Line, Point, Rect, Shape as _, Size};

use super::axis::Ruler;
use super::{Chart, Panel, Series, Style};
use crate::font;
use crate::geometry::clipped;
use crate::ink::{Ink, Theme};
use crate::picture::{Anchor, Colour, Item, Pen, Picture, Text, polyline};

pub(super) const TEXT: f64 = 12.5;
const TITLE: f64 = 16.0;
const EDGE: f64 = 16.0;
/// The room under a frame for the ticks and title of its x axis.
const FOOT: f64 = 46.0;
const ROW: f64 = 19.0;
/// The length of the sample of a line in a legend.
const SAMPLE: f64 = 24.0;
const MOST_IN_LEGEND: usize = 21;

pub(super) struct Sheet {
    pub items: Vec<Item>,
    pub theme: Theme,
}

/// A panel's place on the page.
pub(super) struct Frame {
    pub rect: Rect,
    x: Ruler,
    y: Ruler,
}

impl Chart {
    pub fn picture(&self, theme: Theme) -> Picture {
        let columns = if self.is_side_by_side { self.panels.len().max(1) } else { 1 };
        let (cell, height) = match self.panels.len() {
            _ if columns > 1 => (480.0, 330.0),
            1 if self.panels[0].is_to_scale => (620.0, 460.0),
            1 => (760.0, 360.0),
            2 => (760.0, 205.0),
            _ => (760.0, 140.0),
        };
        let width = cell * columns as f64;
        let mut sheet = Sheet { items: Vec::new(), theme };
        let mut top = if self.title.is_empty() { 0.0 } else { EDGE + TITLE };
        let mut bottom = 0.0_f64;
        let title = font::fitted(&self.title, 1.05 * TITLE, width - 2.0 * EDGE);
        let title = Text::new(&title, Point::new(EDGE, top), TITLE, Ink::Label.colour(theme), Anchor::Start);
        sheet.items.push(Item::Text(Text { is_strong: true, ..title }));
        for line in wrapped(&self.caption, width - 2.0 * EDGE) {
            top += ROW;
            sheet.text(&line, (EDGE, top), Ink::Caption, Anchor::Start);
        }
        top += 14.0;
        let widest = |panel: &Panel| {
            let ticks = Frame::new(panel, Rect::new(0.0, 0.0, cell - 110.0, height)).y.ticks;
            ticks.iter().map(|tick| font::width(&tick.1, TEXT)).fold(20.0, f64::max)
        };
        let gutter = EDGE + TEXT + 18.0 + self.panels.iter().map(widest).fold(0.0, f64::max);
        for (index, panel) in self.panels.iter().enumerate() {
            let left = cell * (index % columns) as f64;
            let (x0, x1) = (left + gutter, left + cell - 26.0);
            let y0 = top + sheet.heading(panel, x0, x1, top);
            let has_foot = columns > 1 || index + 1 == self.panels.len();
            let usual =
                self.panels.iter().map(|panel| panel.height.unwrap_or(1.0)).sum::<f64>() / self.panels.len() as f64;
            let frame = Frame::new(panel, Rect::new(x0, y0, x1, y0 + height * panel.height.unwrap_or(1.0) / usual));
            sheet.axes(&frame, left + EDGE + TEXT, has_foot);
            sheet.layers(panel, &frame);
            sheet.guides(panel, &frame);
            // The first series is the one that matters most, so it lies on top.
            let lines = panel.series.iter().rev().filter(|series| series.style != Style::Layer);
            lines.for_each(|series| sheet.series(series, &frame));
            sheet.annotations(panel, &frame);
            bottom = bottom.max(frame.rect.y1 + FOOT + 8.0);
            if columns == 1 {
                top = frame.rect.y1 + 16.0;
            }
        }
        let size = Size::new(width, bottom.max(top));
        Picture { title: self.title.clone(), size, background: theme.paper(), items: sheet.items }
    }
}

impl Frame {
    fn new(panel: &Panel, rect: Rect) -> Self {
        let [x, y] = panel.view(rect.size());
        let rows = if panel.is_to_scale { rect.height() / 55.0 } else { (rect.height() / 32.0).clamp(5.5, 9.0) };
        Self { rect, x: Ruler::new(&panel.x, x, rect.width() / 55.0), y: Ruler::new(&panel.y, y, rows) }
    }

    pub fn place(&self, point: Point) -> Point {
        let across = self.x.fraction(point.x);
        let up = self.y.fraction(point.y);
        Point::new(self.rect.x0 + across * self.rect.width(), self.rect.y1 - up * self.rect.height())
    }

    /// The parts of a curve that are inside the frame.
    pub fn segments<'a>(&'a self, points: &'a [Point]) -> impl Iterator<Item = Line> + 'a {
        let lines = points.windows(2).map(|pair| Line::new(self.place(pair[0]), self.place(pair[1])));
        lines.filter(|line| line.is_finite()).filter_map(|line| clipped(line, self.rect.inflate(1e-6, 1e-6)))
    }

    pub fn curve(&self, points: &[Point]) -> BezPath {
        let mut path = BezPath::new();
        let mut end = Point::new(-1.0, -1.0);
        for line in self.segments(points) {
            if line.p0.distance(end) > 1e-6 {
                path.move_to(line.p0);
            }
            path.line_to(line.p1);
            end = line.p1;
        }
        path
    }
}

impl Sheet {
    pub fn text(&mut self, text: &str, at: impl Into<Point>, ink: Ink, anchor: Anchor) {
        if !text.is_empty() {
            self.items.push(Item::Text(Text::new(text, at.into(), TEXT, ink.colour(self.theme), anchor)));
        }
    }

    /// The caption's colour, faded toward the paper's.
    pub fn faint(&self, strength: f64) -> Colour {
        self.theme.tint(Ink::Caption.colour(self.theme), strength)
    }

    /// The panel's title and legend, above its frame where they hide nothing. Gives the height that they take.
    fn heading(&mut self, panel: &Panel, left: f64, right: f64, top: f64) -> f64 {
        let mut x = left;
        let mut y = top + TEXT;
        let colour = Ink::Label.colour(self.theme);
        if !panel.title.is_empty() {
            let title = Text::new(&panel.title, Point::new(x, y), TEXT, colour, Anchor::Start);
            self.items.push(Item::Text(Text { is_strong: true, ..title }));
            x += 1.05 * font::width(&panel.title, TEXT) + 22.0;
        }
        let named: Vec<&Series> = panel.series.iter().filter(|series| !series.name.is_empty()).collect();
        let rest = named.len().checked_sub(MOST_IN_LEGEND).filter(|&rest| rest > 0);
        let entries = named.iter().take(MOST_IN_LEGEND).map(|&series| (series.name.clone(), Some(series)));
        for (name, series) in entries.chain(rest.map(|rest| (format!("and {rest} more"), None))) {
            let name = font::fitted(&name, TEXT, right - left - SAMPLE - 6.0);
            let length = SAMPLE + 6.0 + font::width(&name, TEXT);
            if x + length > right && x > left {
                (x, y) = (left, y + ROW);
            }
            if let Some(series) = series {
                let middle = Point::new(x + SAMPLE / 2.0, y - 0.35 * TEXT);
                let line = || polyline([middle - (SAMPLE / 2.0, 0.0), middle + (SAMPLE / 2.0, 0.0)]);
                let sample = symbol(series.style, middle + (6.0, 0.0)).unwrap_or_else(line);
                self.items.push(Item::Stroke(sample, self.pen(series)));
            }
            self.text(&name, (x + SAMPLE + 6.0, y), Ink::Label, Anchor::Start);
            x += length + 18.0;
        }
        if x == left { 0.0 } else { y + 9.0 - top }
    }

    fn axes(&mut self, frame: &Frame, title_x: f64, has_foot: bool) {
        let rect = frame.rect;
        let mut grids = [BezPath::new(), BezPath::new()];
        for (value, label) in &frame.x.ticks {
            let x = rect.x0 + frame.x.fraction(*value) * rect.width();
            grids[usize::from(!label.is_empty())].extend(polyline([Point::new(x, rect.y0), Point::new(x, rect.y1)]));
            if has_foot {
                self.text(label, (x, rect.y1 + 18.0), Ink::Bond(None), Anchor::Middle);
            }
        }
        for (value, label) in &frame.y.ticks {
            let y = rect.y1 - frame.y.fraction(*value) * rect.height();
            grids[usize::from(!label.is_empty())].extend(polyline([Point::new(rect.x0, y), Point::new(rect.x1, y)]));
            self.text(label, (rect.x0 - 7.0, y + 0.36 * TEXT), Ink::Bond(None), Anchor::End);
        }
        for (path, strength) in grids.into_iter().chain([rect.to_path(0.0)]).zip([0.1, 0.22, 0.9]) {
            self.items.push(Item::Stroke(path, Pen::solid(self.faint(strength), 0.8)));
        }
        if has_foot {
            self.text(&frame.x.title, (rect.center().x, rect.y1 + FOOT - 6.0), Ink::Label, Anchor::Middle);
        }
        let at = Point::new(title_x, rect.center().y);
        let colour = Ink::Label.colour(self.theme);
        let title = Text::new(&frame.y.title, at, TEXT, colour, Anchor::Middle);
        self.items.push(Item::Text(Text { is_upright: true, ..title }));
    }

    fn layers(&mut self, panel: &Panel, frame: &Frame) {
        for (series, [lower, upper]) in panel.layers() {
            let mut outline =
                polyline(upper.into_iter().chain(lower.into_iter().rev()).map(|point| frame.place(point)));
            outline.close_path();
            self.items.push(Item::Fill(outline, series.rgb(self.theme)));
        }
    }

    fn series(&mut self, series: &Series, frame: &Frame) {
        let path = if symbol(series.style, Point::ZERO).is_some() {
            let places = series.points.iter().map(|&point| frame.place(point));
            let frame = frame.rect.inflate(1e-6, 1e-6);
            places.filter(|&at| frame.contains(at)).filter_map(|at| symbol(series.style, at)).flatten().collect()
        } else {
            frame.curve(&series.points)
        };
        self.items.push(Item::Stroke(path, self.pen(series)));
    }

    fn pen(&self, series: &Series) -> Pen {
        let dashes: &[f32] = match series.style {
            Style::Dashed => &[7.0, 4.0],
            Style::Dotted => &[2.0, 3.0],
            _ => &[],
        };
        Pen { colour: series.rgb(self.theme), width: if series.style == Style::Layer { 10.0 } else { 1.8 }, dashes }
    }
}

/// `None` for the style of a line.
fn symbol(style: Style, at: Point) -> Option<BezPath> {
    match style {
        Style::Crosses => {
            Some([4.5, -4.5].into_iter().flat_map(|up| polyline([at - (4.5, up), at + (4.5, up)])).collect())
        }
        Style::Circles => Some(Circle::new(at, 5.0).to_path(0.05)),
        Style::Dots => Some(Circle::new(at, 0.9).to_path(0.05)),
        Style::Solid | Style::Dashed | Style::Dotted | Style::Layer => None,
    }
}

fn wrapped(text: &str, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| font::width(&format!("{line} {word}"), TEXT) <= room) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(font::fitted(word, TEXT, room)),
        }
    }
    lines
}
