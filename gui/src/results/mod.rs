//! The panels of results. Each asks a task a question, and shows the plain value that comes back.

mod chart;
mod choices;
mod controls;
mod equations;
mod limits;
mod options;
mod page;
mod run;
mod sliders;
mod transfer;

use std::path::Path;
use std::sync::Arc;

use egui::{Align, CentralPanel, Frame, Layout, Panel, Ui};
use halfarrow_core::tuning::Tunable;
use halfarrow_exchange::export::Target;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::edit::Selection;
use halfarrow_symbolic::interrupt::checkpoint;
use halfarrow_workbench::assignment::Hidden;
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::job::Job;
use halfarrow_workbench::jobs::export::{self, Exported};
use halfarrow_workbench::jobs::report::Report;
use serde::{Deserialize, Serialize};

use self::choices::Choices;
pub use self::limits::set_time_limit;
use crate::analyser::{Analyser, Case, Checked};
use crate::canvas::Readings;
use crate::course::show_hidden;
use crate::document::{Document, News, Revision};
use crate::files::Export;
use crate::files::disk::sentence;
use crate::link::{Link, Pick};
use crate::task::Status;
use crate::widgets::scrolled;
use crate::{problems, shares, theme};

#[derive(Default)]
pub struct Results {
    pub hidden: Hidden,
    equations: equations::Equations,
    transfer: transfer::Transfer,
    runner: run::Runner,
    sliders: sliders::Sliders,
    export: Option<Export>,
    enlarged: Option<Column>,
    /// The one that a narrow window shows.
    front: Column,
    /// The one that waits for a pick on the canvas.
    picker: Option<Column>,
    /// The one that the choices of inputs and outputs were made in.
    model: Arc<Model>,
    /// As the document was last told them.
    recorded: Choices,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Column {
    Equations,
    Transfer,
    #[default]
    Run,
}

/// What every panel works with during a frame.
pub struct PanelContext<'a> {
    case: Case,
    /// Of the analysis that `case` comes from. While that is at work, every result is out of date.
    analyser: Status,
    selection: &'a mut Selection,
    link: &'a mut Link,
    export: &'a mut Option<Export>,
    enlarged: &'a mut Option<Column>,
    picker: &'a mut Option<Column>,
    shows_sliders: &'a mut bool,
    /// That of the switches at the time bar's time.
    mode: Option<String>,
    /// For the model, at the end of the frame.
    new_values: Vec<(String, String)>,
    /// A value that a drag in a plot is trying, as a slider would.
    dragged: Option<Tunable>,
    /// The model's, where it has one.
    folder: Option<&'a Path>,
}

impl Results {
    /// Called before the panels are shown. It takes up a view that came with a file, and follows renames.
    pub fn follow(&mut self, document: &mut Document, analyser: &Analyser) {
        if let Some(view) = document.take_loaded_view() {
            let choices = Choices::read(&view).map_err(|why| document.news = Some(News::ViewUnreadable(why)));
            self.rest();
            self.restore(choices.unwrap_or_default());
            (self.model, self.recorded) = (document.physics().1, self.choices());
        }
        if let Some(checked) = analyser.checked().filter(|checked| !Arc::ptr_eq(&self.model, &checked.model)) {
            let before = std::mem::replace(&mut self.model, checked.model.clone());
            let mut choices = self.choices();
            if choices.follow_edit(&before, &self.model) {
                self.restore(choices);
            }
        }
    }

    /// Tells the document what has been chosen. Its names are the document's, which the analysis may not have reached.
    pub fn record(&mut self, document: &mut Document) {
        let mut choices = self.choices();
        let (_, model) = document.physics();
        if !Arc::ptr_eq(&self.model, &model) && choices != Choices::default() {
            choices.follow_edit(&self.model, &model);
        }
        if choices != self.recorded {
            let view = choices.saved();
            if view.sections != self.recorded.saved().sections {
                document.set_view(view);
            }
            self.recorded = choices;
        }
    }

