//! Delays, by the method of steps: no step is longer than a delay, so all that it reads is already known.

use halfarrow_core::system::Delay;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use super::instant::no_value;
use crate::instance::ModelInstance;
use crate::instance::history::History;
use crate::instance::switching::time_resolution;
use crate::numeric::chebyshev::{ChebyshevPiece, TERMS};
use crate::numeric::{at_time, rounded};
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Settings};

/// A step is halved at most this often where an input is not smooth within it.
const MAX_SPLITS: usize = 40;
/// A step is at most the delay divided by this, since a solver may stretch it slightly to reach the end of its segment.
const SLACK: f64 = 1.002;
/// A history's pieces join only to within its tolerance, so a step may ignore any feature under this many tolerances.
const SEAM_TOLERANCES: f64 = 10.0;
/// A fixed step may exceed a delay by this fraction, which is rounding.
const STEP_ROUNDING: f64 = 1e-9;
/// A history's piece is not halved once it is this fraction of the step.
const MIN_PIECE_OF_STEP: f64 = 1e-4;
/// Nor is it halved once it is this fraction of the time.
const MIN_PIECE_OF_TIME: f64 = 1e-10;
/// The input has jumped if it changes by this many tolerances in an instant.
const JUMP_TOLERANCES: f64 = 10.0;

/// The same slack as [`SLACK`] for a delay that varies, and so may shrink faster than it has done.
const VARYING_SLACK: f64 = 2.0;
/// A varying delay has vanished at this fraction of its longest time, and the steps then shrink no further.
const VANISHED: f64 = 1e-4;
/// The same as a fraction of the run, while it has been zero throughout.
const VANISHED_OF_RUN: f64 = 1e-5;
/// A varying delay may fall below zero by this fraction of its longest time, which is the solver's error.
const NEGATIVE_ROUNDING: f64 = 1e-6;

/// Fills each history with its initial value.
pub fn start(instance: &mut ModelInstance) -> Result<(), Failure> {
    let delays = &instance.program.delays;
    let times = instance.values(&delays.times);
    let initials = instance.values(&delays.initials);
    let system = instance.program.system;
    let varies = |delay: &Delay| system.arena.varies(delay.time);
    let reads_varying_delay = |delay: &Delay| {
        let read = system.variables_read(&[delay.time]);
        system.delays.iter().any(|other| varies(other) && read.contains(&other.symbol))
    };
    for (index, &time) in times.iter().enumerate() {
        let name = name(instance, index);
        let delay = &system.delays[index];
        let (fault, hint) = match time {
            _ if varies(delay) && !delay.rates.is_empty() => {
                ("varies, and the model takes the rate of its output", "put a lag after the delay")
            }
            _ if varies(delay) && reads_varying_delay(delay) => {
                ("reads the output of a delay whose time varies", "put a lag or a sample between the two")
            }
            _ if varies(delay) => continue,
            0.0 if delays.can_be_zero[index] => continue,
            0.0 => ("cannot be zero here, since that changes the structure of the equations", "use its input instead"),
            1e-90..1e90 => continue,
            _ => ("must be a number, and not negative", "a delay gives what its input was before"),
        };
        let error = Diagnostic::error(Code::OutOfRange, format!("the time of the delay `{name}` {fault}"));
        return Err(error.naming([name]).at(["signals", name, "time"]).with_hint(hint).into());
    }
    let history = |index: usize| History::new(times[index], varies(&system.delays[index]), initials[index]);
    instance.histories = (0..times.len()).map(history).collect();
    instance.read_delays();
    Ok(())
}

/// Refuses a fixed step that is longer than a delay, since it would need values that are not known yet.
pub fn plan(instance: &mut ModelInstance, settings: &Settings) -> Result<(), Failure> {
    instance.histories.iter_mut().for_each(|history| history.stops_at_breakpoints = settings.locate_events);
    let step = settings.step.filter(|_| settings.solver.fixed_order().is_some()).unwrap_or(0.0);
    let is_short = |history: &History| history.time > 0.0 && history.time * (1.0 + STEP_ROUNDING) < step;
    let Some(index) = instance.histories.iter().position(is_short) else { return Ok(()) };
    let name = name(instance, index);
    let time = rounded(instance.histories[index].time, 6);
    let message = format!("the step of {} s is longer than the delay `{name}`", rounded(step, 6));
    let error = Diagnostic::error(Code::OutOfRange, message).naming([name]).at(["signals", name, "time"]);
    Err(error.with_hint(text!["use a ", OptionId::Step, format!(" of {time} s or less")]).into())
}

