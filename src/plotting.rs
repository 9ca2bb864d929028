//! The `--plot` flag.

use std::path::PathBuf;

use halfarrow_draw::picture::Format;
use halfarrow_exchange::saving::Kind;
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::job::Drawable;

use crate::report::{Outcome, Report};
use crate::writing::write_file;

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

    /// If the flag was given. A file that cannot be written is an error, but the command goes on to print its result.
    pub fn draw(&self, answer: &impl Drawable, model: &Compiled, report: &mut Report) -> Outcome {
        let Some((path, format)) = &self.plot else { return Ok(()) };
        let picture = answer.picture(&model.title)?;
        report.add(picture.misprints(*format));
        write_file(path, Kind::Other, picture.encode(*format), report).map(drop)
    }
}

fn target(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let path = PathBuf::from(text);
    Format::of(&path).map(|format| (path, format)).ok_or("the file's name must end in .svg, .png or .pdf")
}
