//! The files that commands write.

use std::io::Write;
use std::path::Path;

use halfarrow_core::diagnostic::{Code, Diagnostic};
use halfarrow_core::model::Model;

use crate::report::{Outcome, Report};

/// The model's name, or else its file's.
pub fn title(model: &Model, report: &Report) -> String {
    let file = report.source.as_ref().and_then(|source| Path::new(&source.name).file_name()?.to_str());
    let title = model.name.as_deref().filter(|name| !name.trim().is_empty()).or(file).unwrap_or_default();
    title.trim_end_matches(".bg.json").into()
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
    let model = report
        .source
        .as_ref()
        .filter(|source| source.is_file)
        .and_then(|source| Path::new(&source.name).canonicalize().ok());
    let written = match model.is_some() && model == path.canonicalize().ok() {
        true => Err("it is the model's own file".into()),
        false if path.canonicalize().is_ok_and(|path| report.protected.contains(&path)) => {
            Err("it holds the data".into())
        }
        false => bytes.and_then(|bytes| std::fs::write(path, bytes).map_err(|error| error.to_string())),
    };
    match &written {
        Ok(()) => report.written.push(path.to_string_lossy().into()),
        Err(why) => {
            report.add([Diagnostic::error(Code::File, format!("`{}` cannot be written: {why}", path.display()))])
        }
    }
    Ok(written.is_ok())
}
