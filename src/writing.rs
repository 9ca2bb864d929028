//! The files that commands write.

use std::io::Write;
use std::path::Path;

use halfarrow_core::graph::set_values;
use halfarrow_exchange::files::{is_same_file, was_read};
use halfarrow_exchange::saving::{Destination, Kind, moved, write_whole};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Model, write_model};

use crate::flags::FLAGS;
use crate::report::{Outcome, Report};

/// Whether the path leads to a file, and not to a pipe or the like.
pub fn is_file(path: &Path) -> bool {
    matches!(destination(path), Ok(Destination::File(_)))
}

/// The command's model as it is to be written at `path`, where it must find the same files.
pub fn for_path(model: Model, path: &Path, report: &Report) -> Model {
    let source = report.source.as_ref().filter(|_| is_file(path));
    source.and_then(|source| moved(&model, Path::new(&source.name), path)).unwrap_or(model)
}

/// For a command whose whole result is the file.
pub fn write_and_say(path: &Path, kind: Kind, bytes: Vec<u8>, report: &mut Report) -> Outcome {
    if write_file(path, kind, Ok(bytes), report)? && !report.is_json() && is_file(path) {
        writeln!(report, "Wrote {}", path.display())?;
    }
    Ok(())
}

/// Returns whether it was written. If not, the report has an error, and the command may go on to print its result.
pub fn write_file(path: &Path, kind: Kind, bytes: Result<Vec<u8>, String>, report: &mut Report) -> Outcome<bool> {
    let written = match (check(path, kind, report), bytes) {
        (Err(why), _) | (_, Err(why)) => Err(why),
        // Through the report, so that it keeps its place among what else is printed.
        (Ok(Destination::StandardOutput), Ok(bytes)) => Ok(report.write_all(&bytes)?),
        (_, Ok(bytes)) => write_whole(path, &bytes).map_err(|error| error.to_string()),
    };
    match &written {
        Ok(()) => report.written.push(path.to_string_lossy().into()),
        Err(why) => {
            report.add([Diagnostic::error(Code::File, format!("`{}` cannot be written: {why}", path.display()))])
        }
    }
    Ok(written.is_ok())
}

fn destination(path: &Path) -> std::io::Result<Destination> {
    if path == Path::new("-") { Ok(Destination::StandardOutput) } else { Destination::of(path) }
}

/// The error says why nothing of this kind may be written there.
fn check(path: &Path, kind: Kind, report: &Report) -> Result<Destination, String> {
    let destination = destination(path).map_err(|error| error.to_string())?;
    match &destination {
        _ if was_read(path) => Err("this command reads it"),
        Destination::StandardOutput if report.is_json() => Err("with `--json`, the standard output holds only JSON"),
        Destination::File(_) if report.written.iter().any(|other| is_same_file(path, other.as_ref())) => {
            Err("this command has written another result to it")
        }
        Destination::File(file) => kind.may_replace(file),
        _ => Ok(()),
    }?;
    Ok(destination)
}

/// Writes a copy of the model that has these values.
pub fn save_with_values(model: &Model, values: &[(String, String)], path: &Path, report: &mut Report) -> Outcome {
    let mut copy = for_path(model.clone(), path, report);
    let placed: Result<Vec<_>, _> = set_values(&mut copy, values).into_iter().collect();
    let bytes = placed.map(|_| write_model(&copy).into_bytes()).map_err(|fault| fault.message.spelt(FLAGS));
    write_file(path, Kind::Model, bytes, report).map(drop)
}
