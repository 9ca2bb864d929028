//! The files that a model names, on the disk.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use halfarrow_core::data::Files;
use halfarrow_core::model::MAX_FILE_BYTES;

/// Names are taken from the folder of the model file at `path`.
pub fn beside(path: &Path) -> Files {
    let folder = path.parent().unwrap_or(path).to_owned();
    Files::new(move |name| read_text(&folder.join(name)))
}

/// The error follows "cannot be read: ".
pub fn read_text(path: &Path) -> Result<String, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "there is no such file".to_owned(),
        ErrorKind::InvalidData => "it is not UTF-8 text; save it again as CSV UTF-8".to_owned(),
        _ => error.to_string(),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        Err("it is not a file".into())
    } else if metadata.len() > MAX_FILE_BYTES as u64 {
        Err("it is past the limit of 256 MB".into())
    } else {
        fs::read_to_string(path).map_err(explain)
    }
}
