//! Charts as plain values in the data's own units, for the editor to show and for [`Chart::picture`] to draw.

mod axis;
mod control;
mod frame;
mod locus;
mod marks;
mod page;
mod preview;
mod sheet;
#[cfg(test)]
mod tests;
mod thin;
mod transfer;
mod viewing;

pub use axis::FittedAxis;
pub use control::{bode_chart, margin_chart, nyquist_chart, pole_zero_panel, step_panel};
pub use frame::{Frame, View};
use kurbo::{Point, Vec2};
pub use locus::locus_chart;
pub use preview::preview;
pub use sheet::Sheet;
pub use thin::{thinned, thinned_rows};
pub use transfer::{TransferPanel, end_units, source_units, transfer_chart};

use crate::ink::{SERIES_COLOURS, Theme, layer_colour, series_colour};

#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: String,
    /// A line under the title: the main figures, or what the chart leaves out.
    pub caption: String,
    pub panels: Vec<Panel>,
    /// Otherwise the panels are stacked, and share their x axis.
    pub is_side_by_side: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
    /// Whether a unit is as long on one axis as on the other.
    pub is_to_scale: bool,
    /// As a part of the usual height.
    pub height: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub unit: Option<String>,
    pub scale: Scale,
    /// What must be in view. Without it, all of the series.
    pub range: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    #[default]
    Linear,
    Logarithmic,
    /// Linear, with ticks at simple parts of a turn.
    Degrees,
    /// Linear, with no ticks, for a strip whose colours say all.
    Strip,
    /// Linear near zero and logarithmic each way beyond ten to this power, for roots that span many decades.
    SignedLogarithmic(i32),
}

#[derive(Clone, Debug)]
pub struct Series {
    /// A series with no name is not in the legend.
    pub name: String,
    /// Its index in [`series_colour`], or for a layer in [`layer_colour`].
    pub colour: usize,
    pub style: Style,
    /// A curve has a gap at a point that is not finite.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Solid,
    Dashed,
    Dotted,
    Crosses,
    Circles,
    /// An area as thick as its values, on top of the layers before it. A panel's layers have the same x.
    Layer,
    /// Small enough for thousands of measured values.
    Dots,
}

#[derive(Clone, Debug)]
pub enum Mark {
    /// A line across the panel at this x.
    Vertical(f64),
    Horizontal(f64),
    /// A dot with a label beside it.
    Dot(Point, String),
    /// A label alone.
    Label(Point, String),
    /// A bar that shows a distance, such as a margin.
    Span(Point, Point, String),
    /// An arrowhead on a curve, in the colour of the first series.
    Arrow(Point, Vec2),
    UnitCircle,
}

impl Axis {
    pub fn new(label: &str, unit: Option<&str>) -> Self {
        let unit = unit.filter(|unit| !matches!(*unit, "" | "1")).map(String::from);
        Self { label: label.into(), unit, ..Self::default() }
    }
}

impl Series {
    /// The curve with this index in its panel. When the colours run out, the dashes change.
    pub fn curve(name: &str, turn: usize, points: Vec<Point>) -> Self {
        let style = [Style::Solid, Style::Dashed, Style::Dotted][turn / SERIES_COLOURS % 3];
        Self { name: name.into(), colour: turn, style, points }
    }

    pub fn rgb(&self, theme: Theme) -> [u8; 3] {
        if self.style == Style::Layer { layer_colour(self.colour, theme) } else { series_colour(self.colour, theme) }
    }
}
