//! The chart of a family of curves.

use halfarrow_draw::chart::{Axis, Chart, Panel, Scale, Series, thinned};
use halfarrow_draw::figures::rounded;
use halfarrow_sim::study::{Label, Sweep};
use kurbo::Point;

use super::studies::{MAX_CURVES, setting};

/// A delay's phase falls for ever, so only this many degrees are shown.
const MAX_LAG: f64 = 720.0;

pub struct Family {
    /// The cases and their diagnostics, with no measures.
    pub sweep: Sweep,
    pub abscissa: Abscissa,
    pub ordinates: Vec<Label>,
    /// By case: the abscissa, and then each ordinate. They are empty where the case failed.
    pub curves: Vec<Vec<Vec<f64>>>,
}

pub enum Abscissa {
    Time,
    Frequency { input: String, output: String },
}

impl Family {
    /// Those of a case's columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let first = if matches!(self.abscissa, Abscissa::Time) { "t" } else { "omega" };
        [first].into_iter().chain(self.ordinates.iter().map(|label| label.name.as_str()))
    }

    /// A panel for each ordinate. Of many curves, the legend has the first and the last.
    pub fn chart(&self, title: &str) -> Chart {
        let cases = &self.sweep.cases;
        let is_time = matches!(self.abscissa, Abscissa::Time);
        let panel = |(index, label): (usize, &Label)| {
            let curve = |(case, columns): (usize, &Vec<Vec<f64>>)| {
                let is_named = index == 0 && (cases.len() <= MAX_CURVES || case == 0 || case + 1 == cases.len());
                let values = cases.factors.iter().zip(cases.row(case)).filter(|_| is_named);
                let name = Vec::from_iter(values.map(|(factor, &value)| setting(factor, value))).join(", ");
                let (x, y) = (&columns[0], &columns[index + 1]);
                let points =
                    if is_time { thinned(x, y) } else { x.iter().zip(y).map(|(&x, &y)| Point::new(x, y)).collect() };
                Series::curve(&name, case, points)
            };
            let series = Vec::from_iter(self.curves.iter().enumerate().map(curve));
            let unit = label.unit.as_deref();
            let (title, y) = match index {
                _ if is_time && label.name.chars().count() > 14 => (label.name.clone(), Axis::new("", unit)),
                _ if is_time => (String::new(), Axis::new(&label.name, unit)),
                0 => (String::new(), Axis::new("Magnitude", unit)),
                _ => (String::new(), phase_axis(&series)),
            };
            let frequency = || Axis { scale: Scale::Logarithmic, ..Axis::new("Frequency ω", Some("rad/s")) };
            let x = if is_time { Axis::new("Time", Some("s")) } else { frequency() };
            Panel { title, x, y, series, ..Panel::default() }
        };
        let count = |noun: &str| format!("{} {noun}{}", cases.len(), if cases.len() == 1 { "" } else { "s" });
        let (title, mut caption) = match &self.abscissa {
            Abscissa::Time => (title.into(), format!("{} of {} s", count("run"), rounded(self.sweep.stop(), 4))),
            Abscissa::Frequency { input, output } => (format!("{title}: {input} → {output}"), count("response")),
        };
        caption += &match self.sweep.runs.iter().filter(|run| run.error().is_some()).count() {
            0 => ".".into(),
            failed => format!("; {failed} failed."),
        };
        Chart { title, caption, panels: self.ordinates.iter().enumerate().map(panel).collect(), ..Chart::default() }
    }
}

fn phase_axis(series: &[Series]) -> Axis {
    let phases = || series.iter().flat_map(|series| &series.points).map(|point| point.y);
    let ends = phases().reduce(f64::min).zip(phases().reduce(f64::max));
    let range = ends.filter(|(low, high)| high - low > MAX_LAG).map(|(_, high)| [high - MAX_LAG, high]);
    Axis { scale: Scale::Degrees, range, ..Axis::new("Phase", Some("°")) }
}
