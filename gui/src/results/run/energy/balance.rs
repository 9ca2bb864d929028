//! Where the run's energy came from and went.

use egui::{Align, ComboBox, Grid, Label, Layout, Rect, Response, RichText, Sense, Ui, vec2};
use halfarrow_core::graph::Graph;
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_draw::ink::Ink;
use halfarrow_model::diagnostic::listed;
use halfarrow_model::edit;
use halfarrow_sim::{Audit, Part};
use halfarrow_workbench::balance::{INSTANCE_HEADINGS, instance_balances};

use crate::results::PanelContext;
use crate::results::page::faults;
use crate::results::run::work::Outcome;
use crate::theme;

/// Of each kind, the elements with the most energy are listed.
const MAX_LISTED: usize = 40;

#[derive(Default)]
pub struct Balance {
    /// The elements that an efficiency is from and to.
    ends: [Option<String>; 2],
}

/// Returns the time of a fault, if the user asks to see it.
pub fn verdict(ui: &mut Ui, context: &mut PanelContext, outcome: &Outcome) -> Option<f64> {
    let audit = outcome.run.audit.as_ref()?;
    let graph = &outcome.analysis.graph;
    let sentence = audit.verdict.replace('`', "");
    let Some(began) = audit.fault_time else {
        ui.add(Label::new(format!("✓ {sentence}")).truncate());
        return None;
    };
    let row = ui.horizontal(|ui| {
        let is_asked = ui.button(format!("Show on the graph, at t = {}", with_prefix(began, "s"))).clicked();
        ui.add(Label::new(RichText::new(format!("✗ {sentence}")).color(ui.visuals().error_fg_color)).truncate());
        is_asked
    });
    row.inner.then(|| {
        *context.selection = audit.culprits.iter().map(|&id| edit::Part::Element(graph[id].name.clone())).collect();
        began
    })
}

impl Balance {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, outcome: &Outcome) {
        let (Some(audit), graph) = (&outcome.run.audit, &outcome.analysis.graph) else { return };
        faults(ui, &audit.diagnostics, context);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.spacing_mut().interact_size.y = 18.0;
            table(ui, outcome, audit, context);
        });
        instances(ui, graph, audit);
        if !audit.left_out.is_empty() {
            let names = listed(audit.left_out.iter().map(|&id| &graph[id].name)).replace('`', "");
            ui.weak(format!("Left out, since their effort times flow is not a power: {names}."));
        }
        ui.horizontal(|ui| self.efficiency(ui, graph, audit));
    }

    fn efficiency(&mut self, ui: &mut Ui, graph: &Graph, audit: &Audit) {
        let mut ends = [None; 2];
        for ((name, end), title) in self.ends.iter_mut().zip(&mut ends).zip(["Efficiency from", "to"]) {
            let elements = || audit.accounts.iter().map(|account| account.element);
            *end = elements().find(|&id| Some(&graph[id].name) == name.as_ref());
            ui.weak(title);
            let list = ComboBox::from_id_salt(title).width(40.0).selected_text(end.map_or("…", |id| &graph[id].name));
            let list = list.show_ui(ui, |ui| {
                elements().for_each(|id| _ = ui.selectable_value(name, Some(graph[id].name.clone()), &graph[id].name));
            });
            list.response
                .accessible_name(format!("Element that the efficiency is {}", title.trim_start_matches("Efficiency ")));
        }
        if let [Some(from), Some(to)] = ends {
            match audit.efficiency([from, to], |account| audit.accounts[account].energy) {
                Some(share) => ui.label(format!("{} %", rounded(100.0 * share, 4))),
                None => ui.add(Label::new(format!("none: {} gave up no energy", graph[from].name)).wrap()),
            };
        }
    }
}

