//! How the periodic steady state, and its means, follow small changes from one cycle to the next.

use halfarrow_core::graph::{Graph, ParameterId};
use halfarrow_core::system::{CycleResponse, Interval, System};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use nalgebra::DVector;

use super::{Cycle, NUDGE, find_cycle};
use crate::driver::cycle::run_cycle;
use crate::driver::set_initial_values;
use crate::instance::ModelInstance;
use crate::motion::ModelStates;
use crate::numeric::kronrod::RULE;
use crate::solver::Interpolant;
use crate::{Failure, Program};

/// A mode that lasts for less than this fraction of the period is only rounding in the time of an edge.
const BRIEF: f64 = 1e-9;

/// With no `period`, it is that of the model's waveforms. It comes with any warnings.
pub fn cycle_response(
    graph: &Graph,
    system: &System,
    period: Option<f64>,
) -> Result<(CycleResponse, Vec<Diagnostic>), Failure> {
    let first_offset = graph.parameters.len();
    let (graph, system) = system.in_chosen_states().clone().with_input_offsets(graph);
    let program = Program::measuring(&graph, &system, &[]);
    let mut initial = ModelInstance::new(&program, &[])?;
    let mut warnings = Vec::new();
    set_initial_values(&mut initial, &mut warnings)?;
    let cycle = find_cycle(&initial, period)?;
    let usual = summarise(&cycle, cycle.start.clone())?;

    let mut columns = Vec::new();
    let mut add_column = |start, nudge: f64| {
        let summary = summarise(&cycle, start)?;
        columns.push(Vec::from_iter((summary.values - &usual.values).iter().map(|change| change / nudge)));
        Ok::<(), Failure>(())
    };
    for column in 0..cycle.variables.slots.len() {
        let (nudged, nudge) = cycle.variables.nudged(&cycle.start, column);
        add_column(nudged, nudge)?;
    }
    for (input, &peak) in usual.input_peaks.iter().enumerate() {
        let nudge = NUDGE * if peak > 0.0 { peak } else { 1.0 };
        let mut nudged = ModelInstance::new(&program, &[(ParameterId(first_offset + input), nudge)])?;
        set_initial_values(&mut nudged, &mut vec![])?;
        program.discrete.modes.targets.iter().for_each(|&mode| nudged.set(mode, cycle.start.get(mode)));
        nudged.earlier_mode.clone_from(&cycle.start.earlier_mode);
        add_column(cycle.variables.with(&nudged, &cycle.variables.read(&cycle.start)), nudge)?;
    }
    warnings.extend(usual.has_jumps.then(|| {
        let message = "the stores jump in each cycle, and the means of efforts and flows leave out those impulses";
        Diagnostic::warning(Code::Approximate, message).with_hint("a resistance in their path makes them finite")
    }));
    let count = cycle.variables.slots.len();
    let samples = system.sample_groups().into_iter().flatten().map(|place| system.discretes[place].symbol);
    let response = CycleResponse {
        period: cycle.period,
        multipliers: cycle.multipliers().iter().map(|multiplier| [multiplier.re, multiplier.im]).collect(),
        variables: system.states().iter().map(|state| state.symbol).chain(samples).collect(),
        peaks: (0..count).map(|row| cycle.variables.scale(row)).collect(),
        means: usual.values.iter().skip(count).copied().collect(),
        slopes: columns,
        intervals: usual.intervals,
    };
    Ok((response, warnings))
}

struct Summary {
    /// The rows of [`CycleResponse::slopes`].
    values: DVector<f64>,
    input_peaks: Vec<f64>,
    intervals: Vec<Interval>,
    has_jumps: bool,
}

fn summarise<'p>(cycle: &Cycle<'p>, start: ModelInstance<'p>) -> Result<Summary, Failure> {
    let mut states = ModelStates::default();
    let mut point = Vec::new();
    let mut means: Vec<f64> = Vec::new();
    let mut input_peaks = vec![0.0_f64; start.program.system.inputs.len()];
    let mut intervals: Vec<Interval> = Vec::new();
    let mut count = usize::MAX;
    let end = run_cycle(start, cycle.period, true, |instance, integrator, end_theta| {
        let program = instance.program;
        let step = integrator.step;
        for (node, weight, _) in RULE {
            integrator.load(instance, node * end_theta, Interpolant::Corrected);
            point.clear();
            point.extend(states.read(instance));
            let mut wanted = vec![&program.bonds, &program.signals];
            wanted.extend((!program.graph.outputs.is_empty()).then_some(&program.outputs));
            for routine in wanted {
                instance.run(routine);
                point.extend(instance.results(routine));
            }
            means.resize(point.len(), 0.0);
            means
                .iter_mut()
                .zip(&point)
                .for_each(|(mean, value)| *mean += weight * value * end_theta * step.length / cycle.period);
        }
        let inputs = instance.values(&program.inputs);
        let places = program
            .system
            .inputs
            .iter()
            .scan(0, |next, input| Some(std::mem::replace(next, *next + input.symbols.len())));
        input_peaks.iter_mut().zip(places).for_each(|(peak, place)| *peak = peak.max(inputs[place].abs()));
        if std::mem::replace(&mut count, instance.stats.discontinuities) != count {
            let brief = intervals.pop_if(|last| step.from - last.from < BRIEF * cycle.period);
            intervals.push(Interval {
                from: brief.map_or(step.from, |brief| brief.from),
                mode: program.system.mode.clone(),
            });
        }
    })?;
    intervals.pop_if(|last| cycle.period - last.from < BRIEF * cycle.period);
    let values = DVector::from_vec([cycle.variables.read(&end.instance).as_slice(), &means].concat());
    Ok(Summary { values, input_peaks, intervals, has_jumps: end.has_jumps })
}
