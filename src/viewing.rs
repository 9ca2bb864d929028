//! The flags that choose the states and the operating point of an analysis.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, States, System};
use halfarrow_workbench::small_signal::system_for_analysis;

use crate::report::{Outcome, Report};

#[derive(clap::Args)]
pub struct ViewArguments {
    /// Take small signals about the initial values, or about the steady state before t = 0
    #[arg(long, value_name = "POINT", ignore_case = true)]
    pub at: Option<Point>,
    /// The stores' states: displacements and momenta, or efforts and flows
    #[arg(long, ignore_case = true, default_value = "energy")]
    states: Variables,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Point {
    Initial,
    Steady,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Variables {
    Energy,
    Power,
}

impl ViewArguments {
    pub fn system(&self, graph: &Graph, system: System, report: &mut Report) -> Outcome<System> {
        let at = self.at.map(|point| match point {
            Point::Initial => At::Initial,
            Point::Steady => At::Steady,
        });
        let states = match self.states {
            Variables::Energy => States::Energy,
            Variables::Power => States::Power,
        };
        let (system, warnings) = system_for_analysis(graph, system, states, at)?;
        report.add(warnings);
        Ok(system)
    }
}
