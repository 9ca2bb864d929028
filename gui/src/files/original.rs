//! The document's file on the disk, which other programs may change.

use std::path::Path;

use egui::{Context, Event, Ui};
use halfarrow_model::Model;

use super::dialog::notice;
use super::disk::{self, Version};
use super::watch::FileWatcher;
use crate::document::Document;

#[derive(Default)]
pub struct Original {
    /// As it was last read or written here. `None` if it never was.
    pub version: Option<Version>,
    change: Option<Change>,
    is_notice_closed: bool,
    model_watch: FileWatcher,
    data_watch: FileWatcher,
}

#[derive(PartialEq)]
enum Change {
    /// The document had no changes of its own, and has followed the file.
    Loaded,
    Edited(Box<Model>, Version),
    Unreadable(String),
    Gone,
}

impl Original {
    pub fn reset(&mut self, version: Option<Version>) {
        (self.version, self.change) = (version, None);
    }

    pub fn follow(&mut self, context: &Context, document: &mut Document) {
        // Network drives send no word of changes, so the file is also read whenever the user comes back.
        let is_back = context.input(|input| input.events.contains(&Event::WindowFocused(true)));
        if self.model_watch.follow(context, document.path().map(Path::to_owned).into_iter().collect()) || is_back {
            self.compare(document);
        }
        if self.data_watch.follow(context, document.files_read()) {
            document.read_data_again();
        }
    }

    pub fn compare(&mut self, document: &mut Document) {
        let Some(path) = document.path().map(Path::to_owned) else { return };
        let change = match disk::read_text(&path).map(|text| (Version::of(&text), text)) {
            Ok((version, _)) if Some(version) == self.version => {
                self.change.take_if(|change| *change != Change::Loaded);
                return;
            }
            Ok((version, text)) => match disk::parse(&text) {
                Ok(model) if model == **document.root() => return self.load(document, model, version),
                Ok(model) if document.is_modified() => Some(Change::Edited(model.into(), version)),
                Ok(model) => {
                    self.load(document, model, version);
                    Some(Change::Loaded)
                }
                Err(why) => Some(Change::Unreadable(why)),
            },
            Err(_) if !path.exists() => self.version.map(|_| Change::Gone),
            Err(why) => Some(Change::Unreadable(why)),
        };
        self.is_notice_closed &= change == self.change;
        self.change = change;
    }

    fn load(&mut self, document: &mut Document, model: Model, version: Version) {
        document.load(model.clone());
        document.set_saved(model);
        self.reset(Some(version));
    }

    /// Whether saving would wipe out what another program wrote.
    pub fn is_in_conflict(&self) -> bool {
        matches!(self.change, Some(Change::Edited(..) | Change::Unreadable(_)))
    }

    /// Whether the file no longer holds what was saved in it.
    pub fn is_lost(&self) -> bool {
        self.is_in_conflict() || self.change == Some(Change::Gone)
    }

    pub fn notice(&mut self, ui: &mut Ui, document: &mut Document) {
        let Some(change) = self.change.as_ref().filter(|_| !self.is_notice_closed) else { return };
        let file = document.title();
        let text = match change {
            Change::Loaded => format!("{file} changed on disk, and was loaded again. Undo brings back what it was."),
            Change::Edited(..) => format!("{file} changed on disk, and you have unsaved changes here."),
            Change::Unreadable(why) => format!("{file} changed on disk, and cannot be read now.\n{why}"),
            Change::Gone => format!("{file} was moved or deleted. Saving writes it again."),
        };
        let Change::Edited(model, version) = change else {
            self.is_notice_closed = notice(ui, "file", &text, &["Dismiss"]).is_some();
            return;
        };
        match (notice(ui, "file", &text, &["Load the file", "Keep mine"]), *version) {
            (Some(0), version) => self.load(document, Model::clone(model), version),
            (Some(_), version) => {
                document.set_saved(Model::clone(model));
                self.reset(Some(version));
            }
            (None, _) => {}
        }
    }
}
