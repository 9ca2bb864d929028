//! Tracks the measured outputs along each step's interpolant, as Chebyshev pieces that are halved until they fit.

mod impulses;
mod trace;

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use self::impulses::Impulses;
use self::trace::Trace;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::measure::{Measure, Statistic};
use crate::numeric::chebyshev::{ChebyshevPiece, TERMS};
use crate::numeric::{at_time, largest, rounded};
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Run};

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
/// A measure gets a warning if a larger error than this was accepted.
const ROUGH_FIT_ERROR: f64 = 1e-4;

#[derive(Clone)]
pub struct MeasureTracker {
    tracked: Vec<TrackedOutput>,
    rtol: f64,
    halvings_left: usize,
    outputs: Vec<f64>,
}

#[derive(Clone)]
struct TrackedOutput {
    output: usize,
    trace: Trace,
    /// Its value just before the start, from which a change is counted.
    before: Option<f64>,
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
    pub fn new(instance: &mut ModelInstance, rtol: f64) -> Self {
        let program = instance.program;
        let outputs = instance.values(&instance.program.outputs);
        let follow = |output: usize| {
            let statistics = || program.measures.iter().filter(|pair| pair.1 == output).map(|pair| pair.0.statistic);
            statistics().any(|statistic| statistic != Statistic::Final).then(|| TrackedOutput {
                output,
                trace: Trace::new(statistics().any(Statistic::is_of_the_change)),
                before: Some(outputs[output]).filter(|value| value.is_finite()),
                samples: [0.0; TERMS + 2],
                misfit: 0.0,
                usual_size: 0.0,
                poles: vec![],
                noise: 0.0,
                impulses: Impulses::of(program.graph, program.system, &program.graph.outputs[output].formula),
                has_counted_impulses: false,
                first_impulse: None,
            })
        };
        Self {
            tracked: (0..program.graph.outputs.len()).filter_map(follow).collect(),
            rtol,
            halvings_left: MAX_SAVED,
            outputs,
        }
    }

    /// Final values need no following.
    pub fn samples_waveform(&self) -> bool {
        !self.tracked.is_empty()
    }

    /// An output's largest magnitude so far, if it is followed.
    pub fn size(&self, output: usize) -> f64 {
        self.tracked.iter().find(|tracked| tracked.output == output).map_or(0.0, |tracked| tracked.trace.size())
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
        self.fit(instance, integrator, 0.0, end_theta, DEPTH)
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
            if impulses.is_empty() {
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
        let program = instance.program;
        let has_switched = instance.stats.discontinuities > 0;
        let ends = |output: usize| [0, run.time.len() - 1].map(|row| run.outputs[output].values[row]);
        for tracked in &mut self.tracked {
            ends(tracked.output).into_iter().for_each(|value| tracked.trace.note(value));
        }
        let duration = run.time[run.time.len() - 1];
        for (measure, output) in &program.measures {
            let tracked = self.tracked.iter().find(|tracked| tracked.output == *output);
            if let Some(time) =
                tracked.and_then(TrackedOutput::first_pole).filter(|_| measure.statistic != Statistic::Final)
            {
                let name = quoted(measure);
                let output = excerpt(&measure.output);
                let when = at_time(time);
                let message = format!("{name} has no value: `{output}` grows without bound at {when}");
                run.diagnostics.push(Diagnostic::error(Code::NotFinite, message));
                run.measures.push(None);
                continue;
            }
            let [first, last] = ends(*output);
            let ends = [tracked.and_then(|tracked| tracked.before).unwrap_or(first), last];
            let value = tracked
                .map_or(Some(ends[1]), |output| output.trace.measure(measure.statistic, ends, duration, self.rtol));
            run.diagnostics.extend(match value {
                None => Some(no_change(measure, ends[0])),
                Some(value) if value.is_finite() => {
                    tracked.and_then(|output| output.doubt(measure, ends, duration, has_switched))
                }
                Some(_) => {
                    Some(Diagnostic::error(Code::NotFinite, format!("the sums for {} pass 1.8e308", quoted(measure))))
                }
            });
            // Adding zero turns −0 into 0.
            run.measures.push(value.filter(|value| value.is_finite()).map(|value| value + 0.0));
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
            for tracked in &mut self.tracked {
                (tracked.samples[node], tracked.noise) = (self.outputs[tracked.output], 0.0);
                tracked.trace.note(tracked.samples[node]);
            }
        }
        for tracked in self.tracked.iter_mut().filter(|_| depth == DEPTH && length > NEAR_A_POLE * times[1]) {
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
        for tracked in &mut self.tracked {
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

impl TrackedOutput {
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

    fn doubt(&self, measure: &Measure, ends: [f64; 2], duration: f64, has_switched: bool) -> Option<Diagnostic> {
        let name = quoted(measure);
        let output = excerpt(&measure.output);
        let is_counted =
            self.has_counted_impulses && matches!(measure.statistic, Statistic::Integral | Statistic::Mean);
        let (message, hint) = if measure.statistic == Statistic::Final {
            return None;
        } else if let Some(time) = self.first_impulse.filter(|_| !is_counted) {
            let message = format!("{name} leaves out the impulse that goes through `{output}` at {}", at_time(time));
            (message, "a resistance in its path, or a ramp in place of the step, makes it finite".into())
        } else if self.impulses.has_rate && has_switched {
            let message = format!("{name} leaves out the impulses of `der()`, if its argument jumps");
            (message, "the integral of `der(x)` with its impulses is the change in x".into())
        } else if self.misfit > self.trace.tolerance(ROUGH_FIT_ERROR) {
            let message =
                format!("{name} is rough: `{output}` changes faster than it can be followed within the steps");
            (message, text!["unless it is only rounding noise, use a shorter ", OptionId::MaxStep])
        } else if measure.statistic.is_of_the_change() && self.trace.settling_time(ends, 0.001) > 0.9 * duration {
            let message = format!(
                "{name} rests on the final value, but `{output}` has not settled to 0.1 % by the last tenth of the run"
            );
            (message, text!["use a later ", OptionId::Stop])
        } else {
            return None;
        };
        Some(Diagnostic::warning(Code::Approximate, message).with_hint(hint))
    }
}

fn no_change(measure: &Measure, first: f64) -> Diagnostic {
    let name = quoted(measure);
    let output = excerpt(&measure.output);
    let first = rounded(first, 6);
    Diagnostic::error(Code::NotFinite, format!("{name} has no meaning: `{output}` ends where it began, at {first}"))
        .with_hint("it measures the change from the first value to the final one. For a transient, use `max` or `min`")
}

fn quoted(measure: &Measure) -> String {
    format!("`{}`", excerpt(&measure.name))
}
