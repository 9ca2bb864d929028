//! Wakes the window when a file changes. The system says when, so nothing polls.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

#[derive(Default)]
pub struct FileWatcher {
    files: Vec<PathBuf>,
    has_changed: Arc<AtomicBool>,
    /// `None` if there are no files, or the system has no more watches to give.
    _watcher: Option<RecommendedWatcher>,
}

impl FileWatcher {
    /// Whether one of the files may have changed since the last call.
    pub fn follow(&mut self, context: &egui::Context, files: Vec<PathBuf>) -> bool {
        if files != self.files {
            let watcher = (!files.is_empty()).then(|| start(context.clone(), &files, self.has_changed.clone()));
            (self._watcher, self.files) = (watcher.flatten(), files);
        }
        self.has_changed.swap(false, Ordering::Relaxed)
    }
}

/// It is the folders that are watched, since most programs save by putting a new file in the old one's place.
fn start(context: egui::Context, files: &[PathBuf], has_changed: Arc<AtomicBool>) -> Option<RecommendedWatcher> {
    let files: Vec<PathBuf> = files.iter().filter_map(|file| resolved(file)).collect();
    let watched = files.clone();
    let on_event = move |event: notify::Result<Event>| {
        let Ok(event) = event else { return };
        if event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(|path| watched.contains(path))) {
            has_changed.store(true, Ordering::Relaxed);
            context.request_repaint();
        }
    };
    let mut watcher = notify::recommended_watcher(on_event).ok()?;
    for folder in files.iter().filter_map(|file| file.parent()) {
        _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    Some(watcher)
}

/// Without links, even if the file is not there yet.
fn resolved(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    fs::canonicalize(&file).ok().or_else(|| Some(fs::canonicalize(file.parent()?).ok()?.join(file.file_name()?)))
}
