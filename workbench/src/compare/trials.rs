//! The runs in which two models must agree. Both get the same inputs: the reference's own, and others that are
//! richer, reversed and larger, to reach what is not linear in either.

use std::sync::OnceLock;

use halfarrow_core::graph::{build_graph, set_values};
use halfarrow_model::Model;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{Run, Settings, Solver, at_time, largest, rounded, simulate};

use super::matching::Ends;
use super::solved;

/// Each has the words for it, the factor on the reference's own waveform, and the size of the sines that are added.
const DRIVES: [(&str, f64, f64); 5] = [
    ("with the reference's inputs", 1.0, 0.0),
    ("with ripples on the inputs", 1.0, 0.5),
    ("with the inputs reversed", -1.0, 0.3),
    ("with inputs five times as large", 5.0, 2.0),
    ("with inputs a twentieth as large", 0.05, 0.02),
];
/// A prime number of intervals, so that no row falls on a jump at a round time.
const ROWS: usize = 1998;
const RTOL: f64 = 1e-9;

pub(super) struct Trials {
    model: Model,
    outputs: Vec<String>,
    /// The run with the reference's own inputs, which fixes the stop time and the size of each input.
    first: Result<Trial, Diagnostic>,
    /// The reference's other runs are made when they are first needed. One that fails is left out.
    others: [OnceLock<Option<Trial>>; DRIVES.len()],
    free: OnceLock<Option<Trial>>,
    /// By input: its name, waveform and size.
    inputs: Vec<(String, String, f64)>,
    settings: Settings,
}

struct Trial {
    waveforms: Vec<(String, String)>,
    run: Run,
    /// By output and row: how much a coarser run differs so far. In chaos it soon hides any difference.
    doubts: Vec<Vec<f64>>,
}

impl Trials {
    /// `waveforms` are the reference's, by name.
    pub fn new(
        model: &Model,
        [inputs, outputs]: [&[String]; 2],
        waveforms: Vec<(String, String)>,
        settings: &Settings,
    ) -> Self {
        let waveform =
            |name: &String| waveforms.iter().find(|pair| pair.0 == *name).map_or("step(t)", |pair| &pair.1).to_owned();
        let waveforms = Vec::from_iter(inputs.iter().map(|name| (name.clone(), waveform(name))));
        let mut settings = Settings {
            stop: settings.stop,
            from: settings.from,
            points: ROWS,
            rtol: RTOL,
            solver: Solver::Auto,
            ..Settings::default()
        };
        let first = Trial::new(model, &[outputs, inputs].concat(), waveforms.clone(), &settings);
        let size = |index: usize| {
            first.as_ref().map_or(0.0, |first| {
                largest(first.run.outputs[outputs.len() + index].values.iter().map(|value| value.abs()))
            })
        };
        let inputs = waveforms
            .into_iter()
            .enumerate()
            .map(|(index, (name, text))| (name, text, Some(size(index)).filter(|&size| size > 0.0).unwrap_or(1.0)));
        settings.stop = first.as_ref().ok().map(|first| first.run.stop).or(settings.stop);
        Self {
            model: model.clone(),
            outputs: outputs.into(),
            inputs: inputs.collect(),
            first,
            others: Default::default(),
            free: OnceLock::new(),
            settings,
        }
    }

    pub fn fault(&self) -> Option<&Diagnostic> {
        self.first.as_ref().err()
    }

    /// Says how well they agree, or where they first do not.
    pub fn driven_difference(&self, model: &Model, ends: &Ends, tolerance: f64) -> Result<String, String> {
        let drives = (0..DRIVES.len()).take(if self.inputs.is_empty() { 1 } else { usize::MAX });
        let mut count = 0;
        let mut worst = 0.0_f64;
        for (drive, trial) in drives.filter_map(|drive| Some((drive, self.driven(drive)?))) {
            let words = if self.inputs.is_empty() { "as drawn" } else { DRIVES[drive].0 };
            worst = worst.max(self.difference(model, ends, trial, tolerance).map_err(|why| format!("{words}, {why}"))?);
            count += 1;
        }
        let runs = if count == 1 { "a run".into() } else { format!("{count} runs") };
        Ok(format!("the same in {runs}, to {:.0e} of each output's range", worst.max(RTOL)))
    }

