//! Finds the times at which rows must be added, where evenly spaced ones would misrepresent a waveform.
//!
//! Two rows misrepresent what lies between them if an output turns back there by a visible part of its range. Then
//! the corners of a polyline through it are added, or if those are too many, each output's highest and lowest point.

use crate::Run;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::solver::{Integrator, Interpolant};

/// An output may turn back between two rows by this fraction of its range without needing more rows.
const VISIBLE: f64 = 0.02;
/// The added rows follow each output to within this fraction of its range.
const POLYLINE: f64 = 0.002;
/// A step spans two radians at most, so this many readings find a crest to 1 %.
const SAMPLES_PER_STEP: f64 = 7.0;
/// The most rows, and values in all, that a run gets in this way.
const MAX_ROWS: usize = 100_000;
const MAX_VALUES: usize = 5_000_000;
/// A polyline is fitted only while there are at most this many samples for each corner that it may have.
const READINGS_PER_CORNER: usize = 16;

#[derive(Clone)]
pub struct RowRefiner {
    /// Indexed by output.
    tracks: Vec<Track>,
    /// The samples since the last row, each a time followed by the outputs. `None` once there are too many.
    readings: Option<Vec<f64>>,
    most_corners: usize,
    gaps: Vec<Gap>,
    values: Vec<f64>,
    last_time: f64,
}

#[derive(Clone, Copy)]
struct Track {
    range: [f64; 2],
    /// The largest rounding error seen in it.
    noise: f64,
    /// Since the last row: its first and last value, how far it has gone up and down, and its extremes with their
    /// times.
    first: f64,
    last: f64,
    variation: f64,
    extremes: [(f64, f64); 2],
}

/// The stretch between two rows, if it may need more.
#[derive(Clone)]
struct Gap {
    /// Each output that turns back, and by how much.
    turns: Vec<(usize, f64)>,
    times: Vec<f64>,
}

pub fn most_rows(columns: usize) -> usize {
    MAX_ROWS.min(MAX_VALUES / columns)
}

impl RowRefiner {
    /// A row will have `columns` values.
    pub fn new(outputs: usize, columns: usize, points: usize) -> Self {
        let track = Track {
            range: [f64::INFINITY, f64::NEG_INFINITY],
            noise: 0.0,
            first: f64::NAN,
            last: f64::NAN,
            variation: 0.0,
            extremes: [(f64::INFINITY, 0.0), (f64::NEG_INFINITY, 0.0)],
        };
        let most_corners = (most_rows(columns) / points).max(2);
        Self {
            tracks: vec![track; outputs],
            readings: None,
            most_corners,
            gaps: vec![],
            values: vec![0.0; outputs],
            last_time: 0.0,
        }
    }

