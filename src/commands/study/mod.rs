//! The commands that run a model many times, and what they share.

pub mod monte_carlo;
pub mod optimize;
pub mod sensitivity;
pub mod sweep;

use halfarrow_workbench::jobs::Measure;

use crate::load::ModelArgument;
use crate::running::RunArguments;

#[derive(clap::Args)]
pub struct StudyArguments {
    #[command(flatten)]
    model: ModelArgument,
    /// final, max, min, ripple, mean, rms, integral, overshoot, rise_time, settling_time, harmonic, phase or thd of an
    /// expression, such as "max(C.e)" or "mean(C.e, from=2, to=4)"; may be repeated
    #[arg(long = "measure", value_name = "M", required = true)]
    measures: Vec<Measure>,
    #[command(flatten)]
    run: RunArguments,
}
