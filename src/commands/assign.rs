use std::path::PathBuf;

use halfarrow_exchange::saving::Kind;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::write_model;
use halfarrow_workbench::assignment::{hand_out, with_student};

use crate::load::load;
use crate::report::{Outcome, Report};
use crate::writing::write_and_say;

/// Write the file that students are handed, from a model that has an assignment
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow assign week3.bg.json -o handout.bg.json\n  \
                        halfarrow assign lab-circuit --student 20417 -o 20417.bg.json")]
pub struct Arguments {
    /// The lecturer's file, or the name of a built-in lab
    model: PathBuf,
    /// The model file to write
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: PathBuf,
    /// Put in a student's name or number, and the values that go with it [default: each student types their own]
    #[arg(long, value_name = "NAME")]
    student: Option<String>,
}

pub fn run(Arguments { model, file, student }: Arguments, report: &mut Report) -> Outcome {
    let master = load(&model, report)?;
    report.stop_on_errors()?;
    let handout = with_student(&hand_out(&master)?, &student.unwrap_or_default());
    let named = master.files_named();
    let message = || format!("the model reads {}, which must be handed out beside it", listed(&named));
    report.add((!named.is_empty()).then(|| Diagnostic::warning(Code::File, message())));
    write_and_say(&file, Kind::Handout, write_model(&handout).into_bytes(), report)
}
