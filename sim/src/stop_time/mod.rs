//! Chooses a stop time when none is given: long enough for the model to settle or become periodic.
//!
//! The eigenvalues at the start give a first guess, which is the answer for a simple linear model. Any other model is
//! checked by a trial run.

mod inputs;
mod preview;
mod settling;
mod switching;

use std::f64::consts::TAU;

use faer::c64;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use self::settling::SettlingDetector;
use self::switching::SwitchingDetector;
use crate::driver::free_run::{Inputs, free_run};
use crate::instance::ModelInstance;
use crate::numeric::{largest, spectrum};
use crate::{Failure, motion};

/// For a model in which nothing sets a time, such as a mass under a constant force.
const DEFAULT_STOP: f64 = 10.0;
/// Stop times are these, times a power of ten.
const ROUND_DIGITS: [f64; 8] = [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0];
/// The periods of an oscillation that a run shows.
const PERIODS: f64 = 5.0;
/// The periods of a sampler that a run shows.
const SAMPLES: f64 = 20.0;
/// If only the next edge of a repeating waveform is known, the run lasts this many times as long.
const EDGES: f64 = 4.0;
/// A transient takes about this many passes through a delay to die down.
const DELAY_PASSES: f64 = 10.0;
/// A run goes on after its last edge or event for at least this fraction of the time before it.
const TAIL_FRACTION: f64 = 0.25;
/// A mode whose real part is under this fraction of its magnitude is undamped.
const UNDAMPED: f64 = 1e-9;

/// When a transient counts as having died down.
#[derive(Clone, Copy)]
struct SettlingCriterion {
    time_constants: f64,
    /// The first guess spans no more periods of a mode than this.
    most_periods: f64,
    /// The fraction of its range by which a variable may still move. It is a little more than `time_constants` leave.
    remainder: f64,
    /// The tolerance of the trial run, whose error must be well under the remainder.
    rtol: f64,
}

const FOR_PLOTS: SettlingCriterion =
    SettlingCriterion { time_constants: 6.0, most_periods: 30.0, remainder: 4e-3, rtol: 1e-7 };
/// For a final value that a change is measured against.
const FOR_MEASURES: SettlingCriterion =
    SettlingCriterion { time_constants: 16.0, most_periods: 1000.0, remainder: 1e-6, rtol: 1e-9 };

