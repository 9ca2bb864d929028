//! The views of the audit.

mod balance;
mod methods;
mod sankey;

use std::sync::Arc;

use egui::{Grid, Label, Sense, Ui};
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_exchange::spreadsheet::write_audit;
use halfarrow_model::edit;
use halfarrow_workbench::balance::{activity_picture, activity_rows, audit_text};
use halfarrow_workbench::power::Playback;

use super::clock::{Clock, Shown};
use super::work::{Options, Outcome};
use crate::results::chart::{Viewer, offer_csv, offer_picture};
use crate::results::page::{chart_and_words, offer_copy};
use crate::results::{Column, PanelContext};
use crate::theme;
use crate::widgets::scrolled;

#[derive(Default)]
pub struct Energy {
    view: View,
    plot: Viewer,
    balance: balance::Balance,
    sankey: sankey::SankeyView,
    methods: methods::Methods,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum View {
    #[default]
    Balance,
    Sankey,
    Activity,
    Methods,
}

impl Energy {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &mut PanelContext,
        outcome: &Outcome,
        options: &Options,
        clock: &mut Clock,
    ) {
        ui.horizontal(|ui| self.tabs(ui, context, clock));
        let Some(chart) = outcome.energy_chart.as_ref().filter(|_| self.view != View::Methods) else {
            self.sankey.exact = Default::default();
            return match self.view {
                View::Methods => self.methods.show(ui, context, options),
                _ => _ = ui.weak("Only a run that reaches its end has an audit."),
            };
        };
        match self.view {
            View::Sankey => self.sankey.show(ui, context, &outcome.playback, options, clock),
            View::Activity => scrolled(ui, |ui| activity(ui, context, &outcome.playback)),
            _ => {
                let viewer = &mut self.plot;
                let pointed = balance::verdict(ui, context, outcome);
                viewer.cursors[0] = clock.time;
                let plot = |ui: &mut Ui, context: &mut PanelContext, height| {
                    viewer.show(ui, context, chart, "Plot of the energy", height)
                };
                chart_and_words(ui, context, plot, |ui, context| self.balance.show(ui, context, outcome));
                clock.time = pointed.or(viewer.cursors[0]);
                clock.shown = if pointed.is_some() { Shown::Power } else { clock.shown };
            }
        }
    }

    /// Drops the work that only these views need.
    pub fn rest(&mut self) {
        self.methods.task = Default::default();
        self.sankey.exact = Default::default();
    }

    pub fn is_busy(&self) -> bool {
        self.methods.task.is_busy() || self.sankey.exact.is_busy()
    }

    fn tabs(&mut self, ui: &mut Ui, context: &mut PanelContext, clock: &mut Clock) {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (view, title, tip) in [
            (View::Balance, "Balance", "The audit by element and over time"),
            (View::Sankey, "Sankey", "Where the energy of an interval came from and went"),
            (View::Activity, "Activity", "Which elements matter to this run"),
            (View::Methods, "Methods", "The same run by Euler's method and three others, side by side"),
        ] {
            if ui.selectable_label(self.view == view, title).on_hover_text(tip).clicked() {
                self.view = view;
                self.methods = Default::default();
                self.rest();
                match view {
                    View::Activity => clock.shown = Shown::Activity,
                    View::Methods => *context.enlarged = Some(Column::Run),
                    _ if clock.shown == Shown::Activity => clock.shown = Shown::Power,
                    _ => {}
                }
                ui.ctx().request_repaint();
            }
        }
    }

    pub fn menu(&mut self, ui: &mut Ui, context: &mut PanelContext, outcome: &Arc<Outcome>, clock: &mut Clock) {
        let playback = &outcome.playback;
        let graph = &outcome.analysis.graph;
        match (self.view, &outcome.energy_chart, &outcome.run.audit) {
            (View::Methods, ..) => self.methods.menu(ui, context),
            (View::Sankey, Some(_), _) => self.sankey.menu(ui, context),
            (View::Activity, Some(_), _) => {
                offer_picture(ui, context, || activity_picture(graph, &playback.ranking, 760.0, Theme::Light));
                let rows = || activity_rows(graph, &playback.ranking);
                offer_copy(ui, "text", || halfarrow_draw::plain::table(&rows()));
            }
            (View::Balance, Some(chart), Some(audit)) => {
                self.plot.cursors[0] = clock.time;
                self.plot.menu(ui, context, chart);
                clock.time = self.plot.cursors[0];
                offer_copy(ui, "text", || audit_text(graph, &outcome.run, audit, None, None));
                let outcome = outcome.clone();
                offer_csv(ui, context, move |out| {
                    let Outcome { analysis, run, .. } = &*outcome;
                    run.audit.iter().try_for_each(|audit| write_audit(&mut *out, &analysis.graph, &run.time, audit))
                });
            }
            _ => {}
        }
    }
}

fn activity(ui: &mut Ui, context: &mut PanelContext, playback: &Playback) {
    const MAX_LISTED: usize = 200;
    let ranking = &playback.ranking[..playback.ranking.len().min(MAX_LISTED)];
    ui.weak("The integral of absolute power over the run, and each one's share of the sum.");
    let bar = (ui.available_width() - 350.0).clamp(30.0, 400.0);
    Grid::new("activity").min_col_width(0.0).min_row_height(18.0).spacing([12.0, 2.0]).show(ui, |ui| {
        for (activity, [rank, name, joules, share, remark]) in
            ranking.iter().zip(activity_rows(&playback.analysis.graph, ranking))
        {
            ui.weak(rank);
            let title = ui.add(Label::new(halfarrow_draw::plain::shortened(&name, 14)).sense(Sense::CLICK));
            context.link.lit.extend(title.hovered().then(|| name.clone()));
            if title.clicked() {
                *context.selection = [edit::Part::Element(name)].into();
            }
            ui.label(joules);
            ui.label(share);
            let (_, room) = ui.allocate_space(egui::vec2(bar, 10.0));
            let length = (bar * (activity.share / ranking[0].share) as f32).max(1.0);
            ui.painter().rect_filled(room.with_max_x(room.left() + length), 2.0, theme::colour(ui, Ink::Active(255)));
            ui.weak(remark);
            ui.end_row();
        }
    });
    if playback.ranking.len() > MAX_LISTED {
        ui.weak(format!("and {} more", playback.ranking.len() - MAX_LISTED));
    }
}
