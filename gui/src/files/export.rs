//! Writes a result to a file that the user chooses.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::Context;
use halfarrow_exchange::files::was_read;
use halfarrow_exchange::saving::Kind;

use super::dialog::{Choice, ask, ask_to_replace, buttons};
use super::disk;
use super::prompt::{PathPrompt, Purpose};
use crate::task::{Status, Task};

/// The bytes and what must be said of them, or why there are none.
type Contents = Result<(Vec<u8>, Vec<String>), String>;

pub struct Export {
    purpose: Purpose,
    contents: Arc<dyn Fn(&Path) -> Contents + Send + Sync>,
    step: ExportStage,
}

enum ExportStage {
    Path(Box<PathPrompt>),
    Replace(PathBuf),
    Write(PathBuf, Task<(), Result<Vec<String>, String>>),
    Tell(Vec<String>),
}

impl Export {
    /// The file is offered in `folder`, or else in the current one, under a name made from `title`.
    pub fn new(
        folder: Option<&Path>,
        title: &str,
        ending: &'static str,
        contents: impl Fn() -> Result<Vec<u8>, String> + Send + Sync + 'static,
    ) -> Self {
        Self::with_remarks(folder, title, ending, move |_| Ok((contents()?, vec![])))
    }

    /// The same for contents that depend on their path.
    pub fn with_remarks(
        folder: Option<&Path>,
        title: &str,
        ending: &'static str,
        contents: impl Fn(&Path) -> Contents + Send + Sync + 'static,
    ) -> Self {
        // Code is called by its file's name, which can have no hyphen.
        let joint = if ["py", "m", "c", "mo"].contains(&ending) { "_" } else { "-" };
        let words =
            Vec::from_iter(title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()));
        let path = folder.unwrap_or(Path::new("")).join(format!("{}.{ending}", words.join(joint).to_lowercase()));
        let purpose = Purpose::Export(ending.trim_start_matches("bg."));
        let prompt = PathPrompt::new(purpose, &std::path::absolute(&path).unwrap_or(path), None);
        Self { purpose, contents: Arc::new(contents), step: ExportStage::Path(Box::new(prompt)) }
    }

    /// Returns whether it goes on.
    pub fn show(&mut self, context: &Context) -> bool {
        let ask_again = |path, error| ExportStage::Path(Box::new(PathPrompt::new(self.purpose, path, error)));
        self.step = match &mut self.step {
            ExportStage::Path(prompt) => match prompt.show(context) {
                Some(Choice::Yes) => match (prompt.path(), check(&prompt.path(), self.purpose)) {
                    (path, Err(why)) => ExportStage::Path(Box::new(PathPrompt::new(self.purpose, &path, Some(why)))),
                    (path, _) if path.exists() && !prompt.is_confirmed() => ExportStage::Replace(path),
                    (path, _) => ExportStage::Write(path, Task::default()),
                },
                choice => return choice.is_none(),
            },
            ExportStage::Replace(path) => match ask_to_replace(context, path) {
                Some(Choice::Yes) => ExportStage::Write(path.clone(), Task::default()),
                Some(_) => ask_again(path, None),
                None => return true,
            },
            ExportStage::Write(path, task) => {
                let target = path.clone();
                let contents = self.contents.clone();
                task.ask(context, (), move |_| {
                    let (bytes, remarks) = contents(&target)?;
                    disk::write(&target, &bytes).map(|()| remarks).map_err(|error| error.to_string())
                });
                match task.failure().map(|why| Err(why.into())).or_else(|| Some(task.answer()?.as_ref().clone())) {
                    Some(Err(error)) => ask_again(path, Some(error)),
                    Some(Ok(remarks)) if remarks.is_empty() => return false,
                    Some(Ok(remarks)) => ExportStage::Tell(remarks),
                    None => return task.is_busy() && !is_cancelled(context, task.status()),
                }
            }
            ExportStage::Tell(remarks) => {
                let contents = |ui: &mut egui::Ui| {
                    remarks.iter().take(8).for_each(|remark| _ = ui.label(remark));
                    buttons(ui, &[("Close", Choice::Yes)])
                };
                return ask(context, "The file is written", contents).is_none();
            }
        };
        context.request_repaint();
        true
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.step, ExportStage::Write(..))
    }
}

/// The error says why the result may not be written there, whatever the user would answer.
fn check(path: &Path, purpose: Purpose) -> Result<(), String> {
    let kind = match purpose {
        Purpose::Export("csv") => Kind::Table,
        Purpose::Export("json") => Kind::Handout,
        _ => Kind::Other,
    };
    let allowed =
        if was_read(path) { Err("the editor has read it as a model or as data") } else { kind.may_replace(path) };
    allowed.map_err(disk::unwritable)
}

/// Work that takes more than a moment says so.
fn is_cancelled(context: &Context, status: Status) -> bool {
    context.request_repaint_after(Duration::from_millis(200));
    let contents = |ui: &mut egui::Ui| {
        ui.spinner();
        buttons(ui, &[("Cancel", Choice::Cancel)])
    };
    crate::widgets::progress::is_late(status) && ask(context, "Working on the file", contents).is_some()
}
