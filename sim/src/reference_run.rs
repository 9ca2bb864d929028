//! A reference run: what exported code needs to know to repeat a run, namely its scales, its time events and its start.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::RunSystem;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Expr;

use crate::course::Course;
use crate::program::outputs::defaults;
use crate::{Firing, Program, Progress, Settings, Solver};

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

/// The errors are those of the run.
pub fn reference_run(
    graph: &Graph,
    system: &RunSystem,
    settings: &Settings,
    progress: Progress,
) -> Result<ReferenceRun, Vec<Diagnostic>> {
    /// The mean step of a stiff run spans more of the fastest time constants than this.
    const STIFF: f64 = 20.0;
    const FINER_RTOLS: [f64; 2] = [1e-9, 1e-11];
    let program = Program::measuring(graph, system, &[]);
    let settings = Settings { solver: Solver::Auto, points: 2, record_course: true, ..settings.clone() };
    let run = program.run(&settings, progress);
    if run.has_failed() || run.is_cancelled {
        return Err(run.diagnostics);
    }
    if let Some(sticking) = &run.modes.graph {
        let names = Vec::from_iter((0..sticking.switched.len()).map(|switch| sticking.switch_name(switch)));
        let message = format!("exported code cannot follow the law of {}, which sticks at its jump", listed(&names));
        let hint = "smooth the law: write `tanh(f/1e-5)` for `sign(f)`, where 1e-5 is a speed too small to matter";
        return Err(vec![Diagnostic::error(Code::Unsupported, message).naming(names).with_hint(hint)]);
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
