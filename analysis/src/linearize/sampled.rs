//! The verdict on a sampled loop, from its poles in z.

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::{Diagnostic, Severity};

use super::Linearization;
use crate::records::pairs;
use crate::sampled::{multipliers, out_of_range};
use crate::system::Sampled;

impl Linearization {
    pub(super) fn judge_as_sampled(&mut self, graph: &Graph, sampled: &Sampled, budget: usize) {
        let (poles, warning) = match multipliers(graph, sampled, budget) {
            Ok(found) => found,
            Err(fault) => return self.leave_unjudged(fault),
        };
        self.stability = self.stability.at_growth(poles.in_s().map(|pole| pole.re));
        self.cycle = Some((poles.period, if poles.overflows() { Vec::new() } else { pairs(&poles.values) }));
        self.warnings.extend(poles.overflows().then(|| Diagnostic { severity: Severity::Warning, ..out_of_range() }));
        self.warnings.extend(warning);
    }

    pub(super) fn is_sampled(&self) -> bool {
        self.cycle.is_some() && self.at != Some(halfarrow_core::system::At::Periodic)
    }
}
