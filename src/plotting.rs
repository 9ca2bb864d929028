//! The `--plot` flag, and the charts that the commands write with it.

use std::borrow::Cow;
use std::path::PathBuf;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::{Format, Picture};
use halfarrow_exchange::saving::Kind;
use halfarrow_model::Model;
use halfarrow_sim::{Run, Settings};
use halfarrow_workbench::charts::settings_to_draw;

use crate::load::Solved;
use crate::report::{Outcome, Report};
use crate::writing::{title, write_file};

#[derive(clap::Args)]
pub struct PlotArgument {
    /// Also draw the result, in a file that ends in .svg, .png or .pdf
    #[arg(long, value_name = "FILE", value_parser = target)]
    plot: Option<(PathBuf, Format)>,
}

impl PlotArgument {
    pub fn is_given(&self) -> bool {
        self.plot.is_some()
    }

    /// If the flag was given, writes the chart that `chart` makes from the model's title. A file that cannot be written
    /// is an error, but the command goes on to print its result.
    pub fn write(&self, model: &Model, report: &mut Report, chart: impl FnOnce(&str) -> Outcome<Chart>) -> Outcome {
        self.draw(model, report, |title| Ok(chart(title)?.picture(Theme::Light)))
    }

    /// The same for any picture.
    pub fn draw(&self, model: &Model, report: &mut Report, picture: impl FnOnce(&str) -> Outcome<Picture>) -> Outcome {
        let Some((path, format)) = &self.plot else { return Ok(()) };
        let picture = picture(&title(model, report))?;
        report.add(picture.misprints(*format));
        write_file(path, Kind::Other, picture.encode(*format), report).map(drop)
    }
}

/// The run with rows enough to draw all that the solver saw. That takes a second run, unless the first has them.
pub fn in_detail<'a>(Solved { graph, system, .. }: &Solved, settings: &Settings, run: &'a Run) -> Cow<'a, Run> {
    let detailed = settings_to_draw(run, settings);
    if detailed.points <= settings.points && settings.adds_rows && (!settings.record_bonds || !run.bonds.is_empty()) {
        return Cow::Borrowed(run);
    }
    Cow::Owned(halfarrow_sim::simulate(graph, system, &detailed, &mut |_| true))
}

fn target(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let path = PathBuf::from(text);
    Format::of(&path).map(|format| (path, format)).ok_or("the file's name must end in .svg, .png or .pdf")
}
