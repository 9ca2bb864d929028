//! Opening, saving and closing, in such a way that no change is lost unasked.

mod dialog;
mod disk;

use std::path::{Path, PathBuf};

use egui::{Context, ViewportCommand};
use halfarrow_core::examples;
use halfarrow_core::model::Model;

use crate::document::Document;
use dialog::{Choice, PathPrompt, Purpose};

/// What would replace the document.
#[derive(Clone, Debug)]
pub enum Departure {
    New,
    Open,
    Example(&'static str),
    Quit,
}

#[derive(Default)]
pub struct Files {
    step: Option<Step>,
    /// What to go on with once the changes are saved.
    after_saving: Option<Departure>,
    may_close: bool,
    /// Set when another document has taken the place of the last.
    pub has_replaced: bool,
}

enum Step {
    AskToSave(Departure),
    Path(PathPrompt),
    AskToReplace(PathBuf),
}

impl Files {
    pub fn is_asking(&self) -> bool {
        self.step.is_some()
    }

    /// Whether the window may close now. If not, the user is asked.
    pub fn allows_closing(&mut self, document: &Document) -> bool {
        let is_safe = self.may_close || !document.is_modified();
        if !is_safe {
            self.step = Some(Step::AskToSave(Departure::Quit));
        }
        is_safe
    }

    pub fn leave(&mut self, context: &Context, document: &mut Document, departure: Departure) {
        if document.is_modified() {
            self.step = Some(Step::AskToSave(departure));
        } else {
            self.depart(context, document, departure);
        }
    }

    pub fn save(&mut self, context: &Context, document: &mut Document) {
        match document.path() {
            Some(path) => self.save_to(context, path.to_owned(), document),
            None => self.save_as(document),
        }
    }

    pub fn save_as(&mut self, document: &Document) {
        let path = document.path().map_or_else(|| folder(document).join(file_name(document.model())), Path::to_owned);
        self.step = Some(Step::Path(PathPrompt::new(Purpose::Save, &path, None)));
    }

    pub fn show(&mut self, context: &Context, document: &mut Document) {
        let Some(mut step) = self.step.take() else { return };
        let choice = match &mut step {
            Step::AskToSave(_) => dialog::ask_to_save(context, &document.title()),
            Step::Path(prompt) => prompt.show(context),
            Step::AskToReplace(path) => dialog::ask_to_replace(context, path),
        };
        let Some(choice) = choice else { return self.step = Some(step) };
        context.request_repaint();
        match (step, choice) {
            (Step::AskToSave(departure), Choice::Yes) => {
                self.after_saving = Some(departure);
                self.save(context, document);
            }
            (Step::AskToSave(departure), Choice::No) => self.depart(context, document, departure),
            (Step::Path(prompt), Choice::Yes) if prompt.purpose == Purpose::Open => self.open(prompt.path(), document),
            (Step::Path(prompt), Choice::Yes) => match prompt.path() {
                path if path.is_file() && Some(&*path) != document.path() && !prompt.is_confirmed() => {
                    self.step = Some(Step::AskToReplace(path));
                }
                path => self.save_to(context, path, document),
            },
            (Step::AskToReplace(path), Choice::Yes) => self.save_to(context, path, document),
            (Step::AskToReplace(path), _) => self.step = Some(Step::Path(PathPrompt::new(Purpose::Save, &path, None))),
            _ => self.after_saving = None,
        }
    }

    fn depart(&mut self, context: &Context, document: &mut Document, departure: Departure) {
        self.after_saving = None;
        match departure {
            Departure::New => self.replace(document, Model::default(), None),
            Departure::Open => {
                self.step = Some(Step::Path(PathPrompt::new(Purpose::Open, &folder(document).join(""), None)))
            }
            Departure::Example(name) => {
                if let Some(model) = examples::find(name).and_then(|example| disk::parse(example.text).ok()) {
                    self.replace(document, model, None);
                }
            }
            Departure::Quit => {
                self.may_close = true;
                context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn open(&mut self, path: PathBuf, document: &mut Document) {
        match disk::read(&path) {
            Ok(model) => self.replace(document, model, Some(path)),
            Err(error) => self.step = Some(Step::Path(PathPrompt::new(Purpose::Open, &path, Some(error)))),
        }
    }

    fn replace(&mut self, document: &mut Document, model: Model, path: Option<PathBuf>) {
        *document = Document::new(model, path);
        self.has_replaced = true;
    }

    fn save_to(&mut self, context: &Context, path: PathBuf, document: &mut Document) {
        match disk::write(&path, document.model()) {
            Ok(()) => {
                document.mark_saved(path);
                if let Some(departure) = self.after_saving.take() {
                    self.depart(context, document, departure);
                }
            }
            Err(error) => self.step = Some(Step::Path(PathPrompt::new(Purpose::Save, &path, Some(error.to_string())))),
        }
    }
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
