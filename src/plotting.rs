//! The `--plot` flag, and the charts that the commands write with it.

use std::borrow::Cow;
use std::path::PathBuf;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::graph::{Graph, InputId, Role, Term, Variable};
use halfarrow_core::model::Model;
use halfarrow_core::numeric::step_response;
use halfarrow_core::transfer::TransferFunction;
use halfarrow_core::units::Units;
use halfarrow_exchange::chart::{Chart, pole_zero_panel, step_panel};
use halfarrow_exchange::picture::Format;
use halfarrow_exchange::scene::Theme;
use halfarrow_sim::{Run, Settings};

use crate::load::Solved;
use crate::report::{Outcome, Report};

#[derive(clap::Args)]
pub struct PlotArgument {
    /// Also draw the result, in a file that ends in .svg or .png
    #[arg(long, value_name = "FILE", value_parser = target)]
    plot: Option<(PathBuf, Format)>,
}

impl PlotArgument {
    /// If the flag was given, writes the chart that `chart` makes from the model's title. A file that cannot be written
    /// is an error, but the command goes on to print its result.
    pub fn write(&self, model: &Model, report: &mut Report, chart: impl FnOnce(&str) -> Outcome<Chart>) -> Outcome {
        let Some((path, format)) = &self.plot else { return Ok(()) };
        let file = report.source.as_ref().and_then(|source| std::path::Path::new(&source.name).file_name()?.to_str());
        let title = model.name.as_deref().filter(|name| !name.trim().is_empty()).or(file).unwrap_or_default();
        let picture = chart(title.trim_end_matches(".bg.json"))?.picture(Theme::Light);
        let unprintable: Vec<&str> = picture.unprintable_texts().filter(|_| *format == Format::Png).collect();
        if !unprintable.is_empty() {
            let message = format!("the font for PNG lacks characters of {}, and has `?` for them", listed(unprintable));
            report.add([Diagnostic::warning(Code::Unsupported, message).with_hint("an SVG keeps every character")]);
        }
        match picture.encode(*format).and_then(|bytes| std::fs::write(path, bytes).map_err(|error| error.to_string())) {
            Ok(()) if report.is_json() => report.field("written", [path.to_string_lossy()])?,
            Ok(()) => {}
            Err(why) => {
                report.add([Diagnostic::error(Code::File, format!("`{}` cannot be written: {why}", path.display()))])
            }
        }
        Ok(())
    }
}

/// The run with rows enough to draw all that the solver saw. That takes a second run, unless the first has them.
pub fn in_detail<'a>(Solved { graph, system, .. }: &Solved, settings: &Settings, run: &'a Run) -> Cow<'a, Run> {
    const MOST_VALUES: usize = 10_000_000;
    let columns = 1 + run.outputs.len() + run.audit.as_ref().map_or(0, |audit| 5 + audit.accounts.len());
    let rows = run.stats.accepted_steps.saturating_mul(8).max(2000).min(MOST_VALUES / columns) + 1;
    if rows <= settings.points {
        return Cow::Borrowed(run);
    }
    let settings = Settings { points: rows, stop: Some(run.stop), ..settings.clone() };
    Cow::Owned(halfarrow_sim::simulate(graph, system, &settings, &mut |_| true))
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TransferChart {
    Poles,
    Step,
}

/// With no `kind`, both.
pub fn transfer_chart(
    title: &str,
    function: &TransferFunction,
    kind: Option<TransferChart>,
    units: [Option<String>; 2],
) -> Outcome<Chart> {
    let Some(numeric) = &function.numeric else {
        let code = if function.missing_values.is_empty() { Code::NotFinite } else { Code::MissingValue };
        let fault = Diagnostic::error(code, "there is nothing to plot without the poles and zeros in numbers");
        let hint = match &function.missing_values[..] {
            [] => "change the values that make them infinite or undefined".into(),
            names => format!("give values to {} with `--set NAME=VALUE`", listed(names)),
        };
        return Err(fault.naming(&function.missing_values).with_hint(hint).into());
    };
    let mut panels = Vec::from_iter((kind != Some(TransferChart::Step)).then(|| pole_zero_panel(numeric)));
    if kind != Some(TransferChart::Poles) {
        let step = step_response(numeric).ok_or_else(|| {
            Diagnostic::error(Code::Limit, "the step response is past the limit of work, or of the largest number")
                .with_hint("`--chart poles` leaves it out, and `simulate` gives it for any model")
        })?;
        panels.push(step_panel(&step, function.delay, function.names()[0], units.each_ref().map(Option::as_deref)));
    }
    let title = format!("{title}: {} → {}", function.names()[1], function.names()[0]);
    // A picture goes on without the terminal's warnings.
    let doubts = function.warnings.iter().map(|warning| format!("Note: {}. ", warning.message.replace('`', "")));
    Ok(Chart { title, caption: doubts.collect(), panels, is_side_by_side: true })
}

/// The units of the input of that name, and of the first output.
pub fn end_units(graph: &Graph, units: &Units, input: &str) -> [Option<String>; 2] {
    let input = graph.inputs.iter().position(|known| known.name == input);
    [input.and_then(|input| units.of_term(graph, &Term::Input(InputId(input)))), units.of_output(0)]
}

/// The units of what an impedance or admittance has below the line, and above.
pub fn source_units(graph: &Graph, units: &Units, source: &str, roles: [Role; 2]) -> [Option<String>; 2] {
    let element = graph.inputs.iter().find(|known| known.name == source).and_then(|known| known.source);
    roles.map(|role| units.of_term(graph, &Term::Variable(Variable { element: element?, role, port: 0 })))
}

fn target(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let path = PathBuf::from(text);
    Format::of(&path).map(|format| (path, format)).ok_or("the file's name must end in .svg or .png")
}
