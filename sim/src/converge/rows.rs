//! The times at which runs are compared: the rows that were asked for, and more wherever the motion changes quickly.

use crate::driver::free_run::{Inputs, Observer, free_run};
use crate::instance::ModelInstance;
use crate::simulation::prepare;
use crate::{Failure, Program, Progress, Settings};

/// At most about this many rows are added, and fewer where they would hold more values than this.
const MAX_ROWS: usize = 20_000;
const MAX_VALUES: usize = 2_000_000;
/// The least number that is added, for outputs that change while the states do not.
const EVEN_ROWS: usize = 1000;
/// The fraction of the way between its neighbours at which a row is added. No waveform has an edge there, or keeps in
/// step with it.
const GOLDEN: f64 = 0.381_966_011_250_105;
/// At most this fraction of a run is left without added rows for being next to a switching point.
const MAX_LEFT_OUT: f64 = 0.1;

pub struct Rows {
    pub times: Vec<f64>,
    pub is_asked: Vec<bool>,
}

/// A jump that depends on the states may come early or late by `slack`, so no row is added that close to one.
pub fn choose(program: &Program, settings: &Settings, stop: f64, slack: f64, progress: Progress) -> Rows {
    let most = MAX_ROWS.min(MAX_VALUES / (1 + program.output_names.len())).max(2);
    let mut picker = RowPicker {
        stop,
        most,
        most_steps: settings.max_steps,
        progress,
        last: 0.0,
        seen: 0,
        stride: 1,
        times: vec![],
        instants: vec![],
    };
    // The runs themselves report a failure.
    let _ = follow(program, settings, &mut picker);
    let even = EVEN_ROWS.min(most);
    let mut added = picker.times;
    added.extend((0..even).map(|row| stop * (row as f64 + (row as f64 * GOLDEN).fract()) / even as f64));
    if !program.guards.results.is_empty() || program.system.has_switches {
        let instants = picker.instants;
        let slack = slack.min(0.5 * MAX_LEFT_OUT * stop / instants.len() as f64);
        added.retain(|&time| {
            let next = instants.partition_point(|&instant| instant < time - slack);
            instants.get(next).is_none_or(|&instant| instant > time + slack)
        });
    }
    let last = settings.points - 1;
    let asked = (0..last).map(|row| (stop * row as f64 / last as f64, true)).chain([(stop, true)]);
    let mut rows = Vec::from_iter(asked.chain(added.into_iter().filter(|&time| time < stop).map(|time| (time, false))));
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.dedup_by_key(|row| row.0);
    let (times, is_asked) = rows.into_iter().unzip();
    Rows { times, is_asked }
}

fn follow(program: &Program, settings: &Settings, picker: &mut RowPicker) -> Result<Option<f64>, Failure> {
    let mut instance = ModelInstance::new(program, &settings.parameters)?;
    prepare(&mut instance, settings, &mut vec![])?;
    free_run(&instance, Inputs::Moving, Settings::default().rtol, picker)
}

/// Picks a time between each two points of the trajectory, and thins them out when there are too many.
struct RowPicker<'a> {
    stop: f64,
    most: usize,
    most_steps: usize,
    progress: Progress<'a>,
    last: f64,
    seen: usize,
    stride: usize,
    times: Vec<f64>,
    instants: Vec<f64>,
}

impl Observer<'_> for RowPicker<'_> {
    fn observe_point(&mut self, instance: &mut ModelInstance, steps: usize) -> bool {
        let time = instance.time();
        self.instants.resize(instance.stats.discontinuities, time);
        if time > self.last {
            self.seen += 1;
            if self.seen.is_multiple_of(self.stride) {
                self.times.push(self.last + GOLDEN * (time - self.last));
            }
            if self.times.len() > self.most {
                self.times = self.times.iter().copied().step_by(2).collect();
                self.stride *= 2;
            }
            self.last = time;
        }
        steps < self.most_steps && (!self.seen.is_multiple_of(EVEN_ROWS) || (self.progress)(time / self.stop))
    }

    fn next_target(&mut self, instance: &mut ModelInstance, _: usize) -> Option<f64> {
        (instance.time() < self.stop).then_some(self.stop)
    }
}
