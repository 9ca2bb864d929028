//! The scales, edges and jumps of a run, which exported code is tuned to.

/// It is recorded as the run goes on.
#[derive(Clone, Debug, Default)]
pub struct Course {
    /// For each state: its value after any jump at t = 0, and its largest magnitude.
    pub start: Vec<f64>,
    pub peaks: Vec<f64>,
    /// For each unknown, block after block.
    pub unknowns: Vec<Extent>,
    /// The times at which something switches, other than a sample, and those at which the steps had to shrink sharply.
    pub edges: Vec<f64>,
    /// Those of them that time alone decides.
    pub timed_edges: Vec<f64>,
    /// The shortest step after such a shrinking.
    pub narrowest: Option<f64>,
    /// The longest step since the last edge.
    pub(crate) longest: f64,
    /// The inverse of the shortest time in which a state answered.
    pub fastest_rate: f64,
    /// For each state: the width of its range.
    pub(crate) swings: Vec<f64>,
    /// For each state: how it has jumped after the start, other than at an event.
    pub(crate) jumps: Vec<Jumps>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Jumps {
    pub total: f64,
    /// The size and time of the first jump that is at least half as large as any.
    pub chief: (f64, f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// In the first step.
    pub first: f64,
    /// The largest magnitude.
    pub peak: f64,
}

impl Course {
    /// The time of a jump, if those of some state add up to too much to be left out.
    pub(crate) fn impulse(&self) -> Option<f64> {
        /// As a fraction of the state's range. It is a hundredth of the error that exported code may have.
        const NEGLIGIBLE: f64 = 1e-6;
        let moved = self.jumps.iter().zip(&self.swings).filter(|(jumps, swing)| jumps.total > NEGLIGIBLE * **swing);
        moved.map(|(jumps, _)| jumps.chief.1).min_by(f64::total_cmp)
    }
}
