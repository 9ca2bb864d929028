//! A whole run of a network's equations. Steps end on every row and breakpoint, and wherever a diode switches.

use num_complex::Complex64;

use super::ROWS;
use super::elimination::Factors;
use super::laws::GAUSSIAN_REACH;
use super::nodal::{Equations, Feature, Knee, Mode};
use super::radau::{CollocationStep, norm};
use crate::product::{Verdict, require};

/// An unknown's tolerance follows the largest value that it has had, but no less than this much of a typical one.
const LEAST_SIZE: f64 = 1e-3;
/// How far a diode may pass its knee, as a fraction of its typical flow on that side. Rounding cannot switch it.
const HYSTERESIS: f64 = 1e-10;
/// How often a diode's flow is read in a step, when it is near its knee.
const KNEE_READINGS: u32 = 64;
const MAX_ATTEMPTS: usize = 200_000;

pub struct Trajectory {
    /// The unknowns at each of the `ROWS`.
    pub rows: Vec<Vec<f64>>,
    /// Each unknown's least and greatest value, between the rows too.
    pub bounds: Vec<(f64, f64)>,
}

pub fn integrate(equations: &Equations, tolerance: f64) -> Verdict<Trajectory> {
    let stop = equations.network.stop;
    let breakpoints = equations.network.waveforms().flat_map(|waveform| waveform.breakpoints(stop));
    let mut marks = Vec::from_iter(breakpoints.filter(|&time| time > 0.0 && time < stop).map(|time| (time, false)));
    marks.extend((1..ROWS).map(|row| (stop * row as f64 / (ROWS - 1) as f64, true)));
    marks.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut run = Run {
        equations,
        tolerance,
        mode: Mode { between: marks[0].0 / 2.0, conducting: vec![false; equations.diodes.len()] },
        time: 0.0,
        x: equations.unknowns.iter().map(|unknown| unknown.initial).collect(),
        length: stop,
        previous: None,
        attempts: 0,
        bounds: vec![(f64::INFINITY, f64::NEG_INFINITY); equations.unknowns.len()],
    };
    run.restart()?;
    let mut rows = vec![run.x.clone()];
    let mut may_jump = false;
    for (time, is_row) in marks {
        run.mode.between = (run.time + time) / 2.0;
        if may_jump {
            run.restart()?;
        }
        run.advance_to(time)?;
        if is_row {
            rows.push(run.x.clone());
        }
        may_jump = !is_row;
    }
    Ok(Trajectory { rows, bounds: run.bounds })
}

struct Run<'a> {
    equations: &'a Equations<'a>,
    tolerance: f64,
    mode: Mode,
    time: f64,
    x: Vec<f64>,
    /// Of the next step.
    length: f64,
    previous: Option<CollocationStep>,
    attempts: usize,
    bounds: Vec<(f64, f64)>,
}

