use std::io::Write;

use halfarrow_model::schema;

use crate::report::{Outcome, Report};

/// Print the JSON Schema of the model file, for text editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  halfarrow schema > halfarrow.schema.json\n\n\
    Then put \"$schema\": \"./halfarrow.schema.json\" in a model beside it.")]
pub struct Arguments {}

pub fn run(_: Arguments, report: &mut Report) -> Outcome {
    Ok(if report.is_json() { report.field("schema", schema()) } else { writeln!(report, "{:#}", schema()) }?)
}
