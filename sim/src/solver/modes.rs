//! What the model's modes ask of the steps, looked at now and then.

use super::tolerance::{Tolerances, response_rates};
use crate::instance::ModelInstance;
use crate::numeric::{largest, spectrum};

/// Past this many states, all the eigenvalues cost more than the steps between two looks.
const MOST_STATES: usize = 400;
/// The parts of a mode's own rate, and of the fastest, that are rounding in its real part.
pub const NEUTRAL: [f64; 2] = [1e-7, 1e-13];

#[derive(Clone)]
pub struct Modes {
    /// The inverse of the shortest time in which a state answers.
    pub fastest_rate: f64,
    /// The longest step that follows every mode that grows. An implicit method would damp it instead.
    pub longest_step: f64,
    /// The greatest real part among those modes.
    pub fastest_growth: f64,
    jacobian: Vec<f64>,
    has_jacobian: bool,
    rates: Vec<f64>,
    sizes: Vec<f64>,
    /// How many more looks go by before the eigenvalues are found again.
    rest: usize,
}

impl Modes {
    pub fn new(instance: &ModelInstance) -> Self {
        let pattern = &instance.program.jacobian.pattern;
        let order = instance.program.system.order;
        Self {
            fastest_rate: 0.0,
            longest_step: f64::INFINITY,
            fastest_growth: 0.0,
            jacobian: vec![0.0; pattern.columns.len()],
            has_jacobian: false,
            rates: vec![0.0; order],
            sizes: vec![0.0; order],
            rest: 0,
        }
    }

    /// At the point that is loaded.
    pub fn linearise(&mut self, instance: &mut ModelInstance) {
        let jacobian = &instance.program.jacobian;
        if !(self.has_jacobian && jacobian.is_constant) {
            instance.state_jacobian(&mut self.jacobian);
            response_rates(&jacobian.pattern, &self.jacobian, &mut self.rates);
            self.fastest_rate = largest(self.rates.iter().copied());
            self.has_jacobian = true;
        }
    }

    /// The spectral radius, which [`Self::fastest_rate`] misses in a ring of signals.
    pub fn radius(&self, instance: &ModelInstance) -> f64 {
        spectrum::radius(&instance.program.jacobian.pattern, &self.jacobian)
    }

    /// For a step from `old` to `new`.
    pub fn find_floors(
        &mut self,
        instance: &ModelInstance,
        [old, new]: [&[f64]; 2],
        horizon: f64,
        tolerances: &mut Tolerances,
    ) {
        for (state, size) in self.sizes.iter_mut().enumerate() {
            *size = tolerances.moving_size(state, old[state]).max(tolerances.moving_size(state, new[state]));
        }
        tolerances.find_floors(
            (&instance.program.jacobian.pattern, &self.jacobian),
            &self.rates,
            &mut self.sizes,
            horizon,
        );
    }

    /// Finds [`Self::longest_step`] for a run of length `span`.
    pub fn find_growth(&mut self, instance: &ModelInstance, span: f64) {
        /// Radians of a growing mode in one step.
        const REACH: f64 = 1.5;
        /// The eigenvalues of this many states cost about as much as the steps between two looks.
        const AFFORDABLE: usize = 12;
        let jacobian = &instance.program.jacobian;
        let count = jacobian.pattern.size();
        if self.rest > 0 || count > MOST_STATES {
            self.rest = self.rest.saturating_sub(1);
            return;
        }
        self.rest = if jacobian.is_constant { usize::MAX } else { count / AFFORDABLE };
        let modes = spectrum::eigenvalues(&jacobian.pattern, &self.jacobian);
        let least = (NEUTRAL[1] * largest(modes.iter().map(|mode| mode.norm()))).max(span.recip());
        let growing = modes.iter().filter(|mode| mode.re > least.max(NEUTRAL[0] * mode.norm()));
        self.fastest_growth = largest(growing.clone().map(|mode| mode.re));
        self.longest_step = REACH / largest(growing.map(|mode| mode.norm()));
    }
}