pub fn longest_step(instance: &ModelInstance) -> f64 {
    active(instance)
        .filter(|history| history.varying.is_none())
        .map(|history| history.time / SLACK)
        .fold(f64::INFINITY, f64::min)
}

/// The delay that holds the steps down to `step`, if one does.
pub fn limiting<'p>(instance: &ModelInstance<'p>, step: f64) -> Option<&'p str> {
    instance.histories.iter().position(|history| history.time / SLACK == step).map(|index| name(instance, index))
}

/// Shortens the next step if need be. Error control samples a step only at its stages, and a brief pulse could leave a
/// delay between two of them.
#[inline]
pub fn limit_next_step(
    instance: &ModelInstance,
    integrator: &mut Integrator,
    [now, span]: [f64; 2],
    settings: &Settings,
) {
    for history in active(instance).filter(|_| settings.solver.fixed_order().is_none()) {
        let speed = history.varying.as_ref().map_or(1.0, |varying| varying.speed.max(1.0));
        let wanted = speed * integrator.next_step();
        let mut length = history.resolving_step(now, wanted, SEAM_TOLERANCES * tolerance(settings.rtol)) / speed;
        if let Some(varying) = &history.varying {
            let least = if varying.longest > 0.0 { VANISHED * varying.longest } else { VANISHED_OF_RUN * span };
            length = length.min((history.time / (VARYING_SLACK * speed)).max(least));
        }
        integrator.shorten_next_step(length.max(time_resolution(now)));
    }
}

/// Checks the varying delays over the last step, as far as `end_theta`. Returns the fraction of the step at which one of
/// them first reads a breakpoint.
#[cold]
pub fn follow_varying<'p>(
    instance: &mut ModelInstance<'p>,
    integrator: &mut Integrator<'p>,
    end_theta: f64,
) -> Result<Option<f64>, Failure> {
    /// The step is searched in this many parts, since the time that is read may turn back within it.
    const PARTS: u8 = 4;
    let step = integrator.step;
    let mut has_left = |instance: &mut ModelInstance<'p>, theta: f64| {
        integrator.load(instance, theta, Interpolant::Plain);
        instance
            .histories
            .iter()
            .any(|history| history.stops_at_breakpoints && history.has_left_segment(instance.time()))
    };
    has_left(instance, 0.0);
    let before = Vec::from_iter(instance.histories.iter().map(|history| history.time));
    let part = |index: u8| end_theta * f64::from(index) / f64::from(PARTS);
    let crossing = (1..=PARTS).find(|&index| has_left(instance, part(index))).map(|index| {
        let (mut within, mut beyond) = (part(index - 1), part(index));
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = within.midpoint(beyond);
            *(if has_left(instance, middle) { &mut beyond } else { &mut within }) = middle;
        }
        has_left(instance, beyond);
        beyond
    });
    let elapsed = instance.time() - step.from;
    for (index, before) in before.into_iter().enumerate() {
        let History { time, varying: Some(varying), .. } = &mut instance.histories[index] else { continue };
        if time.is_nan() || *time < -NEGATIVE_ROUNDING * varying.longest {
            let (value, name) = (rounded(*time, 6), name(instance, index));
            let message = format!("at {}, the time of the delay `{name}` is {value} s", at_time(instance.time()));
            let error = Diagnostic::error(Code::OutOfRange, message).naming([name]).at(["signals", name, "time"]);
            return Err(error
                .with_hint("a delay gives what its input was before, so keep its time from falling below zero")
                .into());
        }
        varying.longest = varying.longest.max(if time.is_finite() { *time } else { 0.0 });
        // Only while it reads the run itself can it pass over anything.
        let speed = (1.0 - (*time - before) / elapsed).abs();
        varying.speed = if speed.is_finite() && before <= step.from { speed } else { 1.0 };
    }
    Ok(crossing)
}

