//! The model's motion with no rows, for those who must know where it leads.

use super::Driver;
use crate::instance::ModelInstance;
use crate::numeric::largest;
use crate::solver::{Detail, Integrator};
use crate::{Failure, Run, Settings};

/// Straight lines between the points that are shown stray by about this part of each state's range, or a sine's.
const CHORD_ERROR: f64 = 2e-4;
/// A step's curvature is read at this many parts, which is enough for one of several radians.
const PROBES: usize = 4;
/// A state that is only rounding would ask for any number of points in a step.
const MOST_POINTS: f64 = 64.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    /// As they are just before t = 0. Samples, delays and dwells still take their time.
    Held,
    Moving,
}

/// An observer may run routines on the instance, and must clone it to load anything else.
pub trait Observer<'p> {
    /// The instance holds a point of the motion. Says whether to go on.
    fn see(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool;
    /// The instance holds the start, or else the time that was last asked for, after all that happens then. `firings`
    /// counts the events so far. Gives the next time to arrive at, if any.
    fn arrive(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64>;
}

/// Follows a copy of an instance that holds the values from just before t = 0. Gives the time at which an event stopped
/// the motion, if one did.
pub fn coast<'p>(
    instance: &ModelInstance<'p>,
    inputs: Inputs,
    rtol: f64,
    observer: &mut dyn Observer<'p>,
) -> Result<Option<f64>, Failure> {
    let mut copy = instance.clone();
    copy.stats = Default::default();
    copy.held_clock = (inputs == Inputs::Held).then_some(0.0);
    copy.set(copy.program.moving, f64::from(inputs == Inputs::Moving));
    let unlimited = Settings { max_steps: usize::MAX, max_events: usize::MAX, ..Settings::default() };
    let settings = Settings { rtol, points: 1, is_checked: false, ..unlimited };
    let mut driver = Driver::new(copy, &settings, Run { stop: 1.0, ..Run::default() })?;
    driver.integrator.options.is_followed = true;
    let states = driver.instance.states();
    let mut viewer = Viewer {
        ranges: states.iter().map(|&state| (state, state)).collect(),
        probes: vec![states.to_vec(); PROBES + 1],
        observer,
    };
    let mut goes_on = true;
    while goes_on && !driver.is_over {
        driver.instance.solve_algebraic();
        let Some(next) = viewer.observer.arrive(&mut driver.instance, driver.recorder.run.events.len()) else { break };
        driver.set_span(next);
        while goes_on && driver.time < next && !driver.is_over {
            driver.step(next, |driver, reach| {
                goes_on = viewer.show(&mut driver.instance, &mut driver.integrator, reach)
            })?;
        }
    }
    Ok(driver.is_over.then_some(driver.time))
}

/// Gives `instance` the values of a copy that has coasted with its inputs held, as those from just before t = 0.
pub fn adopt<'p>(instance: &mut ModelInstance<'p>, copy: ModelInstance<'p>) {
    let stats = std::mem::take(&mut instance.stats);
    *instance = copy;
    instance.solve_algebraic();
    (instance.stats, instance.held_clock, instance.trouble) = (stats, None, None);
}

struct Viewer<'a, 'p> {
    observer: &'a mut dyn Observer<'p>,
    /// By state, its least and greatest value.
    ranges: Vec<(f64, f64)>,
    probes: Vec<Vec<f64>>,
}

impl<'p> Viewer<'_, 'p> {
    /// Shows the last step as far as `reach`, both ends included. Says whether to go on.
    fn show(&mut self, instance: &mut ModelInstance<'p>, integrator: &mut Integrator<'p>, reach: f64) -> bool {
        let along = |part: usize, parts: usize| reach * (part as f64 / parts as f64);
        for (part, probe) in self.probes.iter_mut().enumerate() {
            integrator.load(instance, along(part, PROBES), Detail::Quick);
            probe.copy_from_slice(instance.states());
            self.ranges.iter_mut().zip(&*probe).for_each(|(range, &x)| *range = (range.0.min(x), range.1.max(x)));
        }
        let bends = self.probes.windows(3).flat_map(|three| {
            let ranges = self.ranges.iter().enumerate();
            ranges.map(|(at, range)| (three[0][at] - 2.0 * three[1][at] + three[2][at]) / (range.1 - range.0))
        });
        // A chord misses a parabola by an eighth of the second difference.
        let frequencies = instance.values(&instance.program.frequencies);
        let is_moving = instance.get(instance.program.moving) != 0.0;
        let radians = reach
            * integrator.step.length
            * largest(frequencies.into_iter().filter(|frequency| is_moving && frequency.is_finite()));
        let wanted = radians.max(PROBES as f64 * largest(bends).sqrt()) / (8.0 * CHORD_ERROR).sqrt();
        let parts = wanted.ceil().clamp(1.0, MOST_POINTS) as usize;
        let steps = instance.stats.accepted_steps;
        (0..=parts).all(|part| {
            integrator.load(instance, along(part, parts), Detail::Quick);
            self.observer.see(instance, steps)
        })
    }
}