    /// Samples the outputs between two fractions of the last step.
    pub fn follow<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        [from, to]: [f64; 2],
    ) {
        let count = (SAMPLES_PER_STEP * (to - from)).ceil();
        for reading in 1..=count as usize {
            let theta = from + (to - from) * reading as f64 / count;
            match &instance.program.output_states {
                Some(states) => integrator.load_states(instance, theta, states),
                None => integrator.load(instance, theta, Interpolant::Corrected),
            }
            // A row at the very end of a step would show the values after the event, so use a slightly earlier time.
            self.read(instance, instance.time() - 8.0 * time_resolution(instance.time()));
        }
        if count > 0.0 {
            integrator.note_uncertainty(instance);
        }
    }

    pub fn note_instant(&mut self, instance: &mut ModelInstance) {
        self.read(instance, instance.time());
    }

    pub fn note_row(&mut self, instance: &mut ModelInstance, time: f64, outputs: &[f64]) {
        self.values.copy_from_slice(outputs);
        self.note(time);
        if self.tracks.iter().any(|track| track.is_visible(track.turn())) {
            instance.run_with_uncertainty(&instance.program.outputs);
            for (track, &output) in self.tracks.iter_mut().zip(&instance.program.outputs.results) {
                track.noise = track.noise.max(instance.error(output));
            }
            let turns = self.tracks.iter().map(Track::turn).enumerate();
            let turns = Vec::from_iter(turns.filter(|&(output, turn)| self.tracks[output].is_visible(turn)));
            let extremes = || turns.iter().flat_map(|turn| self.tracks[turn.0].extremes.map(|extreme| extreme.1));
            let mut times = self.corners().unwrap_or_default();
            times.extend(extremes().take(self.most_corners));
            self.gaps.push(Gap { turns, times });
        }
        for (track, &value) in self.tracks.iter_mut().zip(outputs) {
            (track.first, track.variation, track.extremes) = (value, 0.0, [(value, time); 2]);
        }
        let readings = self.readings.get_or_insert_default();
        readings.clear();
        readings.extend([time].iter().chain(outputs));
    }

    /// The run's row times merged with the extra ones, if it needs any.
    pub fn times(&self, run: &Run) -> Option<Vec<f64>> {
        let is_needed = |gap: &&Gap| gap.turns.iter().any(|&(output, turn)| self.tracks[output].is_visible(turn));
        let are_apart = |a: f64, b: f64| (a - b).abs() > 4.0 * time_resolution(a.max(b));
        let is_new = |&time: &f64| {
            let next = run.time.partition_point(|&row| row < time);
            (1..run.time.len()).contains(&next)
                && are_apart(time, run.time[next])
                && are_apart(time, run.time[next - 1])
        };
        let mut times =
            Vec::from_iter(self.gaps.iter().filter(is_needed).flat_map(|gap| gap.times.iter().copied()).filter(is_new));
        if times.is_empty() {
            return None;
        }
        // If an event ended the run, the last row is written without being asked for.
        times.extend(run.time[..run.time.len() - 1].iter().chain([&run.stop]));
        times.sort_by(f64::total_cmp);
        times.dedup_by(|later, earlier| !are_apart(*later, *earlier));
        Some(times)
    }

    fn read(&mut self, instance: &mut ModelInstance, time: f64) {
        if instance.evaluate(&instance.program.outputs, &mut self.values) {
            self.note(time);
        }
    }

    fn note(&mut self, time: f64) {
        self.last_time = self.last_time.max(time);
        for (track, &value) in self.tracks.iter_mut().zip(&self.values) {
            track.variation += 0_f64.max((value - std::mem::replace(&mut track.last, value)).abs());
            track.range = [track.range[0].min(value), track.range[1].max(value)];
            if value < track.extremes[0].0 {
                track.extremes[0] = (value, self.last_time);
            }
            if value > track.extremes[1].0 {
                track.extremes[1] = (value, self.last_time);
            }
        }
        let room = READINGS_PER_CORNER * self.most_corners * (1 + self.values.len());
        self.readings.take_if(|readings| readings.len() > room);
        self.readings.iter_mut().for_each(|readings| readings.extend([self.last_time].iter().chain(&self.values)));
    }

    /// The corners of a polyline through the samples, by the Douglas–Peucker algorithm. `None` if there are too many.
    fn corners(&self) -> Option<Vec<f64>> {
        let readings = Vec::from_iter(self.readings.as_ref()?.chunks_exact(1 + self.tracks.len()));
        let mut corners = Vec::new();
        let mut open = vec![(0, readings.len() - 1)];
        while let Some((first, last)) = open.pop() {
            let [start, end] = [readings[first], readings[last]];
            let miss = |at: usize| {
                let theta = 0_f64.max((readings[at][0] - start[0]) / (end[0] - start[0]));
                let each = (1..).zip(&self.tracks).map(|(column, track)| {
                    (readings[at][column] - start[column] - theta * (end[column] - start[column])).abs() / track.scale()
                });
                (each.fold(0.0, f64::max), at)
            };
            let worst = (first + 1..last).map(miss).max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, at)) = worst.filter(|worst| worst.0 > POLYLINE) {
                corners.push(readings[at][0]);
                (corners.len() <= self.most_corners).then_some(())?;
                open.extend([(first, at), (at, last)]);
            }
        }
        Some(corners)
    }
}

impl Track {
    /// How far it has moved against its net change since the last row.
    fn turn(&self) -> f64 {
        0.5 * (self.variation - (self.last - self.first).abs())
    }

    fn is_visible(&self, turn: f64) -> bool {
        turn > VISIBLE * self.scale()
    }

    /// Its range, unless that is only rounding.
    fn scale(&self) -> f64 {
        /// Rounding adds up over the steps.
        const NOISE_MARGIN: f64 = 1e4;
        (self.range[1] - self.range[0]).max(NOISE_MARGIN * self.noise)
    }
}
