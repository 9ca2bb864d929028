//! How much each measure changes with each value, by central differences about the model's own.

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::graph::{Formula, Term};
use halfarrow_symbolic::normal_name;

use super::values::nominal_values;
use super::{Cases, Faults, Label, Study, Sweep};
use crate::{Progress, Settings};

/// The relative step, and the loosest tolerance of the runs. Each costs a relative sensitivity about a millionth.
const STEP: f64 = 1e-3;
const RTOL: f64 = 1e-9;

#[derive(Clone, Debug)]
pub struct Sensitivity {
    /// The model's own values first, and then each factor a step down and a step up.
    pub sweep: Sweep,
    /// By measure.
    pub rankings: Vec<Ranking>,
    pub rtol: f64,
}

#[derive(Clone, Debug)]
pub struct Ranking {
    /// At the model's own values.
    pub value: Option<f64>,
    /// The strongest first.
    pub influences: Vec<Influence>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Influence {
    pub name: String,
    pub value: f64,
    /// Percent of the measure per percent of the value. A measure of zero has none.
    pub relative: Option<f64>,
    /// The derivative, in SI. `None` if a run failed.
    pub slope: Option<f64>,
    /// If not, the measure has a corner or a jump here, and the slope is only the mean of two unlike ones.
    #[serde(rename = "smooth")]
    pub is_smooth: bool,
}

impl Study<'_> {
    /// With no names, for every parameter and input that is written as a constant of its own.
    pub fn sensitivity(&self, names: &[String], progress: Progress) -> Result<Sensitivity, Faults> {
        let (graph, system) = self.as_written()?;
        let is_constant = |value: &Formula| value.leaves().all(|term| matches!(term, Term::Quantity(_) | Term::Pi));
        let written = graph.parameters.iter().map(|parameter| (&parameter.name, &parameter.value));
        let written = written.chain(graph.inputs.iter().map(|input| (&input.name, &input.waveform)));
        let all = written.filter(|(_, value)| names.is_empty() && value.as_ref().is_some_and(is_constant));
        let names = all.map(|pair| pair.0).chain(names);
        let factors = Vec::from_iter(names.map(|name| Label { name: normal_name(name.trim()).into(), unit: None }));
        let nominal = nominal_values(self.model, &graph, &system, &factors)?;
        let (zeros, others): (Vec<_>, Vec<_>) = factors.into_iter().zip(nominal).partition(|pair| pair.1 == 0.0);
        let left_out = (!zeros.is_empty()).then(|| {
            let names = listed(zeros.iter().map(|pair| &pair.0.name));
            Diagnostic::warning(
                Code::Unsupported,
                format!("zero has no relative change, so the table leaves out {names}"),
            )
            .with_hint("`sweep` shows what other values do")
        });
        let (factors, nominal): (Vec<Label>, Vec<f64>) = others.into_iter().unzip();
        if factors.is_empty() {
            let error = Diagnostic::error(Code::MissingValue, "there is no parameter with a value to change");
            return Err(left_out.into_iter().chain([error]).collect());
        }
        let cases = Cases::new(factors, 1 + 2 * nominal.len(), |case, factor| match case.checked_sub(2 * factor) {
            Some(1) => nominal[factor] * (1.0 - STEP),
            Some(2) => nominal[factor] * (1.0 + STEP),
            _ => nominal[factor],
        })?;
        let settings = Settings { rtol: self.settings.rtol.min(RTOL), ..self.settings.clone() };
        let mut sweep = Study { settings: &settings, ..*self }.sweep(cases, progress)?;
        sweep.diagnostics.extend(left_out);
        let rankings = (0..self.measures.len()).map(|measure| rank(&sweep, measure)).collect();
        Ok(Sensitivity { sweep, rankings, rtol: settings.rtol })
    }
}

fn rank(sweep: &Sweep, measure: usize) -> Ranking {
    let at = |case: usize| sweep.runs[case].values[measure];
    let influence = |(factor, (label, &value)): (usize, (&Label, &f64))| {
        let sides = || Some([at(0)? - at(2 * factor + 1)?, at(2 * factor + 2)? - at(0)?].map(|change| change / STEP));
        let (change, own) = (sides().map(|[down, up]| down.midpoint(up)), at(0).unwrap_or(0.0));
        let finite = |ratio: f64| ratio.is_finite().then_some(ratio + 0.0);
        Influence {
            name: label.name.clone(),
            value,
            relative: change.and_then(|change| finite(change / own)),
            slope: change.and_then(|change| finite(change / value)),
            is_smooth: sides().is_none_or(|[down, up]| (up - down).abs() <= 0.1 * (up + down).abs() + 0.02 * own.abs()),
        }
    };
    let mut influences = Vec::from_iter(sweep.cases.factors.iter().zip(sweep.cases.row(0)).enumerate().map(influence));
    let strength = |own: &Influence| own.slope.map_or(-1.0, |slope| (slope * own.value).abs());
    influences.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    Ranking { value: at(0), influences }
}