    /// With the inputs at zero, initial values and other sources show. `None` if the reference cannot be run.
    pub fn free_difference(&self, model: &Model, ends: &Ends, tolerance: f64) -> Option<Result<(), String>> {
        let trial = self.free.get_or_init(|| {
            let zeros = Vec::from_iter(self.inputs.iter().map(|input| (input.0.clone(), "0".to_owned())));
            // An unstable reference overflows in a long run.
            let mut stops = (0..12).map(|decade| self.settings.stop.unwrap_or(1.0) / 10_f64.powi(decade));
            stops.find_map(|stop| {
                let settings = Settings { stop: Some(stop), ..self.settings.clone() };
                Trial::new(&self.model, &self.outputs, zeros.clone(), &settings).ok()
            })
        });
        Some(
            self.difference(model, ends, trial.as_ref()?, tolerance)
                .map(drop)
                .map_err(|why| format!("with no input, {why}")),
        )
    }

    fn driven(&self, drive: usize) -> Option<&Trial> {
        let first = self.first.as_ref().ok()?;
        let (_, factor, ripple) = DRIVES[drive];
        let waveform = |((name, waveform, size), index): (&(String, String, f64), u8)| {
            // Turns in the run that are no multiples of each other, and other ones for each input.
            let sine = |turns: f64| {
                format!(
                    "sin({:e}*t)",
                    std::f64::consts::TAU * turns * (1.0 + 0.17 * f64::from(index % 16)) / first.run.stop
                )
            };
            let sines = [0.7, 2.9, 11.3].map(sine).join(" + ");
            (name.clone(), format!("{factor}*({waveform}) + {:e}*step(t)*({sines})", ripple * size / 2.0))
        };
        let waveforms = || self.inputs.iter().zip((0..=u8::MAX).cycle()).map(waveform).collect();
        match drive {
            0 => Some(first),
            _ => self.others[drive]
                .get_or_init(|| Trial::new(&self.model, &self.outputs, waveforms(), &self.settings).ok())
                .as_ref(),
        }
    }

    /// By output of the reference, and then by each of the model's and its negative: how far apart they are in the richest run,
    /// as a part of the reference's range. `None` if either model cannot be run.
    pub fn gaps(&self, model: &Model, ends: &Ends) -> Option<Vec<Vec<[f64; 2]>>> {
        let trial = self.driven(usize::from(!self.inputs.is_empty())).or_else(|| self.driven(0))?;
        let candidate = self.run_as(trial, model, ends).ok()?;
        let of_output = |(expected, doubts): (&halfarrow_sim::Series, &Vec<f64>)| {
            let scale = range(&expected.values).max(f64::MIN_POSITIVE);
            let sure = doubts.iter().take_while(|&&doubt| doubt <= 1e-4 * scale).count();
            let gap = |values: &[f64], sign: f64| {
                let pairs = values.iter().zip(&expected.values).take(sure);
                pairs.map(|(value, due)| (sign * value - due).abs() / scale).sum::<f64>() / sure.max(1) as f64
            };
            Vec::from_iter(candidate.outputs.iter().map(|series| [1.0, -1.0].map(|sign| gap(&series.values, sign))))
        };
        Some(trial.run.outputs.iter().zip(&trial.doubts).take(self.outputs.len()).map(of_output).collect())
    }

    fn run_as(&self, trial: &Trial, model: &Model, ends: &Ends) -> Result<Run, Diagnostic> {
        // A model that takes far more steps is not the same, and must not hold up the others.
        let max_steps = (200 * trial.run.stats.accepted_steps).clamp(200_000, self.settings.max_steps);
        let settings = Settings { max_steps, stop: Some(trial.run.stop), ..self.settings.clone() };
        let waveforms = ends.inputs.iter().zip(&trial.waveforms).map(|(name, pair)| (name.clone(), pair.1.clone()));
        run(model, &ends.outputs, &Vec::from_iter(waveforms), &settings)
    }

