//! Runs of an experiment at other values of its free parameters.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use halfarrow_core::graph::ParameterId;

use super::{Experiment, Watcher};
use crate::{Program, Run, Settings};

/// Above this misfit, about √½, the model explains less than half of the data's variance.
const POOR_MISFIT: f64 = 0.7;
/// Below this misfit, a pattern in the residuals is ignored.
const NEGLIGIBLE_MISFIT: f64 = 0.01;

pub struct Trials<'a> {
    pub experiment: &'a Experiment,
    pub settings: &'a Settings,
    /// The limit on steps in one trial. A trial that strays to values where the model is slow to solve is given up.
    pub most_steps: usize,
    program: &'a Program<'a>,
    ids: Vec<ParameterId>,
    watcher: Watcher<'a>,
    count: AtomicUsize,
    is_cancelled: AtomicBool,
}

/// Values of the free parameters, and what the model does with them.
#[derive(Clone)]
pub struct Point {
    pub values: Vec<f64>,
    /// How many of the experiment's times the run covers.
    pub rows: usize,
    /// Indexed by output, and then by measured value within those rows.
    pub predicted: Vec<Vec<f64>>,
}

impl<'a> Trials<'a> {
    pub fn new(
        experiment: &'a Experiment,
        program: &'a Program<'a>,
        ids: Vec<ParameterId>,
        settings: &'a Settings,
        watcher: Watcher<'a>,
    ) -> Self {
        let (count, is_cancelled) = Default::default();
        Self { experiment, settings, most_steps: settings.max_steps, program, ids, watcher, count, is_cancelled }
    }

    /// `None` if the run fails.
    pub fn point(&self, values: Vec<f64>, rows: usize) -> Option<Point> {
        let run = self.run(&values, Settings { max_steps: self.most_steps, ..self.at_rows(rows) });
        self.point_of(&run, values, rows)
    }

    /// After an event that stops the run, the outputs keep their last values.
    pub fn point_of(&self, run: &Run, values: Vec<f64>, rows: usize) -> Option<Point> {
        let last = run.time.len().checked_sub(1).filter(|_| !run.has_failed() && !run.is_cancelled)?;
        let predicted = self.experiment.outputs.iter().zip(&run.outputs).map(|(output, series)| {
            output.rows.iter().take_while(|&&row| row < rows).map(|&row| series.values[row.min(last)]).collect()
        });
        Some(Point { values, rows, predicted: predicted.collect() })
    }

    pub fn at_rows(&self, rows: usize) -> Settings {
        let times = &self.experiment.times;
        Settings { stop: Some(times[rows - 1]), points: rows, times: Some(times.clone()), ..self.settings.clone() }
    }

    pub fn run(&self, values: &[f64], mut settings: Settings) -> Run {
        let mut goes_on = |_| {
            if !self.is_cancelled() && !(self.watcher)(self.count()) {
                self.is_cancelled.store(true, Relaxed);
            }
            !self.is_cancelled()
        };
        if !goes_on(0.0) {
            return Run { is_cancelled: true, ..Run::default() };
        }
        self.count.fetch_add(1, Relaxed);
        settings.parameters.extend(self.ids.iter().copied().zip(values.iter().copied()));
        self.program.run(&settings, &mut goes_on)
    }

    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

impl Point {
    /// The measured values less the model's.
    pub fn residuals<'a>(&'a self, experiment: &'a Experiment, output: usize) -> impl Iterator<Item = f64> + 'a {
        let measured = &experiment.outputs[output].measured.values;
        measured.iter().zip(&self.predicted[output]).map(|(measured, predicted)| measured - predicted)
    }

    /// An output's sum of squared residuals, each as a fraction of the spread of its data.
    pub fn squares(&self, experiment: &Experiment, output: usize) -> f64 {
        let spread = experiment.outputs[output].spread;
        self.residuals(experiment, output).map(|residual| (residual / spread).powi(2)).sum()
    }

    /// The root mean square of those scaled residuals.
    pub fn misfit(&self, experiment: &Experiment, output: usize) -> f64 {
        (self.squares(experiment, output) / self.predicted[output].len() as f64).sqrt()
    }

    /// `weights` are by output.
    pub fn cost(&self, experiment: &Experiment, weights: &[f64]) -> f64 {
        weights.iter().enumerate().map(|(output, weight)| weight * self.squares(experiment, output)).sum()
    }

    pub fn count(&self) -> usize {
        self.predicted.iter().map(Vec::len).sum()
    }

    /// Whether an output's residuals are more than noise: each is much like the one before, or the model explains
    /// less than half of the data's variance.
    pub fn misses(&self, experiment: &Experiment, output: usize) -> bool {
        let residuals: Vec<f64> = self.residuals(experiment, output).collect();
        let lagged: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let correlation = lagged / residuals.iter().map(|residual| residual * residual).sum::<f64>();
        // Among few values, chance alone gives some correlation.
        let is_patterned = correlation > 0.5_f64.max(3.0 / (residuals.len() as f64).sqrt());
        let misfit = self.misfit(experiment, output);
        misfit > POOR_MISFIT || (misfit > NEGLIGIBLE_MISFIT && is_patterned)
    }
}
