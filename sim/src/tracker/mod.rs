//! Tracks the measured outputs along each step's interpolant, as Chebyshev pieces that are halved until they fit.

mod harmonics;
mod impulses;
mod readings;
mod trace;

use self::impulses::Impulses;
use self::trace::Trace;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::numeric::chebyshev::{ChebyshevPiece, TERMS};
use crate::numeric::largest;
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Run, Settings, Window};

/// The halvings that each step earns. They are rationed, since rounding noise, which is all that some outputs have at
/// first, would be halved for ever.
const PER_STEP: usize = 20;
/// The most halvings that can be saved up.
const MAX_SAVED: usize = 400;
/// The further halvings that are spread over the length of the run.
const PER_RUN: f64 = 20_000.0;
/// How often one step may be halved in a row.
const DEPTH: u8 = 50;
/// Steps under this fraction of the time may be closing in on a pole.
const NEAR_A_POLE: f64 = 1e-6;
/// At a pole, an output grows to this many times its size before those steps.
const POLE_GROWTH: f64 = 1e4;
/// An integral has jumped if it changed by more than this fraction of its value.
const JUMP_THRESHOLD: f64 = 1e-9;
/// A piece is halved until its error is this fraction of the output's range, or `rtol` if that is less.
const MAX_FIT_ERROR: f64 = 1e-7;
/// A piece that cannot be halved again is still used within this error. Otherwise its mean stands for it.
const USABLE_FIT_ERROR: f64 = 1e-5;

#[derive(Clone)]
pub struct MeasureTracker {
    tracked: Vec<TrackedOutput>,
    /// By measure: its window, and its place among `tracked` if it has one.
    measures: Vec<(Window, Option<usize>)>,
    /// The times within the run at which a window begins or ends, in order.
    edges: Vec<f64>,
    rtol: f64,
    halvings_left: usize,
    outputs: Vec<f64>,
}

/// One output over one window.
#[derive(Clone)]
struct TrackedOutput {
    output: usize,
    from: f64,
    to: f64,
    /// Whether the piece in hand is within the window.
    is_open: bool,
    trace: Trace,
    /// Its value just before the window, from which a change is counted.
    before: Option<f64>,
    /// Every output at the end of its latest piece, for a window that ends before the run does.
    latest: Vec<f64>,
    /// At the nodes of the piece in hand, and then at its ends.
    samples: [f64; TERMS + 2],
    /// The largest error that was accepted because the halvings had run out.
    misfit: f64,
    /// Its largest magnitude up to the first samples of the last step of ordinary length.
    usual_size: f64,
    /// The time and magnitude of each spike that was too narrow to resolve.
    poles: Vec<(f64, f64)>,
    /// Its rounding error in the current piece.
    noise: f64,
    impulses: Impulses,
    /// Whether its integral has taken in impulses. Which it shows changes with the mode.
    has_counted_impulses: bool,
    first_impulse: Option<f64>,
}

impl MeasureTracker {
    /// On entry the instance holds the values from just before the start.
    pub fn new(instance: &mut ModelInstance, settings: &Settings) -> Self {
        let program = instance.program;
        let outputs = instance.values(&instance.program.outputs);
        let mut tracked = Vec::<TrackedOutput>::new();
        let follow = |&(ref measure, output): &(crate::Measure, usize)| {
            let window =
                settings.windows.iter().find(|pair| pair.0 == measure.name).map_or(Window::WHOLE, |pair| pair.1);
            let Window { from, to, period, .. } = window;
            if !measure.follows_waveform() {
                return (window, None);
            }
            let known = tracked.iter().position(|known| (known.output, known.from, known.to) == (output, from, to));
            let place = known.unwrap_or_else(|| {
                let impulses = Impulses::of(program.graph, program.system, &program.graph.outputs[output].formula);
                tracked.push(TrackedOutput::new(output, window, outputs[output], impulses));
                tracked.len() - 1
            });
            let is_whole = measure.statistic.is_of_the_change() || (period > 0.0 && measure.from.is_some());
            // A harmonic is of the last period, and is compared with that of the one before.
            tracked[place].trace.keep_for(if is_whole { f64::INFINITY } else { 2.0 * period });
            (window, Some(place))
        };
        let measures = program.measures.iter().map(follow).collect();
        let mut edges = Vec::from_iter(tracked.iter().flat_map(|tracked| [tracked.from, tracked.to]));
        edges.retain(|edge| edge.is_normal());
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        Self { tracked, measures, edges, rtol: settings.rtol, halvings_left: MAX_SAVED, outputs }
    }

    /// Final values need no following.
    pub fn samples_waveform(&self) -> bool {
        !self.tracked.is_empty()
    }

    /// An output's largest magnitude so far, if it is followed.
    pub fn size(&self, output: usize) -> f64 {
        let sizes = self.tracked.iter().filter(|tracked| tracked.output == output).map(|tracked| tracked.trace.size());
        largest(sizes.filter(|size| size.is_finite()))
    }

