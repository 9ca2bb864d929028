//! The frequency response.

use halfarrow_analysis::frequency::{Features, Response, Sample, frequency_response};
use halfarrow_analysis::linear::Purpose;
use halfarrow_analysis::records::FrequencyResponse;
use halfarrow_draw::chart::{Chart, bode_chart, end_units, margin_chart, nyquist_chart};
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_symbolic::normal_name;
use serde::{Deserialize, Serialize};

use super::transfer::{Found, Transfer};
use crate::compiled::Compiled;
use crate::job::{Answer, Drawable, Faults, Job, Readable, Work, require};
use crate::options::{Ends, Symbols, View, budget};

/// Gives the frequency response, with its peak, bandwidth, and gain and phase margins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bode {
    /// Any but a matrix.
    pub ends: Ends,
    pub frequencies: Frequencies,
    pub view: View,
    pub chart: BodeChart,
    /// The most multiplications to spend on the matrices.
    pub budget: Option<usize>,
}

/// Where a frequency response is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Frequencies {
    /// Over a range that covers the poles and zeros, closely enough to draw.
    #[default]
    Sweep,
    /// At round numbers in that range, few enough for a table.
    Round,
    /// In rad/s.
    At(Vec<f64>),
}

/// What the picture of a frequency response shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BodeChart {
    #[default]
    Bode,
    /// The same with the margins marked.
    Margins,
    Nyquist,
}

pub struct BodeAnswer {
    pub features: Features,
    /// At the frequencies that were asked for.
    pub samples: Vec<Sample>,
    /// What the chart shows.
    pub curve: Vec<Sample>,
    response: Response,
    units: [Option<String>; 2],
    chart: BodeChart,
}

impl Job for Bode {
    type Answer = BodeAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<BodeAnswer, Faults> {
        let (response, units) = self.response(model, work)?;
        let features = response.features()?;
        let sweep = response.sweep()?;
        let samples = match &self.frequencies {
            Frequencies::Sweep => sweep.clone(),
            Frequencies::Round => {
                let samples = response.at(&round_frequencies(&sweep))?.into_iter();
                samples.filter(|sample| sample.magnitude().is_finite()).collect()
            }
            Frequencies::At(omegas) => {
                require("a frequency", omegas.iter().copied(), 0.0..=f64::MAX)?;
                response.at(omegas)?
            }
        };
        work.report(response.warnings(&samples));
        let curve = if self.chart == BodeChart::Nyquist { response.widest_sweep()? } else { sweep };
        Ok(BodeAnswer { features, samples, curve, response, units, chart: self.chart })
    }
}

impl Bode {
    fn response(&self, model: &Compiled, work: &mut Work) -> Result<(Response, [Option<String>; 2]), Faults> {
        let one_only = || Diagnostic::error(Code::Unsupported, "a frequency response is from one input to one output");
        match &self.ends {
            Ends::One { input, output } => {
                let derived = work.solve(model, self.ends.outputs())?;
                let system = self.view.system(&derived, (self.ends.inputs(), Purpose::Functions), work)?;
                let input = normal_name(input.trim());
                let response = frequency_response(derived.graph(), &system, &input, output, budget(self.budget))?;
                Ok((response, end_units(derived.graph(), &derived.analysis.units, &input)))
            }
            Ends::Impedance(_) | Ends::Admittance(_) => {
                let symbols = Symbols { budget: self.budget, ..Symbols::default() };
                let job = Transfer { ends: self.ends.clone(), view: self.view.clone(), symbols, ..Transfer::default() };
                let answer = job.perform(model, work)?;
                let Found::Function(function) = &answer.found else { return Err(one_only().into()) };
                Ok((Response::of(function)?, answer.units))
            }
            Ends::Several { .. } => Err(one_only().into()),
        }
    }
}

/// 1, 2 and 5 in each decade of the sweep, or over many decades only their ends.
fn round_frequencies(sweep: &[Sample]) -> Vec<f64> {
    let [low, high] = [sweep.first(), sweep.last()].map(|end| end.map_or(0.0, |end| end.omega.log10()));
    let digits: &[f64] = if high - low > 8.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let decade = |power: i32| digits.iter().map(move |digit| digit * 10_f64.powi(power));
    (low.round() as i32..=high.round() as i32).flat_map(decade).filter(|omega| omega.log10() < high + 0.01).collect()
}

impl BodeAnswer {
    pub fn chart(&self, title: &str) -> Chart {
        let draw = match self.chart {
            BodeChart::Bode => bode_chart,
            BodeChart::Margins => margin_chart,
            BodeChart::Nyquist => nyquist_chart,
        };
        draw(title, &self.response, &self.features, &self.curve, self.units.each_ref().map(Option::as_deref))
    }
}

impl Answer for BodeAnswer {
    type Record = FrequencyResponse;

    fn into_record(self, _: Spelling) -> Result<FrequencyResponse, Diagnostic> {
        Ok(self.response.record(&self.features, &self.samples))
    }
}

impl Readable for BodeAnswer {
    fn text(&self, _: Spelling) -> String {
        self.response.text(&self.features, &self.samples)
    }
}

impl Drawable for BodeAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        Ok(self.chart(title).picture(Theme::Light))
    }
}
