//! Copies of unsaved work, which outlive a crash.
//!
//! A window with changes has two files in the folder: `NAME.bg.json`, its model, and `NAME.lock`, which says where
//! that belongs. The system holds a lock on the second for as long as the window lives, so a copy whose lock is free
//! was left by a crash.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::SystemTime;

use halfarrow_model::{Model, SavedView};
use serde::{Deserialize, Serialize};

use super::disk::{self, Version};

pub struct Recovery {
    folder: PathBuf,
    /// The copies are written on a thread of their own, so that a slow disk does not hold up the drawing.
    writer: Option<(mpsc::Sender<Order>, JoinHandle<()>)>,
    failures: mpsc::Receiver<Option<String>>,
    failure: Option<String>,
    kept: Option<Work>,
}

pub type Work = (Arc<Model>, SavedView, Origin);

/// The file that the work was started from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub path: Option<PathBuf>,
    pub version: Option<Version>,
}

/// A copy that no window holds.
#[derive(Clone, Debug)]
pub struct Orphan {
    pub copy: PathBuf,
    pub origin: Origin,
    pub written: SystemTime,
    /// Its title and its number of elements, unless it cannot be read.
    pub contents: Result<(Option<String>, usize), String>,
}

enum Order {
    Keep(Option<Work>),
    Adopt(Slot),
}

struct Slot {
    copy: PathBuf,
    lock: File,
    origin: Origin,
}

impl Recovery {
    pub fn new(context: &egui::Context, folder: PathBuf) -> Self {
        let (sender, orders) = mpsc::channel();
        let (reporter, failures) = mpsc::channel();
        let context = context.clone();
        let place = folder.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            write_copies(&place, &orders, |failure| {
                _ = reporter.send(failure);
                context.request_repaint();
            });
        });
        let failure = thread.as_ref().err().map(io::Error::to_string);
        Self { folder, writer: thread.ok().map(|thread| (sender, thread)), failures, failure, kept: None }
    }

    /// Called on every frame, with `None` if nothing is unsaved.
    pub fn keep(&mut self, work: Option<Work>) {
        let identity = |work: &Option<Work>| {
            work.as_ref().map(|(model, view, origin)| (Arc::as_ptr(model), view.sections.clone(), origin.clone()))
        };
        if identity(&work) != identity(&self.kept) {
            self.order(Order::Keep(work.clone()));
            self.kept = work;
        }
    }

    /// Why the last copy could not be written.
    pub fn failure(&mut self) -> Option<String> {
        self.failure = self.failures.try_iter().last().unwrap_or(self.failure.take());
        self.failure.as_ref().map(|why| format!("{}: {why}", self.folder.display()))
    }

    /// The newest first.
    pub fn orphans(&self) -> Vec<Orphan> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let copies = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        let orphan = |copy: PathBuf| {
            let written = fs::metadata(&copy).and_then(|metadata| metadata.modified()).ok()?;
            let Slot { copy, origin, .. } = Slot::claim(copy).ok()?;
            let contents = disk::read(&copy).map(|(model, _)| (model.name, model.elements.len()));
            Some(Orphan { copy, origin, written, contents })
        };
        let mut orphans: Vec<Orphan> = copies.filter_map(orphan).collect();
        orphans.sort_by_key(|orphan| std::cmp::Reverse(orphan.written));
        orphans
    }

    /// Makes the copy this window's own, in place of any that it had. It is on the disk throughout.
    pub fn adopt(&mut self, orphan: &Orphan) -> Result<Model, String> {
        let slot = Slot::claim(orphan.copy.clone()).map_err(|_| "Another window has taken it.")?;
        let (model, _) = disk::read(&slot.copy)?;
        self.order(Order::Adopt(slot));
        self.kept = Some(Work::default());
        Ok(model)
    }

    fn order(&self, order: Order) {
        if let Some((sender, _)) = &self.writer {
            _ = sender.send(order);
        }
    }
}

impl Drop for Recovery {
    /// The last order is carried out before the program ends, also in a panic.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

impl Orphan {
    pub fn discard(&self) {
        _ = Slot::claim(self.copy.clone()).map(Slot::remove);
    }
}

fn write_copies(folder: &Path, orders: &mpsc::Receiver<Order>, report: impl Fn(Option<String>)) {
    let mut slot = None;
    let mut last_failure = None;
    while let Ok(first) = orders.recv() {
        // Of the states that came while the last was being written, only the newest matters.
        let mut newest = None;
        for order in [first].into_iter().chain(orders.try_iter()) {
            newest = match order {
                Order::Keep(work) => Some(work),
                Order::Adopt(adopted) => {
                    slot.replace(adopted).into_iter().for_each(Slot::remove);
                    None
                }
            };
        }
        let failure = match newest {
            Some(Some(work)) => write_copy(folder, &mut slot, work).err().map(|error| error.to_string()),
            Some(None) => {
                slot.take().into_iter().for_each(Slot::remove);
                None
            }
            None => None,
        };
        if failure != last_failure {
            report(failure.clone());
            last_failure = failure;
        }
    }
}

fn write_copy(folder: &Path, slot: &mut Option<Slot>, (model, view, origin): Work) -> io::Result<()> {
    let slot = match slot {
        Some(slot) if slot.copy.is_file() => slot,
        _ => {
            slot.take().into_iter().for_each(Slot::remove);
            slot.insert(Slot::create(folder)?)
        }
    };
    if slot.origin != origin {
        slot.lock.set_len(0)?;
        slot.lock.rewind()?;
        // A path that is not Unicode cannot be written, and such work comes back untitled.
        _ = serde_json::to_writer(&slot.lock, &origin);
        slot.lock.sync_all()?;
        slot.origin = origin;
    }
    disk::write(&slot.copy, &disk::text_of(&model, &view))
}

impl Slot {
    fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (lock, path) = tempfile::Builder::new().prefix("model-").suffix(".lock").tempfile_in(folder)?.keep()?;
        lock.lock()?;
        Ok(Self { copy: path.with_extension("bg.json"), lock, origin: Origin::default() })
    }

    fn claim(copy: PathBuf) -> io::Result<Self> {
        let lock = File::options().read(true).write(true).create(copy.is_file()).open(lock_of(&copy))?;
        lock.try_lock()?;
        let origin = serde_json::from_reader(io::BufReader::new(&lock)).unwrap_or_default();
        Ok(Self { copy, lock, origin })
    }

    fn remove(self) {
        _ = fs::remove_file(&self.copy);
        drop(self.lock);
        _ = fs::remove_file(lock_of(&self.copy));
    }
}

fn lock_of(copy: &Path) -> PathBuf {
    copy.with_extension("").with_extension("lock")
}
