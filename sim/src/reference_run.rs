//! A reference run: what exported code needs to know to repeat a run, namely its scales, its time events and its start.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::Expr;

use crate::instance::ModelInstance;
use crate::program::outputs::defaults;
use crate::solver::Integrator;
use crate::{Firing, Program, Progress, Settings, Solver};

/// A step has shrunk sharply if it is this many times shorter than the longest since the last edge.
const SHARP_SHRINKING: f64 = 20.0;
/// It must also be this many times shorter than the run.
const NARROW: f64 = 2000.0;
/// A change under this fraction of a state's peak is rounding, and no jump.
const MIN_JUMP: f64 = 1e-9;

#[derive(Clone, Debug, Default)]
pub struct ReferenceRun {
    pub stop: f64,
    pub steps: usize,
    pub switchings: usize,
    /// Whether an explicit method would be held back by stability.
    pub is_stiff: bool,
    pub course: Course,
    pub outputs: Vec<(String, Expr)>,
    pub firings: Vec<Firing>,
    /// When an impulse moves the states after the start, other than at an event.
    pub impulse: Option<f64>,
}

/// What is noted as the run goes on.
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
    total: f64,
    /// The size and time of the first jump that is at least half as large as any.
    chief: (f64, f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// In the first step.
    pub first: f64,
    /// The largest magnitude.
    pub peak: f64,
}

/// The system is the form for runs. The errors are those of the run.
pub fn reference_run(
    graph: &Graph,
    system: &System,
    settings: &Settings,
    progress: Progress,
) -> Result<ReferenceRun, Vec<Diagnostic>> {
    /// The mean step of a stiff run spans more of the fastest time constants than this.
    const STIFF: f64 = 20.0;
    const FINER_RTOLS: [f64; 2] = [1e-9, 1e-11];
    let program = Program::compile(graph, system);
    let settings = Settings { solver: Solver::Auto, points: 2, record_course: true, ..settings.clone() };
    let run = program.run(&settings, progress);
    if run.has_failed() || run.is_cancelled {
        return Err(run.diagnostics);
    }
    let course = run.course.unwrap_or_default();
    let mut impulse = course.impulse();
    // At a corner of a continuous law, the states also jump by the solver's error. That shrinks with the tolerance.
    for rtol in FINER_RTOLS.into_iter().filter(|&rtol| rtol < settings.rtol) {
        if impulse.is_none() {
            break;
        }
        let finer = program.run(&Settings { rtol, atol: None, state_atol: vec![], ..settings.clone() }, progress);
        if finer.is_cancelled {
            return Err(finer.diagnostics);
        } else if !finer.has_failed() {
            impulse = finer.course.and_then(|course| course.impulse());
        }
    }
    // Exact steps follow the waveform here, and stride over the modes that have died away.
    let has_strides = course.fastest_rate * run.stop > STIFF * run.stats.accepted_steps as f64;
    let has_used = |method: Solver| run.stats.methods.contains(&method);
    Ok(ReferenceRun {
        stop: run.stop,
        steps: run.stats.accepted_steps,
        switchings: run.stats.discontinuities,
        is_stiff: has_used(Solver::Radau) || (has_used(Solver::Exact) && has_strides),
        outputs: match &graph.outputs[..] {
            [] => defaults(graph, system).into_iter().map(|(name, _, value)| (name, value)).collect(),
            asked => asked.iter().map(|output| output.name.clone()).zip(system.outputs.clone()).collect(),
        },
        firings: run.events,
        impulse,
        course,
    })
}

impl Course {
    pub(crate) fn note_step(&mut self, instance: &ModelInstance, integrator: &Integrator, [edge, stop]: [f64; 2]) {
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

    pub(crate) fn note_edge(&mut self, time: f64) {
        self.edges.push(time);
        self.longest = 0.0;
    }

    /// Records the states' jumps, ignoring the small changes that rounding makes at every instant.
    pub(crate) fn note_jump(&mut self, instance: &ModelInstance, before: &[f64], peak: impl Fn(usize) -> f64) {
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

    /// The time of a jump, if those of some state add up to too much to be left out.
    fn impulse(&self) -> Option<f64> {
        /// As a fraction of the state's range. It is a hundredth of the error that exported code may have.
        const NEGLIGIBLE: f64 = 1e-6;
        let moved = self.jumps.iter().zip(&self.swings).filter(|(jumps, swing)| jumps.total > NEGLIGIBLE * **swing);
        moved.map(|(jumps, _)| jumps.chief.1).min_by(f64::total_cmp)
    }
}
