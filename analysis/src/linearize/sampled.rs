//! The verdict on a sampled loop, from its poles in z.

use super::{Linearization, Stability};

/// Nearer than this to the unit circle, a pole is too slow for the sampling to matter, and the continuous verdict stands.
const NEAR: f64 = 1e-6;

impl Linearization {
    /// The largest of `poles` comes first.
    pub fn judge_as_sampled(&mut self, period: f64, poles: Vec<[f64; 2]>) {
        let radius = poles.first().map_or(0.0, |&[re, im]| re.hypot(im));
        let growth = self.eigenvalues.iter().map(|root| root.re * period).fold(0.0, f64::max);
        self.stability = match self.stability {
            _ if radius > 1.0 + NEAR => Stability::Unstable,
            _ if radius < 1.0 - NEAR => Stability::Asymptotic,
            Stability::Unstable if growth > NEAR => Stability::Marginal,
            continuous => continuous,
        };
        self.cycle = Some((period, poles));
        self.slow_sampling = None;
    }

    pub(super) fn is_sampled(&self) -> bool {
        self.cycle.is_some() && self.at != Some(halfarrow_core::system::At::Periodic)
    }
}
