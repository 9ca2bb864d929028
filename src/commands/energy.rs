use std::io::Write;

use halfarrow_sim::{parse_positive, parse_time};
use halfarrow_workbench::job::Readable;
use halfarrow_workbench::jobs::energy::{Energy, EnergyPicture};

use crate::flags::FLAGS;
use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::running::RunArguments;

/// Run the model, and show where the energy came from and went, and whether it balances
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow energy dc-motor --efficiency V b\n  \
                        halfarrow energy mass-spring-damper --solver euler --step 0.02\n  \
                        halfarrow energy quarter-car --between 0.2 1 --plot sankey.svg --picture sankey")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// The largest residual that passes, as a fraction of the largest swing in any element's energy
    #[arg(long, default_value = "0.001", value_parser = parse_positive, allow_hyphen_values = true)]
    tolerance: f64,
    /// Also give what went into TO over what came out of FROM
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set)]
    efficiency: Vec<String>,
    /// Give the totals and each element's energy at every row: as CSV in place of the table, or in the JSON
    #[arg(long)]
    history: bool,
    /// Also give where the energy came from and went between two times, which is what the Sankey diagram then shows
    #[arg(long, num_args = 2, value_names = ["T1", "T2"], value_parser = parse_time, action = clap::ArgAction::Set)]
    between: Vec<f64>,
    /// Also rank the stores and resistors by the integral of their absolute power
    #[arg(long)]
    activity: bool,
    /// Also run Euler's method, backward Euler, the trapezoid rule and rk4, at --step and at a quarter of it
    #[arg(long)]
    methods: bool,
    #[command(flatten)]
    plot: PlotArgument,
    /// What --plot draws; may be repeated [default: balance and sankey, and what other flags ask for]
    #[arg(long = "picture", value_name = "KIND", requires = "plot", ignore_case = true, value_delimiter = ',')]
    pictures: Vec<Kind>,
    /// The time of the picture of power [default: the end, or a livelier time if all is at rest by then]
    #[arg(long, value_name = "T", value_parser = parse_time, requires = "plot")]
    at: Option<f64>,
    #[command(flatten)]
    run: RunArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Stacked energy against energy supplied, and the residual
    Balance,
    /// From sources to stores and losses
    Sankey,
    /// The graph, with the power on each bond
    Power,
    /// The graph and a ranking, by the integral of absolute power
    Activity,
    /// The energy under each fixed-step method
    Methods,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let picture = |kind: &Kind| match kind {
        Kind::Balance => EnergyPicture::Balance,
        Kind::Sankey => EnergyPicture::Sankey,
        Kind::Power => EnergyPicture::Power,
        Kind::Activity => EnergyPicture::Activity,
        Kind::Methods => EnergyPicture::Methods,
    };
    let job = Energy {
        tolerance: Some(arguments.tolerance),
        efficiency: arguments.efficiency.try_into().ok(),
        history: arguments.history,
        between: arguments.between.try_into().ok(),
        activity: arguments.activity,
        methods: arguments.methods,
        pictures: arguments.pictures.iter().map(picture).collect(),
        power_at: arguments.at,
        draws: arguments.plot.is_given(),
        run: arguments.run.into(),
    };
    let mut model = arguments.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    arguments.plot.draw(&answer, &model, report)?;
    if !job.history || report.is_json() {
        return report.print(answer);
    }
    // The standard output stays one table.
    _ = write!(std::io::stderr(), "{}", answer.text(FLAGS));
    report.print_table(answer)
}
