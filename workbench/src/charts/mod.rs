//! Charts of runs, studies and fits.

mod family;
mod fit;
mod modes;
mod runs;
mod studies;
#[cfg(test)]
mod tests;

pub use family::{Abscissa, Family};
pub use fit::agreement_chart;
pub use runs::run_chart;
pub(crate) use runs::{against_time, caption};
pub use studies::{scatter_chart, sweep_chart};
