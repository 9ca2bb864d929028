//! The files that this process has read, so that no result takes the place of one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

/// Unset in a program that only uses the library, where it would grow for nothing.
static READ: OnceLock<Mutex<BTreeSet<PathBuf>>> = OnceLock::new();

/// From now on.
pub fn record_reads() {
    READ.get_or_init(Mutex::default);
}

pub fn note_read(path: &Path) {
    if let Some(Ok(mut read)) = READ.get().map(Mutex::lock) {
        read.insert(path.to_owned());
    }
}

pub fn was_read(path: &Path) -> bool {
    let read = READ.get().and_then(|read| read.lock().ok());
    read.is_some_and(|read| read.iter().any(|other| is_same_file(path, other)))
}

/// By whatever names and links.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    // The comparison opens them, which would wait for ever on a pipe.
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}
