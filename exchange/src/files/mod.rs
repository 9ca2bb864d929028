//! Reading files from the disk.

mod gather;
mod reads;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

pub use gather::{Gathered, gather_models};
use halfarrow_model::data::{Files, MAX_FILE_BYTES, Unreadable, decode, split_sheet};
pub use reads::{is_same_file, note_read, record_reads, was_read};

/// Names are taken from the folder of the model file at `path`.
pub fn beside(path: &Path) -> Files {
    let folder = path.parent().unwrap_or(path).to_owned();
    Files::new(move |name| read_bytes(&folder.join(name)))
}

/// The file of a name that may also choose a sheet, as `log.xlsx#Run 2` does.
pub fn data_file(name: &Path) -> &Path {
    name.to_str().map_or(name, |name| Path::new(split_sheet(name).0))
}

pub fn read_text(path: &Path) -> Result<String, Unreadable> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

/// A pipe or a device is refused, since it may never answer.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let explain = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => Unreadable::Other("there is no such file".into()),
        _ => Unreadable::Other(error.to_string()),
    };
    if !fs::metadata(path).map_err(explain)?.is_file() {
        return Err(Unreadable::Other("it is not a file".into()));
    }
    read_within_limit(path).map_err(explain)?.ok_or(Unreadable::TooLarge)
}

/// Reads a file or a pipe. `None` if it is too large.
pub fn read_within_limit(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let most = MAX_FILE_BYTES as u64;
    note_read(path);
    let length = file.metadata()?.len();
    if length > most {
        return Ok(None);
    }
    // A pipe has no length, so the reading is bounded too.
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(most + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= MAX_FILE_BYTES).then_some(bytes))
}
