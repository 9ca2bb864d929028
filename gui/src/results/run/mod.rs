//! The run that the plot, the energy balance and the powers on the bonds all show.

mod clock;
mod details;
mod energy;
mod studies;
mod work;

use std::sync::Arc;

use egui::Ui;
use halfarrow_exchange::spreadsheet::write_run;
use halfarrow_workbench::power::Playback;
use serde::{Deserialize, Serialize};

pub use self::studies::Question as Study;
use self::work::{Options, Outcome};
use super::chart::{Viewer, offer_csv};
use super::controls::{Header, menu, submenu, toggle};
use super::limits::Work;
use super::page::faults;
use super::{Column, PanelContext};
use crate::analyser::{Case, Checked};
use crate::canvas::Readings;
use crate::document::Revision;
use crate::link::Pick;
use crate::task::{Status, Task};
use crate::variables;
use crate::widgets::{progress, scrolled};

#[derive(Default)]
pub struct Runner {
    task: Task<(Case, Vec<String>, Options), Outcome>,
    pub view: View,
    pub choices: Choices,
    clock: clock::Clock,
    plot: Viewer,
    energy: energy::Energy,
    details: details::Details,
    pub studies: studies::Studies,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    /// Empty until the user picks some.
    pub outputs: Vec<String>,
    options: Options,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    #[default]
    Plot,
    Energy,
    Details,
    Study,
}

impl Runner {
    pub fn follow(&mut self, context: &egui::Context, case: &Case) {
        self.choices.options.skips_audit = case.trial.is_some() && self.view != View::Energy;
        let (case, outputs, options) = (case.clone(), self.outputs(case), self.choices.options.clone());
        let key = (case.clone(), outputs.clone(), options.clone());
        let limit = Work::Run.limit(context, &case);
        self.task.ask_within(context, limit, key, move |control| Outcome::new(&case, outputs, &options, control));
    }

    pub fn options(&self) -> &Options {
        &self.choices.options
    }

    pub fn outputs(&self, case: &Case) -> Vec<String> {
        let chosen = variables::surviving(&self.choices.outputs, &case.checked);
        if chosen.is_empty() { variables::usual(&case.checked) } else { chosen }
    }

    /// For a report or an export, which with no choice made has the same outputs as on the command line.
    pub fn chosen_outputs(&self, checked: &Checked) -> Vec<String> {
        variables::surviving(&self.choices.outputs, checked)
    }

    pub fn toggle(&mut self, case: &Case, output: String) {
        self.choices.outputs = self.outputs(case);
        toggle(&mut self.choices.outputs, output);
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let tabs =
            &[(View::Plot, "Plot"), (View::Energy, "Energy"), (View::Details, "Details"), (View::Study, "Study")];
        let mut view = self.view;
        let button = Header { column: Column::Run, tabs, width: 410.0 }
            .show(ui, context, &mut view, |ui, context| self.buttons(ui, context));
        if view != self.view {
            // A form and its plot need the whole width.
            if [view, self.view].contains(&View::Study) {
                *context.enlarged = (view == View::Study).then_some(Column::Run);
            }
            self.view = view;
            self.rest();
        }
        menu(&button, |ui| self.menu(ui, context));
        self.details.follow(ui.ctx(), &context.case, self.outputs(&context.case), &self.choices.options);
        if view == View::Study {
            let run = self.task.answer().filter(|outcome| outcome.revision == context.case.checked.revision);
            let stop = run.map(|outcome| outcome.run.stop).filter(|&stop| stop > 0.0);
            let plotted = studies::Plotted { outputs: self.outputs(&context.case), stop };
            return self.studies.show(ui, context, &self.choices.options, plotted);
        }
        progress::show(ui, &mut self.task, context.analyser, |ui, outcome| {
            faults(ui, &outcome.run.diagnostics, context);
            match view {
                _ if outcome.run.time.is_empty() => {}
                View::Plot => {
                    let height = ui.available_height();
                    self.plot.cursors[0] = self.clock.time;
                    scrolled(ui, |ui| self.plot.show(ui, context, &outcome.chart, "Plot of the run", height));
                    self.clock.time = self.plot.cursors[0];
                }
                View::Energy => self.energy.show(ui, context, outcome, &self.choices.options, &mut self.clock),
                View::Details | View::Study => self.details.show(ui, context, outcome, &mut self.clock.time),
            }
        });
    }

    fn buttons(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        if ui
            .add(egui::Button::new("Sliders").selected(*context.shows_sliders))
            .on_hover_text("Vary the parameters")
            .clicked()
        {
            *context.shows_sliders ^= true;
        }
        if matches!(self.view, View::Plot | View::Details) {
            menu(&ui.button("Variables…"), |ui| {
                context.offer_pick(ui, Column::Run, Pick::Output);
                if let Some(picked) = variables::picker(ui, &context.case.checked, &self.outputs(&context.case)) {
                    self.toggle(&context.case, picked);
                }
            });
        }
    }

    fn menu(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        submenu(ui, "Solver and audit", |ui| self.choices.options.menu(ui));
        if self.view == View::Study {
            return self.studies.menu(ui, context);
        }
        let Some(outcome) = self.task.answer().filter(|outcome| !outcome.run.time.is_empty()).cloned() else { return };
        ui.separator();
        if self.view == View::Energy {
            return self.energy.menu(ui, context, &outcome, &mut self.clock);
        }
        self.plot.cursors[0] = self.clock.time;
        self.plot.menu(ui, context, &outcome.chart);
        self.clock.time = self.plot.cursors[0];
        if self.view == View::Details {
            self.details.copy_menu(ui, &outcome);
        }
        offer_csv(ui, context, move |out| write_run(out, &outcome.run));
    }

    /// Drops all work but the run itself.
    pub fn rest(&mut self) {
        self.details = Default::default();
        self.energy.rest();
        self.studies.rest();
    }

    pub fn set_aside(&mut self) {
        self.task = Task::default();
        self.rest();
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy() || self.details.is_busy() || self.energy.is_busy() || self.studies.task.is_busy()
    }

    /// That of the switches at the time bar's time.
    pub fn mode(&self, revision: Revision) -> Option<String> {
        let playback =
            playback(&self.task).filter(|_| self.task.answer().is_some_and(|outcome| outcome.revision == revision))?;
        playback.mode_text(self.clock.time_in(playback))
    }

    pub fn time_bar(&mut self, ui: &mut Ui) {
        self.clock.bar(ui, playback(&self.task).map(|playback| &**playback));
    }

    /// It also asks for a run that was withheld.
    pub fn play_or_pause(&mut self) {
        if self.task.status() == Status::Withheld {
            return self.task.request();
        }
        playback(&self.task).inspect(|playback| self.clock.play_or_pause(playback));
    }

    pub fn readings(&mut self, revision: Revision) -> Readings {
        let is_current = self.task.answer().is_some_and(|outcome| outcome.revision == revision);
        playback(&self.task).filter(|_| is_current).map(|playback| self.clock.readings(playback)).unwrap_or_default()
    }
}

fn playback<Key>(task: &Task<Key, Outcome>) -> Option<&Arc<Playback>> {
    task.answer().map(|outcome| &outcome.playback).filter(|playback| playback.run.time.len() > 1)
}
