//! The state matrices in numbers, and what they say of the model's modes.

mod dead_time;
mod hold;
mod modes;
mod plant;
mod record;
mod sampled;
mod show;
mod zeros;

pub(crate) use dead_time::surer_poles;
use halfarrow_core::graph::Graph;
use halfarrow_core::system::At;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, listed};
pub use modes::{Mode, Stability};
use num_complex::Complex64;
pub(crate) use show::roots_text;

use self::plant::{Plant, Symbolic};
use crate::linear::{SYMBOLIC_BUDGET, approximate_delays};
use crate::numeric::roots::Bordered;
use crate::numeric::values::{Entries, Sparse, reads_point, to_f64};
use crate::numeric::{Factored, Failure, MAX_STATES, Matrix, PADE_ORDER, doubt, roots};
use crate::system::AnalysisSystem;
use crate::transfer::find_input;

const WANTED: &str = "state matrices";

/// `der(x) = A*x + B*u` and `y = C*x + D*u`, or with a sampling period, `x[k+1] = A*x[k] + B*u[k]`.
#[derive(Clone, Debug)]
pub struct Linearization {
    pub states: Vec<String>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub at: Option<At>,
    /// That of the ideal switches.
    pub mode: Option<String>,
    /// For a periodic state or a sampled loop: its period, and its multipliers.
    pub cycle: Option<(f64, Vec<[f64; 2]>)>,
    /// By state, where it is known.
    pub point: Vec<Option<f64>>,
    /// The inputs that were found from wanted outputs.
    pub found: Vec<(String, f64)>,
    /// Whether the matrices would be others at another point.
    pub depends_on_point: bool,
    pub period: Option<f64>,
    pub a: Matrix,
    /// Of the inputs, and then of each of their rates that enters. When sampled, the second is of `u[k+1] − u[k]`.
    pub b: Vec<Matrix>,
    pub c: Matrix,
    /// As many as `b`.
    pub d: Vec<Matrix>,
    /// In continuous time, as are the rest. Slowest first, each as often as it occurs.
    pub eigenvalues: Vec<Complex64>,
    /// The transmission zeros, unless finding them is past the limit of work.
    pub zeros: Option<Vec<Complex64>>,
    pub modes: Vec<Mode>,
    pub stability: Stability,
    pub controllability: Reach,
    pub observability: Reach,
    pub warnings: Vec<Diagnostic>,
}

/// What the inputs cannot move, or the outputs cannot see. The count is exact.
#[derive(Clone, Debug)]
pub struct Reach {
    pub missed: usize,
    /// Their eigenvalues, unless finding them is past the limit of work.
    pub eigenvalues: Option<Vec<Complex64>>,
}

#[derive(Clone, Debug)]
pub struct LinearizeOptions {
    /// With none, all are taken.
    pub inputs: Vec<String>,
    /// With one, the matrices are those of a zero-order hold.
    pub period: Option<f64>,
    /// Of the approximant that stands for each delay.
    pub pade_order: usize,
    /// The limit on symbolic work.
    pub budget: usize,
}

impl Default for LinearizeOptions {
    fn default() -> Self {
        Self { inputs: Vec::new(), period: None, pade_order: PADE_ORDER, budget: SYMBOLIC_BUDGET }
    }
}

/// `system` is linear, or a small-signal one. The outputs are the graph's or, if it has none, the states.
pub fn linearize(
    graph: &Graph,
    system: &AnalysisSystem,
    options: &LinearizeOptions,
) -> Result<Linearization, Diagnostic> {
    let &LinearizeOptions { ref inputs, period, pade_order, budget } = options;
    let chosen = inputs.iter().map(|name| find_input(graph, name)).collect::<Result<Vec<_>, _>>()?;
    let chosen = if chosen.is_empty() { (0..graph.inputs.len()).collect() } else { chosen };
    let mut point: Vec<Option<f64>> = system.states().iter().map(|state| system.value_at_point(state.symbol)).collect();
    let undelayed = (!system.delays.is_empty()).then(|| approximate_delays(graph, system, pade_order)).transpose()?;
    let delayed = system;
    let system = undelayed.as_ref().map_or(system, |undelayed| &undelayed.system);
    let mut warnings = Vec::from_iter(undelayed.iter().filter_map(|undelayed| undelayed.warning.clone()));
    point.resize(system.order, None);
    check_order(system)?;

    let mut arena = system.arena.clone();
    let symbolic = Symbolic::find(&mut arena, graph, system, &chosen, budget)?;
    let expressions = symbolic.entries();
    let entries = Entries::of(&mut arena, system, &expressions).map_err(|fault| fault.diagnostic(system, WANTED))?;
    let plant = symbolic.at(&entries.nominal);
    let spectrum = Factored::with_rounding(&entries, |values| roots::eigenvalues(&symbolic.at(values).a));
    let spectrum = spectrum.map_err(|fault| fault.diagnostic(system, "eigenvalues"))?;
    warnings.extend(doubt("the eigenvalues", spectrum.error));

    let states: Vec<String> = system.states().iter().map(|state| arena.name(state.symbol).into()).collect();
    let inputs: Vec<String> = chosen.iter().map(|&input| graph.inputs[input].name.clone()).collect();
    let outputs = graph.outputs.iter().map(|output| output.name.clone());
    warnings.extend(rates_enter(&plant, &inputs, period.is_some()));
    let reach = |a: &[Sparse], columns: &[Sparse]| {
        let (missed, eigenvalues) = Bordered::driven(a, columns).unreached();
        Reach { missed, eigenvalues }
    };
    let by_columns = |columns: &Vec<Sparse>, rows: usize| dense(&transposed(columns, rows), columns.len());
    let mut result = Linearization {
        at: system.point().map(|point| point.at),
        mode: system.mode.as_ref().filter(|_| !graph.switched.is_empty()).map(|mode| graph.mode_text(mode)),
        cycle: system.point().and_then(|point| point.cycle.clone()),
        point,
        depends_on_point: reads_point(&arena, system, &expressions),
        period,
        a: dense(&plant.a, system.order),
        b: plant.b.iter().map(|b| by_columns(b, system.order)).collect(),
        c: dense(&plant.c, system.order),
        d: plant.d.iter().map(|d| by_columns(d, plant.c.len())).collect(),
        modes: modes::modes(&plant, &spectrum, &states),
        stability: modes::stability(&plant.a, &spectrum.poles),
        controllability: reach(&plant.a, &plant.gathered_inputs(0)),
        observability: reach(&transposed(&plant.a, system.order), &plant.c),
        zeros: zeros::transmission_zeros(&plant, graph.outputs.is_empty()),
        found: system.point().map_or(Vec::new(), |point| point.found.clone()),
        eigenvalues: spectrum.poles,
        outputs: if graph.outputs.is_empty() { states.clone() } else { outputs.collect() },
        states,
        inputs,
        warnings,
    };
    if let Some(sampled) = system.sampled() {
        result.judge_as_sampled(graph, sampled, budget);
    } else if !delayed.delays.is_empty() {
        match surer_poles(graph, delayed, (pade_order, &result.eigenvalues), budget) {
            Ok(None) => {}
            Ok(Some(poles)) => result.stability = result.stability.at_growth(poles.iter().map(|pole| pole.re)),
            Err(fault) => result.leave_unjudged(fault),
        }
    }
    if let Some(period) = period {
        let (a, b, warning) = hold::zero_order_hold(&plant, period, &result.eigenvalues)?;
        (result.a, result.b[0]) = (a, b);
        result.warnings.extend(warning);
        if plant.b.len() > 1 {
            // A held input steps, so the states jump with it, and at a sample its rate is zero again.
            result.b.splice(1.., [by_columns(&plant.gathered_inputs(1), system.order)]);
            result.d.splice(1.., [vec![vec![0.0; chosen.len()]; plant.c.len()]]);
        }
    }
    Ok(result)
}

