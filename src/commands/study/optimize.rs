use std::path::PathBuf;

use halfarrow_sim::study::Sense;
use halfarrow_workbench::jobs::Measure;
use halfarrow_workbench::jobs::optimize::{Bounds, Constraint, Optimize};

use super::StudyArguments;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::writing::save_with_values;

/// Find the values within bounds at which a measure is least or greatest, while others keep to their limits
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("objective").required(true),
    mut_arg("measures", |measures| measures.required(false).help("Another measure to give at the best values; may be repeated")),
    after_help = "Examples:\n  \
    halfarrow optimize mass-spring-damper --free b=1:40 --minimize \"settling_time(x)\" --stop 30\n  \
    halfarrow optimize mass-spring-damper --free b=1:40 --minimize \"rise_time(x)\" --subject-to \"overshoot(x) <= 5%\" --stop 30"
)]
pub struct Arguments {
    /// Parameters, constant inputs or numbers in blocks, each with its bounds; may be repeated
    #[arg(long, value_name = "NAME=LOW:HIGH", num_args = 1.., required = true)]
    free: Vec<Bounds>,
    /// The measure to make least
    #[arg(long, alias = "minimise", value_name = "M", group = "objective")]
    minimize: Option<Measure>,
    /// The measure to make greatest
    #[arg(long, alias = "maximise", value_name = "M", group = "objective")]
    maximize: Option<Measure>,
    /// A limit on a measure, such as "max(current) <= 5 A" or "final(speed) >= 90"; may be repeated
    #[arg(long = "subject-to", value_name = "M<=V")]
    constraints: Vec<Constraint>,
    #[command(flatten)]
    plot: PlotArgument,
    /// Also write a copy of the model with the best values, if they meet the constraints
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let Arguments { free, minimize, maximize, constraints, plot, save, study } = arguments;
    let job = Optimize {
        free,
        sense: if minimize.is_some() { Sense::Minimize } else { Sense::Maximize },
        objective: minimize.or(maximize),
        constraints,
        measures: study.measures,
        run: study.run.into(),
        draws: plot.is_given(),
    };
    let mut model = study.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    plot.draw(&answer, &model, report)?;
    if let Some(path) = save.filter(|_| answer.optimum.is_feasible) {
        save_with_values(model.model(), &answer.optimum.settings, &path, report)?;
    }
    report.print(answer)
}
