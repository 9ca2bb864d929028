use std::path::PathBuf;

use halfarrow_exchange::saving::Kind;
use halfarrow_sim::fit::Reading;
use halfarrow_sim::parse_signed_time;
use halfarrow_workbench::job::Tabular;
use halfarrow_workbench::jobs::fit::{Fit, Free};

use crate::flags::FLAGS;
use crate::load::{ModelArgument, read_data};
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::running::RunArguments;
use crate::writing::{save_with_values, write_file};

/// Fit parameters to measured data, or compare the model with the data
#[derive(clap::Args)]
#[command(
    mut_arg("stop", |stop| stop.help("The time in the data at which the run stops [default: the last measured output]")),
    after_help = "Examples:\n  halfarrow fit mass-spring-damper bench.csv --free m b k=10:200 --plot fit.svg\n  \
                        halfarrow fit dc-motor log.csv --column speed=CH2 --free J --validate second.csv"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A file whose columns are named for t, inputs and outputs. The inputs are replayed, and the run ends at its last row
    data: PathBuf,
    /// Parameters to fit, from the model's values, each perhaps with one or both bounds; may be repeated
    #[arg(long, value_name = "NAME[=LOW:HIGH]", num_args = 1..)]
    free: Vec<Free>,
    /// The title or number of the column that holds t, an input or an output; may be repeated
    #[arg(long = "column", value_name = "NAME=COLUMN", value_parser = Reading::parse_column, allow_hyphen_values = true)]
    columns: Vec<(String, String)>,
    /// Leave a column out; may be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// The time in the data at which the run starts [default: the first row if an input is measured, and otherwise 0]
    #[arg(long, value_name = "T", value_parser = parse_signed_time, allow_hyphen_values = true)]
    start: Option<f64>,
    /// Also compare the fitted model with a second file
    #[arg(long, value_name = "DATA")]
    validate: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotArgument,
    /// Also write the data, the model and the residuals as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also write a copy of the model with the fitted values
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let mut model = arguments.model.load(report)?;
    report.stop_on_errors()?;
    let job = Fit {
        data: read_data(&arguments.data)?,
        free: arguments.free,
        columns: arguments.columns,
        ignored: arguments.ignore,
        start: arguments.start,
        validation: arguments.validate.as_deref().map(read_data).transpose()?,
        run: arguments.run.into(),
    };
    let answer = report.ask(&mut model, &job)?;
    arguments.plot.draw(&answer, &model, report)?;
    if let Some(path) = &arguments.csv {
        let mut bytes = Vec::new();
        answer.write_csv(&mut bytes, FLAGS)?;
        write_file(path, Kind::Table, Ok(bytes), report)?;
    }
    if let Some(path) = &arguments.save {
        save_with_values(model.model(), &answer.fit.settings(), path, report)?;
    }
    report.print(answer)
}
