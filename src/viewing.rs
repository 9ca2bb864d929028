//! The flags that choose the states and the operating point of an analysis.

use halfarrow_core::system::{At, States};
use halfarrow_workbench::options::View;

#[derive(clap::Args)]
pub struct ViewArguments {
    /// Take small signals about the initial values, or about the steady state before t = 0
    #[arg(long, value_name = "POINT", ignore_case = true)]
    at: Option<Point>,
    /// The stores' states: displacements and momenta, or efforts and flows
    #[arg(long, ignore_case = true, default_value = "energy")]
    states: Variables,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Point {
    Initial,
    Steady,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Variables {
    Energy,
    Power,
}

impl From<ViewArguments> for View {
    fn from(flags: ViewArguments) -> Self {
        let at = flags.at.map(|point| match point {
            Point::Initial => At::Initial,
            Point::Steady => At::Steady,
        });
        let states = match flags.states {
            Variables::Energy => States::Energy,
            Variables::Power => States::Power,
        };
        Self { states, at }
    }
}
