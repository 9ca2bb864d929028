//! Linear analysis at the file's values: matrices, modes, poles and zeros, and responses to sines and steps.
//! The matrices stay exact fractions until a result is asked of them, and every result knows if it is in doubt.

pub(crate) mod division;
pub(crate) mod exponential;
mod factored;
pub(crate) mod float;
pub(crate) mod lu;
pub(crate) mod polynomial;
pub(crate) mod roots;
pub(crate) mod scalar;
mod step;
pub(crate) mod values;

pub use exponential::exponential;
pub use factored::Factored;
pub(crate) use factored::factor_channel;
use halfarrow_model::diagnostic::{Code, Diagnostic};
pub use num_complex::Complex64;
pub use step::{StepResponse, step_response};
pub(crate) use values::Failure;

/// By rows.
pub type Matrix = Vec<Vec<f64>>;

/// Results are promised to a millionth, and an estimate of an error may be ten times too low.
pub(crate) const DOUBTFUL: f64 = 1e-7;
/// In numbers, a longer approximant of a delay costs nothing in legibility. This one is right to a degree up to ωT = 4.
pub const PADE_ORDER: usize = 4;
/// The work on a dense matrix grows with the cube of its order.
pub(crate) const MAX_STATES: usize = 2000;

/// The warning for `what`, if its estimated relative error calls for one.
pub(crate) fn doubt(what: &str, error: f64) -> Option<Diagnostic> {
    (error > DOUBTFUL).then(|| {
        let digits = match -error.log10() {
            ..1.0 => "may be wrong altogether".into(),
            2.0.. => format!("may be right to only {} digits", (-error.log10()).floor()),
            _ => "may be right to only one digit".into(),
        };
        Diagnostic::warning(Code::IllConditioned, format!("rounding matters here: {what} {digits}")).with_hint(
            "look for values that nearly cancel, or in a large model for elements far faster or weaker than the rest",
        )
    })
}
