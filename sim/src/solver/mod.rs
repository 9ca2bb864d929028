//! The integrator: it takes one step at a time by the method that suits, and gives the variables anywhere within it.

mod bdf;
mod controller;
mod exact;
mod explicit;
pub mod fixed;
mod implicit;
mod modes;
mod radau;
mod resolution;
mod sdirk;
pub mod tolerance;
mod verticals;

use self::controller::StepController;
use self::exact::Exact;
use self::resolution::Resolution;
use self::tolerance::Tolerances;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::polynomial::Polynomials;
use crate::program::Program;
use crate::{Failure, Settings, Solver};

#[derive(Clone)]
pub struct Integrator<'p> {
    pub tolerances: Tolerances,
    /// The last step.
    pub step: Step,
    /// While the model is solved exactly.
    exact: Option<Exact<'p>>,
    /// Made when it is first needed.
    controller: Option<StepController<'p>>,
    resolution: Resolution,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub solver: Solver,
    /// The step of a fixed-step method, or the longest of another.
    pub longest: f64,
    /// The length of the run.
    pub span: f64,
    /// Whether something reads the waveform within the steps, so that even exact steps must be short beside it.
    pub is_followed: bool,
}

/// Its `length` can be less than `from` and `to` are able to differ by. So a point within it is given by the part of
/// the step that has gone, and is called `along`.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub from: f64,
    pub to: f64,
    pub length: f64,
}

/// How well a point within a step is to be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// For guards and the like, which are read many times in each step.
    Quick,
    /// For results, which may magnify the states' error.
    Full,
}

/// What is known of the guards within a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Guards {
    Unsearched,
    /// None has passed its switching point.
    Clear,
    /// The step ends just past a switching point.
    Crossed,
}

/// The method could not take another step.
pub struct StepFailure;

/// What a method is given to try one step.
struct Attempt<'a, 'p> {
    instance: &'a mut ModelInstance<'p>,
    tolerances: &'a mut Tolerances,
    /// The start, as a sum of two numbers.
    start: [f64; 2],
    length: f64,
    old: &'a [f64],
    /// The rates at the start, for the methods that keep them.
    rates: &'a [f64],
    new: &'a mut [f64],
    dense: &'a mut Polynomials,
    /// How many attempts at this step have found no solution.
    failures: usize,
    /// Whether it will be accepted whatever its error.
    is_shortest: bool,
}

#[derive(Clone, Copy)]
struct Outcome {
    /// As a part of the tolerance.
    error: f64,
    /// The power of the step that it grows with.
    order: i32,
}

impl Attempt<'_, '_> {
    #[inline]
    fn time(&self, along: f64) -> f64 {
        self.start[0] + (self.start[1] + along * self.length)
    }
}

impl Outcome {
    /// The factor on the step that would just meet the tolerance.
    fn growth(self) -> f64 {
        self.error.powf(-1.0 / f64::from(self.order))
    }
}

impl Step {
    #[inline]
    pub fn time(&self, along: f64) -> f64 {
        if along >= 1.0 { self.to } else { (self.from + along * self.length).min(self.to) }
    }

    #[inline]
    pub fn along(&self, time: f64) -> f64 {
        if time >= self.to { 1.0 } else { ((time - self.from) / self.length).clamp(0.0, 1.0) }
    }
}

impl<'p> Integrator<'p> {
    pub fn new(program: &'p Program<'p>, settings: &Settings, options: Options) -> Self {
        let linear = program
            .linear
            .as_ref()
            .filter(|_| options.solver == Solver::Auto && settings.locate_events && !settings.follows_deep_decays);
        Self {
            tolerances: Tolerances::new(program, settings),
            step: Step::default(),
            exact: linear.map(|linear| Exact::new(program, linear)),
            controller: None,
            resolution: Resolution::default(),
            options,
        }
    }

    /// Starts again from the point that the instance holds, after anything has jumped.
    pub fn restart(&mut self, instance: &mut ModelInstance<'p>) -> Result<(), Failure> {
        self.tolerances.note_values(instance.states());
        if let Some(exact) = &mut self.exact {
            if exact.restart(instance, &self.options)? {
                if exact.needs_resolution(&self.options) {
                    self.resolution.restart(instance);
                }
                return Ok(());
            }
            self.exact = None;
        }
        let controller = self.controller.get_or_insert_with(|| StepController::new(instance, &self.options));
        controller.restart(instance, &mut self.tolerances, self.options.span)?;
        self.resolution.restart(instance);
        Ok(())
    }

