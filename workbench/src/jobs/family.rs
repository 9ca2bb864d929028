//! A curve for each case of a sweep, against time or frequency.

use halfarrow_analysis::frequency::Sample;
use halfarrow_core::system::At;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::study::{Cases, Label, Measured, Study, Sweep};

use super::bode::{Bode, Frequencies};
use crate::charts::{Abscissa, Family};
use crate::compiled::Compiled;
use crate::job::{Faults, Work};
use crate::options::{Ends, View};

/// More could not be told apart, and each keeps all its rows.
const MAX_CURVES: usize = 100;
/// Where a response is extended to the range of the others.
const POINTS_PER_DECADE: f64 = 20.0;

fn check_count(cases: &Cases) -> Result<(), Diagnostic> {
    let message = format!("a family is limited to {MAX_CURVES} curves, and this one has {}", cases.len());
    let fault = Diagnostic::error(Code::Limit, message).with_hint("vary fewer values, or ask only for measures");
    if cases.len() <= MAX_CURVES { Ok(()) } else { Err(fault) }
}

pub fn in_time(
    study: Study,
    outputs: &[String],
    cases: Cases,
    progress: halfarrow_sim::Progress,
) -> Result<Family, Faults> {
    check_count(&cases)?;
    let mut sweep = study.curves(outputs, cases, progress)?;
    let ordinates = std::mem::take(&mut sweep.measures);
    let columns = |run: &mut Measured| {
        let rows = run.rows.take().unwrap_or_default();
        let mut columns =
            Vec::from_iter([rows.time].into_iter().chain(rows.outputs.into_iter().map(|series| series.values)));
        columns.resize(1 + ordinates.len(), Vec::new());
        columns
    };
    let curves = sweep.runs.iter_mut().map(columns).collect();
    Ok(Family { sweep, abscissa: Abscissa::Time, ordinates, curves })
}

/// All the responses cover one range of frequencies.
pub fn in_frequency(
    model: &Compiled,
    (input, outputs, at): (&str, &[String], Option<At>),
    mut cases: Cases,
    work: &Work,
) -> Result<Family, Faults> {
    check_count(&cases)?;
    let [output] = outputs else {
        return Err(Diagnostic::error(Code::Unsupported, "a frequency response is from one input to one output").into());
    };
    let models =
        Vec::from_iter(cases.models(model.model())?.into_iter().map(|case| Compiled::new(case, model.title.clone())));
    let job = Bode { ends: Ends::one(input, output), view: View { at, ..View::default() }, ..Bode::default() };
    let mut progress = work.progress(0.0, 1.0);
    let mut runs = Vec::new();
    let mut responses = Vec::new();
    for case in &models {
        if !progress(0.5 * runs.len() as f64 / models.len() as f64) {
            return Err(Faults(Vec::new()));
        }
        let outcome = case.ask(&job, &|_| true);
        runs.push(Measured { values: vec![], diagnostics: outcome.diagnostics, rows: None });
        responses.push(outcome.answer.map(|answer| answer.curve).unwrap_or_default());
    }
    let decades = || responses.iter().flatten().map(|sample| sample.omega.log10()).filter(|decade| decade.is_finite());
    let (low, high) = decades().reduce(f64::min).zip(decades().reduce(f64::max)).unwrap_or_default();
    let count = (POINTS_PER_DECADE * (high - low)).ceil().max(1.0);
    let grid = Vec::from_iter((0..=count as usize).map(|index| 10_f64.powf(low + (high - low) * index as f64 / count)));
    let widened = |(case, own): (&Compiled, Vec<Sample>)| {
        let (Some(first), Some(last)) = (own.first(), own.last()) else { return own };
        let below = grid.iter().copied().filter(|&omega| omega < 0.999 * first.omega);
        let above = grid.iter().copied().filter(|&omega| omega > 1.001 * last.omega);
        let omegas = Vec::from_iter(below.chain(own.iter().map(|sample| sample.omega)).chain(above));
        let wide = (omegas.len() > own.len()).then(|| Bode { frequencies: Frequencies::At(omegas), ..job.clone() });
        wide.and_then(|job| case.ask(&job, &|_| true).answer).map_or(own, |answer| answer.samples)
    };
    let columns = |mut samples: Vec<Sample>| {
        samples.retain(|sample| sample.decibels().is_finite());
        let readers: [fn(Sample) -> f64; 3] = [|sample| sample.omega, Sample::decibels, Sample::phase];
        readers.iter().map(|read| samples.iter().copied().map(read).collect()).collect()
    };
    let curves = models.iter().zip(responses).map(widened).map(columns).collect();
    let label = |(name, unit): (&str, &str)| Label { name: name.into(), unit: Some(unit.into()) };
    let (measures, stops, diagnostics) = Default::default();
    Ok(Family {
        sweep: Sweep { derived_again: cases.len(), cases, measures, runs, stops, is_cancelled: false, diagnostics },
        abscissa: Abscissa::Frequency { input: input.trim().into(), output: output.trim().into() },
        ordinates: [("decibels", "dB"), ("phase", "°")].map(label).into(),
        curves,
    })
}
