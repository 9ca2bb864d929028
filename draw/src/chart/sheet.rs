//! Draws the parts of a panel: its grid, ticks, curves and legend. A page and the editor differ only in where they go.

use kurbo::{BezPath, Circle, Point, Rect, Shape as _};

use super::{Frame, Panel, Series, Style};
use crate::font;
use crate::ink::{Ink, Theme};
use crate::picture::{Anchor, Colour, Item, Pen, Text, polyline};

/// The height of a line of text.
pub(super) const ROW: f64 = 19.0;
/// The length of the sample of a line in a legend.
const SAMPLE: f64 = 24.0;

pub struct Sheet {
    /// From back to front. Each fill is convex, or a band between two edges that have the same x.
    pub items: Vec<Item>,
    pub(super) theme: Theme,
    pub(super) text_size: f64,
}

impl Sheet {
    pub fn new(theme: Theme, text_size: f64) -> Self {
        Self { items: Vec::new(), theme, text_size }
    }

    /// All that lies within the frame. Layers are not cut off at its edges.
    pub fn plot(&mut self, panel: &Panel, frame: &Frame) {
        self.grid(frame);
        self.layers(panel, frame);
        self.guides(panel, frame);
        // The first series is the one that matters most, so it lies on top.
        let lines = panel.series.iter().rev().filter(|series| series.style != Style::Layer);
        lines.for_each(|series| self.series(series, frame));
        self.annotations(panel, frame);
    }

    /// Those of the y axis, and with a foot those of the x axis. One that would stick out of `room` is moved in.
    pub fn tick_labels(&mut self, frame: &Frame, has_foot: bool, room: Rect) {
        let rect = frame.rect;
        let size = self.text_size;
        for (value, label) in frame.x.ticks.iter().filter(|_| has_foot) {
            let x = (rect.x0 + frame.x.fraction(*value) * rect.width()).min(room.x1 - font::width(label, size) / 2.0);
            self.text(label, (x, rect.y1 + 1.44 * size), Ink::Bond(None), Anchor::Middle);
        }
        for (value, label) in &frame.y.ticks {
            let y = (rect.y1 - frame.y.fraction(*value) * rect.height()).max(room.y0 + 0.36 * size);
            self.text(label, (rect.x0 - 0.56 * size, y + 0.36 * size), Ink::Bond(None), Anchor::End);
        }
    }

    /// A title and at most `most` entries, in rows between `left` and `right`. An entry with a series has a sample of
    /// it. Gives each text in full, with the room that it takes.
    pub fn legend(
        &mut self,
        title: &str,
        mut entries: Vec<(String, Option<&Series>)>,
        most: usize,
        [left, right]: [f64; 2],
        top: f64,
    ) -> Vec<(String, Rect)> {
        let size = self.text_size;
        let mut written = Vec::new();
        let mut x = left;
        let mut y = top;
        if !title.is_empty() {
            let text = Text::new(title, Point::new(x, y + size), size, Ink::Label.colour(self.theme), Anchor::Start);
            let length = 1.05 * font::width(title, size);
            self.items.push(Item::Text(Text { is_strong: true, ..text }));
            written.push((title.into(), Rect::new(x, y, x + length, y + ROW)));
            x += length + 22.0;
        }
        if entries.len() > most {
            let rest = entries.drain(most..).len();
            entries.push((format!("and {rest} more"), None));
        }
        for (words, series) in entries {
            let indent = if series.is_some() { SAMPLE + 6.0 } else { 0.0 };
            let fitted = font::fitted(&words, size, right - left - indent);
            let length = indent + font::width(&fitted, size);
            if x + length > right && x > left {
                x = left;
                y += ROW;
            }
            if let Some(series) = series {
                let middle = Point::new(x + SAMPLE / 2.0, y + 0.65 * size);
                let line = || polyline([middle - (SAMPLE / 2.0, 0.0), middle + (SAMPLE / 2.0, 0.0)]);
                let sample = symbol(series.style, middle + (6.0, 0.0)).unwrap_or_else(line);
                self.items.push(Item::Stroke(sample, self.pen(series)));
            }
            let ink = if series.is_some() { Ink::Label } else { Ink::Caption };
            self.text(&fitted, (x + indent, y + size), ink, Anchor::Start);
            written.push((words, Rect::new(x, y, x + length, y + ROW)));
            x += length + 18.0;
        }
        written
    }

    pub(super) fn text(&mut self, text: &str, at: impl Into<Point>, ink: Ink, anchor: Anchor) {
        if !text.is_empty() {
            self.items.push(Item::Text(Text::new(text, at.into(), self.text_size, ink.colour(self.theme), anchor)));
        }
    }

    /// The caption's colour, faded toward the paper's.
    pub(super) fn faint(&self, strength: f64) -> Colour {
        self.theme.tint(Ink::Caption.colour(self.theme), strength)
    }

    fn grid(&mut self, frame: &Frame) {
        let rect = frame.rect;
        let mut grids = [BezPath::new(), BezPath::new()];
        for (value, label) in &frame.x.ticks {
            let x = rect.x0 + frame.x.fraction(*value) * rect.width();
            grids[usize::from(!label.is_empty())].extend(polyline([Point::new(x, rect.y0), Point::new(x, rect.y1)]));
        }
        for (value, label) in &frame.y.ticks {
            let y = rect.y1 - frame.y.fraction(*value) * rect.height();
            grids[usize::from(!label.is_empty())].extend(polyline([Point::new(rect.x0, y), Point::new(rect.x1, y)]));
        }
        for (path, strength) in grids.into_iter().chain([rect.to_path(0.0)]).zip([0.1, 0.22, 0.9]) {
            self.items.push(Item::Stroke(path, Pen::solid(self.faint(strength), 0.8)));
        }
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
