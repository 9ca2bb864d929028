//! Checks the settings.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use crate::program::Program;
use crate::{Failure, Settings};

const MAX_VALUES: usize = 100_000_000;

pub fn check_settings(program: &Program, settings: &Settings) -> Result<(), Failure> {
    let refuse = |message: String| Err(Diagnostic::error(Code::Syntax, message).into());
    let numbers = [
        ("stop", settings.stop),
        ("step", settings.step),
        ("max-step", settings.max_step),
        ("atol", settings.atol),
        ("period", settings.period),
    ];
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
        return Err(Diagnostic::error(Code::MissingValue, message)
            .with_hint(text!["give one with ", OptionId::Step])
            .into());
    }
    let states = || (0..program.system.order).map(|state| program.state_name(state));
    if let Some((name, _)) = settings.state_atol.iter().find(|(name, _)| !states().any(|state| state == name)) {
        let error = Diagnostic::error(Code::UnknownName, format!("`atol` is given for `{name}`, which is not a state"));
        let hint = (program.system.order > 0).then(|| format!("the states are {}", listed(states())).into());
        return Err(Diagnostic { hint, ..error }.into());
    }
    let bonds = usize::from(settings.record_bonds) * 3 * program.graph.bonds.len();
    let accounts = usize::from(settings.audit) * (5 + program.graph.elements.len());
    let columns = 1 + program.output_names.len() + bonds + accounts;
    if columns.saturating_mul(settings.points) > MAX_VALUES {
        let message =
            format!("{} rows of {columns} values pass the limit of 100,000,000 values in one result", settings.points);
        return Err(Diagnostic::error(Code::Limit, message).with_hint("ask for fewer points or outputs").into());
    }
    Ok(())
}
