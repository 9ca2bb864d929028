//! Lays a chart out on a page: its title, its caption and its panels.

use kurbo::{Point, Rect, Size};

use super::sheet::ROW;
use super::{Chart, Frame, Panel, Sheet};
use crate::font;
use crate::ink::{Ink, Theme};
use crate::picture::{Anchor, Item, Picture, Text};

const TEXT: f64 = 12.5;
const TITLE: f64 = 16.0;
const EDGE: f64 = 16.0;
/// The room under a frame for the ticks and title of its x axis.
const FOOT: f64 = 46.0;
const MAX_IN_LEGEND: usize = 21;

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
        let mut sheet = Sheet::new(theme, TEXT);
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
            let ticks = Frame::whole(panel, Rect::new(0.0, 0.0, cell - 110.0, height)).y.ticks;
            ticks.iter().map(|tick| font::width(&tick.1, TEXT)).fold(20.0, f64::max)
        };
        let gutter = EDGE + TEXT + 18.0 + self.panels.iter().map(widest).fold(0.0, f64::max);
        for (index, panel) in self.panels.iter().enumerate() {
            let left = cell * (index % columns) as f64;
            let x0 = left + gutter;
            let x1 = left + cell - 26.0;
            let y0 = top + heading(&mut sheet, panel, [x0, x1], top);
            let has_foot = columns > 1 || index + 1 == self.panels.len();
            let usual =
                self.panels.iter().map(|panel| panel.height.unwrap_or(1.0)).sum::<f64>() / self.panels.len() as f64;
            let frame = Frame::whole(panel, Rect::new(x0, y0, x1, y0 + height * panel.height.unwrap_or(1.0) / usual));
            sheet.plot(panel, &frame);
            sheet.tick_labels(&frame, has_foot, Rect::new(left, 0.0, left + cell, f64::INFINITY));
            axis_titles(&mut sheet, &frame, left + EDGE + TEXT, has_foot);
            bottom = bottom.max(frame.rect.y1 + FOOT + 8.0);
            if columns == 1 {
                top = frame.rect.y1 + 16.0;
            }
        }
        let size = Size::new(width, bottom.max(top));
        Picture { title: self.title.clone(), size, background: theme.paper(), items: sheet.items }
    }
}

/// The panel's title and legend, above its frame where they hide nothing. Gives the height that they take.
fn heading(sheet: &mut Sheet, panel: &Panel, span: [f64; 2], top: f64) -> f64 {
    let named = panel.series.iter().filter(|series| !series.name.is_empty());
    let entries = named.map(|series| (series.name.clone(), Some(series))).collect();
    let written = sheet.legend(&panel.title, entries, MAX_IN_LEGEND, span, top);
    written.last().map_or(0.0, |(_, rect)| rect.y1 + 2.5 - top)
}

fn axis_titles(sheet: &mut Sheet, frame: &Frame, left: f64, has_foot: bool) {
    let centre = frame.rect.center();
    if has_foot {
        sheet.text(&frame.x.title, (centre.x, frame.rect.y1 + FOOT - 6.0), Ink::Label, Anchor::Middle);
    }
    let title =
        Text::new(&frame.y.title, Point::new(left, centre.y), TEXT, Ink::Label.colour(sheet.theme), Anchor::Middle);
    sheet.items.push(Item::Text(Text { is_upright: true, ..title }));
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
