//! The options of every job, by id.

use serde::{Deserialize, Serialize};

macro_rules! options {
    ($($(#[$doc:meta])* $variant:ident $name:literal),* $(,)?) => {
        /// Something that a user can set for a job: a flag on the command line, a control in the editor.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum OptionId { $($(#[$doc])* #[serde(rename = $name)] $variant),* }

        impl OptionId {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

options! {
    // Every job
    /// A value in place of the model's, for one job.
    Set "set",
    /// The whole result, for a program to read.
    Json "json",
    Csv "csv",
    Latex "latex",
    OutFile "out_file",
    Plot "plot",
    Chart "chart",
    Input "input",
    Output "output",
    Explain "explain",
    // Equations and linear analysis
    OperatingPoint "at",
    /// That of the ideal switches.
    Mode "mode",
    /// The values that outputs are to have at the operating point.
    Want "want",
    /// Where a loop is opened.
    Cut "cut",
    States "states",
    Matrices "matrices",
    Characteristic "characteristic",
    StoredEnergy "energy",
    Keep "keep",
    Numbers "numbers",
    Routh "routh",
    PadeOrder "pade",
    Budget "budget",
    Impedance "impedance",
    Admittance "admittance",
    Form "form",
    Sensitivity "sensitivity",
    SamplingPeriod "sample",
    Frequencies "omega",
    // Runs
    Stop "stop",
    Points "points",
    From "from",
    /// Of the periodic state.
    Period "period",
    Solver "solver",
    Step "step",
    MaxStep "max_step",
    Rtol "rtol",
    Atol "atol",
    NoEvents "no_events",
    MaxSteps "max_steps",
    MaxEvents "max_events",
    Timing "timing",
    Measure "measure",
    // The energy audit
    AuditTolerance "audit_tolerance",
    Efficiency "efficiency",
    History "history",
    Between "between",
    Activity "activity",
    Methods "methods",
    Picture "picture",
    PictureTime "picture_time",
    // Studies and fits
    Vary "vary",
    Cases "cases",
    /// The scatter of each parameter in a Monte Carlo study.
    Tolerances "tolerances",
    Runs "runs",
    Seed "seed",
    Samples "samples",
    /// Those that a sensitivity study varies.
    Parameters "parameters",
    Free "free",
    Column "column",
    Ignore "ignore",
    Start "start",
    Validate "validate",
    Save "save",
    ComparisonTolerance "comparison_tolerance",
    // Other programs' formats
    Format "format",
    NumberBonds "number_bonds",
    Dialect "dialect",
}

/// What a text says of an option's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    None,
    /// The form of a value, such as `NAME`.
    Placeholder(String),
    /// As the user would type it in any front end.
    Value(String),
    Choice(Choice),
}

/// A value that is picked from a list, where front ends may word it differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    InitialPoint,
    SteadyPoint,
    PeriodicPoint,
    EnergyStates,
    PolesChart,
}

impl Choice {
    pub fn option(self) -> OptionId {
        match self {
            Self::InitialPoint | Self::SteadyPoint | Self::PeriodicPoint => OptionId::OperatingPoint,
            Self::EnergyStates => OptionId::States,
            Self::PolesChart => OptionId::Chart,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::InitialPoint => "initial",
            Self::SteadyPoint => "steady",
            Self::PeriodicPoint => "periodic",
            Self::EnergyStates => "energy",
            Self::PolesChart => "poles",
        }
    }
}
