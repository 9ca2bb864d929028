//! The runs that jobs make: the one that was asked for, and a second one to draw.

use halfarrow_sim::{Run, Settings};

use crate::compiled::Derived;
use crate::job::{Faults, Work};

/// The most values in a run that is only drawn.
const MAX_VALUES: usize = 5_000_000;
/// More than any picture has pixels across. The rows that are added between them keep the envelope.
const MAX_EVEN_ROWS: usize = 10_000;
/// Beyond this many rows times bonds, the graph shows the bonds of the first run.
const MAX_BOND_ROWS: usize = 1_000_000;

/// It takes `share` of the job's progress. One that fails before its first row ends the job.
pub fn first_run(derived: &Derived, settings: &Settings, share: f64, work: &mut Work) -> Result<Run, Faults> {
    work.has_run = true;
    let run = derived.program().run(settings, &mut work.progress(0.0, share));
    work.report(run.diagnostics.iter().cloned());
    if run.time.is_empty() {
        work.stop_on_errors()?;
    }
    work.ran_with(settings, run.stop);
    Ok(run)
}

/// A run with rows enough to draw all that the solver saw, unless the first has them. Round times fall on those rows.
pub fn detailed_run(derived: &Derived, settings: &Settings, first: &Run, work: &Work) -> Option<Run> {
    let columns = 1 + first.outputs.len() + first.audit.as_ref().map_or(0, |audit| 5 + audit.accounts.len());
    let wanted = first.stats.accepted_steps.saturating_mul(8).clamp(2000, MAX_EVEN_ROWS).next_multiple_of(1000);
    let points = wanted.min(MAX_VALUES / columns) + 1;
    let lacks_bonds = settings.record_bonds && first.bonds.is_empty();
    let is_enough = points <= settings.points && settings.adds_rows && !lacks_bonds;
    if is_enough || first.is_cancelled || first.time.is_empty() {
        return None;
    }
    let record_bonds = settings.record_bonds && points * first.bonds.len() <= MAX_BOND_ROWS;
    let settings = Settings { points, adds_rows: true, stop: Some(first.stop), record_bonds, ..settings.clone() };
    Some(derived.program().run(&settings, &mut work.progress(0.5, 1.0))).filter(|run| !run.is_cancelled)
}
