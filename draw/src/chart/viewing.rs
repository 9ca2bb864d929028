//! What a reader does with a chart: looks at a part of it, reads values off it, and compares it with another.

use kurbo::{Point, Size};

use super::axis::extent;
use super::{Chart, Panel, Scale, Series, Style, View};

impl Panel {
    /// The stretched ends of both axes that show it all in a frame of this size.
    pub fn view(&self, size: Size) -> View {
        let layers = self.layers();
        let lines = self.series.iter().filter(|series| series.style != Style::Layer);
        let edges = layers.iter().flat_map(|layer| layer.1.iter().flatten());
        let points = || lines.clone().flat_map(|series| &series.points).chain(edges.clone());
        let is_map = self.is_map();
        let mut x = extent(&self.x, points().map(|point| point.x), if is_map { 0.08 } else { 0.0 });
        let mut y = extent(&self.y, points().map(|point| point.y), if is_map { 0.08 } else { 0.06 });
        if self.is_to_scale {
            let per_point = ((x[1] - x[0]) / size.width).max((y[1] - y[0]) / size.height);
            let widened = |[low, high]: [f64; 2], length: f64| {
                [-0.5, 0.5].map(|side| low.midpoint(high) + side * per_point * length)
            };
            (x, y) = (widened(x, size.width), widened(y, size.height));
        }
        [x, y]
    }

    /// Each with its inner and outer edge. What is negative is stacked downward, so that it covers nothing.
    pub fn layers(&self) -> Vec<(&Series, [Vec<Point>; 2])> {
        let mut layers = Vec::new();
        let mut heights = Vec::<[f64; 2]>::new();
        let points = self.series.iter().flat_map(|series| &series.points);
        let rounding = 1e-9 * points.fold(0.0, |most: f64, point| most.max(point.y.abs()));
        for series in self.series.iter().filter(|series| series.style == Style::Layer) {
            heights.resize(series.points.len(), [0.0; 2]);
            let reach = |sign: f64| series.points.iter().fold(0.0, |most: f64, point| most.max(sign * point.y));
            // An edge that changed sides at every zero would be a zigzag.
            let side = usize::from(reach(-1.0) > reach(1.0).max(rounding));
            let edges = series.points.iter().zip(&mut heights).map(|(point, height)| {
                height[side] += point.y;
                (Point::new(point.x, height[side] - point.y), Point::new(point.x, height[side]))
            });
            let edges: (Vec<Point>, Vec<Point>) = edges.unzip();
            layers.push((series, edges.into()));
        }
        layers
    }

    /// Whether it shows a plane, and not functions of x.
    pub fn is_map(&self) -> bool {
        self.is_to_scale || self.series.iter().any(|series| series.is_scattered() && series.style != Style::Dots)
    }

    /// The curve's value at `x`, as it is drawn. At a jump it is the value after.
    pub fn value_at(&self, series: &Series, x: f64) -> Option<f64> {
        let after = series.points.partition_point(|point| point.x <= x);
        let before = *series.points.get(after.checked_sub(1)?)?;
        let Some(next) = series.points.get(after) else { return (before.x == x).then_some(before.y) };
        let [from, at, to] = [before.x, x, next.x].map(|x| self.x.scale.stretch(x));
        Some(before.y + (next.y - before.y) * (at - from) / (to - from)).filter(|value| value.is_finite())
    }

    fn measures_as(&self, other: &Self) -> bool {
        self.x.unit == other.x.unit
            && self.y.unit == other.y.unit
            && (self.title == other.title || self.is_map())
            && (self.y.unit.is_some() || self.y.label == other.y.label)
    }
}

impl Series {
    /// Whether its points stand alone, with no line between them.
    pub fn is_scattered(&self) -> bool {
        matches!(self.style, Style::Crosses | Style::Circles | Style::Dots)
    }
}

impl Chart {
    /// Labels this chart's curves, in the legend and the caption, so that they stand out from overlaid ones.
    pub fn remark_on_current(&mut self, remark: String) {
        let curves = self.panels.iter_mut().filter(|panel| !panel.is_map()).flat_map(|panel| &mut panel.series);
        curves.filter(|series| series.name.is_empty()).for_each(|series| series.name = format!("({remark})"));
        self.caption += &format!(" Solid curves: {remark}.");
    }

    /// Adds the series of an earlier chart, with a remark on their names, each to the panel of its unit. The first
    /// two charts to have their `turn` keep the colours of like curves, and differ from them by their dashes.
    pub fn overlay(&mut self, earlier: &Self, remark: &str, turn: usize) {
        for old in &earlier.panels {
            let index = self.panels.iter().position(|panel| panel.measures_as(old)).unwrap_or_else(|| {
                self.panels.push(Panel { series: Vec::new(), marks: Vec::new(), ..old.clone() });
                self.panels.len() - 1
            });
            let panel = &mut self.panels[index];
            let is_renamed = panel.y.label != old.y.label;
            if is_renamed && let Some(unnamed) = panel.series.iter_mut().find(|series| series.name.is_empty()) {
                unnamed.name = std::mem::take(&mut panel.y.label);
            }
            for (axis, old) in [(&mut panel.x, &old.x), (&mut panel.y, &old.y)] {
                axis.range = axis.range.zip(old.range).map(|(new, old)| [new[0].min(old[0]), new[1].max(old[1])]);
                if let Scale::SignedLogarithmic(_) = old.scale {
                    (axis.scale, panel.is_to_scale) = (old.scale, false);
                }
            }
            for series in old.series.iter().filter(|series| series.style != Style::Layer) {
                let old_name = if series.name.is_empty() && is_renamed { &old.y.label } else { &series.name };
                let like = panel.series.iter().find(|like| like.name == *old_name && turn < 2 && !like.is_scattered());
                panel.series.push(Series {
                    name: format!("{old_name} ({remark})").trim_start().into(),
                    colour: like.map_or(panel.series.len(), |like| like.colour),
                    style: if series.is_scattered() { series.style } else { [Style::Dashed, Style::Dotted][turn % 2] },
                    points: series.points.clone(),
                });
            }
        }
    }
}
