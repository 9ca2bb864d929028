//! The files that commands write.

use std::io::Write;
use std::path::Path;

use halfarrow_core::diagnostic::{Code, Diagnostic};
use halfarrow_core::model::Model;
use halfarrow_exchange::saving::write_whole;

use crate::report::{Outcome, Report};

/// The model's name, or else its file's.
pub fn title(model: &Model, report: &Report) -> String {
    model.title(report.source.as_ref().map(|source| Path::new(&source.name)))
}

/// For a command whose whole result is the file.
pub fn write_and_say(path: &Path, bytes: Vec<u8>, report: &mut Report) -> Outcome {
    if write_file(path, Ok(bytes), report)? && !report.is_json() {
        writeln!(report, "Wrote {}", path.display())?;
    }
    Ok(())
}

/// Returns whether it was written. If not, the report has an error, and the command may go on to print its result.
pub fn write_file(path: &Path, bytes: Result<Vec<u8>, String>, report: &mut Report) -> Outcome<bool> {
    let written = match report.reason_to_keep(path) {
        Some(why) => Err(why.into()),
        None => bytes.and_then(|bytes| write_whole(path, &bytes).map_err(|error| error.to_string())),
    };
    match &written {
        Ok(()) => report.written.push(path.to_string_lossy().into()),
        Err(why) => {
            report.add([Diagnostic::error(Code::File, format!("`{}` cannot be written: {why}", path.display()))])
        }
    }
    Ok(written.is_ok())
}