    /// While the panels are folded away, the bonds still show the run, and the sliders still work.
    pub fn show_folded(&mut self, ui: &Ui, document: &mut Document, analyser: &Analyser) {
        let Some(checked) = analyser.checked().filter(|checked| checked.is_solved()) else { return self.rest() };
        let case = self.sliders.show(ui, ui.available_rect_before_wrap().max, document, checked);
        self.follow_run(ui, &case);
        self.rest_panels(|_| true);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        analyser: &Analyser,
        selection: &mut Selection,
        link: &mut Link,
    ) {
        let frame = Frame::new().inner_margin(egui::vec2(10.0, 7.0));
        let Some(checked) = analyser.checked().filter(|checked| checked.is_solved()) else {
            // Results must not outlive the graph that they came from, though the user's choices do.
            let enlarged = self.enlarged.filter(|_| analyser.checked().is_none());
            self.rest();
            self.enlarged = enlarged;
            CentralPanel::no_frame().frame(frame).show(ui, |ui| unsolved(ui, analyser, selection));
            return;
        };
        let case = self.sliders.show(ui, ui.max_rect().right_top(), document, checked);
        match (link.picked.take(), self.picker) {
            (Some((_, variable)), Some(Column::Run)) => self.runner.toggle(&case, variable),
            (Some((end, name)), _) => self.transfer.choose(end, name),
            (None, _) => {}
        }
        let is_narrow = shares::is_narrow(ui.ctx());
        if is_narrow {
            self.choose_front(ui, frame, link);
        }
        let shown = self.enlarged.or(is_narrow.then_some(self.front));
        let hidden = self.hidden;
        self.follow_run(ui, &case);
        let Self { equations, transfer, runner, sliders, export, enlarged, picker, .. } = self;
        let shows_sliders = &mut sliders.is_open;
        let folder = document.path().and_then(Path::parent);
        let context = &mut PanelContext {
            mode: runner.mode(case.checked.revision),
            case,
            analyser: analyser.status(),
            selection,
            link,
            export,
            enlarged,
            picker,
            shows_sliders,
            new_values: vec![],
            dragged: None,
            folder,
        };
        let mut contents = |ui: &mut Ui, column: Column| match column {
            Column::Equations if hidden.equations => show_hidden(ui, "Equations"),
            Column::Transfer if hidden.transfer => show_hidden(ui, "Linear analysis"),
            Column::Run if hidden.run => show_hidden(ui, "Run"),
            Column::Equations => equations.show(ui, context),
            Column::Transfer => transfer.show(ui, context),
            Column::Run => runner.show(ui, context),
        };
        let width = ui.available_width();
        for (column, name, share) in [(Column::Equations, "equations", 0.25), (Column::Transfer, "transfer", 0.41)] {
            if shown.is_none() {
                let panel = Panel::left(name).frame(frame).size_range(190.0..=(0.6 * width).max(190.0));
                shares::show(ui, panel, (name, share), (width, 0), |ui| contents(ui, column));
            }
        }
        CentralPanel::no_frame().frame(frame).show(ui, |ui| contents(ui, shown.unwrap_or(Column::Run)));
        let new_values = std::mem::take(&mut context.new_values);
        if let Some(tunable) = context.dragged.take() {
            self.sliders.hold(checked, tunable);
        }
        if !new_values.is_empty() {
            document.set_values(&new_values);
        }
        if let Some(alone) = shown {
            self.rest_panels(|column| column != alone);
        }
    }

    fn follow_run(&mut self, ui: &Ui, case: &Case) {
        if self.hidden.run { self.runner.set_aside() } else { self.runner.follow(ui.ctx(), case) }
    }

    /// A narrow window has room for one panel, and a strip that chooses it.
    fn choose_front(&mut self, ui: &mut Ui, frame: Frame, link: &Link) {
        let mut front = self.enlarged.unwrap_or(self.front);
        if self.transfer.is_cut_anew(link) {
            front = Column::Transfer;
        }
        Panel::left("front").frame(frame).resizable(false).exact_size(100.0).show(ui, |ui| {
            ui.with_layout(Layout::top_down_justified(Align::LEFT), |ui| {
                for (column, title) in
                    [(Column::Equations, "Equations"), (Column::Transfer, "Linear"), (Column::Run, "Run")]
                {
                    ui.selectable_value(&mut front, column, title).accessible_name(format!("Panel: {title}"));
                }
            });
        });
        (self.front, self.enlarged) = (front, self.enlarged.and(Some(front)));
    }

    /// The run goes on, since the bonds show it.
    fn rest_panels(&mut self, is_hidden: impl Fn(Column) -> bool) {
        if is_hidden(Column::Equations) {
            self.equations.task = Default::default();
        }
        if is_hidden(Column::Transfer) {
            self.transfer.rest();
        }
        if is_hidden(Column::Run) {
            self.runner.rest();
        }
    }

    /// Whether one panel has the place of all three, and wants more height.
    pub fn is_enlarged(&self) -> bool {
        self.enlarged.is_some()
    }

    pub fn time_bar(&mut self, ui: &mut Ui) {
        self.runner.time_bar(ui);
    }

    pub fn play_or_pause(&mut self) {
        self.runner.play_or_pause();
    }