impl Run<'_> {
    fn advance_to(&mut self, end: f64) -> Verdict {
        while self.time < end {
            self.attempts += 1;
            require!(self.attempts < MAX_ATTEMPTS, "too many steps by t = {:e}", self.time);
            let remaining = end - self.time;
            let length = remaining / (remaining / self.length).ceil();
            let start = (self.time, &self.x[..]);
            let step = CollocationStep::take(
                self.equations,
                &self.mode,
                start,
                length,
                self.previous.as_ref(),
                &self.tolerances(),
            );
            let Some(step) = step.filter(|step| !self.equations.features.iter().any(|bump| is_hasty(step, bump)))
            else {
                self.length = length / 3.0;
                continue;
            };
            self.length = length * (0.8 * step.error.powf(-1.0 / CollocationStep::ERROR_ORDER)).clamp(0.1, 3.0);
            if step.error > 1.0 {
                // A defect in the constraints at the start counts as error, and no shorter step would lessen it.
                self.solve_constraints()?;
                continue;
            }
            let diodes = self.equations.diodes.iter().zip(&self.mode.conducting);
            if let Some(fraction) =
                diodes.filter_map(|(diode, &is_on)| self.crossing(&step, diode, is_on)).reduce(f64::min)
            {
                self.time = end.min(step.start + fraction * length);
                self.x = step.at(fraction);
                self.restart()?;
            } else {
                self.time = if length == remaining { end } else { self.time + length };
                step.points.iter().for_each(|point| widen(&mut self.bounds, point));
                self.x.clone_from(step.points.last().unwrap());
                self.previous = Some(step);
            }
        }
        Ok(())
    }

    fn tolerances(&self) -> Vec<f64> {
        let sizes = self.equations.unknowns.iter().zip(&self.bounds);
        sizes.map(|(unknown, (low, high))| self.tolerance * high.max(-low).max(LEAST_SIZE * unknown.typical)).collect()
    }

    /// How far a flow is on the wrong side of a diode's knee, in units of the hysteresis.
    fn trespass(&self, diode: &Knee, is_on: bool, flow: f64) -> f64 {
        (flow - diode.knee) / HYSTERESIS / if is_on { -self.equations.network.typical_flow } else { diode.leak }
    }

    /// The fraction of the step at which the diode is first clearly past its knee.
    fn crossing(&self, step: &CollocationStep, diode: &Knee, is_on: bool) -> Option<f64> {
        let is_past = |flow| self.trespass(diode, is_on, flow) > 2.0;
        let (low, high) = step.bounds(diode.flow);
        if !is_past(low - (high - low)) && !is_past(high + (high - low)) {
            return None;
        }
        let is_past_at = |fraction| is_past(step.value_at(fraction, diode.flow));
        let mut gap = 1.0 / f64::from(KNEE_READINGS);
        let mut past = (1..=KNEE_READINGS).map(|reading| f64::from(reading) * gap).find(|&at| is_past_at(at))?;
        while gap > f64::EPSILON {
            gap /= 2.0;
            if is_past_at(past - gap) {
                past -= gap;
            }
        }
        Some(past)
    }

    /// Finds the diodes' sides and the unknowns that are not states, after a jump. Changing only the first diode that
    /// is on the wrong side is Murty's rule, which cannot cycle in a passive network.
    fn restart(&mut self) -> Verdict {
        self.previous = None;
        for _ in 0..1 << self.equations.diodes.len() {
            self.solve_constraints()?;
            let mut diodes = self.equations.diodes.iter().zip(&self.mode.conducting);
            let Some(wrong) = diodes.position(|(diode, &is_on)| self.trespass(diode, is_on, self.x[diode.flow]) > 1.0)
            else {
                widen(&mut self.bounds, &self.x);
                return Ok(());
            };
            self.mode.conducting[wrong] ^= true;
        }
        Err(format!("the diodes have no consistent state at t = {:e}", self.time))
    }

    /// Newton's method, damped until the next correction is smaller than this one (Deuflhard's test).
    fn solve_constraints(&mut self) -> Verdict {
        const ITERATIONS: usize = 500;
        const HALVINGS: i32 = 60;
        let unknowns = &self.equations.unknowns;
        let tolerances = self.tolerances();
        for _ in 0..ITERATIONS {
            let states = (0..unknowns.len()).filter(|&row| unknowns[row].is_state);
            let mut terms = Vec::from_iter(states.map(|row| (row, row, Complex64::ONE)));
            self.equations.rates(self.time, &self.x, &self.mode, |row, column, slope| {
                if !unknowns[row].is_state {
                    terms.push((row, column, Complex64::from(-slope)));
                }
            });
            let factors = Factors::new(terms.into_iter(), &tolerances);
            let correction = |x: &[f64]| {
                let mut rates = self.equations.rates(self.time, x, &self.mode, |_, _, _| {});
                rates
                    .iter_mut()
                    .zip(unknowns)
                    .filter(|(_, unknown)| unknown.is_state)
                    .for_each(|(rate, _)| *rate = 0.0);
                factors.solve_real(&rates)
            };
            let change = correction(&self.x);
            let size = norm(&change, &tolerances);
            let moved = |part: f64| Vec::from_iter(self.x.iter().zip(&change).map(|(x, change)| x + part * change));
            let relative = |(x, tolerance): (&f64, &f64)| tolerance + self.tolerance * x.abs();
            if norm(&change, &Vec::from_iter(self.x.iter().zip(&tolerances).map(relative))) < 1.0 {
                self.x = moved(1.0);
                return Ok(());
            }
            let mut trials = (0..HALVINGS).map(|halvings| moved(0.5f64.powi(halvings)));
            let Some(better) = trials.find(|trial| norm(&correction(trial), &tolerances) < size) else { break };
            self.x = better;
        }
        Err(format!("the constraints have no solution at t = {:e}", self.time))
    }
}

/// Whether a step comes near a narrow feature, and moves by more than its width.
fn is_hasty(step: &CollocationStep, feature: &Feature) -> bool {
    let (low, high) = step.bounds(feature.position);
    let reach = f64::from(GAUSSIAN_REACH) * feature.width + (high - low) / 4.0;
    high - low > feature.width && (low - reach..high + reach).contains(&feature.centre)
}

fn widen(bounds: &mut [(f64, f64)], x: &[f64]) {
    for ((low, high), &value) in bounds.iter_mut().zip(x) {
        (*low, *high) = (low.min(value), high.max(value));
    }
}
