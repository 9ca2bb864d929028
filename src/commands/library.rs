use std::io::Write;
use std::sync::Arc;

use halfarrow_draw::plain::table;
use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, nearest};
use halfarrow_model::library::Part;
use halfarrow_model::{Model, Value, library};
use serde_json::json;

use crate::report::{Outcome, Report};

/// List the built-in components, or describe one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow library\n  halfarrow library dc-motor\n  \
                        halfarrow library dc-motor --file > my-motor.bg.json")]
pub struct Arguments {
    /// The part to describe
    name: Option<String>,
    /// Print its model file, to be changed and used in its place
    #[arg(long, requires = "name")]
    file: bool,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let all = library::all().iter();
    let Some(name) = arguments.name else {
        if report.is_json() {
            let listed = all.map(|part| json!({"name": part.name, "group": part.group, "title": part.title()}));
            return Ok(report.field("parts", Vec::from_iter(listed))?);
        }
        let rows = Vec::from_iter(all.map(|part| [part.group.into(), part.name.into(), part.title()]));
        let advice = r#"Use one as an element's type: "motor": {"type": "dc-motor", "set": {"R": "2 ohm"}}"#;
        return Ok(writeln!(report, "{}\n{advice}", table(&rows))?);
    };
    let part = library::find(&name).ok_or_else(|| {
        let meant = did_you_mean(nearest(&name, all.map(|part| part.name)));
        Diagnostic::error(Code::UnknownName, format!("the library has no part `{name}`{meant}"))
            .with_hint("`halfarrow library` lists them")
    })?;
    if report.is_json() {
        return Ok(report.field("text", part.text)?);
    }
    let model = Model::default();
    let definition = Definition::root(&model, &model.files).find(part.name)?;
    Ok(write!(report, "{}", if arguments.file { part.text.into() } else { described(part, &definition) })?)
}

fn described(part: &Part, definition: &Arc<Definition>) -> String {
    let notes = |notes: Option<&str>| notes.unwrap_or_default().to_owned();
    let ports = definition.ports().into_iter().map(|port| {
        let way = format!(
            "{}{}",
            if port.is_inward { "in" } else { "out" },
            if port.is_optional { ", optional" } else { "" }
        );
        [format!("  {}", port.name), way, String::new(), notes(port.notes)]
    });
    let settings = |is_input: bool| {
        let settings = definition.settings().into_iter().filter(|setting| setting.is_input == is_input);
        Vec::from_iter(settings.map(|setting| {
            let unit = setting.unit.filter(|&unit| unit != "1").map(|unit| format!("[{unit}]")).unwrap_or_default();
            [
                format!("  {}", setting.name),
                setting.default.map_or("needed", Value::text).into(),
                unit,
                notes(setting.notes),
            ]
        }))
    };
    let signals = Vec::from_iter(definition.model.signals.keys().map(String::as_str)).join(", ");
    let tables = [("Ports", Vec::from_iter(ports)), ("Inputs", settings(true)), ("Parameters", settings(false))];
    let tables = tables
        .into_iter()
        .filter(|table| !table.1.is_empty())
        .map(|(title, rows)| format!("{title}\n{}", table(&rows)));
    let opening = format!("{}\n\n{}\n", part.title(), notes(definition.model.notes.as_deref()));
    let closing = (!signals.is_empty()).then(|| format!("Signals\n  {signals}\n"));
    Vec::from_iter([opening].into_iter().chain(tables).chain(closing)).join("\n")
}
