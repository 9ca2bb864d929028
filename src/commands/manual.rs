use std::path::PathBuf;

use clap::CommandFactory;

use crate::report::Outcome;

/// Write the manual pages, for a package
#[derive(clap::Args)]
#[command(after_help = "Example:\n  halfarrow manual-pages share/man/man1")]
pub struct Arguments {
    folder: PathBuf,
}

pub fn run(arguments: Arguments) -> Outcome {
    Ok(clap_mangen::generate_to(crate::Arguments::command(), arguments.folder)?)
}
