//! The integrator. It takes one step at a time by a suitable method, and interpolates the variables within the last
//! step.

mod bdf;
mod controller;
mod exact;
mod explicit;
pub mod fixed;
mod implicit;
mod limiter;
mod modes;
mod radau;
mod sdirk;
mod singularities;
pub mod tolerance;

use self::controller::StepController;
use self::exact::ExactStepper;
use self::limiter::FeatureLimiter;
use self::tolerance::Tolerances;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::polynomial::Polynomials;
use crate::program::Program;
use crate::{Failure, Settings, Solver};

/// A step may be lengthened by this factor to reach its limit, so that no tiny step is left over.
const STRETCH: f64 = 1.001;

#[derive(Clone)]
pub struct Integrator<'p> {
    pub tolerances: Tolerances,
    /// The last step.
    pub step: Step,
    /// Present while the model is being solved exactly.
    exact: Option<ExactStepper<'p>>,
    /// Made when it is first needed.
    controller: Option<StepController<'p>>,
    limiter: FeatureLimiter,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub solver: Solver,
    /// The step of a fixed-step method, or the longest step of a variable-step one.
    pub longest: f64,
    /// The length of the run.
    pub span: f64,
    /// Whether something samples the waveform within the steps. Exact steps must then be short enough to resolve it
    /// too.
    pub is_sampled: bool,
}

/// One step. Its `length` can be smaller than the spacing of floating-point numbers near `from` and `to`. So a point
/// within it is not given by its time, but by `theta`: the fraction of the step, from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub from: f64,
    pub to: f64,
    pub length: f64,
}

/// How accurately to interpolate within a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Interpolant {
    /// The interpolant as it is, for guards and the like, which are read many times in each step.
    Plain,
    /// Corrected by the interpolant's defect, for results, which may magnify the states' error.
    Corrected,
}

/// What is known of the guards within a step.
#[derive(Clone, Copy, PartialEq)]
pub enum GuardStatus {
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
    /// The start time, as an unevaluated sum of two numbers (compensated summation).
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
struct ErrorEstimate {
    /// The local error divided by the tolerance.
    error: f64,
    /// The error is proportional to this power of the step.
    order: i32,
}

impl Attempt<'_, '_> {
    #[inline]
    fn time(&self, theta: f64) -> f64 {
        self.start[0] + (self.start[1] + theta * self.length)
    }
}

impl ErrorEstimate {
    /// The factor on the step that would just meet the tolerance.
    fn growth(self) -> f64 {
        self.error.powf(-1.0 / f64::from(self.order))
    }
}

impl Step {
    #[inline]
    pub fn time(&self, theta: f64) -> f64 {
        if theta >= 1.0 { self.to } else { (self.from + theta * self.length).min(self.to) }
    }

    #[inline]
    pub fn theta(&self, time: f64) -> f64 {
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
            exact: linear.map(|linear| ExactStepper::new(program, linear)),
            controller: None,
            limiter: FeatureLimiter::default(),
            options,
        }
    }

    /// Restarts from the loaded point, after a discontinuity.
    pub fn restart(&mut self, instance: &mut ModelInstance<'p>) -> Result<(), Failure> {
        self.tolerances.note_values(instance.states());
        if let Some(exact) = &mut self.exact {
            if exact.restart(instance, &self.options)? {
                if exact.must_resolve_waveform(&self.options) {
                    self.limiter.restart(instance);
                }
                return Ok(());
            }
            self.exact = None;
        }
        let controller = self.controller.get_or_insert_with(|| StepController::new(instance, &self.options));
        controller.restart(instance, &mut self.tolerances, self.options.span)?;
        self.limiter.restart(instance);
        Ok(())
    }