    /// Takes one step, to `limit` at the most. With `ignores_guards` it does not end at a switching point.
    pub fn advance(
        &mut self,
        instance: &mut ModelInstance<'p>,
        limit: f64,
        ignores_guards: bool,
    ) -> Result<Guards, StepFailure> {
        let Self { tolerances, resolution, options, .. } = self;
        let (method, guards) = match (&mut self.exact, &mut self.controller) {
            (Some(exact), _) => {
                let guards = exact.advance(instance, limit, ignores_guards, (options, tolerances, resolution))?;
                self.step = exact.step;
                (Solver::Exact, guards)
            }
            (None, Some(controller)) => {
                self.step = controller.advance(instance, limit, (options, tolerances, resolution))?;
                (controller.solver(), Guards::Unsearched)
            }
            (None, None) => unreachable!("a run starts with `restart`"),
        };
        let stats = &mut instance.stats;
        if !stats.methods.contains(&method) && instance.program.system.order > 0 {
            stats.methods.push(method);
        }
        stats.accepted_steps += 1;
        stats.least_step = Some(stats.least_step.map_or(self.step.length, |least| least.min(self.step.length)));
        stats.greatest_step = Some(stats.greatest_step.map_or(self.step.length, |most| most.max(self.step.length)));
        Ok(guards)
    }

    /// Gives the instance a point of the last step.
    #[inline]
    pub fn load(&mut self, instance: &mut ModelInstance<'p>, along: f64, detail: Detail) {
        let time = self.step.time(along);
        match (&mut self.exact, &mut self.controller) {
            (Some(exact), _) => instance.load(time, exact.states(along)),
            (None, Some(controller)) => controller.load(instance, time, along, (detail, &self.tolerances)),
            (None, None) => {}
        }
    }

    /// The same for only these states, which in a large model saves most of the work of a row.
    pub fn load_states(&mut self, instance: &mut ModelInstance<'p>, along: f64, states: &[usize]) {
        let dense = match (&self.exact, &self.controller) {
            (Some(exact), _) => exact.polynomials(along),
            (None, controller) => controller.as_ref().map(|controller| (&controller.dense, along)),
        };
        match dense {
            Some((dense, at)) if 2 * states.len() <= dense.width || self.exact.is_none() => {
                instance.load(self.step.time(along), &[]);
                states.iter().for_each(|&state| instance.set_integral(state, dense.evaluate_one(at, state)));
            }
            _ => self.load(instance, along, Detail::Quick),
        }
    }

    /// Tells the instance which changes in the variables that it holds are beneath notice.
    pub fn note_uncertainty(&self, instance: &mut ModelInstance<'p>) {
        match &self.controller {
            Some(controller) => self.tolerances.write_uncertainty(&controller.new, &mut instance.uncertainty),
            None => (0..)
                .zip(&mut instance.uncertainty)
                .for_each(|(state, size)| *size = ROUNDING * self.tolerances.peak(state)),
        }
    }

    /// When the model, having settled to within rounding, was found to have turned unstable.
    pub fn unstable_rest(&self) -> Option<f64> {
        self.controller.as_ref()?.unstable_rest
    }

    /// Whether a state has decayed further than it was followed.
    pub fn has_sunk(&self) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.has_sunk)
            || self.controller.as_ref().is_some_and(|controller| controller.has_sunk)
    }

    /// Whether such a state may have grown again.
    pub fn has_regrowth(&self) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.has_sunk && exact.can_grow(self.options.span))
            || self.controller.as_ref().is_some_and(|controller| controller.has_regrowth)
    }

    /// Whether no mode that was solved exactly can make the energy of a difference between two motions grow.
    pub fn contracts(&self, instance: &mut ModelInstance) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.contracts(instance, self.options.span))
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_some()
    }

    /// The inverse of the shortest time in which a state answers.
    pub fn fastest_rate(&self) -> f64 {
        match (&self.exact, &self.controller) {
            (Some(exact), _) => exact.fastest_rate(),
            (None, controller) => controller.as_ref().map_or(0.0, |controller| controller.modes.fastest_rate),
        }
    }

    /// The length that the next step will try.
    pub fn next_step(&self) -> f64 {
        self.controller.as_ref().map_or(f64::INFINITY, |controller| controller.wanted)
    }

    /// The next step is to be no longer than this.
    pub fn shorten_next_step(&mut self, length: f64) {
        self.controller.iter_mut().for_each(|controller| controller.wanted = controller.wanted.min(length));
    }
}
