//! Runs a model without recording rows, and shows the trajectory to an observer.

use halfarrow_core::graph::Mode;
use rustc_hash::FxHashMap;

use super::Driver;
use crate::instance::ModelInstance;
use crate::numeric::largest;
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Run, Settings};

/// The points shown are close enough for straight lines between them to be within about this fraction of each state's
/// range, and of each sine's.
const CHORD_ERROR: f64 = 2e-4;
/// A step is divided into this many parts to estimate its curvature, which is enough for a step of several radians.
const PROBES: usize = 4;
/// The most points in one step. A state that is only rounding noise would ask for any number.
const MAX_POINTS: f64 = 64.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    /// Frozen at their values just before t = 0. Samples, delays and dwells still run.
    Held,
    Moving,
}

/// An observer may run routines on the instance, and must clone it to load anything else.
pub trait Observer<'p> {
    /// Called at each point of the trajectory, which the instance holds. Returns whether to go on.
    fn observe_point(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool;
    /// Called at the start, and then at each time that it asked for, after the events at that time. `firings` counts
    /// the events so far. Returns the next such time, or `None` to stop.
    fn next_target(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64>;
}

/// Runs a copy of `instance`, which holds the values from just before t = 0. Returns the time at which an event stopped
/// the run, if one did.
pub fn free_run<'p>(
    instance: &ModelInstance<'p>,
    inputs: Inputs,
    rtol: f64,
    observer: &mut dyn Observer<'p>,
) -> Result<Option<f64>, Failure> {
    let mut copy = instance.clone();
    copy.stats = Default::default();
    copy.pseudo_time = (inputs == Inputs::Held).then_some(0.0);
    copy.set(copy.program.inputs_vary, f64::from(inputs == Inputs::Moving));
    let unlimited = Settings { max_steps: usize::MAX, max_events: usize::MAX, ..Settings::default() };
    let settings = Settings { rtol, points: 1, is_checked: false, ..unlimited };
    let mut driver = Driver::new(copy, &settings, Run { stop: 1.0, ..Run::default() })?;
    driver.integrator.options.is_sampled = true;
    let mut sampler = StepSampler { ranges: FxHashMap::default(), probes: vec![vec![]; PROBES + 1], observer };
    let mut goes_on = true;
    while goes_on && !driver.is_over {
        driver.instance.solve_algebraic();
        let Some(next) = sampler.observer.next_target(&mut driver.instance, driver.recorder.run.events.len()) else {
            break;
        };
        driver.set_span(next);
        while goes_on && driver.time < next && !driver.is_over {
            driver.step(next, |driver, end_theta| {
                goes_on = sampler.show(&mut driver.instance, &mut driver.integrator, end_theta)
            })?;
        }
    }
    Ok(driver.is_over.then_some(driver.time))
}

/// Takes the values that a copy reached with its inputs frozen, as the values of `instance` just before t = 0.
pub fn adopt<'p>(instance: &mut ModelInstance<'p>, copy: ModelInstance<'p>) {
    let stats = std::mem::take(&mut instance.stats);
    *instance = copy;
    instance.solve_algebraic();
    (instance.stats, instance.pseudo_time, instance.failed_point) = (stats, None, None);
}

struct StepSampler<'a, 'p> {
    observer: &'a mut dyn Observer<'p>,
    /// For each state of each mode, its least and greatest value.
    ranges: FxHashMap<Option<&'p Mode>, Vec<(f64, f64)>>,
    probes: Vec<Vec<f64>>,
}

impl<'p> StepSampler<'_, 'p> {
    /// Shows the observer the last step up to `end_theta`, both ends included. Returns whether to go on.
    fn show(&mut self, instance: &mut ModelInstance<'p>, integrator: &mut Integrator<'p>, end_theta: f64) -> bool {
        let theta = |part: usize, parts: usize| end_theta * (part as f64 / parts as f64);
        let ranges = self.ranges.entry(instance.program.system.mode.as_ref()).or_default();
        ranges.resize(instance.states().len(), (f64::INFINITY, f64::NEG_INFINITY));
        for (part, probe) in self.probes.iter_mut().enumerate() {
            integrator.load(instance, theta(part, PROBES), Interpolant::Plain);
            instance.states().clone_into(probe);
            ranges.iter_mut().zip(&*probe).for_each(|(range, &x)| *range = (range.0.min(x), range.1.max(x)));
        }
        let bends = self.probes.windows(3).flat_map(|three| {
            let ranges = ranges.iter().enumerate();
            ranges.map(|(at, range)| (three[0][at] - 2.0 * three[1][at] + three[2][at]) / (range.1 - range.0))
        });
        // A chord misses a parabola by an eighth of the second difference.
        let frequencies = instance.values(&instance.program.frequencies);
        let is_moving = instance.get(instance.program.inputs_vary) != 0.0;
        let radians = end_theta
            * integrator.step.length
            * largest(frequencies.into_iter().filter(|frequency| is_moving && frequency.is_finite()));
        let wanted = radians.max(PROBES as f64 * largest(bends).sqrt()) / (8.0 * CHORD_ERROR).sqrt();
        let parts = wanted.ceil().clamp(1.0, MAX_POINTS) as usize;
        let steps = instance.stats.accepted_steps;
        (0..=parts).all(|part| {
            integrator.load(instance, theta(part, parts), Interpolant::Plain);
            self.observer.observe_point(instance, steps)
        })
    }
}
