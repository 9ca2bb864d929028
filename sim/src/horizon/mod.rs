//! Chooses a stop time where there is none: long enough for the model to settle or repeat itself.
//!
//! The modes at the start give a first guess, which is the answer for a plain linear model. Any other is run ahead.

mod future;
mod inputs;
mod scout;

use std::f64::consts::TAU;

use faer::c64;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use self::scout::Scout;
use crate::driver::coast::{Inputs, coast};
use crate::instance::ModelInstance;
use crate::motion;
use crate::numeric::{largest, spectrum};

/// For a model in which nothing sets a time, such as a mass under a constant force.
const ANY_STOP: f64 = 10.0;
/// Stop times are these, times a power of ten.
const ROUND: [f64; 8] = [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0];
/// What a run shows of something that repeats.
const PERIODS: f64 = 5.0;
const SAMPLES: f64 = 20.0;
/// For a waveform whose next edge is all that is known of its period.
const EDGES: f64 = 4.0;
/// A delay's echoes take about this many rounds to die down.
const ECHOES: f64 = 10.0;
/// A run goes on after its last edge or event for at least this part of the time before it.
const AFTERMATH: f64 = 0.25;
/// A mode whose real part is a smaller part of it than this is undamped.
const UNDAMPED: f64 = 1e-9;

/// How far a motion must have died down.
#[derive(Clone, Copy)]
struct Standard {
    time_constants: f64,
    /// The first guess spans no more periods of a mode than this.
    most_periods: f64,
    /// The part of its swing by which a variable may still move. It allows a little more than those time constants
    /// leave.
    remainder: f64,
    /// For the run ahead, whose error must be well under the remainder.
    rtol: f64,
}

const TO_THE_EYE: Standard = Standard { time_constants: 6.0, most_periods: 30.0, remainder: 4e-3, rtol: 1e-7 };
/// For a final value that a change is measured against.
const TO_MEASURE: Standard = Standard { time_constants: 16.0, most_periods: 1000.0, remainder: 1e-6, rtol: 1e-9 };

/// The instance holds the values from just before t = 0. If the model neither settles nor repeats, a warning says so.
pub fn choose_stop(instance: &ModelInstance, must_settle: bool, warnings: &mut Vec<Diagnostic>) -> f64 {
    let program = instance.program;
    let standard = if must_settle { TO_MEASURE } else { TO_THE_EYE };
    let mut scout = Scout::new(program, standard);
    let outcome = coast(instance, Inputs::Moving, standard.rtol, &mut scout);
    if let Ok(Some(stopped)) = outcome {
        return round_up(stopped * (1.0 + standard.remainder)).max(scout.first_guess);
    }
    let reached = scout.time();
    let (stop, restless) = scout.choice();
    // A failure is the run's to report, if it gets that far.
    warnings.extend(restless.filter(|_| outcome.is_ok() || reached >= stop).map(|states| {
        let names = match &states[..] {
            [] => "the model".into(),
            _ => listed(states.iter().map(|&state| program.state_name(state))),
        };
        let message = format!("{names} did not settle or repeat in a trial run, so the run stops at a chosen time");
        let warning = Diagnostic::warning(Code::NoSteadyState, message).with_hint("give a stop time with `--stop`");
        warning.naming(states.iter().filter_map(|&state| program.owner(state)))
    }));
    stop
}

/// Whether this is the warning of [`choose_stop`].
pub fn is_unsettled(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == Code::NoSteadyState && !diagnostic.is_error()
}

struct Guess {
    stop: f64,
    /// Whether the model is known to have settled by then.
    is_sure: bool,
    /// Whether it is known to repeat itself by then, though its cycles may be too many to follow.
    will_repeat: bool,
}

/// Long enough for the slowest mode at the start to settle after the last known edge, or for several periods of what
/// does not settle. The instance holds the start.
fn first_guess(instance: &mut ModelInstance, standard: Standard) -> Guess {
    let program = instance.program;
    let mut jacobian = vec![0.0; program.jacobian.pattern.columns.len()];
    instance.jacobian(&program.jacobian, &mut jacobian);
    let modes = spectrum::modes(&program.jacobian.pattern, &jacobian);
    let settling = largest(modes.iter().map(|mode| {
        if mode.re.abs() < UNDAMPED * mode.norm() {
            return PERIODS * TAU / mode.norm();
        }
        let Standard { time_constants, most_periods, .. } = if mode.re < 0.0 { standard } else { TO_THE_EYE };
        (time_constants / mode.re.abs()).min(most_periods * TAU / mode.im.abs())
    }));
    let mut spans =
        Vec::from_iter(instance.values(&program.frequencies).iter().map(|frequency| PERIODS * TAU / frequency));
    for group in &program.discrete.samples {
        spans.extend(instance.values(&group.periods).iter().map(|period| SAMPLES * period));
    }
    let repeating = largest(spans.into_iter().filter(|span| span.is_finite()));
    let last_edge = largest(instance.edges().map(|(time, repeats)| if repeats { EDGES * time } else { time }));
    let lag: f64 = instance.histories.iter().map(|history| history.time).sum();
    let wanted = (last_edge + ECHOES * lag + settling.max(AFTERMATH * last_edge)).max(repeating);
    // The range of the settings' own times, with room to run ahead.
    let stop = if (1e-80..1e80).contains(&wanted) { round_up(wanted) } else { ANY_STOP };
    let dies_down = motion::is_linear(program) && modes_tell_all(instance, &modes, settling, standard);
    let is_sure = dies_down && inputs::are_constant(&mut instance.clone(), last_edge, stop);
    let will_repeat = dies_down && !is_sure && inputs::repeat(&mut instance.clone(), last_edge);
    Guess { stop, is_sure, will_repeat }
}

/// Whether every state of a linear model has died down after `settling`.
fn modes_tell_all(instance: &ModelInstance, modes: &[c64], settling: f64, standard: Standard) -> bool {
    /// Two equal lags in a row leave 2 % after six time constants, and more of them leave far more.
    const MOST_SLOW_LAGS: usize = 2;
    /// Past this, `modes` only estimates the fastest and slowest, and running ahead would cost more than the run.
    const MOST_STATES: usize = 64;
    let program = instance.program;
    let moving = motion::idle_integrals(program, &program.jacobian.pattern).iter().filter(|&&is_idle| !is_idle).count();
    let decays = |mode: &c64| -mode.re * settling / standard.time_constants;
    let slow_lags = modes.iter().filter(|mode| mode.im >= 0.0 && decays(mode) < 2.0).count();
    program.system.order > MOST_STATES
        || (modes.len() == moving
            && slow_lags <= MOST_SLOW_LAGS
            && modes.iter().all(|mode| decays(mode) > 1.0 - UNDAMPED))
}

/// The first round time that is not short of `time` by more than rounding in the modes.
fn round_up(time: f64) -> f64 {
    let decade = time.log10().floor();
    let digits = ROUND.into_iter().find(|digits| digits * 10_f64.powf(decade) >= 0.999 * time);
    format!("{}e{decade}", digits.unwrap_or(10.0)).parse().unwrap_or(time)
}