    /// The largest, as a part of its output's range, if that is within the tolerance.
    fn difference(&self, model: &Model, ends: &Ends, trial: &Trial, tolerance: f64) -> Result<f64, String> {
        let expected = &trial.run;
        let candidate = self.run_as(trial, model, ends);
        let candidate = candidate.map_err(|fault| format!("its run fails: {}", fault.message.plain()))?;
        let [end, due_end] = [&candidate, expected].map(|run| run.time.last().copied().unwrap_or(0.0));
        if (end - due_end).abs() > tolerance * expected.stop {
            return Err(format!("it ends at {}, not at {}", at_time(end), at_time(due_end)));
        }
        let mut worst = 0.0_f64;
        for (index, name) in self.outputs.iter().enumerate() {
            let values = &candidate.outputs[index].values;
            let due_values = &expected.outputs[index].values;
            let usual = self.first.as_ref().map_or(0.0, |first| range(&first.run.outputs[index].values));
            let scale = range(due_values).max(1e-5 * usual);
            let rows = 0..values.len().min(due_values.len()) - usize::from(values.len() != due_values.len());
            let sure = rows.take_while(|&row| trial.doubts[index][row] <= 0.2 * tolerance * scale);
            let gap = |row: usize| (values[row] - due_values[row]).abs();
            let Some(row) = sure.max_by(|&a, &b| gap(a).total_cmp(&gap(b))).filter(|&row| gap(row) > 0.0) else {
                continue;
            };
            if gap(row) > tolerance * scale {
                let figures = (3.5 + (due_values[row].abs() / gap(row)).log10().max(0.0)) as usize;
                let [value, ought] = [values[row], due_values[row]].map(|value| rounded(value, figures.min(15)));
                return Err(format!("`{name}` is {value} at {}, not {ought}", at_time(expected.time[row])));
            }
            worst = worst.max(gap(row) / scale);
        }
        Ok(worst)
    }
}

impl Trial {
    fn new(
        model: &Model,
        outputs: &[String],
        waveforms: Vec<(String, String)>,
        settings: &Settings,
    ) -> Result<Self, Diagnostic> {
        let fine = run(model, outputs, &waveforms, settings)?;
        let coarse =
            run(model, outputs, &waveforms, &Settings { rtol: 3.0 * RTOL, stop: Some(fine.stop), ..settings.clone() })?;
        let doubts = fine.outputs.iter().zip(&coarse.outputs).map(|(fine, coarse)| {
            let gaps = fine
                .values
                .iter()
                .enumerate()
                .map(|(row, value)| coarse.values.get(row).map_or(0.0, |other| (value - other).abs()));
            Vec::from_iter(gaps.scan(0.0_f64, |most, gap| {
                *most = most.max(gap);
                Some(*most)
            }))
        });
        Ok(Self { doubts: doubts.collect(), waveforms, run: fine })
    }
}

/// An input that is not driven keeps its waveform, or is zero if it has none.
fn run(
    model: &Model,
    outputs: &[String],
    waveforms: &[(String, String)],
    settings: &Settings,
) -> Result<Run, Diagnostic> {
    let inputs = build_graph(model, &[]).0.inputs.clone();
    let mut model = model.clone();
    let idle = inputs.into_iter().filter(|input| input.waveform.is_none());
    let given = idle.map(|input| (input.name, "0".to_owned())).chain(waveforms.iter().cloned());
    set_values(&mut model, &Vec::from_iter(given));
    let (graph, system) = solved(&model, outputs)?;
    let mut run = simulate(&graph, &system, settings, &mut |_| true);
    std::mem::take(&mut run.diagnostics).into_iter().find(Diagnostic::is_error).map_or(Ok(run), Err)
}

/// Its swing, or a little of its size if it hardly moves.
fn range(values: &[f64]) -> f64 {
    let [low, high] =
        values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)]);
    (high - low).max(1e-3 * low.abs().max(high.abs()))
}
