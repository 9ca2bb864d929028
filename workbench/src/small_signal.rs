//! Small-signal systems, with the numbers of their operating points.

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
    system: System,
    states: States,
    at: Option<At>,
) -> Result<(System, Vec<Diagnostic>), Diagnostic> {
    let mut values = Vec::new();
    let mut warnings = Vec::new();
    if let Some(at) = at {
        let from = if at == At::Steady { StartFrom::Steady } else { StartFrom::Initial };
        // In the states of the analysis, and not those that a run would take.
        match Program::measuring(graph, &system, &[]).operating_point(&Settings { from, ..Settings::default() }) {
            Ok(point) => (values, warnings) = (point.values, point.warnings),
            Err(fault) if fault.code == Code::MissingValue => {}
            Err(fault) => return Err(*fault),
        }
    }
    let system = match states {
        States::Energy => system,
        States::Power => {
            let changed = power_states(graph, &system)?;
            changed.extend(&mut values);
            changed.system
        }
    };
    let Some(at) = at else { return Ok((system, warnings)) };
    let (linear, doubts) = small_signal(graph, &system, at, &values);
    warnings.extend(doubts);
    Ok((linear, warnings))
}
