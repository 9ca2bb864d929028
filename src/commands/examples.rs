use std::io::Write;

use halfarrow_draw::plain::table;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, nearest};
use halfarrow_model::examples;
use serde_json::json;

use crate::report::{Outcome, Report};

/// List the built-in models, or print the file of one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow examples\n  halfarrow examples dc-motor > motor.bg.json")]
pub struct Arguments {
    /// The example to print
    name: Option<String>,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let all = examples::all().iter();
    let labs = examples::labs().iter();
    if let Some(name) = arguments.name {
        let example = examples::find(&name).ok_or_else(|| {
            let meant = did_you_mean(nearest(&name, all.chain(labs).map(|example| example.name)));
            Diagnostic::error(Code::UnknownName, format!("there is no example `{name}`{meant}"))
                .with_hint("`halfarrow examples` lists them")
        })?;
        if report.is_json() { report.field("text", example.text)? } else { write!(report, "{}", example.text)? }
    } else if report.is_json() {
        for (key, list) in [("examples", all), ("labs", labs)] {
            report.field(key, Vec::from_iter(list.map(|it| json!({"name": it.name, "title": it.title()}))))?;
        }
    } else {
        let rows: Vec<_> = all.chain(labs).map(|example| [example.name.to_owned(), example.title()]).collect();
        writeln!(
            report,
            "{}\nAny command takes one of these in place of a file: halfarrow check dc-motor",
            table(&rows)
        )?;
    }
    Ok(())
}
