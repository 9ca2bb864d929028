//! Small-signal systems, with the numbers of their operating points.

use halfarrow_analysis::AnalysisSystem;
use halfarrow_analysis::linear::small_signal;
use halfarrow_core::derive::power_states;
use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, States, System};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::{Program, Settings, StartFrom};

/// The system in the chosen states and, if a point is chosen, linear about it, with any warnings.
/// Where the model lacks the values to find the point, its symbols have none.
pub fn system_for_analysis(
    graph: &Graph,
    system: &System,
    states: States,
    at: Option<At>,
) -> Result<(AnalysisSystem, Vec<Diagnostic>), Diagnostic> {
    let Some(at) = at else {
        let system = match states {
            States::Energy => system.into(),
            States::Power => power_states(graph, system)?.into(),
        };
        return Ok((system, Vec::new()));
    };
    let from = if at == At::Steady { StartFrom::Steady } else { StartFrom::Initial };
    let program = Program::measuring(graph, system.in_chosen_states(), &[]);
    let (values, mut warnings) = match program.operating_point(&Settings { from, ..Settings::default() }) {
        Ok(point) => (point.values, point.warnings),
        Err(fault) if fault.code == Code::MissingValue => Default::default(),
        Err(fault) => return Err(*fault),
    };
    let (linear, doubts) = small_signal(graph, system, states, at, values)?;
    warnings.extend(doubts);
    Ok((linear, warnings))
}
