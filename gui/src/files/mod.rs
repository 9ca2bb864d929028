//! Opening, saving and closing, in such a way that no change is lost unasked.

mod dialog;
pub mod disk;
mod export;
mod marking;
mod original;
mod prompt;
mod recovery;
mod watch;

use std::path::{Path, PathBuf};

use dialog::Choice;
pub use dialog::notice;
use disk::Version;
use egui::{Align2, Context, FontId, Id, LayerId, Order, Ui, ViewportCommand};
pub use export::Export;
use halfarrow_exchange::import::is_foreign;
use halfarrow_exchange::saving::{self, Kind};
use halfarrow_model::{Model, examples};
pub use marking::Marking;
use original::Original;
use prompt::{PathPrompt, Purpose};
use recovery::{Origin, Orphan, Recovery};

use crate::document::Document;

/// What would replace the document.
#[derive(Clone, Debug)]
pub enum LeaveAction {
    New,
    NewSchematic,
    Open,
    Import,
    File(PathBuf),
    Example(&'static str),
    /// What a student begins with.
    Exercise(Box<Model>),
    Recover(Orphan),
    Quit,
}

#[derive(Default)]
pub struct Files {
    step: Option<FileStage>,
    /// What to go on with once the changes are saved.
    after_saving: Option<LeaveAction>,
    may_close: bool,
    /// Set when another document has taken the place of the last.
    pub has_replaced: bool,
    original: Original,
    /// What there is to say of an import, until it is dismissed or saved.
    imported: Option<String>,
    /// `None` if there is no folder for it.
    recovery: Option<Recovery>,
}

enum FileStage {
    AskToSave(LeaveAction),
    Path(PathPrompt),
    AskToReplace(PathBuf),
    AskToOverwrite(PathBuf),
    /// With why the last one that was chosen did not come back.
    AskToRecover(Vec<Orphan>, Option<String>),
}

impl Files {
    /// Where the model is not what its file holds, as when the command line set a value, the difference is an unsaved change.
    pub fn open_with(model: Model, path: Option<PathBuf>) -> (Self, Document) {
        halfarrow_exchange::files::record_reads();
        let mut files = Self::default();
        let saved = path.as_deref().and_then(|path| disk::read(path).ok());
        files.original.reset(saved.as_ref().map(|saved| saved.1));
        let mut document = Document::new(saved.map_or_else(|| model.clone(), |saved| saved.0), path);
        document.load(model);
        (files, document)
    }

    /// From now on unsaved work is copied to this folder. What a crash has left there is offered.
    pub fn keep_copies_in(&mut self, context: &Context, folder: PathBuf) {
        let orphans = self.recovery.insert(Recovery::new(context, folder)).orphans();
        self.step = (!orphans.is_empty()).then_some(FileStage::AskToRecover(orphans, None));
    }

    pub fn offer_recovery(&mut self, error: Option<String>) {
        self.step = Some(FileStage::AskToRecover(self.recovery.iter().flat_map(Recovery::orphans).collect(), error));
    }

    pub fn is_asking(&self) -> bool {
        self.step.is_some()
    }

