//! Runs the unconnected parts of a model apart, so that a switching in one costs the others nothing, and their modes
//! do not multiply.

mod merge;

use halfarrow_core::graph::{Members, ParameterId};
use halfarrow_model::diagnostic::Diagnostic;

use crate::driver::row_refiner::most_rows;
use crate::instance::ModelInstance;
use crate::simulation::find_start;
use crate::{Program, Progress, Run, Settings, Solver, StartFrom};

pub type Group<'a> = (&'a Members, &'a Program<'a>);

impl Program<'_> {
    /// `None` if the model must be run as a whole.
    pub(crate) fn run_in_groups(&self, settings: &Settings, progress: Progress) -> Option<Run> {
        let is_of_the_whole = settings.solver != Solver::Auto
            || settings.from == StartFrom::Periodic
            || settings.record_course
            || self
                .measures
                .iter()
                .any(|pair| pair.0.target.as_ref().is_some_and(|target| target.expression().is_some()))
            || !settings.state_atol.is_empty()
            || self.graph.events.iter().any(|event| event.stop);
        let groups = if is_of_the_whole { None } else { self.groups() }?;
        let (stop, warnings) = match settings.stop {
            Some(stop) => (stop, vec![]),
            None => match longest_stop(&groups, settings) {
                Ok(found) => found,
                Err(diagnostics) => return Some(Run { diagnostics, ..Run::default() }),
            },
        };
        let settings = Settings { stop: Some(stop), ..settings.clone() };
        let share = if settings.adds_rows { 0.5 } else { 1.0 };
        let mut runs = run_each(&groups, &settings, &mut |done| progress(share * done));
        let is_whole = runs.iter().all(|run| !run.has_failed() && !run.is_cancelled);
        if runs.iter().any(|run| run.time != runs[0].time) && settings.adds_rows {
            let even = Settings { adds_rows: false, ..settings.clone() };
            let times = is_whole.then(|| self.common_rows(&runs, &settings));
            let common =
                times.map_or(even.clone(), |times| Settings { points: times.len(), times: Some(times.into()), ..even });
            if !runs.iter().any(|run| run.is_cancelled) {
                runs = run_each(&groups, &common, &mut |done| progress(share + (1.0 - share) * done));
            }
        }
        let mut run = self.merge(&groups, runs);
        run.diagnostics.splice(..0, warnings);
        Some(run)
    }

    /// The even rows, and those that any group added, or as many of them as there is room for.
    fn common_rows(&self, runs: &[Run], settings: &Settings) -> Vec<f64> {
        let (stop, intervals) = (runs[0].stop, (settings.points - 1) as f64);
        let mut times = Vec::from_iter(runs.iter().flat_map(|run| &run.time).copied());
        times.sort_by(f64::total_cmp);
        times.dedup();
        let stride = times.len().div_ceil(most_rows(settings.columns(self)).max(2 * settings.points));
        let is_even = |time: f64| time == stop * ((time / stop * intervals).round() / intervals);
        let kept = times.into_iter().enumerate().filter(|&(index, time)| index % stride == 0 || is_even(time));
        kept.map(|(_, time)| time).collect()
    }
}

fn own_settings(members: &Members, settings: &Settings) -> Settings {
    let own =
        |&(id, value): &(ParameterId, f64)| Some((ParameterId(members.parameters.binary_search(&id.0).ok()?), value));
    Settings {
        parameters: settings.parameters.iter().filter_map(own).collect(),
        adds_rows: settings.adds_rows && !members.outputs.is_empty(),
        ..settings.clone()
    }
}

/// It comes with the warnings that a run to a given time would not repeat.
fn longest_stop(groups: &[Group], settings: &Settings) -> Result<(f64, Vec<Diagnostic>), Vec<Diagnostic>> {
    let (mut stop, mut warnings) = (0.0_f64, vec![]);
    for &(members, program) in groups {
        let settings = own_settings(members, settings);
        let instance = ModelInstance::new(program, &settings.parameters).map_err(|failure| vec![*failure])?;
        let start = find_start(instance, &settings)?;
        stop = stop.max(start.stop);
        warnings.extend(start.warnings.into_iter().filter(crate::stop_time::is_unsettled));
    }
    Ok((stop, warnings))
}

/// It ends with the first run that is cancelled.
fn run_each(groups: &[Group], settings: &Settings, progress: Progress) -> Vec<Run> {
    let mut runs: Vec<Run> = vec![];
    for (index, &(members, program)) in groups.iter().enumerate() {
        let done = |part: f64| (index as f64 + part) / groups.len() as f64;
        if runs.last().is_some_and(|run| run.is_cancelled) || !progress(done(0.0)) {
            runs.push(Run { is_cancelled: true, stop: settings.stop.unwrap_or_default(), ..Run::default() });
        } else {
            runs.push(program.run_whole(&own_settings(members, settings), &mut |part| progress(done(part))));
        }
    }
    runs
}
