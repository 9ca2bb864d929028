//! How much each measure changes with each value, by central differences about the model's own.

use halfarrow_core::graph::{Formula, Term};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::normal_name;
use serde::{Deserialize, Serialize};

use super::values::nominal_values;
use super::{Cases, Faults, Label, Study, Sweep};
use crate::{Progress, Settings};

/// The relative steps. Each factor uses the first whose slope the next one confirms. A sharp resonance needs a short
/// one.
const STEPS: [f64; 4] = [1e-3, 1e-4, 1e-5, 1e-6];
/// The loosest tolerance of the runs.
const RTOL: f64 = 1e-9;
/// Two slopes agree if they differ by this fraction of their value, plus the effect of the measure's error.
const SLOPE_RTOL: f64 = 1e-4;
/// That error is taken as this many times the runs' tolerance.
const MEASURE_TOLERANCES: f64 = 10.0;

#[derive(Clone, Debug)]
pub struct Sensitivity {
    /// The model's own values first, and then each factor the longest step down and up.
    pub sweep: Sweep,
    /// Indexed by measure.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        let (graph, system) = self.as_written(names.iter().map(String::as_str))?;
        let is_constant = |value: &Formula| value.leaves().all(|term| matches!(term, Term::Quantity(_) | Term::Pi));
        let written = graph.parameters.iter().map(|parameter| (&parameter.name, &parameter.value));
        let written = written.chain(graph.inputs.iter().map(|input| (&input.name, &input.waveform)));
        let all = written.filter(|(_, value)| names.is_empty() && value.as_ref().is_some_and(is_constant));
        let names = all.map(|pair| pair.0).chain(names);
        let factors = Vec::from_iter(names.map(|name| Label { name: normal_name(name.trim()).into(), unit: None }));
        let nominal = nominal_values(self.model, &graph, system.for_runs(), &factors)?;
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
        let settings = Settings { rtol: self.settings.rtol.min(RTOL), ..self.settings.clone() };
        let mut unconfirmed = Vec::from_iter(0..factors.len());
        let about = |moved: &[usize], step: f64| {
            Cases::new(factors.clone(), 1 + 2 * moved.len(), |case, factor| match case.checked_sub(1) {
                Some(at) if moved[at / 2] == factor => nominal[factor] * (1.0 + [-step, step][at % 2]),
                _ => nominal[factor],
            })
        };
        let study = Study { settings: &settings, ..*self };
        let mut sweep = study.sweep(about(&unconfirmed, STEPS[0])?, &mut |done| progress(0.5 * done))?;
        let is_common = study.by_stop_time().len() < 2 && self.measures.iter().any(|measure| measure.to.is_none());
        let settings = Settings { stop: settings.stop.or(is_common.then(|| sweep.stop())), ..settings.clone() };
        let study = Study { settings: &settings, ..*self };
        sweep.diagnostics.extend(left_out);
        // By factor and measure.
        let mut slope_table = Vec::from_iter(unconfirmed.iter().map(|&factor| {
            Vec::from_iter((0..self.measures.len()).map(|measure| vec![Slopes::of(&sweep, factor, measure, STEPS[0])]))
        }));
        for &step in &STEPS[1..] {
            if unconfirmed.is_empty() || sweep.is_cancelled {
                break;
            }
            let finer = study.sweep(about(&unconfirmed, step)?, &mut |done| progress(0.5 + 0.5 * done))?;
            sweep.is_cancelled = finer.is_cancelled;
            for (at, &factor) in unconfirmed.iter().enumerate() {
                for (measure, by_step) in slope_table[factor].iter_mut().enumerate() {
                    by_step.push(Slopes::of(&finer, at, measure, step));
                }
            }
            unconfirmed.retain(|&factor| {
                slope_table[factor].iter().any(|by_step| confirmed_slopes(by_step, settings.rtol).is_none())
            });
        }
        let rank = |measure: usize| {
            let influence = |factor: usize| {
                Influence::new(&factors[factor].name, nominal[factor], &slope_table[factor][measure], settings.rtol)
            };
            let mut influences = Vec::from_iter((0..factors.len()).map(influence));
            let strength =
                |influence: &Influence| influence.slope.map_or(-1.0, |slope| (slope * influence.value).abs());
            influences.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
            Ranking { value: sweep.runs[0].values[measure], influences }
        };
        let rankings = (0..self.measures.len()).map(rank).collect();
        Ok(Sensitivity { sweep, rankings, rtol: settings.rtol })
    }
}

/// A measure, and its changes for a relative change in a factor, over one step down and one up.
#[derive(Clone, Copy)]
struct Slopes {
    measure: f64,
    down: f64,
    up: f64,
    step: f64,
}

impl Slopes {
    /// `None` if a run failed.
    fn of(sweep: &Sweep, factor: usize, measure: usize, step: f64) -> Option<Self> {
        let at = |case: usize| sweep.runs[case].values[measure];
        let low = at(2 * factor + 1)?;
        let middle = at(0)?;
        let high = at(2 * factor + 2)?;
        Some(Self { measure: middle, down: (middle - low) / step, up: (high - middle) / step, step })
    }

    fn mean(self) -> f64 {
        self.down.midpoint(self.up)
    }

    fn is_smooth(self) -> bool {
        (self.up - self.down).abs() <= 0.1 * (self.up + self.down).abs() + 0.02 * self.measure.abs()
    }
}

/// The slopes at the longest step that the next one agrees with.
fn confirmed_slopes(by_step: &[Option<Slopes>], rtol: f64) -> Option<Slopes> {
    by_step.windows(2).find_map(|pair| {
        let (long, short) = pair[0].zip(pair[1])?;
        let allowed = SLOPE_RTOL * short.mean().abs() + MEASURE_TOLERANCES * rtol * short.measure.abs() / short.step;
        ((long.mean() - short.mean()).abs() <= allowed && long.is_smooth() == short.is_smooth()).then_some(long)
    })
}

impl Influence {
    fn new(name: &str, value: f64, by_step: &[Option<Slopes>], rtol: f64) -> Self {
        let agreed = confirmed_slopes(by_step, rtol);
        let slopes = agreed.or(by_step[0]);
        let finite = |ratio: f64| ratio.is_finite().then_some(ratio + 0.0);
        Self {
            name: name.into(),
            value,
            relative: slopes.and_then(|slopes| finite(slopes.mean() / slopes.measure)),
            slope: slopes.and_then(|slopes| finite(slopes.mean() / value)),
            is_smooth: slopes.is_none() || agreed.is_some_and(Slopes::is_smooth),
        }
    }
}
