use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::report::{Outcome, Report};

/// Print a script with which a shell completes Halfarrow's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  halfarrow completions bash > ~/.local/share/bash-completion/completions/halfarrow")]
pub struct Arguments {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "halfarrow", &mut script);
    Ok(if report.is_json() {
        report.field("script", String::from_utf8_lossy(&script))
    } else {
        report.write_all(&script)
    }?)
}
