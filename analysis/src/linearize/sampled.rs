//! The verdict on a sampled loop, from its poles in z.

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::{Diagnostic, Severity};

use super::{Linearization, Stability};
use crate::records::pairs;
use crate::sampled::multipliers;
use crate::system::Sampled;

impl Linearization {
    pub(super) fn judge_as_sampled(&mut self, graph: &Graph, sampled: &Sampled, budget: usize) {
        let (poles, warning) = match multipliers(graph, sampled, budget) {
            Ok(found) => found,
            Err(fault) => {
                self.stability = Stability::Unknown;
                return self.warnings.push(Diagnostic { severity: Severity::Warning, ..fault });
            }
        };
        self.stability = match poles.in_s().map(|pole| pole.re).fold(f64::NEG_INFINITY, f64::max) {
            ..0.0 => Stability::Asymptotic,
            // The poles that stay on the circle are those that no loop moves, and their eigenvectors are the same.
            0.0 if self.stability == Stability::Drifting => Stability::Drifting,
            0.0 => Stability::Marginal,
            _ => Stability::Unstable,
        };
        self.cycle = Some((poles.period, pairs(&poles.values)));
        self.warnings.extend(warning);
    }

    pub(super) fn is_sampled(&self) -> bool {
        self.cycle.is_some() && self.at != Some(halfarrow_core::system::At::Periodic)
    }
}