    /// Empty unless the run is of this revision.
    pub fn readings(&mut self, revision: Revision) -> Readings {
        self.runner.readings(revision)
    }

    /// Asks where to write the report.
    pub fn report(&mut self, checked: &Checked, document: &Document) {
        let model = Compiled::new(document.as_drawn(), checked.compiled.title.clone());
        let folder = document.path().and_then(Path::parent);
        let outputs = self.runner.chosen_outputs(checked);
        let options = self.runner.options();
        let job = options.run().and_then(|run| {
            Ok(Report { inputs: Vec::new(), outputs, run, audit_tolerance: options.audit_tolerance()? })
        });
        self.export = Some(Export::new(folder, &checked.compiled.title, "html", move || {
            Ok(contents(&model, job.as_ref().map_err(sentence)?)?.0)
        }));
    }

    /// Asks where to write the model in another program's format.
    pub fn export(&mut self, checked: &Checked, document: &Document, to: Target, numbers_bonds: bool, schematic: bool) {
        let model = Compiled::new(document.as_drawn(), checked.compiled.title.clone());
        let folder = document.path().and_then(Path::parent);
        let outputs = self.runner.chosen_outputs(checked);
        let run = self.runner.options().run();
        let mode = self.runner.mode(checked.revision);
        self.export = Some(Export::with_remarks(folder, &checked.compiled.title, to.ending(), move |path| {
            let stem = path.file_stem().map(|stem| stem.to_string_lossy().into());
            let run = run.clone().map_err(|fault| sentence(&fault))?;
            contents(
                &model,
                &export::Export {
                    to,
                    stem,
                    outputs: outputs.clone(),
                    run,
                    numbers_bonds,
                    schematic,
                    mode: mode.clone(),
                },
            )
        }));
    }

    /// The dialogs of a file that is being written.
    pub fn show_export(&mut self, context: &egui::Context) {
        self.export.take_if(|export| !export.show(context));
    }

    /// Drops the results and their work, and keeps the choices.
    pub fn rest(&mut self) {
        (self.equations.task, self.enlarged) = Default::default();
        self.transfer.rest();
        self.runner.set_aside();
    }

    pub fn is_busy(&self) -> bool {
        let is_exporting = self.export.as_ref().is_some_and(Export::is_busy);
        self.equations.task.is_busy() || self.transfer.is_busy() || self.runner.is_busy() || is_exporting
    }
}

impl PanelContext<'_> {
    /// A menu's entry.
    fn offer_pick(&mut self, ui: &mut Ui, column: Column, end: Pick) {
        if ui.button("Pick on the canvas").clicked() {
            (self.link.wanted, *self.picker) = (Some(end), Some(column));
            ui.close();
        }
        ui.separator();
    }
}

/// What stands between the drawing and its equations.
fn unsolved(ui: &mut Ui, analyser: &Analyser, selection: &mut Selection) {
    if let Some(failure) = analyser.failure() {
        ui.colored_label(ui.visuals().error_fg_color, failure);
    }
    let Some(checked) = analyser.checked() else {
        ui.weak(if analyser.is_busy() { "Working…" } else { "The analysis was stopped." });
        return;
    };
    let has_problems = checked.problems().next().is_some();
    ui.label(theme::strong(if has_problems { "Problems" } else { "Results" }));
    scrolled(ui, |ui| {
        problems::list(ui, checked.problems(), selection);
        checked.loose_ends().take(12).for_each(|loose_end| problems::mention(ui, loose_end));
        let unfinished = checked.unfinished();
        if !unfinished.is_empty() {
            let names = halfarrow_model::diagnostic::listed(&unfinished).replace('`', "");
            ui.label(format!("{names} still {} a bond.", if unfinished.len() == 1 { "needs" } else { "need" }));
        }
        if !has_problems {
            ui.weak("The equations, transfer function, run and energy balance appear here once the graph is complete.");
        }
    });
}

/// The bytes of a file and what must be said of them, or why there are none.
fn contents(model: &Compiled, job: &impl Job<Answer = Exported>) -> Result<(Vec<u8>, Vec<String>), String> {
    let outcome = model.ask(job, &|_| {
        checkpoint(usize::MAX);
        true
    });
    // The list of problems has the model's own.
    let is_news =
        |fault: &&Diagnostic| fault.is_error() || matches!(fault.code, Code::Unsupported | Code::UnstableStep);
    let said = Vec::from_iter(outcome.diagnostics.iter().filter(is_news).map(sentence));
    outcome.answer.map(|file| (file.bytes, said.clone())).ok_or_else(|| said.join("\n"))
}
