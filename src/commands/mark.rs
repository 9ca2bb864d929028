use std::io::Write;
use std::path::PathBuf;

use halfarrow_exchange::saving::write_into;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_workbench::jobs::mark::Mark;

use crate::load::{compile, read_candidates};
use crate::report::{Outcome, Report};

/// Mark students' files against an assignment, with partial credit and feedback
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow mark week3.bg.json hand-ins -o marks\n  \
                        halfarrow mark lab-circuit \"hand-ins/*.json\" --csv > marks.csv")]
pub struct Arguments {
    /// The lecturer's file, or the name of a built-in lab
    model: PathBuf,
    /// The students' files, as files, folders or patterns. One that is broken gets its row, and stops nothing
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder to write the gradebook, the summary and the pages of feedback into
    #[arg(short = 'o', long = "out", value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Give the right answers in the feedback
    #[arg(long, requires = "folder")]
    solutions: bool,
    /// Print the gradebook as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub fn run(Arguments { model, files, folder, solutions, csv }: Arguments, report: &mut Report) -> Outcome {
    let mut master = compile(&model, report)?;
    let job = Mark { hand_ins: read_candidates(&files, &model, report)?, shows_solutions: solutions };
    let class = report.ask(&mut master, &job)?;
    let written = folder.filter(|folder| {
        let written = write_into(folder, &class.files());
        written.map_err(|why| report.add([Diagnostic::error(Code::File, why)])).is_ok()
    });
    if csv { report.print_table(class) } else { report.print(class) }?;
    if let Some(folder) = written {
        report.written.push(folder.to_string_lossy().into());
        if !csv && !report.is_json() {
            writeln!(report, "\nWrote {}, the gradebook and the feedback", folder.join("summary.html").display())?;
        }
    }
    Ok(())
}