    /// Takes one step, to `limit` at the most. With `ignores_guards` it does not end at a switching point.
    pub fn advance(
        &mut self,
        instance: &mut ModelInstance<'p>,
        limit: f64,
        ignores_guards: bool,
    ) -> Result<GuardStatus, StepFailure> {
        let Self { tolerances, limiter, options, .. } = self;
        let (method, guards) = match (&mut self.exact, &mut self.controller) {
            (Some(exact), _) => {
                let guards = exact.advance(instance, limit, ignores_guards, (options, tolerances, limiter))?;
                self.step = exact.step;
                (Solver::Exact, guards)
            }
            (None, Some(controller)) => {
                self.step = controller.advance(instance, limit, (options, tolerances, limiter))?;
                (controller.solver(), GuardStatus::Unsearched)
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

    /// Loads the point at fraction `theta` of the last step into the instance.
    #[inline]
    pub fn load(&mut self, instance: &mut ModelInstance<'p>, theta: f64, detail: Interpolant) {
        let time = self.step.time(theta);
        match (&mut self.exact, &mut self.controller) {
            (Some(exact), _) => instance.load(time, exact.states(theta)),
            (None, Some(controller)) => controller.load(instance, time, theta, (detail, &self.tolerances)),
            (None, None) => {}
        }
    }

    /// The same for only these states, which in a large model saves most of the work of a row.
    pub fn load_states(&mut self, instance: &mut ModelInstance<'p>, theta: f64, states: &[usize]) {
        let dense = match (&self.exact, &self.controller) {
            (Some(exact), _) => exact.polynomials(theta),
            (None, controller) => controller.as_ref().map(|controller| (&controller.dense, theta)),
        };
        match dense {
            Some((dense, at)) if 2 * states.len() <= dense.width || self.exact.is_none() => {
                instance.load(self.step.time(theta), &[]);
                states.iter().for_each(|&state| instance.set_integral(state, dense.evaluate_one(at, state)));
            }
            _ => self.load(instance, theta, Interpolant::Plain),
        }
    }

    /// Sets [`ModelInstance::uncertainty`]: the changes in its variables that are too small for the solver to follow.
    pub fn note_uncertainty(&self, instance: &mut ModelInstance<'p>) {
        match &self.controller {
            Some(controller) => self.tolerances.write_uncertainty(&controller.new, &mut instance.uncertainty),
            None => (0..)
                .zip(&mut instance.uncertainty)
                .for_each(|(state, size)| *size = ROUNDING * self.tolerances.peak(state)),
        }
    }

    /// The time at which the model, having settled to within rounding, was found to be at an unstable equilibrium.
    pub fn unstable_equilibrium(&self) -> Option<f64> {
        self.controller.as_ref()?.unstable_equilibrium
    }

    /// Whether a state has decayed below the level down to which its relative error is controlled.
    pub fn has_deep_decay(&self) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.has_deep_decay)
            || self.controller.as_ref().is_some_and(|controller| controller.has_deep_decay)
    }

    /// Whether such a state may have grown again.
    pub fn has_regrowth(&self) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.has_deep_decay && exact.can_grow(self.options.span))
            || self.controller.as_ref().is_some_and(|controller| controller.has_regrowth)
    }

    /// Whether every exactly solved mode is contractive: the energy of the difference between two solutions cannot
    /// grow.
    pub fn contracts(&self, instance: &mut ModelInstance) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.contracts(instance, self.options.span))
    }

    pub fn has_started(&self) -> bool {
        self.controller.is_some() || self.exact.as_ref().is_some_and(ExactStepper::has_started)
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_some()
    }

    /// An estimate of the fastest rate: the inverse of the shortest time constant.
    pub fn fastest_rate(&self) -> f64 {
        match (&self.exact, &self.controller) {
            (Some(exact), _) => exact.fastest_rate(),
            (None, controller) => controller.as_ref().map_or(0.0, |controller| controller.modes.fastest_rate),
        }
    }

    /// The length that the next step will try.
    pub fn next_step(&self) -> f64 {
        self.controller.as_ref().map_or(f64::INFINITY, |controller| controller.proposed_length)
    }

    /// The next step is to be no longer than this.
    pub fn shorten_next_step(&mut self, length: f64) {
        self.controller
            .iter_mut()
            .for_each(|controller| controller.proposed_length = controller.proposed_length.min(length));
    }
}
