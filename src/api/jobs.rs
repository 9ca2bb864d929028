//! What can be asked of a [`CompiledModel`](crate::CompiledModel): one request for each command, with a field for each flag.
//!
//! Requests gain fields, so end each with `..Default::default()`. They can be serialised.
//!
//! | request | record | text | CSV | plot |
//! | --- | --- | --- | --- | --- |
//! | [`Check`] | [`CheckRecord`](crate::records::CheckRecord) | yes | | |
//! | [`Equations`] | [`EquationsRecord`](crate::records::EquationsRecord) | yes | | |
//! | [`Transfer`] | [`TransferRecord`](crate::records::TransferRecord) | yes | | yes |
//! | [`Linearize`] | [`Linearization`](crate::records::Linearization) | yes | | |
//! | [`Bode`] | [`FrequencyResponse`](crate::records::FrequencyResponse) | yes | | yes |
//! | [`Simulate`] | [`SimulateRecord`](crate::records::SimulateRecord) | | yes | yes |
//! | [`Energy`] | [`EnergyRecord`](crate::records::EnergyRecord) | yes | yes | yes |
//! | [`Methods`] | a list of [`MethodRecord`](crate::records::MethodRecord) | yes | | yes |
//! | [`Converge`] | [`ConvergeRecord`](crate::records::ConvergeRecord) | yes | | |
//! | [`Sweep`] | [`SweepRecord`](crate::records::SweepRecord) | | yes | yes |
//! | [`MonteCarlo`] | [`MonteCarloRecord`](crate::records::MonteCarloRecord) | yes | yes | yes |
//! | [`Sensitivity`] | [`SensitivityRecord`](crate::records::SensitivityRecord) | yes | yes | |
//! | [`Fit`] | [`FitRecord`](crate::records::FitRecord) | yes | yes | yes |
//! | [`Compare`] | [`CompareRecord`](crate::records::CompareRecord) | yes | yes | |
//! | [`Report`], [`Export`] | [`Exported`](crate::records::Exported) | | | |

pub use halfarrow_analysis::transfer::Form;
pub use halfarrow_core::system::{At, States};
pub use halfarrow_draw::chart::TransferPanel;
pub use halfarrow_draw::picture::Format;
pub use halfarrow_exchange::export::Target;
pub use halfarrow_exchange::import::Dialect;
pub use halfarrow_sim::{Solver, StartFrom};
pub use halfarrow_workbench::job::{Answer, Drawable, Job, Progress, Readable, Tabular};
pub use halfarrow_workbench::jobs::Measure;
pub use halfarrow_workbench::jobs::bode::{Bode, BodeChart, Frequencies};
pub use halfarrow_workbench::jobs::check::Check;
pub use halfarrow_workbench::jobs::compare::{Candidate, Compare};
pub use halfarrow_workbench::jobs::converge::Converge;
pub use halfarrow_workbench::jobs::energy::{Energy, EnergyPicture};
pub use halfarrow_workbench::jobs::equations::Equations;
pub use halfarrow_workbench::jobs::export::Export;
pub use halfarrow_workbench::jobs::fit::{Fit, Free};
pub use halfarrow_workbench::jobs::linearize::Linearize;
pub use halfarrow_workbench::jobs::methods::Methods;
pub use halfarrow_workbench::jobs::monte_carlo::{MonteCarlo, Tolerance};
pub use halfarrow_workbench::jobs::sensitivity::Sensitivity;
pub use halfarrow_workbench::jobs::simulate::Simulate;
pub use halfarrow_workbench::jobs::sweep::{Range, Sweep};
pub use halfarrow_workbench::jobs::transfer::Transfer;
pub use halfarrow_workbench::options::{DataFile, Ends, Parsed, Symbols, View};
pub use halfarrow_workbench::report::Report;
