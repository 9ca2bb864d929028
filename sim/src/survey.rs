//! What a program that is to repeat a run needs to know of it: its scales, its edges and its start.

use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_symbolic::Expr;

use crate::machine::Machine;
use crate::program::outputs::defaults;
use crate::{Program, Progress, Settings, Solver};

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub stop: f64,
    pub steps: usize,
    pub switchings: usize,
    pub was_implicit: bool,
    pub course: Course,
    /// Places among the system's discretes. Each group is read together, after those before it.
    pub sample_groups: Vec<Vec<usize>>,
    pub outputs: Vec<(String, Expr)>,
    pub has_event_at_start: bool,
}

/// What is noted as the run goes on.
#[derive(Clone, Debug, Default)]
pub struct Course {
    /// By state: its value after any jump at t = 0, and its greatest size.
    pub start: Vec<f64>,
    pub peaks: Vec<f64>,
    /// The greatest size of each unknown, block after block.
    pub unknown_peaks: Vec<f64>,
    /// The later times at which a function of time alone jumps or bends.
    pub edges: Vec<f64>,
    /// The inverse of the shortest time in which a state answered.
    pub pace: f64,
    /// When the states first jumped after the start, other than at an event.
    pub first_impulse: Option<f64>,
}

/// The system is the form for runs. The errors are those of the run.
pub fn survey(
    graph: &Graph,
    system: &System,
    settings: &Settings,
    progress: Progress,
) -> Result<Survey, Vec<Diagnostic>> {
    let program = Program::compile(graph, system);
    let settings = Settings { solver: Solver::Auto, points: 2, record_course: true, ..settings.clone() };
    let run = program.run(&settings, progress);
    if run.has_failed() || run.is_cancelled {
        return Err(run.diagnostics);
    }
    let place = |slot| system.discretes.iter().position(|own| program.compiler.find(own.symbol.expr()) == Some(slot));
    let groups =
        program.discrete.samples.iter().map(|group| group.update.targets.iter().copied().filter_map(place).collect());
    Ok(Survey {
        stop: run.stop,
        steps: run.stats.accepted_steps,
        switchings: run.stats.discontinuities,
        was_implicit: run.stats.methods.iter().any(|&method| method != Solver::Rk45),
        sample_groups: groups.collect(),
        outputs: match &graph.outputs[..] {
            [] => defaults(graph, system).into_iter().map(|(name, _, value)| (name, value)).collect(),
            asked => asked.iter().map(|output| output.name.clone()).zip(system.outputs.clone()).collect(),
        },
        has_event_at_start: run.events.first().is_some_and(|firing| firing.time == 0.0),
        course: run.course.unwrap_or_default(),
    })
}

impl Course {
    pub(crate) fn note_step(&mut self, machine: &Machine, pace: f64) {
        let unknowns = machine.program.blocks.iter().flat_map(|block| &block.unknowns);
        self.unknown_peaks.resize(unknowns.clone().count(), 0.0);
        self.unknown_peaks.iter_mut().zip(unknowns).for_each(|(peak, &slot)| *peak = peak.max(machine.get(slot).abs()));
        self.pace = self.pace.max(pace);
    }

    /// Rounding moves the states a little at every instant.
    pub(crate) fn note_jump(&mut self, machine: &Machine, before: &[f64], peaks: &[f64]) {
        let mut changes = machine.states().iter().zip(before).zip(peaks);
        if machine.time() > 0.0 && changes.any(|((new, old), peak)| (new - old).abs() > 1e-9 * peak) {
            self.first_impulse.get_or_insert(machine.time());
        }
    }
}
