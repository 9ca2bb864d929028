//! Checks the range of each law that was inverted in closed form, since the inverse may be defined where the law has no
//! solution.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use crate::instance::ModelInstance;
use crate::numeric::at_time;
use crate::program::Program;

/// One range's margin over a run.
#[derive(Clone, Copy, Default)]
pub struct Excursion {
    peak: f64,
    deepest: f64,
    first_time: Option<f64>,
}

/// A margin that is negative by less than this fraction of its peak is the solver's error.
const NOISE: f64 = 1e-6;

/// Reads the margins at the loaded point.
#[inline]
pub fn watch(instance: &mut ModelInstance, excursions: &mut [Excursion]) {
    instance.run(&instance.program.ranges);
    for (excursion, margin) in excursions.iter_mut().zip(instance.results(&instance.program.ranges)) {
        excursion.peak = excursion.peak.max(margin.abs());
        if -margin > NOISE * excursion.peak {
            excursion.deepest = excursion.deepest.max(-margin);
            excursion.first_time.get_or_insert(instance.time());
        }
    }
}

pub fn warnings(program: &Program, excursions: &[Excursion]) -> Vec<Diagnostic> {
    let warnings = program.system.ranges().iter().zip(excursions).filter_map(|(range, excursion)| {
        let when = at_time(excursion.first_time.filter(|_| excursion.deepest > NOISE * excursion.peak)?);
        let message =
            format!("by {when}, the law of {} is asked for a value that it cannot give", listed(&range.owners));
        let hint = "write the law for both directions, as in `f = k*sign(e)*sqrt(abs(e))`";
        Some(Diagnostic::warning(Code::OutOfRange, message).naming(&range.owners).with_hint(hint))
    });
    warnings.collect()
}
