//! The options that the equations and the linear analysis share.

use egui::{DragValue, Ui};
use halfarrow_analysis::linear::{MAX_PADE_ORDER, SYMBOLIC_BUDGET};
use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, States};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::parse_positive;
use halfarrow_workbench::options::{Symbols, View};
use serde::{Deserialize, Serialize};

use super::choices::{Renamed, rename_each, rename_targets};
use super::controls::{choice, setting, submenu, ticks};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub states: States,
    pub at: Option<At>,
    /// That of the switches at the time bar's time.
    #[serde(skip)]
    pub mode: Option<String>,
    /// If given, numbers stand for all the other parameters.
    pub kept: Option<Vec<String>>,
    pub routh: bool,
    pub pade_order: Option<usize>,
    /// As they were typed.
    budget: String,
    wanted: String,
    /// The inputs to find from the wanted outputs.
    pub free: Vec<String>,
}

impl Options {
    pub fn rename(&mut self, renamed: Renamed) {
        rename_each(self.kept.iter_mut().flatten().chain(&mut self.free), renamed);
        rename_targets(&mut self.wanted, ';', renamed);
    }

    pub fn view_menu(&mut self, ui: &mut Ui, graph: &Graph) {
        let states = [(States::Energy, "Displacements and momenta"), (States::Power, "Efforts and flows")];
        choice(ui, "Kind of states", &mut self.states, &states);
        let points = [
            (None, "None"),
            (Some(At::Initial), "Initial values"),
            (Some(At::Steady), "Steady state"),
            (Some(At::Periodic), "Periodic state"),
        ];
        choice(ui, "Operating point", &mut self.at, &points);
        if self.at == Some(At::Steady) {
            setting(ui, "Wanted outputs", &mut self.wanted, "speed = 100 rad/s");
            if !self.wanted.trim().is_empty() && graph.inputs.len() > 1 {
                let inputs = Vec::from_iter(graph.inputs.iter().map(|input| &input.name));
                submenu(ui, "Inputs to find", |ui| _ = ticks(ui, &inputs, &mut self.free));
            }
        }
    }

    pub fn symbols_menu(&mut self, ui: &mut Ui, graph: &Graph) {
        submenu(ui, "Keep as symbols", |ui| {
            let mut kept = self.kept.clone().unwrap_or_default();
            ui.radio_value(&mut self.kept, None, "All parameters");
            ui.radio_value(&mut self.kept, Some(vec![]), "None: only numbers");
            ui.separator();
            if ticks(ui, &parameters(graph), &mut kept) {
                self.kept = Some(kept);
            }
        });
    }

    /// `pade_order` is the usual one.
    pub fn limits_menu(&mut self, ui: &mut Ui, pade_order: usize) {
        submenu(ui, "Limits", |ui| {
            setting(ui, "Budget", &mut self.budget, &SYMBOLIC_BUDGET.to_string());
            ui.horizontal(|ui| {
                let mut order = self.pade_order.unwrap_or(pade_order);
                ui.label("Padé order of delays");
                if ui.add(DragValue::new(&mut order).range(1..=MAX_PADE_ORDER)).accessible_name("Padé order").changed()
                {
                    self.pade_order = Some(order);
                }
            });
        });
    }

    pub fn budget(&self) -> Result<Option<usize>, Diagnostic> {
        Ok(read("Budget", &self.budget, parse_positive)?.map(|budget| budget as usize))
    }

    pub fn view(&self) -> View {
        let wanted = self.wanted.split(';').filter(|text| self.at == Some(At::Steady) && !text.trim().is_empty());
        View {
            states: self.states,
            at: self.at,
            mode: self.mode.clone().filter(|_| self.at.is_none()),
            period: None,
            want: wanted.map(String::from).collect(),
            free: self.free.clone(),
        }
    }

    pub fn symbols(&self, graph: &Graph) -> Result<Symbols, Diagnostic> {
        let keep = self.kept.as_ref().map(|kept| existing(kept, graph));
        Ok(Symbols { keep, routh: self.routh, pade_order: self.pade_order, budget: self.budget()?, latex: false })
    }
}

pub fn parameters(graph: &Graph) -> Vec<&String> {
    graph.parameters.iter().map(|parameter| &parameter.name).collect()
}

/// The names that are still those of parameters.
pub fn existing(names: &[String], graph: &Graph) -> Vec<String> {
    names.iter().filter(|name| graph.parameters.iter().any(|known| known.name == **name)).cloned().collect()
}

/// The number in a setting, unless that is empty.
pub fn read(name: &str, text: &str, parse: fn(&str) -> Result<f64, String>) -> Result<Option<f64>, Diagnostic> {
    let fault = |why| Diagnostic::error(Code::Syntax, format!("in the option `{name}`: {why}"));
    (!text.trim().is_empty()).then(|| parse(text).map_err(fault)).transpose()
}