fn instances(ui: &mut Ui, graph: &Graph, audit: &Audit) {
    let balances = instance_balances(graph, audit);
    if balances.is_empty() {
        return;
    }
    Grid::new("instances").min_row_height(18.0).spacing([14.0, 0.0]).show(ui, |ui| {
        INSTANCE_HEADINGS.into_iter().for_each(|heading| _ = ui.label(theme::strong(heading)));
        for (name, balance) in balances.into_iter().take(MAX_LISTED) {
            ui.end_row();
            ui.label(name);
            [balance.supplied, balance.stored, balance.dissipated]
                .into_iter()
                .for_each(|energy| _ = ui.label(with_prefix(energy, "J")));
        }
    });
}

fn table(ui: &mut Ui, outcome: &Outcome, audit: &Audit, context: &mut PanelContext) {
    let totals = audit.totals;
    let groups = [
        ("Supplied", totals.supplied, Part::Source, -1.0, Ink::Supplied(255)),
        ("Stored", totals.stored, Part::Store, 1.0, Ink::Stored(255)),
        ("Dissipated", totals.dissipated, Part::Resistor, 1.0, Ink::Lost(255)),
    ];
    let amounts = audit.accounts.iter().map(|account| account.energy).chain(groups.map(|(_, total, ..)| total));
    let largest = amounts.fold(totals.jumps.abs().max(f64::MIN_POSITIVE), |largest, energy| energy.abs().max(largest));
    for (title, total, part, sign, ink) in groups {
        let colour = theme::colour(ui, ink);
        row(ui, theme::strong(title), total, largest, colour);
        let mut accounts: Vec<_> = audit.accounts.iter().filter(|account| account.part == part).collect();
        accounts.sort_by(|a, b| b.energy.abs().total_cmp(&a.energy.abs()));
        for account in accounts.iter().take(MAX_LISTED) {
            let name = &outcome.analysis.graph[account.element].name;
            let title = RichText::new(format!("    {name}"));
            let row = row(ui, title, sign * account.energy, largest, colour.gamma_multiply(0.45));
            context.link.lit.extend(row.hovered().then(|| name.clone()));
            if row.clicked() {
                *context.selection = [edit::Part::Element(name.clone())].into();
            }
        }
        if accounts.len() > MAX_LISTED {
            ui.weak(format!("    and {} smaller", accounts.len() - MAX_LISTED));
        }
    }
    let grey = ui.visuals().weak_text_color();
    if totals.jumps != 0.0 {
        row(ui, theme::strong("Lost in jumps"), totals.jumps, largest, grey);
    }
    row(ui, theme::strong("Residual"), totals.residual, largest, grey);
}

fn row(ui: &mut Ui, title: RichText, energy: f64, largest: f64, colour: egui::Color32) -> Response {
    let name_width = (0.36 * ui.available_width()).clamp(96.0, 220.0);
    let row = ui.horizontal(|ui| {
        let mut cell = |width: f32, layout: Layout, label: Label| {
            let cell = ui.allocate_ui_with_layout(vec2(width, 18.0), layout, |ui| {
                ui.set_min_width(width);
                ui.add(label.truncate())
            });
            cell.inner
        };
        let title = cell(name_width, Layout::left_to_right(Align::Center), Label::new(title).sense(Sense::CLICK));
        cell(72.0, Layout::right_to_left(Align::Center), Label::new(with_prefix(energy, "J")));
        let (_, room) = ui.allocate_space(vec2((ui.available_width() - 8.0).max(0.0), 10.0));
        let bar =
            Rect::from_min_size(room.min, vec2(room.width() * (energy.abs() / largest).min(1.0) as f32, room.height()));
        // A negative amount has a hollow bar.
        if energy < 0.0 && bar.width() >= 2.0 {
            ui.painter().rect_stroke(bar, 2.0, (1.0, colour), egui::StrokeKind::Inside);
        } else if bar.width() >= 0.5 {
            ui.painter().rect_filled(bar, 2.0, colour);
        }
        title
    });
    row.inner
}
