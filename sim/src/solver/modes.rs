//! The limits that the eigenvalues of the linearised model put on the step. They are updated every few steps.

use super::tolerance::{Tolerances, response_rates};
use crate::instance::ModelInstance;
use crate::numeric::{largest, spectrum};

/// With more states than this, finding all the eigenvalues costs more than the steps between two updates.
const MAX_STATES: usize = 400;
/// A real part under this fraction of its eigenvalue's magnitude is rounding.
pub const NEUTRAL_OF_MODE: f64 = 1e-7;
/// A real part under this fraction of the largest eigenvalue's magnitude is rounding too.
pub const NEUTRAL_OF_FASTEST: f64 = 1e-13;

#[derive(Clone)]
pub struct Modes {
    /// An estimate of the inverse of the shortest time constant, from [`response_rates`].
    pub fastest_rate: f64,
    /// The longest step that resolves every growing mode. With a longer one, an implicit method would damp it.
    pub longest_step: f64,
    /// The greatest real part among those modes.
    pub fastest_growth: f64,
    jacobian: Vec<f64>,
    has_jacobian: bool,
    rates: Vec<f64>,
    sizes: Vec<f64>,
    /// How many more updates are skipped before the eigenvalues are found again.
    updates_to_skip: usize,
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
            updates_to_skip: 0,
        }
    }

    /// Evaluates the Jacobian at the loaded point.
    pub fn linearise(&mut self, instance: &mut ModelInstance) {
        let jacobian = &instance.program.jacobian;
        if !(self.has_jacobian && jacobian.is_constant) {
            instance.state_jacobian(&mut self.jacobian);
            response_rates(&jacobian.pattern, &self.jacobian, &mut self.rates);
            self.fastest_rate = largest(self.rates.iter().copied());
            self.has_jacobian = true;
        }
    }

    /// The spectral radius. [`Self::fastest_rate`] underestimates it for a feedback loop of signals.
    pub fn spectral_radius(&self, instance: &ModelInstance) -> f64 {
        spectrum::spectral_radius(&instance.program.jacobian.pattern, &self.jacobian)
    }

    /// Updates the lower limits of the tolerances, for a step from `old` to `new`.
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
        /// The most radians of a growing mode in one step.
        const MAX_RADIANS: f64 = 1.5;
        /// The eigenvalues of this many states cost about as much as the steps between two updates.
        const AFFORDABLE: usize = 12;
        let jacobian = &instance.program.jacobian;
        let count = jacobian.pattern.size();
        if self.updates_to_skip > 0 || count > MAX_STATES {
            self.updates_to_skip = self.updates_to_skip.saturating_sub(1);
            return;
        }
        self.updates_to_skip = if jacobian.is_constant { usize::MAX } else { count / AFFORDABLE };
        let modes = spectrum::eigenvalues(&jacobian.pattern, &self.jacobian);
        let least = (NEUTRAL_OF_FASTEST * largest(modes.iter().map(|mode| mode.norm()))).max(span.recip());
        let growing = modes.iter().filter(|mode| mode.re > least.max(NEUTRAL_OF_MODE * mode.norm()));
        self.fastest_growth = largest(growing.clone().map(|mode| mode.re));
        self.longest_step = MAX_RADIANS / largest(growing.map(|mode| mode.norm()));
    }
}