    pub fn advance<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        end_theta: f64,
        stop: f64,
    ) -> Result<(), Failure> {
        if self.tracked.is_empty() {
            return Ok(());
        }
        self.halvings_left = MAX_SAVED.min(self.halvings_left + PER_STEP)
            + (PER_RUN * end_theta * integrator.step.length / stop) as usize;
        let step = integrator.step;
        let until = step.time(end_theta);
        let mut start = (step.from, 0.0);
        for index in 0..self.edges.len() {
            let edge = self.edges[index];
            if !has_reached(start.0, edge) && !has_reached(edge, until) {
                let end = (edge, step.theta(edge));
                self.follow(instance, integrator, start, end)?;
                start = end;
            }
        }
        self.follow(instance, integrator, start, (until, end_theta))
    }

    /// Takes in a part of the last step that has no edge of a window within it. Each end is a time and its fraction of
    /// the step.
    fn follow<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        start: (f64, f64),
        end: (f64, f64),
    ) -> Result<(), Failure> {
        self.tracked.iter_mut().for_each(|tracked| tracked.is_open = tracked.holds(start.0));
        let opens = |tracked: &TrackedOutput| !has_reached(start.0, tracked.from) && has_reached(end.0, tracked.from);
        if self.tracked.iter().any(|tracked| tracked.is_open) {
            self.fit(instance, integrator, start.1, end.1, DEPTH)?;
        } else if self.tracked.iter().any(opens) {
            integrator.load(instance, end.1, Interpolant::Corrected);
            instance.evaluate_outputs(&mut self.outputs)?;
        }
        // Either way, the outputs are now those at the end.
        for tracked in &mut self.tracked {
            if opens(tracked) {
                tracked.before = Some(self.outputs[tracked.output]);
            } else if tracked.is_open && tracked.to.is_finite() {
                tracked.latest.clone_from(&self.outputs);
            }
        }
        Ok(())
    }

    /// `impulses` has effort and flow for each of the jump's bonds.
    pub fn jump(&mut self, instance: &ModelInstance, before: &[f64], impulses: &[f64]) {
        // Rounding leaves an impulse at every instant, even where nothing steps.
        if !before.iter().zip(instance.integrals()).any(|(old, new)| (new - old).abs() > JUMP_THRESHOLD * new.abs()) {
            return;
        }
        let program = instance.program;
        for tracked in &mut self.tracked {
            if program.system.has_switches {
                tracked.impulses =
                    Impulses::of(program.graph, program.system, &program.graph.outputs[tracked.output].formula);
            }
            // An event's assignment has no impulses.
            if impulses.is_empty() || !tracked.holds(instance.time()) {
                continue;
            }
            tracked.trace.integral += tracked.impulses.direct.map_or(0.0, |at| impulses[at]);
            tracked.has_counted_impulses |= tracked.impulses.direct.is_some();
            if tracked.impulses.read.iter().any(|&at| impulses[at] != 0.0) {
                tracked.first_impulse.get_or_insert(instance.time());
            }
        }
    }

    /// The run has its first row and its last.
    pub fn close(mut self, instance: &ModelInstance, run: &mut Run) {
        let last_row = Vec::from_iter(run.outputs.iter().map(|series| series.values[run.time.len() - 1]));
        for tracked in &mut self.tracked {
            let first = run.outputs[tracked.output].values[0];
            if tracked.from == 0.0 {
                tracked.trace.note(first);
                tracked.before.get_or_insert(first);
            }
            if tracked.to.is_infinite() {
                tracked.trace.note(last_row[tracked.output]);
                tracked.latest.clone_from(&last_row);
            }
        }
        let end = run.time[run.time.len() - 1];
        for ((measure, output), &(window, place)) in instance.program.measures.iter().zip(&self.measures) {
            let reading = readings::Reading { measure, window, end, rtol: self.rtol, instance };
            let value = reading.check_window().and_then(|()| match place {
                Some(place) => reading.take(&self.tracked[place], &mut run.diagnostics),
                None => Ok(last_row[*output]),
            });
            // Adding zero turns −0 into 0.
            run.measures.push(value.map(|value| value + 0.0).map_err(|why| run.diagnostics.push(*why)).ok());
        }
    }

    /// Fits pieces between two fractions of the last step.
    fn fit<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        from: f64,
        to: f64,
        depth: u8,
    ) -> Result<(), Failure> {
        /// A step that is too short for the time to resolve may still be cut into this many parts.
        const PARTS: f64 = 64.0;
        let step = integrator.step;
        let times = [step.time(from), step.time(to)];
        let length = (to - from) * step.length;
        for (node, theta) in ChebyshevPiece::nodes(from, to).into_iter().chain([from, to]).enumerate() {
            integrator.load(instance, theta, Interpolant::Corrected);
            instance.evaluate_outputs(&mut self.outputs)?;
            for tracked in self.tracked.iter_mut().filter(|tracked| tracked.is_open) {
                (tracked.samples[node], tracked.noise) = (self.outputs[tracked.output], 0.0);
                tracked.trace.note(tracked.samples[node]);
            }
        }
        let is_ordinary = depth == DEPTH && length > NEAR_A_POLE * times[1];
        for tracked in self.tracked.iter_mut().filter(|tracked| tracked.is_open && is_ordinary) {
            tracked.usual_size = tracked.trace.size();
        }
        let is_fit = self.fits() || {
            self.find_noise(instance, integrator);
            self.fits()
        };
        // What is this narrow and does not fit is a jump, or a pole.
        let is_narrow = depth == 0 || (length < 8.0 * time_resolution(times[1]) && to - from < PARTS.recip());
        if !is_fit && !is_narrow && self.halvings_left > 0 {
            self.halvings_left -= 1;
            self.fit(instance, integrator, from, from.midpoint(to), depth - 1)?;
            return self.fit(instance, integrator, from.midpoint(to), to, depth - 1);
        }
        for tracked in self.tracked.iter_mut().filter(|tracked| tracked.is_open) {
            let (piece, error) = tracked.piece();
            if is_fit || error <= tracked.trace.tolerance(USABLE_FIT_ERROR) + tracked.noise {
                tracked.trace.add(piece, times, length);
                continue;
            }
            // A polynomial through a jump would ring, and make peaks that are not there.
            let mean = tracked.samples[..TERMS].iter().sum::<f64>() / TERMS as f64;
            tracked.trace.add(ChebyshevPiece::constant(0.0, 1.0, mean), times, length);
            tracked.misfit = tracked.misfit.max(if is_narrow { 0.0 } else { error });
            let size = largest(tracked.samples);
            let is_record = tracked.poles.last().is_none_or(|pole| size > pole.1);
            if length < NEAR_A_POLE * NEAR_A_POLE * times[1] && size > POLE_GROWTH * tracked.usual_size && is_record {
                tracked.poles.push((times[0], size));
            }
        }
        Ok(())
    }

    fn fits(&self) -> bool {
        self.tracked
            .iter()
            .filter(|output| output.is_open)
            .all(|output| output.piece().1 <= output.trace.tolerance(self.rtol.min(MAX_FIT_ERROR)) + output.noise)
    }

    /// Estimates each output's rounding error. Some outputs, such as the star point of a balanced load, are nothing
    /// else.
    fn find_noise<'p>(&mut self, instance: &mut ModelInstance<'p>, integrator: &Integrator<'p>) {
        const MARGIN: f64 = 4.0;
        let outputs = &instance.program.outputs;
        integrator.note_uncertainty(instance);
        instance.run_with_uncertainty(outputs);
        // Next to a pole, too, rounding is a large fraction of the value.
        for tracked in self.tracked.iter_mut().filter(|output| output.trace.size() <= POLE_GROWTH * output.usual_size) {
            tracked.noise = 0_f64.max(MARGIN * instance.error(outputs.results[tracked.output]));
        }
    }
}

