//! The answers to [jobs](crate::jobs) as plain values. Their fields are the keys of the command line's JSON, and they can be
//! read from that.

pub use halfarrow_analysis::explanation::{Doubt, Passivities};
pub use halfarrow_analysis::records::*;
pub use halfarrow_model::diagnostic::{Code, Severity};
pub use halfarrow_sim::fit::Estimate;
pub use halfarrow_sim::study::Influence;
pub use halfarrow_sim::{Balance, Firing, Level, OutputChange, Part, Stats};
pub use halfarrow_workbench::balance::{InstanceBalance, Role, Sankey, Stream};
pub use halfarrow_workbench::compare::Method;
pub use halfarrow_workbench::job::UsedSettings;
pub use halfarrow_workbench::jobs::check::{CheckRecord, PlacedStroke, StrokedBond, Structure};
pub use halfarrow_workbench::jobs::compare::{CompareRecord, Verdict};
pub use halfarrow_workbench::jobs::converge::ConvergeRecord;
pub use halfarrow_workbench::jobs::energy::{ElementEnergy, EnergyHistory, EnergyRecord};
pub use halfarrow_workbench::jobs::equations::{AppliedLaw, EquationsRecord, StateDerivation};
pub use halfarrow_workbench::jobs::export::Exported;
pub use halfarrow_workbench::jobs::fit::{FitRecord, Residuals};
pub use halfarrow_workbench::jobs::methods::MethodRecord;
pub use halfarrow_workbench::jobs::monte_carlo::{MonteCarloRecord, Scatter};
pub use halfarrow_workbench::jobs::sensitivity::{Ranking, SensitivityRecord};
pub use halfarrow_workbench::jobs::simulate::SimulateRecord;
pub use halfarrow_workbench::jobs::sweep::SweepRecord;
pub use halfarrow_workbench::jobs::transfer::TransferRecord;
pub use halfarrow_workbench::jobs::{Remark, StudyRun};
pub use halfarrow_workbench::teaching::StrokeRule;