    /// The document's file, once that exists.
    pub fn saved_path<'a>(&self, document: &'a Document) -> Option<&'a Path> {
        document.path().filter(|_| self.original.version.is_some())
    }

    pub fn has_unsaved(&self, document: &Document) -> bool {
        !self.may_close && (document.is_modified() || self.original.is_lost())
    }

    /// Whether the window may close now. If not, the user is asked.
    pub fn allows_closing(&mut self, document: &Document) -> bool {
        if self.has_unsaved(document) {
            self.step = Some(FileStage::AskToSave(LeaveAction::Quit));
        }
        !self.has_unsaved(document)
    }

    pub fn leave(&mut self, context: &Context, document: &mut Document, departure: LeaveAction) {
        if self.has_unsaved(document) {
            self.step = Some(FileStage::AskToSave(departure));
        } else {
            self.depart(context, document, departure);
        }
    }

    pub fn save(&mut self, context: &Context, document: &mut Document) {
        match document.path() {
            Some(path) => self.save_unless_changed(context, path.to_owned(), document),
            None => self.save_as(document),
        }
    }

    pub fn save_as(&mut self, document: &Document) {
        let path = document.path().map_or_else(|| folder(document).join(file_name(document.root())), Path::to_owned);
        self.step = Some(FileStage::Path(PathPrompt::new(Purpose::Save, &path, None)));
    }

    /// What has happened on the disk, in strips across the window.
    pub fn notices(&mut self, ui: &mut Ui, document: &mut Document) {
        self.original.follow(ui.ctx(), document);
        self.original.notice(ui, document);
        self.imported
            .take_if(|text| document.path().is_some() || dialog::notice(ui, "import", text, &["Dismiss"]).is_some());
        if let Some(why) = self.recovery.as_mut().and_then(Recovery::failure) {
            let text = format!("Your changes would not survive a crash, since no copy can be kept in {why}");
            dialog::notice(ui, "recovery", &text, &[]);
        }
    }

    /// Called as each frame ends.
    pub fn keep_copy(&mut self, document: &Document) {
        let origin = || Origin {
            path: document.path().and_then(|path| std::path::absolute(path).ok()),
            version: self.original.version,
        };
        let work = self.has_unsaved(document).then(|| (document.root().clone(), document.view().clone(), origin()));
        if let Some(recovery) = &mut self.recovery {
            recovery.keep(work);
        }
    }

    /// Takes a file that is dropped on the window, and asks whatever has to be asked.
    pub fn show(&mut self, context: &Context, document: &mut Document) {
        if let Some(path) = dropped_file(context).filter(|_| crate::canvas::dropped_picture(context).is_none()) {
            self.step = None;
            self.leave(context, document, LeaveAction::File(path));
        }
        let Some(mut step) = self.step.take() else { return };
        let mut which = 0;
        let choice = match &mut step {
            FileStage::AskToSave(_) => dialog::ask_to_save(context, &document.title()),
            FileStage::Path(prompt) => prompt.show(context),
            FileStage::AskToReplace(path) => dialog::ask_to_replace(context, path),
            FileStage::AskToOverwrite(_) => dialog::ask_to_overwrite(context, &document.title()),
            FileStage::AskToRecover(orphans, error) => dialog::ask_to_recover(context, orphans, error.as_deref())
                .inspect(|answer| which = answer.1)
                .map(|answer| answer.0),
        };
        let Some(choice) = choice else { return self.step = Some(step) };
        context.request_repaint();
        match (step, choice) {
            (FileStage::AskToSave(departure), Choice::Yes) => {
                self.after_saving = Some(departure);
                self.save(context, document);
            }
            (FileStage::AskToSave(departure), Choice::No) => self.depart(context, document, departure),
            (FileStage::Path(prompt), Choice::Yes) if prompt.purpose.reads() => {
                self.open(prompt.path(), prompt.purpose, document)
            }
            (FileStage::Path(prompt), Choice::Yes) => match (prompt.path(), check(&prompt.path(), document)) {
                (path, _) if Some(&*path) == document.path() => self.save_unless_changed(context, path, document),
                (path, Err(why)) => self.step = Some(FileStage::Path(PathPrompt::new(Purpose::Save, &path, Some(why)))),
                (path, _) if path.is_file() && !prompt.is_confirmed() => {
                    self.step = Some(FileStage::AskToReplace(path))
                }
                (path, _) => self.save_to(context, path, document),
            },
            (FileStage::AskToReplace(path), Choice::Yes) | (FileStage::AskToOverwrite(path), Choice::No) => {
                self.save_to(context, path, document)
            }
            (FileStage::AskToReplace(path), _) | (FileStage::AskToOverwrite(path), Choice::Yes) => {
                self.step = Some(FileStage::Path(PathPrompt::new(Purpose::Save, &path, None)))
            }
            (FileStage::AskToRecover(mut orphans, _), Choice::Yes) => {
                self.leave(context, document, LeaveAction::Recover(orphans.remove(which)))
            }
            (FileStage::AskToRecover(mut orphans, _), Choice::No) => {
                orphans.remove(which).discard();
                self.step = (!orphans.is_empty()).then_some(FileStage::AskToRecover(orphans, None));
            }
            _ => self.after_saving = None,
        }
    }

    fn depart(&mut self, context: &Context, document: &mut Document, departure: LeaveAction) {
        self.after_saving = None;
        match departure {
            LeaveAction::New => self.replace(document, Document::new(Model::default(), None), None),
            LeaveAction::NewSchematic => {
                let model = Model { schematic: Some(Default::default()), ..Model::default() };
                self.replace(document, Document::new(model, None), None);
            }
            LeaveAction::Open | LeaveAction::Import => {
                let purpose = if matches!(departure, LeaveAction::Open) { Purpose::Open } else { Purpose::Import };
                self.step = Some(FileStage::Path(PathPrompt::new(purpose, &folder(document).join(""), None)))
            }
            LeaveAction::File(path) => self.open(path, Purpose::Open, document),
            LeaveAction::Example(name) => {
                if let Some(model) = examples::find(name).and_then(|example| disk::parse(example.text).ok()) {
                    self.replace(document, Document::new(for_student(model), None), None);
                }
            }
            LeaveAction::Exercise(model) => self.replace(document, Document::new(*model, None), None),
            LeaveAction::Recover(orphan) => self.recover(orphan, document),
            LeaveAction::Quit => {
                self.may_close = true;
                context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn open(&mut self, path: PathBuf, purpose: Purpose, document: &mut Document) {
        let opened = match purpose == Purpose::Import || is_foreign(&path) {
            // It has no file of its own yet, so that saving cannot write over the other program's.
            true => disk::import(&path).map(|(model, remarks)| {
                self.replace(document, Document::new(Model::default(), None), None);
                document.replace(model);
                let news = format!("{} was imported. Saving makes a model file of it.", path.display());
                self.imported = Some([vec![news], remarks].concat().join("\n"));
            }),
            false => disk::read(&path).map(|(model, version)| {
                self.replace(document, Document::new(model, Some(path.clone())), Some(version))
            }),
        };
        if let Err(error) = opened {
            self.step = Some(FileStage::Path(PathPrompt::new(purpose, &path, Some(error))));
        }
    }

    /// The work comes back as one unsaved change to its file.
    fn recover(&mut self, orphan: Orphan, document: &mut Document) {
        match self.recovery.as_mut().map(|recovery| recovery.adopt(&orphan)) {
            Some(Ok(model)) => {
                let Origin { path, version } = orphan.origin;
                let saved = path.as_deref().and_then(|path| disk::read(path).ok());
                self.replace(document, Document::new(saved.map(|saved| saved.0).unwrap_or_default(), path), version);
                document.load(model);
                self.original.compare(document);
            }
            failed => self.offer_recovery(failed.and_then(Result::err)),
        }
    }

    fn replace(&mut self, document: &mut Document, new: Document, version: Option<Version>) {
        (*document, self.has_replaced, self.imported) = (new, true, None);
        self.original.reset(version);
    }

    fn save_unless_changed(&mut self, context: &Context, path: PathBuf, document: &mut Document) {
        self.original.compare(document);
        match self.original.is_in_conflict() {
            true => self.step = Some(FileStage::AskToOverwrite(path)),
            false => self.save_to(context, path, document),
        }
    }

    fn save_to(&mut self, context: &Context, path: PathBuf, document: &mut Document) {
        let moved = document.path().and_then(|old| saving::moved(document.root(), old, &path));
        let moved = moved.map(|model| Model { files: halfarrow_exchange::files::beside(&path), ..model });
        let text = disk::text_of(moved.as_ref().unwrap_or(document.root()), document.view());
        match disk::write(&path, &text) {
            Ok(()) => {
                moved.into_iter().for_each(|model| document.replace(model));
                document.mark_saved(path);
                self.original.reset(Some(Version::of(&text)));
                if let Some(departure) = self.after_saving.take() {
                    self.depart(context, document, departure);
                }
            }
            Err(error) => {
                self.step = Some(FileStage::Path(PathPrompt::new(Purpose::Save, &path, Some(error.to_string()))))
            }
        }
    }
}

/// A built-in lab is a lecturer's file, and opens as it is handed out.
pub fn for_student(model: Model) -> Model {
    halfarrow_workbench::assignment::hand_out(&model).unwrap_or(model)
}

/// The error says why the model may not be saved there, whatever the user would answer.
fn check(path: &Path, document: &Document) -> Result<(), String> {
    let mut read = document.files_read();
    if document.path().is_none() {
        read.extend(document.root().files_named().into_iter().map(|name| path.with_file_name(name)));
    }
    let is_read = read.iter().any(|other| halfarrow_exchange::files::is_same_file(path, other));
    let allowed = if is_read { Err("the model reads it") } else { Kind::Model.may_replace(path) };
    allowed.map_err(disk::unwritable)
}

/// While a file is held over the window, says what letting go will do.
fn dropped_file(context: &Context) -> Option<PathBuf> {
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = context.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop")));
        let window = context.content_rect();
        let visuals = &context.global_style().visuals;
        painter.rect_filled(window, 0.0, visuals.panel_fill.gamma_multiply(0.85));
        let font = FontId::proportional(24.0);
        painter.text(window.center(), Align2::CENTER_CENTER, "Drop to open", font, visuals.text_color());
    }
    context.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
}

fn folder(document: &Document) -> PathBuf {
    let beside = document.path().and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()));
    beside.or_else(|| std::env::current_dir().ok()).unwrap_or_default()
}

fn file_name(model: &Model) -> String {
    let title = model.name.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<&str> =
        title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}.bg.json", if words.is_empty() { "model".into() } else { words.join("-") })
}