/// Whether `time` is at or past `edge`, which a located switching may miss by rounding.
fn has_reached(time: f64, edge: f64) -> bool {
    edge.is_finite() && time >= edge - 8.0 * time_resolution(edge)
}

impl TrackedOutput {
    fn new(output: usize, Window { from, to, .. }: Window, before_start: f64, impulses: Impulses) -> Self {
        Self {
            output,
            from,
            to,
            is_open: false,
            trace: Trace::default(),
            before: Some(before_start).filter(|value| value.is_finite()),
            latest: vec![],
            samples: [0.0; TERMS + 2],
            misfit: 0.0,
            usual_size: 0.0,
            poles: vec![],
            noise: 0.0,
            impulses,
            has_counted_impulses: false,
            first_impulse: None,
        }
    }

    /// A jump at the window's start is within it, and one at its end is not.
    fn holds(&self, time: f64) -> bool {
        has_reached(time, self.from) && !has_reached(time, self.to)
    }

    /// The piece through the samples, on the interval from 0 to 1, and its error. The samples at the ends reveal a
    /// corner beyond the last node.
    fn piece(&self) -> (ChebyshevPiece, f64) {
        let piece = ChebyshevPiece::through(0.0, 1.0, std::array::from_fn(|node| self.samples[node]));
        let misses = [0.0, 1.0].into_iter().zip(&self.samples[TERMS..]).map(|(end, y)| (piece.value(end) - y).abs());
        (piece, misses.fold(0.0, f64::max).max(0.1 * piece.error()))
    }

    /// The time of the first pole. A spike from almost zero, such as the foot of a pulse, stays far below the later
    /// values and is not one.
    fn first_pole(&self) -> Option<f64> {
        self.poles.last().filter(|highest| 2.0 * highest.1 > self.trace.size())?;
        self.poles.iter().find(|pole| POLE_GROWTH * pole.1 > self.trace.size()).map(|pole| pole.0)
    }
}
