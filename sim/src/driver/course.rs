//! Records the [`Course`] of a run.

use crate::course::{Course, Extent, Jumps};
use crate::instance::ModelInstance;
use crate::solver::Integrator;

/// A step has shrunk sharply if it is this many times shorter than the longest since the last edge.
const SHARP_SHRINKING: f64 = 20.0;
/// It must also be this many times shorter than the run.
const NARROW: f64 = 2000.0;
/// A change under this fraction of a state's peak is rounding, and no jump.
const MIN_JUMP: f64 = 1e-9;

impl Course {
    pub(super) fn note_step(&mut self, instance: &ModelInstance, integrator: &Integrator, [edge, stop]: [f64; 2]) {
        let step = integrator.step;
        // The last step of a segment is short only because it is the remainder.
        if step.to < edge.min(stop) && SHARP_SHRINKING * step.length < self.longest && NARROW * step.length < stop {
            self.narrowest = Some(self.narrowest.map_or(step.length, |least| least.min(step.length)));
            self.note_edge(step.from);
        }
        self.longest = self.longest.max(step.length);
        let unknowns = instance.program.blocks.iter().flat_map(|block| &block.unknowns);
        let values = unknowns.map(|&slot| Some(instance.get(slot)).filter(|value| value.is_finite()).unwrap_or(0.0));
        if self.unknowns.is_empty() {
            self.unknowns.extend(values.clone().map(|first| Extent { first, peak: 0.0 }));
        }
        self.unknowns.iter_mut().zip(values).for_each(|(extent, value)| extent.peak = extent.peak.max(value.abs()));
        self.fastest_rate = self.fastest_rate.max(integrator.fastest_rate());
    }

    pub(super) fn note_edge(&mut self, time: f64) {
        self.edges.push(time);
        self.longest = 0.0;
    }

    /// Records the states' jumps, ignoring the small changes that rounding makes at every instant.
    pub(super) fn note_jump(&mut self, instance: &ModelInstance, before: &[f64], peak: impl Fn(usize) -> f64) {
        self.jumps.resize(instance.states().len(), Jumps::default());
        for (state, (new, old)) in instance.states().iter().zip(before).enumerate() {
            let size = (new - old).abs();
            let jumps = &mut self.jumps[state];
            if instance.time() > 0.0 && size > MIN_JUMP * peak(state) {
                jumps.total += size;
                if size > 2.0 * jumps.chief.0 {
                    jumps.chief = (size, instance.time());
                }
            }
        }
    }
}