/// Adds a step, as far as `until`, to the histories.
#[inline]
pub fn remember<'p>(
    instance: &mut ModelInstance<'p>,
    integrator: &mut Integrator<'p>,
    until: f64,
    settings: &Settings,
) -> Result<(), Failure> {
    let step = integrator.step;
    if active(instance).next().is_none() || until <= step.from {
        return Ok(());
    }
    instance.histories.iter_mut().for_each(|history| history.forget(step.from));
    let count = instance.histories.len();
    let mut readings = vec![0.0; TERMS * count];
    let mut spans = vec![(step.from, until)];
    let mut splits = 0;
    while let Some((from, to)) = spans.pop() {
        for (time, inputs) in ChebyshevPiece::nodes(from, to).into_iter().zip(readings.chunks_mut(count)) {
            integrator.load(instance, step.theta(time), Interpolant::Corrected);
            instance.evaluate(&instance.program.delays.inputs, inputs);
            for (history, input) in instance.histories.iter_mut().zip(inputs).filter(|pair| pair.1.is_finite()) {
                history.peak = history.peak.max(input.abs());
            }
        }
        let piece = |index: usize| {
            ChebyshevPiece::through(from, to, std::array::from_fn(|node| readings[node * count + index]))
        };
        let pieces: Vec<ChebyshevPiece> = (0..count).map(piece).collect();
        let is_smooth = |(piece, history): (&ChebyshevPiece, &History)| {
            piece.size().is_finite() && piece.error() <= history.allowed_error(piece, tolerance(settings.rtol))
        };
        let has_room =
            splits < MAX_SPLITS && to - from > (MIN_PIECE_OF_STEP * (until - step.from)).max(MIN_PIECE_OF_TIME * to);
        if has_room && !pieces.iter().zip(&instance.histories).all(is_smooth) {
            spans.extend([(0.5 * (from + to), to), (from, 0.5 * (from + to))]);
            splits += 1;
            continue;
        }
        if let Some(name) = pieces.iter().position(|piece| !piece.size().is_finite()).map(|at| name(instance, at)) {
            return Err(no_value(to, &format!("the input of `{name}`"), name));
        }
        instance.histories.iter_mut().zip(pieces).for_each(|(history, piece)| history.extend(piece));
    }
    Ok(())
}

/// Removes the breakpoints that are due at the delays' outputs, and returns the lowest generation among them.
pub fn pass_breakpoints(instance: &mut ModelInstance, clock: f64) -> Option<u8> {
    let now = instance.time();
    let pass = |history: &mut History| history.pass_breakpoints(if history.varying.is_some() { now } else { clock });
    let youngest = instance.histories.iter_mut().filter_map(pass).min();
    instance.read_delays();
    youngest
}

/// Reads the varying delays again within an instant, in which their times may jump. Returns whether an output changed.
#[cold]
pub fn reread_varying(instance: &mut ModelInstance) -> bool {
    let outputs = |instance: &ModelInstance| {
        Vec::from_iter(instance.program.delays.slots.iter().map(|slots| instance.get(slots[0]).to_bits()))
    };
    let before = outputs(instance);
    instance.read_delays();
    pass_breakpoints(instance, f64::NEG_INFINITY);
    before != outputs(instance)
}

/// Records a breakpoint in the histories at the end of an event instant. A jump is always tracked. Any other breakpoint
/// gets smoother with each pass through a delay, and is left to the error control once it is too smooth to affect the
/// solvers.
pub fn mark_breakpoints(instance: &mut ModelInstance, generation: u8, rtol: f64) {
    if instance.histories.is_empty() {
        return;
    }
    // With several delays, the number of breakpoints multiplies in each generation.
    let oldest = if instance.histories.len() <= 3 { 3 } else { 1 };
    let inputs = instance.values(&instance.program.delays.inputs);
    let now = instance.time();
    for (history, input) in instance.histories.iter_mut().zip(inputs).filter(|(history, _)| history.is_active()) {
        if (input - history.latest()).abs() > JUMP_TOLERANCES * tolerance(rtol) * history.peak {
            history.mark_breakpoint(now, 0);
        } else if generation <= oldest {
            history.mark_breakpoint(now, generation);
        }
    }
}

/// The tolerance of the histories. A tighter one would only fit rounding noise.
fn tolerance(rtol: f64) -> f64 {
    rtol.max(1e-12)
}

fn active<'a>(instance: &'a ModelInstance) -> impl Iterator<Item = &'a History> {
    instance.histories.iter().filter(|history| history.is_active())
}

fn name<'p>(instance: &ModelInstance<'p>, index: usize) -> &'p str {
    &instance.program.graph[instance.program.system.delays[index].signal].name
}
