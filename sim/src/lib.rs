//! Internal to Halfarrow: simulation and the energy audit. This crate knows nothing of files or screens.

mod amounts;
mod audit;
mod converge;
mod driver;
pub mod fit;
mod instance;
mod measure;
mod methods;
mod motion;
mod numeric;
mod program;
mod reference_run;
mod run;
mod settings;
mod simulator;
mod solver;
mod steady;
mod stop_time;
pub mod study;

pub use amounts::{parse_duration, parse_frequency, parse_positive, parse_signed_time, parse_time};
pub use audit::{Account, Audit, Balance, Part};
pub use converge::{Convergence, Level, OutputChange};
use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::Diagnostic;
pub use measure::{Measure, Statistic};
pub use methods::{MethodComparison, Trial};
pub use numeric::{at_time, largest, rounded};
pub use program::Program;
pub use program::outputs::{default_outputs, output_units};
pub use reference_run::{Course, Extent, ReferenceRun, reference_run};
pub use run::{BondSeries, Firing, Run, Series, Stats};
pub use settings::{Settings, Solver, StartFrom};
pub use simulator::{Checkpoint, CompiledModel, Probe, Simulator};
pub use steady::OperatingPoint;

/// Is told now and then what fraction of a run is done, and returns whether to go on.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> bool;

type Failure = Box<Diagnostic>;

/// One run. For many with other parameter values, compile a [`Program`] once.
pub fn simulate(graph: &Graph, system: &System, settings: &Settings, progress: Progress) -> Run {
    Program::compile(graph, system).run(settings, progress)
}
