use std::io::Write;

use halfarrow_analysis::frequency::{Sample, frequency_response};
use halfarrow_analysis::linear::SYMBOLIC_BUDGET;
use halfarrow_draw::chart::{bode_chart, end_units, margin_chart, nyquist_chart};
use halfarrow_sim::parse_frequency;
use halfarrow_symbolic::normal_name;

use crate::load::{ModelArgument, Solved, solve};
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Give the frequency response, with its peak, bandwidth, and gain and phase margins
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow bode dc-motor --input V --output speed --plot bode.svg\n  \
                        halfarrow bode dc-motor --input V --output speed --omega 10 --omega 50Hz")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A source, or an entry of `inputs`; the others are set to zero
    #[arg(long, value_name = "U")]
    input: String,
    /// A variable, a signal or a linear expression of them
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: String,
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

pub fn run(
    Arguments { model, input, output, omega, view, plot, chart, budget }: Arguments,
    report: &mut Report,
) -> Outcome {
    let model = model.load(report)?;
    let Solved { graph, system, units, .. } = solve(&model, std::slice::from_ref(&output), report)?;
    let system = view.system(&graph, system, report)?;
    let response = frequency_response(&graph, &system, &normal_name(input.trim()), &output, budget)?;
    let features = response.features()?;
    let sweep = response.sweep()?;
    let samples = match omega[..] {
        [] if report.is_json() => sweep.clone(),
        [] => response.at(&round_frequencies(&sweep))?.into_iter().filter(|at| at.magnitude().is_finite()).collect(),
        _ => response.at(&omega)?,
    };
    report.add(response.warnings(&samples));
    plot.write(&model, report, |title| {
        let units = end_units(&graph, &units, &response.input);
        let units = units.each_ref().map(Option::as_deref);
        Ok(match chart {
            Kind::Bode => bode_chart(title, &response, &features, &sweep, units),
            Kind::Margins => margin_chart(title, &response, &features, &sweep, units),
            Kind::Nyquist => nyquist_chart(title, &response, &features, &response.widest_sweep()?, units),
        })
    })?;
    if report.is_json() {
        return Ok(response.json(&features, &samples).iter().try_for_each(|(key, value)| report.field(key, value))?);
    }
    Ok(write!(report, "{}", response.text(&features, &samples))?)
}

/// Few enough for a table: 1, 2 and 5 in each decade of the sweep, or over many decades only their ends.
fn round_frequencies(sweep: &[Sample]) -> Vec<f64> {
    let [low, high] = [sweep.first(), sweep.last()].map(|end| end.map_or(0.0, |end| end.omega.log10()));
    let digits: &[f64] = if high - low > 8.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let decade = |power: i32| digits.iter().map(move |digit| digit * 10_f64.powi(power));
    (low.round() as i32..=high.round() as i32).flat_map(decade).filter(|omega| omega.log10() < high + 0.01).collect()
}
