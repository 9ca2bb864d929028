//! Checks the settings, and chooses a stop time where there is none.

use std::f64::consts::TAU;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};

use crate::machine::Machine;
use crate::numeric::{largest, spectrum};
use crate::program::Program;
use crate::{Failure, Settings};

const MOST_VALUES: usize = 100_000_000;

pub fn check_settings(program: &Program, settings: &Settings) -> Result<(), Failure> {
    let refuse = |message: String| Err(Diagnostic::error(Code::Syntax, message).into());
    let numbers =
        [("stop", settings.stop), ("step", settings.step), ("max-step", settings.max_step), ("atol", settings.atol)];
    let by_state = settings.state_atol.iter().map(|pair| ("atol", Some(pair.1)));
    for (name, value) in numbers.into_iter().chain(by_state) {
        if let Some(value) = value.filter(|value| !(1e-90..=1e90).contains(value)) {
            return refuse(format!("`{name}` must be a positive number, from 1e-90 to 1e90, not {value:?}"));
        }
    }
    if !(1e-14..1.0).contains(&settings.rtol) {
        return refuse(format!("`rtol` must be at least 1e-14 and less than 1, not {:?}", settings.rtol));
    }
    if settings.points < 2 {
        return refuse("`points` must be at least 2, since a run has a row at each end".into());
    }
    if settings.solver.fixed_order().is_some() && settings.step.is_none() {
        let message = format!("`{}` takes steps of a fixed length, and none is given", settings.solver.name());
        return Err(Diagnostic::error(Code::MissingValue, message).with_hint("give one with `--step`").into());
    }
    let states = || (0..program.system.order).map(|state| program.state_name(state));
    if let Some((name, _)) = settings.state_atol.iter().find(|(name, _)| !states().any(|state| state == name)) {
        let error = Diagnostic::error(Code::UnknownName, format!("`atol` is given for `{name}`, which is not a state"));
        let hint = (program.system.order > 0).then(|| format!("the states are {}", listed(states())));
        return Err(Diagnostic { hint, ..error }.into());
    }
    let bonds = usize::from(settings.record_bonds) * 3 * program.graph.bonds.len();
    let accounts = usize::from(settings.audit) * (5 + program.graph.elements.len());
    let columns = 1 + program.output_names.len() + bonds + accounts;
    if columns.saturating_mul(settings.points) > MOST_VALUES {
        let message =
            format!("{} rows of {columns} values pass the limit of 100,000,000 values in one result", settings.points);
        return Err(Diagnostic::error(Code::Limit, message).with_hint("ask for fewer points or outputs").into());
    }
    Ok(())
}

/// Long enough for the slowest mode at the start to settle after the last known edge, or for several periods of what
/// does not settle. The machine holds the start.
pub fn choose_stop(machine: &mut Machine, sample_periods: &[f64], must_settle: bool) -> f64 {
    let program = machine.program;
    let mut jacobian = vec![0.0; program.jacobian.pattern.columns.len()];
    machine.jacobian(&program.jacobian, &mut jacobian);
    let modes = spectrum::modes(&program.jacobian.pattern, &jacobian);
    let settling = largest(modes.iter().map(|mode| match mode.re {
        rate if rate.abs() < 1e-9 * mode.norm() => 5.0 * TAU / mode.norm(),
        rate if must_settle && rate < 0.0 => (-16.0 / rate).min(1000.0 * TAU / mode.im.abs()),
        rate => (6.0 / rate.abs()).min(30.0 * TAU / mode.im.abs()),
    }));
    let periods = machine.values(&program.frequencies).into_iter().map(|frequency| 5.0 * TAU / frequency);
    let repeating =
        largest(periods.filter(|time| time.is_finite()).chain(sample_periods.iter().map(|period| 20.0 * period)));
    let last_edge = largest(machine.edges().iter().map(|&(time, repeats)| if repeats { 4.0 * time } else { time }));
    let lag: f64 = machine.histories.iter().map(|history| history.time).sum();
    let wanted = (last_edge + 10.0 * lag + settling.max(0.25 * last_edge)).max(repeating);
    if !(1e-80..1e80).contains(&wanted) {
        // Nothing in the model sets a time, as with a mass under a constant force.
        return 10.0;
    }
    let decade = wanted.log10().floor();
    let round =
        [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].into_iter().find(|step| step * 10_f64.powf(decade) >= 0.999 * wanted);
    format!("{}e{decade}", round.unwrap_or(10.0)).parse().unwrap_or(wanted)
}
