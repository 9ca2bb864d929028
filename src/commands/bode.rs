use halfarrow_analysis::linear::SYMBOLIC_BUDGET;
use halfarrow_sim::parse_frequency;
use halfarrow_workbench::jobs::bode::{Bode, BodeChart, Frequencies};
use halfarrow_workbench::options::Ends;

use crate::cutting::CutArguments;
use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Give the frequency response, with its peak and bandwidth, and the gain and phase margins of its loop
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow bode dc-motor --input V --output speed --plot bode.svg\n  \
                        halfarrow bode dc-motor --input V --output speed --omega 10 --omega 50Hz\n  \
                        halfarrow bode conveyor --cut torque --at steady")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A source, or an entry of `inputs`; the others are set to zero
    #[arg(long, value_name = "U", required_unless_present = "cut")]
    input: Option<String>,
    /// A variable, a signal or a linear expression of them
    #[arg(long, value_name = "Y", allow_hyphen_values = true, required_unless_present = "cut")]
    output: Option<String>,
    #[command(flatten)]
    cut: CutArguments,
    /// A frequency in rad/s, or with a unit as in 50Hz; may be repeated [default: a range that covers the poles and zeros]
    #[arg(long, value_name = "W", value_parser = parse_frequency, allow_hyphen_values = true)]
    omega: Vec<f64>,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    plot: PlotArgument,
    /// What --plot draws
    #[arg(long, default_value = "bode", requires = "plot", ignore_case = true)]
    chart: Kind,
    /// The most multiplications to spend on the matrices
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    budget: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Bode,
    Margins,
    Nyquist,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let one = arguments.input.zip(arguments.output).map(|(input, output)| Ends::One { input, output });
    let job = Bode {
        ends: arguments.cut.ends().or(one).unwrap_or_default(),
        frequencies: match arguments.omega[..] {
            [] if report.is_json() => Frequencies::Sweep,
            [] => Frequencies::Round,
            _ => Frequencies::At(arguments.omega),
        },
        view: arguments.view.into(),
        chart: match arguments.chart {
            Kind::Bode => BodeChart::Bode,
            Kind::Margins => BodeChart::Margins,
            Kind::Nyquist => BodeChart::Nyquist,
        },
        budget: Some(arguments.budget),
    };
    let mut model = arguments.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    arguments.plot.draw(&answer, &model, report)?;
    report.print(answer)
}
