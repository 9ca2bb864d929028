//! One file for each job: its request, its answer, and the record that the answer gives.

pub mod bode;
pub mod candidates;
pub mod check;
pub mod compare;
pub mod converge;
pub mod energy;
pub mod equations;
pub mod export;
mod family;
pub mod fit;
pub mod import;
pub mod linearize;
pub mod locus;
pub mod mark;
pub mod methods;
pub mod monte_carlo;
pub mod optimize;
pub mod report;
mod running;
pub mod sensitivity;
pub mod simulate;
mod study;
pub mod sweep;
pub mod transfer;

pub use study::{Measure, Remark, StudyRun};

/// What can be asked of a compiled model: one request for each command, with a field for each flag.
///
/// Requests gain fields, so end each with `..Default::default()`. They can be serialised.
pub mod requests {
    pub use halfarrow_analysis::transfer::Form;
    pub use halfarrow_core::graph::LoopFunction;
    pub use halfarrow_core::system::{At, States};
    pub use halfarrow_draw::chart::TransferPanel;
    pub use halfarrow_draw::picture::Format;
    pub use halfarrow_exchange::export::Target;
    pub use halfarrow_exchange::import::Dialect;
    pub use halfarrow_sim::study::Sense;
    pub use halfarrow_sim::{Solver, StartFrom};

    pub use super::Measure;
    pub use super::bode::{Bode, BodeChart, Frequencies};
    pub use super::candidates::Candidate;
    pub use super::check::Check;
    pub use super::compare::Compare;
    pub use super::converge::Converge;
    pub use super::energy::{Energy, EnergyPicture};
    pub use super::equations::Equations;
    pub use super::export::Export;
    pub use super::fit::{Fit, Free};
    pub use super::linearize::Linearize;
    pub use super::locus::{Locus, Span};
    pub use super::mark::Mark;
    pub use super::methods::Methods;
    pub use super::monte_carlo::{MonteCarlo, Tolerance};
    pub use super::optimize::{Bounds, Constraint, Optimize};
    pub use super::report::Report;
    pub use super::sensitivity::Sensitivity;
    pub use super::simulate::Simulate;
    pub use super::sweep::{Range, Sweep};
    pub use super::transfer::Transfer;
    pub use crate::job::{Answer, Drawable, Job, Progress, Readable, Tabular};
    pub use crate::options::{DataFile, Ends, Parsed, Symbols, View};
}

/// The answers to jobs as plain values. Their fields are the keys of the command line's JSON, and they can be read from it.
pub mod records {
    pub use halfarrow_analysis::explanation::{Doubt, Passivities};
    pub use halfarrow_analysis::records::*;
    pub use halfarrow_model::diagnostic::{Code, Severity};
    pub use halfarrow_sim::fit::Estimate;
    pub use halfarrow_sim::study::Influence;
    pub use halfarrow_sim::{Balance, Firing, Level, OutputChange, Part, Stats};

    pub use super::check::{CheckRecord, PlacedStroke, StrokedBond, Structure};
    pub use super::compare::{CompareRecord, Verdict};
    pub use super::converge::ConvergeRecord;
    pub use super::energy::{ElementEnergy, EnergyHistory, EnergyRecord};
    pub use super::equations::{AppliedLaw, EquationsRecord, StateDerivation};
    pub use super::export::Exported;
    pub use super::fit::{FitRecord, Residuals};
    pub use super::mark::{MarkRecord, StudentMarks};
    pub use super::methods::MethodRecord;
    pub use super::monte_carlo::{MonteCarloRecord, Scatter};
    pub use super::optimize::OptimizeRecord;
    pub use super::sensitivity::{Ranking, SensitivityRecord};
    pub use super::simulate::SimulateRecord;
    pub use super::sweep::SweepRecord;
    pub use super::transfer::TransferRecord;
    pub use super::{Remark, StudyRun};
    pub use crate::assignment::Slip;
    pub use crate::balance::{InstanceBalance, Role, Sankey, Stream};
    pub use crate::compare::Method;
    pub use crate::job::UsedSettings;
    pub use crate::teaching::StrokeRule;
}
