//! A linearization as plain values.

use super::{Linearization, Mode, Stability};
use crate::records::{self, pairs};

impl Linearization {
    pub fn record(&self) -> records::Linearization {
        let mode = |mode: &Mode| records::Mode {
            eigenvalue: [mode.eigenvalue.re, mode.eigenvalue.im],
            multiplicity: mode.multiplicity,
            omega: mode.frequency(),
            damping: mode.damping(),
            time_constant: mode.time_constant(),
            energy: mode.energy.iter().cloned().collect(),
        };
        records::Linearization {
            states: self.states.clone(),
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
            point: self.states.iter().cloned().zip(self.point.iter().copied()).collect(),
            eigenvalues: pairs(&self.eigenvalues),
            zeros: self.zeros.as_deref().map(pairs),
            found: self.found.iter().cloned().collect(),
            sample: self.period,
            mode: self.mode.clone(),
            period: self.cycle.as_ref().map(|cycle| cycle.0),
            multipliers: self.cycle.as_ref().map(|cycle| cycle.1.clone()),
            matrices: self.matrices().into_iter().map(|(name, matrix, _)| (name, matrix.clone())).collect(),
            modes: self.modes.iter().map(mode).collect(),
            stability: match self.stability {
                Stability::Asymptotic => Some(records::Stability::Asymptotic),
                Stability::Marginal => Some(records::Stability::Marginal),
                Stability::Drifting | Stability::Unstable => Some(records::Stability::Unstable),
                Stability::Unknown => None,
            },
            controllable: self.controllability.missed == 0,
            uncontrollable: self.controllability.eigenvalues.as_deref().map(pairs),
            observable: self.observability.missed == 0,
            unobservable: self.observability.eigenvalues.as_deref().map(pairs),
        }
    }
}