/// On entry the instance holds the values from just before t = 0. If the model neither settles nor repeats, a warning
/// says so.
pub fn choose_stop(
    instance: &ModelInstance,
    must_settle: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<f64, Failure> {
    let program = instance.program;
    let criterion = if must_settle { FOR_MEASURES } else { FOR_PLOTS };
    let (outcome, first_guess, reached, (stop, unsettled)) = if program.system.has_switches {
        let mut detector = SwitchingDetector::new(program, criterion);
        (free_run(instance, Inputs::Moving, criterion.rtol, &mut detector), 0.0, detector.time(), detector.choice())
    } else {
        let mut detector = SettlingDetector::new(program, criterion);
        let outcome = free_run(instance, Inputs::Moving, criterion.rtol, &mut detector);
        (outcome, detector.first_guess, detector.time(), detector.choice())
    };
    match &outcome {
        Ok(Some(stopped)) => return Ok(round_up(stopped * (1.0 + criterion.remainder)).max(first_guess)),
        Err(fault) if program.remedy_for(fault).is_some() => return Err(fault.clone()),
        _ => {}
    }
    // If the trial run failed, the real run reports that, provided it gets so far.
    warnings.extend(unsettled.filter(|_| outcome.is_ok() || reached >= stop).map(|states| {
        let names = match &states[..] {
            [] => "the model".into(),
            _ => listed(states.iter().map(|&state| program.state_name(state))),
        };
        let message = format!("{names} did not settle or repeat in a trial run, so the run stops at a chosen time");
        let warning = Diagnostic::warning(Code::NoSteadyState, message)
            .with_hint(text!["give a stop time with ", OptionId::Stop]);
        warning.naming(states.iter().filter_map(|&state| program.owner(state)))
    }));
    Ok(stop)
}

/// Whether this is the warning of [`choose_stop`].
pub fn is_unsettled(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == Code::NoSteadyState && !diagnostic.is_error()
}

struct Guess {
    stop: f64,
    /// Whether the model is known to have settled by then.
    is_sure: bool,
    /// Whether it is known to be periodic by then, though it may have too many cycles for a trial run.
    will_repeat: bool,
}

/// Long enough for the slowest mode at the start to settle after the last known edge, or for several periods of what
/// does not settle. On entry the instance holds the start.
fn first_guess(instance: &mut ModelInstance, criterion: SettlingCriterion) -> Guess {
    let program = instance.program;
    let mut jacobian = vec![0.0; program.jacobian.pattern.columns.len()];
    instance.jacobian(&program.jacobian, &mut jacobian);
    let modes = spectrum::modes(&program.jacobian.pattern, &jacobian);
    let settling = largest(modes.iter().map(|mode| {
        if mode.re.abs() < UNDAMPED * mode.norm() {
            return PERIODS * TAU / mode.norm();
        }
        let SettlingCriterion { time_constants, most_periods, .. } = if mode.re < 0.0 { criterion } else { FOR_PLOTS };
        (time_constants / mode.re.abs()).min(most_periods * TAU / mode.im.abs())
    }));
    let repeating = repeating_span(instance);
    let last_edge = largest(instance.edges().map(|(time, repeats)| if repeats { EDGES * time } else { time }));
    let lag: f64 = instance.histories.iter().map(|history| history.time).sum();
    let wanted = (last_edge + DELAY_PASSES * lag + settling.max(TAIL_FRACTION * last_edge)).max(repeating);
    // The limits are inside those on times in the settings, to leave room for the trial run.
    let stop = if (1e-80..1e80).contains(&wanted) { round_up(wanted) } else { DEFAULT_STOP };
    let dies_down = motion::is_linear(program) && has_decayed_by(instance, &modes, settling, criterion);
    let is_sure = dies_down && inputs::are_constant(&mut instance.clone(), last_edge, stop);
    let will_repeat = dies_down && !is_sure && inputs::repeat(&mut instance.clone(), last_edge);
    Guess { stop, is_sure, will_repeat }
}

/// Long enough to show the sines and the samplers.
fn repeating_span(instance: &mut ModelInstance) -> f64 {
    let program = instance.program;
    let mut spans =
        Vec::from_iter(instance.values(&program.frequencies).iter().map(|frequency| PERIODS * TAU / frequency));
    for group in &program.discrete.samples {
        spans.extend(instance.values(&group.periods).iter().map(|period| SAMPLES * period));
    }
    largest(spans.into_iter().filter(|span| span.is_finite()))
}

/// Whether every state of a linear model has died down after `settling`.
fn has_decayed_by(instance: &ModelInstance, modes: &[c64], settling: f64, criterion: SettlingCriterion) -> bool {
    /// Two equal lags in series leave 2 % after six time constants, and more of them leave far more.
    const MAX_SLOW_LAGS: usize = 2;
    /// With more states, `modes` has only estimates of the fastest and slowest, and a trial run would cost more than
    /// the run itself.
    const MAX_STATES: usize = 64;
    let program = instance.program;
    let moving = motion::output_only_integrals(program, &program.jacobian.pattern)
        .iter()
        .filter(|&&is_output_only| !is_output_only)
        .count();
    let decays = |mode: &c64| -mode.re * settling / criterion.time_constants;
    let slow_lags = modes.iter().filter(|mode| mode.im >= 0.0 && decays(mode) < 2.0).count();
    program.system.order > MAX_STATES
        || (modes.len() == moving
            && slow_lags <= MAX_SLOW_LAGS
            && modes.iter().all(|mode| decays(mode) > 1.0 - UNDAMPED))
}

/// The first round time that is not short of `time` by more than rounding in the modes.
fn round_up(time: f64) -> f64 {
    let decade = time.log10().floor();
    let digits = ROUND_DIGITS.into_iter().find(|digits| digits * 10_f64.powf(decade) >= 0.999 * time);
    format!("{}e{decade}", digits.unwrap_or(10.0)).parse().unwrap_or(time)
}
