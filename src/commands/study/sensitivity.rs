use std::io::Write;

use halfarrow_exchange::plain::{harmless, table};
use halfarrow_sim::study::{Influence, Label, Ranking, Sweep};
use serde_json::json;

use super::{Labelled, StudyArguments, shown, unit_of};
use crate::report::{Outcome, Report};

/// Rank the parameters by how many percent a measure changes for one percent of each
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    halfarrow sensitivity dc-motor --measure \"final(speed)\" --measure \"rise_time(speed)\"\n  \
    halfarrow sensitivity dc-motor --measure \"max(current)\" --parameter Ra --parameter La")]
pub struct Arguments {
    /// A parameter or constant input; may be repeated [default: all that are written as numbers]
    #[arg(long = "parameter", value_name = "NAME")]
    parameters: Vec<String>,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let mut prepared = arguments.study.prepare(report)?;
    let found = prepared.study(|study, progress| study.sensitivity(&arguments.parameters, progress))?;
    prepared.settings.rtol = found.rtol;
    prepared.record(&found.sweep, report)?;
    if report.is_json() {
        let rankings = found.rankings.iter().map(|own| json!({"value": own.value, "parameters": own.influences}));
        return Ok(report.field("measures", Labelled(&found.sweep.measures, &Vec::from_iter(rankings)))?);
    }
    let texts = found.sweep.measures.iter().zip(&found.rankings).map(|(label, own)| text(&found.sweep, label, own));
    Ok(write!(report, "{}", Vec::from_iter(texts).join("\n"))?)
}

fn text(sweep: &Sweep, measure: &Label, ranking: &Ranking) -> String {
    let name = harmless(&measure.name);
    let Some(value) = ranking.value else { return format!("{name} has no value\n") };
    let with_unit = |value, label| format!("{} {}", shown(Some(value), 6), unit_of(label)).trim_end().to_owned();
    let header = ["parameter", "value", "% per %", "slope", ""].map(String::from);
    let row = |own: &Influence| {
        let factor = sweep.cases.factors.iter().find(|factor| factor.name == own.name).unwrap_or(measure);
        // Beyond four decimals the solver's error would show.
        let relative = own.relative.map(|relative| (relative * 1e4).round() / 1e4 + 0.0);
        let slope = if relative == Some(0.0) { relative } else { own.slope };
        let relative = relative.map_or("none".into(), |relative| format!("{relative:7.4}"));
        let remark = if own.is_smooth { "" } else { "not smooth here" };
        [own.name.clone(), with_unit(own.value, factor), relative, shown(slope, 4), remark.into()]
    };
    let rows = Vec::from_iter([header].into_iter().chain(ranking.influences.iter().map(row)));
    format!("{name} = {}\n{}", with_unit(value, measure), table(&rows))
}
