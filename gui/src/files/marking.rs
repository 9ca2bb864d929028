//! Marks a folder of students' files, and writes the results into it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Context, Grid, Label, ProgressBar, ScrollArea, Ui};
use halfarrow_exchange::files::{beside, gather_models, read_text};
use halfarrow_exchange::saving::write_into;
use halfarrow_model::Model;
use halfarrow_model::words::{counted, figure};
use halfarrow_workbench::assignment::ClassMarks;
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::jobs::candidates::Candidate;
use halfarrow_workbench::jobs::mark::Mark;

use super::dialog::{Choice, ask, buttons};
use super::disk::sentence;
use super::prompt::{PathPrompt, Purpose};
use crate::task::{Control, Status, Task};
use crate::theme;

pub struct Marking {
    master: Arc<Compiled>,
    /// The lecturer's file, which may lie among the others.
    path: PathBuf,
    stage: MarkingStage,
}

enum MarkingStage {
    Path(Box<PathPrompt>),
    Work(PathBuf, Task<(), Result<Marked, String>>),
}

struct Marked {
    class: ClassMarks,
    folder: PathBuf,
    warning: Option<String>,
}

impl Marking {
    pub fn new(master: Model, path: Option<&Path>) -> Self {
        let folder =
            std::path::absolute(path.and_then(Path::parent).unwrap_or(Path::new("")).join(".")).unwrap_or_default();
        let title = master.title(path);
        Self {
            master: Arc::new(Compiled::new(master, title)),
            path: path.map(Path::to_owned).unwrap_or_default(),
            stage: MarkingStage::Path(Box::new(PathPrompt::new(Purpose::Folder, &folder.join(""), None))),
        }
    }

    /// Returns whether it goes on.
    pub fn show(&mut self, context: &Context) -> bool {
        self.stage = match &mut self.stage {
            MarkingStage::Path(prompt) => match prompt.show(context) {
                Some(Choice::Yes) => MarkingStage::Work(prompt.path(), Task::default()),
                choice => return choice.is_none(),
            },
            MarkingStage::Work(folder, task) => {
                let (master, path, chosen) = (self.master.clone(), self.path.clone(), folder.clone());
                task.ask(context, (), move |control| mark(&master, &path, chosen, control));
                let why = match (task.answer().map(Arc::as_ref), task.failure()) {
                    (Some(Ok(marked)), _) => {
                        return ask(context, "The class is marked", |ui| marked.show(ui)).is_none();
                    }
                    (Some(Err(why)), _) => why.clone(),
                    (None, Some(why)) => why.into(),
                    (None, None) => return ask(context, "Marking", |ui| progress(ui, task.status())).is_none(),
                };
                MarkingStage::Path(Box::new(PathPrompt::new(Purpose::Folder, folder, Some(why))))
            }
        };
        context.request_repaint();
        true
    }

    pub fn is_busy(&self) -> bool {
        matches!(&self.stage, MarkingStage::Work(_, task) if task.answer().is_none())
    }
}

fn mark(master: &Compiled, path: &Path, chosen: PathBuf, control: &Control) -> Result<Marked, String> {
    if !chosen.is_dir() {
        return Err("It is no folder.".into());
    }
    let gathered = gather_models(std::slice::from_ref(&chosen), path).map_err(|fault| sentence(&fault))?;
    let candidate = |path: &PathBuf| {
        let name = path.strip_prefix(&chosen).unwrap_or(path).display().to_string();
        Candidate { text: read_text(path).map_err(|why| why.fault(&name)), name, files: beside(path) }
    };
    let job = Mark { hand_ins: gathered.models.iter().map(candidate).collect(), shows_solutions: false };
    let outcome = master.ask(&job, &|progress| control.report(progress.fraction()));
    let fault = || outcome.diagnostics.iter().find(|fault| fault.is_error()).map(sentence).unwrap_or_default();
    let class = outcome.answer.ok_or_else(fault)?;
    // An earlier gradebook may have been added to by hand.
    let mut names = (1..).map(|count| chosen.join(if count == 1 { "marks".into() } else { format!("marks-{count}") }));
    let folder = names.find(|folder| !folder.exists()).unwrap_or_default();
    write_into(&folder, &class.files())?;
    Ok(Marked { class, folder, warning: gathered.warning().as_ref().map(sentence) })
}

fn progress(ui: &mut Ui, status: Status) -> Option<Choice> {
    ui.ctx().request_repaint_after(std::time::Duration::from_millis(100));
    let fraction = if let Status::Working { fraction: Some(fraction), .. } = status { fraction } else { 0.0 };
    ui.add(ProgressBar::new(fraction));
    buttons(ui, &[("Cancel", Choice::Cancel)])
}

impl Marked {
    fn show(&self, ui: &mut Ui) -> Option<Choice> {
        let ClassMarks { assignment, hand_ins, .. } = &self.class;
        let say = |ui: &mut Ui, text: &str| ui.add(Label::new(text.replace('`', "")).wrap());
        let (count, folder) = (counted(hand_ins.len(), "file"), self.folder.display());
        say(
            ui,
            &format!(
                "{count}, out of {}. The gradebook, the summary and the feedback are in {folder}.",
                figure(assignment.marks())
            ),
        );
        self.warning.iter().for_each(|warning| _ = say(ui, warning));
        let height = (ui.ctx().content_rect().height() - 240.0).clamp(100.0, 380.0);
        ScrollArea::vertical().max_height(height).auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            for (place, slip) in self.class.slips().iter().take(5).enumerate() {
                if place == 0 {
                    ui.label(theme::strong("The commonest slips"));
                }
                say(ui, &format!("{} in {}: {}", counted(slip.students, "student"), slip.task, slip.text));
            }
            ui.label(theme::strong("Marks"));
            Grid::new("marks").striped(true).max_col_width(220.0).show(ui, |ui| {
                for hand_in in hand_ins {
                    say(ui, if hand_in.student.is_empty() { &hand_in.file } else { &hand_in.student });
                    ui.label(hand_in.total(assignment).map(figure).unwrap_or_default());
                    say(ui, &hand_in.remarks.join("; "));
                    ui.end_row();
                }
            });
        });
        buttons(ui, &[("Close", Choice::Yes)])
    }
}