impl Linearization {
    fn leave_unjudged(&mut self, fault: Diagnostic) {
        self.stability = Stability::Unknown;
        self.warnings.push(Diagnostic { severity: Severity::Warning, ..fault });
    }
}

impl Stability {
    /// The verdict of the real loop, whose poles have these real parts, where this is that of its approximation.
    fn at_growth(self, rates: impl Iterator<Item = f64>) -> Self {
        match rates.fold(f64::NEG_INFINITY, f64::max) {
            ..0.0 => Self::Asymptotic,
            // The poles that stay on the boundary are those that no loop moves, and their eigenvectors are the same.
            0.0 if self == Self::Drifting => Self::Drifting,
            0.0 => Self::Marginal,
            _ => Self::Unstable,
        }
    }
}

fn check_order(system: &AnalysisSystem) -> Result<(), Diagnostic> {
    if system.order > MAX_STATES {
        let message = format!("the model has {} states, and the limit for matrices is {MAX_STATES}", system.order);
        return Err(Diagnostic::error(Code::Limit, message).with_hint("lump some of its sections together"));
    }
    Ok(())
}

/// Those of `A` alone, for a system with no delays.
pub(crate) fn eigenvalues(graph: &Graph, system: &AnalysisSystem, budget: usize) -> Result<Vec<Complex64>, Diagnostic> {
    check_order(system)?;
    let mut arena = system.arena.clone();
    let symbolic = Symbolic::find(&mut arena, graph, system, &[], budget)?;
    let entries =
        Entries::of(&mut arena, system, &symbolic.entries()).map_err(|fault| fault.diagnostic(system, "poles"))?;
    let spectrum = roots::eigenvalues(&symbolic.at(&entries.nominal).a);
    Ok(spectrum.ok_or_else(|| Failure::NotFinite.diagnostic(system, "poles"))?.poles)
}

fn rates_enter(plant: &Plant, inputs: &[String], is_sampled: bool) -> Option<Diagnostic> {
    let enters = |input: usize| plant.b[1..].iter().chain(&plant.d[1..]).any(|columns| !columns[input].is_empty());
    let names: Vec<&String> = (0..inputs.len()).filter(|&input| enters(input)).map(|input| &inputs[input]).collect();
    (!names.is_empty()).then(|| {
        let message =
            format!("the equations read the rate of {}, so A, B, C and D are not the whole model", listed(&names));
        Diagnostic::warning(Code::InputRate, message).naming(names).with_hint(if is_sampled {
            "add B_rate*(u[k+1] - u[k]) to x[k+1]; impulses in the outputs are left out"
        } else {
            "add B_rate*der(u) to der(x), and D_rate*der(u) to y"
        })
    })
}

fn transposed(rows: &[Sparse], width: usize) -> Vec<Sparse> {
    let mut columns = vec![Sparse::new(); width];
    for (i, row) in rows.iter().enumerate() {
        row.iter().for_each(|(j, entry)| columns[*j].push((i, entry.clone())));
    }
    columns
}

fn dense(rows: &[Sparse], width: usize) -> Matrix {
    let full = |row: &Sparse| {
        let mut cells = vec![0.0; width];
        row.iter().for_each(|(j, entry)| cells[*j] = to_f64(entry));
        cells
    };
    rows.iter().map(full).collect()
}
