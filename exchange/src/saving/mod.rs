//! Writing files on the disk.

mod kind;
mod replace;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use halfarrow_model::Model;
pub use kind::Kind;
use same_file::Handle;

/// What a path leads to.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    /// By any name, such as `/dev/stdout`, or that of the file which the shell has sent it to.
    StandardOutput,
    StandardError,
    /// A pipe, a device, or a file that is named by its open descriptor. It is added to, and never replaced.
    Stream,
    /// At the end of any links. It need not exist.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        /// Linux follows no more.
        const MAX_LINKS: usize = 40;
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
            if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd")) {
                let is_ours = Path::new("/dev/fd").canonicalize().is_ok_and(|ours| ours == folder);
                return Ok(match path.file_name().and_then(|number| number.to_str()) {
                    Some("1") if is_ours => Self::StandardOutput,
                    Some("2") if is_ours => Self::StandardError,
                    _ => Self::Stream,
                });
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Ok(Self::at(path)),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    fn at(path: PathBuf) -> Self {
        let is_open_as = |stream: io::Result<Handle>| {
            path.is_file() && stream.is_ok_and(|stream| Handle::from_path(&path).is_ok_and(|file| file == stream))
        };
        if path.exists() && !path.is_file() && !path.is_dir() {
            Self::Stream
        } else if is_open_as(Handle::stdout()) {
            Self::StandardOutput
        } else if is_open_as(Handle::stderr()) {
            Self::StandardError
        } else {
            Self::File(path)
        }
    }
}

/// A file keeps its links, owner and permissions, and stays whole until the new contents are on the disk.
pub fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    match Destination::of(path)? {
        Destination::StandardOutput => io::stdout().write_all(contents).and_then(|()| io::stdout().flush()),
        Destination::StandardError => io::stderr().write_all(contents),
        Destination::Stream => File::options().append(true).open(path)?.write_all(contents),
        Destination::File(path) => replace::replace(&path, contents),
    }
}

/// Writes results by their paths within a folder, which is made if need be. The error names the file and the cause.
pub fn write_into(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<(), String> {
    files.iter().try_for_each(|(name, contents)| {
        let path = folder.join(name);
        let kind = if name.ends_with(".csv") { Kind::Table } else { Kind::Other };
        // They can be made again, so a hundred of them do not each wait for the disk.
        let write = || fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, contents));
        let written =
            kind.may_replace(&path).map_err(String::from).and_then(|()| write().map_err(|why| why.to_string()));
        written.map_err(|why| format!("`{}` cannot be written: {why}", path.display()))
    })
}

/// The model for a file in another folder, naming the same files from there. `None` if it needs no change.
pub fn moved(model: &Model, old: &Path, new: &Path) -> Option<Model> {
    let folder = |file: &Path| std::path::absolute(file).ok()?.parent()?.canonicalize().ok();
    let (old, new) = (folder(old)?, folder(new)?);
    let mut model = (old != new && !model.files_named().is_empty()).then(|| model.clone())?;
    model.rename_files(&|name| {
        let file = old.join(name).canonicalize().unwrap_or_else(|_| old.join(name));
        let way = pathdiff::diff_paths(&file, &new).filter(|_| Path::new(name).is_relative());
        way.map_or(name.into(), |way| way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    });
    Some(model)
}
