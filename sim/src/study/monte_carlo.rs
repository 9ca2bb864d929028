//! How the measures scatter when the values scatter within their tolerances.

use std::str::FromStr;

use halfarrow_model::data::Noise;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::units::split_quantity;
use halfarrow_symbolic::normal_name;

use super::values::{nominal_values, unit_text};
use super::{Cases, Faults, Label, Study, Sweep};
use crate::Progress;
use crate::amounts::read_quantity;

pub const PERCENTILES: [u8; 7] = [1, 5, 25, 50, 75, 95, 99];

/// Read from `NAME=5%` or `NAME=0.1 ohm`, which are uniform within ± that much. With `:3sigma` after it, the scatter is
/// normal, and the tolerance is so many standard deviations.
#[derive(Clone, Debug, PartialEq)]
pub struct Tolerance {
    pub factor: Label,
    pub width: f64,
    /// Whether the width is a fraction of the model's value.
    pub is_relative: bool,
    /// `None` for a uniform scatter.
    pub sigmas: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct MonteCarlo {
    pub sweep: Sweep,
    /// For each measure, if any run gave it.
    pub distributions: Vec<Option<Distribution>>,
}

#[derive(Clone, Debug)]
pub struct Distribution {
    /// From the runs that gave a value, in rising order. It is not empty.
    pub sorted: Vec<f64>,
    pub mean: f64,
    /// The sample's standard deviation, which one value lacks.
    pub deviation: Option<f64>,
}

impl Study<'_> {
    /// A draw depends only on the seed, the name and the run's number. So the threads do not matter, and more runs or
    /// another tolerance leave the earlier draws as they were.
    pub fn monte_carlo(
        &self,
        tolerances: &[Tolerance],
        runs: usize,
        seed: u64,
        progress: Progress,
    ) -> Result<MonteCarlo, Faults> {
        let factors = Vec::from_iter(tolerances.iter().map(|tolerance| tolerance.factor.clone()));
        let (graph, system) = self.as_written(factors.iter().map(|factor| factor.name.as_str()))?;
        let nominal = nominal_values(self.model, &graph, system.for_runs(), &factors)?;
        if let Some((tolerance, _)) =
            tolerances.iter().zip(&nominal).find(|(tolerance, value)| tolerance.is_relative && **value == 0.0)
        {
            let message = format!("`{}` is zero, so a percentage of it is no tolerance", tolerance.factor.name);
            return Err(vec![
                Diagnostic::error(Code::OutOfRange, message).with_hint("give it as a number or a quantity"),
            ]);
        }
        let streams =
            Vec::from_iter(factors.iter().map(|factor| Noise::gaussian(&format!("{seed} {}", factor.name), None)));
        let cases = Cases::new(factors, runs, |run, factor| {
            let Tolerance { width, is_relative, sigmas, .. } = tolerances[factor];
            let draw = match sigmas {
                Some(sigmas) => streams[factor].normal(run as u64) / sigmas,
                None => 2.0 * streams[factor].uniform(run as u64) - 1.0,
            };
            nominal[factor] + draw * width * if is_relative { nominal[factor].abs() } else { 1.0 }
        })?;
        let mut sweep = self.sweep(cases, progress)?;
        for (at, (tolerance, nominal)) in tolerances.iter().zip(&nominal).enumerate() {
            let count = (0..runs).filter(|&run| sweep.cases.row(run)[at] * nominal < 0.0).count();
            let message =
                format!("in {count} of {runs} runs, `{}` is drawn with the opposite sign", tolerance.factor.name);
            let hint = "those runs count in the statistics. If the value cannot change sign, narrow its tolerance";
            sweep
                .diagnostics
                .extend((count > 0).then(|| Diagnostic::warning(Code::OutOfRange, message).with_hint(hint)));
        }
        let of_measure = |at: usize| Distribution::new(sweep.runs.iter().filter_map(|run| run.values[at]).collect());
        Ok(MonteCarlo { distributions: (0..self.measures.len()).map(of_measure).collect(), sweep })
    }
}

impl Distribution {
    fn new(mut sorted: Vec<f64>) -> Option<Self> {
        sorted.sort_unstable_by(f64::total_cmp);
        // Counting from one of the values keeps a constant exact.
        let middle = *sorted.get(sorted.len() / 2)?;
        let count = sorted.len() as f64;
        let mean = middle + sorted.iter().map(|value| (value - middle) / count).sum::<f64>();
        let spread = sorted.iter().fold(0.0, |sum: f64, value| sum.hypot(value - mean));
        Some(Self { deviation: (count > 1.0).then(|| spread / (count - 1.0).sqrt()), mean, sorted })
    }

    /// Linear between the sorted values, as in NumPy and spreadsheets: 0 is the least, and 100 the greatest.
    pub fn percentile(&self, percent: u8) -> f64 {
        let last = self.sorted.len() - 1;
        let place = f64::from(percent.min(100)) / 100.0 * last as f64;
        let [below, above] = [place as usize, last.min(place as usize + 1)].map(|at| self.sorted[at]);
        below + place.fract() * (above - below)
    }
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "write NAME=5% or NAME=0.1ohm, with `:3sigma` or `:1sigma` after it for a normal scatter";
        let (name, rest) = text.split_once('=').filter(|pair| !pair.0.trim().is_empty()).ok_or(FORMS)?;
        let (amount, shape) = rest.split_once(':').unwrap_or((rest, "uniform"));
        let sigmas = match &*shape.trim().to_lowercase() {
            "uniform" => None,
            shape => {
                let count = shape.strip_suffix("sigma").or(shape.strip_suffix('σ')).and_then(|n| n.trim().parse().ok());
                Some(count.filter(|count: &f64| count.is_normal() && *count > 0.0).ok_or(FORMS)?)
            }
        };
        let amount = amount.trim().trim_start_matches('±').trim_start_matches("+/-").trim_start_matches("+-");
        let percent = amount.strip_suffix('%');
        let (mut width, unit) = read_quantity(percent.unwrap_or(amount))?;
        if percent.is_some() && unit.is_some() {
            return Err(FORMS.into());
        }
        // A tolerance in °C is an interval.
        if let Some((_, scale)) = split_quantity(amount).filter(|_| unit.as_ref().is_some_and(|unit| unit.is_absolute))
        {
            width -= read_quantity(&format!("0 {scale}"))?.0;
        }
        if width < 0.0 {
            return Err("a tolerance counts both ways, and cannot be negative".into());
        }
        let factor = Label { name: normal_name(name.trim()).into(), unit: unit.and_then(unit_text) };
        Ok(Self {
            factor,
            width: if percent.is_some() { width / 100.0 } else { width },
            is_relative: percent.is_some(),
            sigmas,
        })
    }
}
