//! The command line. Each command is a file under `commands`, and gives its result to a [`Report`].

mod commands;
mod cutting;
mod flags;
mod json;
mod load;
mod plotting;
mod progress;
mod render;
mod report;
mod running;
mod symbols;
mod viewing;
mod writing;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::report::Report;

/// Bond-graph modelling: causality, equations, transfer functions, simulation and energy audits.
///
/// With no command, the editor opens. A MODEL is a file, or the name of a built-in example.
#[derive(Parser)]
#[command(name = "halfarrow", version, after_help = "Examples:\n  halfarrow examples\n  halfarrow check dc-motor")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON object, with the diagnostics in it
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Replace a parameter's value or an input's waveform; may be repeated
    #[arg(long, global = true, display_order = 100, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
}

fn main() -> ExitCode {
    let Arguments { command, json, set } = Arguments::parse();
    halfarrow_exchange::files::record_reads();
    let mut report = Report::new(json, set);
    let outcome = match command.unwrap_or(Command::Edit(Default::default())) {
        // A window must stay on the stack that the system gave the main thread.
        editor @ Command::Edit(_) => editor.run(&mut report),
        command => halfarrow_core::stack::on_deep_stack(|| command.run(&mut report)),
    };
    report.finish(outcome)
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() && !value.trim().is_empty() => Ok((name.into(), value.into())),
        _ => Err("write NAME=VALUE, as in --set R=2.2kohm or --set \"V=12*step(t - 1)\""),
    }
}
