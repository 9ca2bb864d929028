//! The pictures of `energy --plot`, which are those of the editor.

use std::sync::Arc;

use halfarrow_core::Analysis;
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::scene::draw_model;
use halfarrow_model::Model;
use halfarrow_sim::{MethodComparison, Run, Settings};
use halfarrow_workbench::balance::{Sankey, activity_picture, energy_chart, methods_picture};
use halfarrow_workbench::power::{Legend, Playback};

use crate::load::Solved;
use crate::plotting::in_detail;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Stacked energy against energy supplied, and the residual
    Balance,
    /// From sources to stores and losses
    Sankey,
    /// The graph, with the power on each bond
    Power,
    /// The graph and a ranking, by the integral of absolute power
    Activity,
    /// The energy under each fixed-step method
    Methods,
}

/// What the pictures are drawn from.
pub struct Material<'a> {
    pub model: &'a Model,
    pub solved: &'a Solved,
    pub settings: &'a Settings,
    pub run: &'a Run,
    pub sankey: &'a Sankey,
    pub methods: Option<&'a MethodComparison>,
    /// The time of the power on the graph.
    pub at: Option<f64>,
}

impl Material<'_> {
    /// One under another.
    pub fn sheet(&self, title: &str, kinds: &[Kind]) -> Picture {
        let has_graph = kinds.contains(&Kind::Power);
        let settings = Settings { record_bonds: has_graph, ..self.settings.clone() };
        let Solved { graph, units, causality, system } = self.solved;
        let graph = graph.clone();
        let units = units.clone();
        let causality = causality.clone();
        let system = Some(system.clone());
        let analysis = Arc::new(Analysis { graph, units, causality, system, diagnostics: Vec::new() });
        let playback = Playback::new(analysis, in_detail(self.solved, &settings, self.run).into_owned());
        let pictures = Vec::from_iter(kinds.iter().flat_map(|&kind| self.pictures(title, kind, &playback)));
        Picture::in_rows(&format!("{title}: energy"), pictures.chunks(1), Theme::Light.paper())
    }

    fn pictures(&self, title: &str, kind: Kind, playback: &Playback) -> Vec<Picture> {
        let theme = Theme::Light;
        let graph = &self.solved.graph;
        let with_overlay = |overlay| draw_model(self.model, &playback.analysis, &overlay, false).picture(title, theme);
        match kind {
            Kind::Balance => {
                let chart = playback.run.audit.as_ref().map(|audit| energy_chart(title, graph, &playback.run, audit));
                Vec::from_iter(chart.map(|chart| chart.picture(theme)))
            }
            Kind::Sankey => vec![self.sankey.sheet(theme)],
            Kind::Power => {
                let time = self.at.unwrap_or(playback.telling_time);
                let lead = format!("At t = {}", with_prefix(playback.run.time[playback.row_at(time)], "s"));
                vec![with_overlay(playback.power_overlay(time)), playback.power_legend().picture(&lead, theme)]
            }
            Kind::Activity => vec![
                with_overlay(playback.activity_overlay()),
                Legend::of_activity().picture("Activity", theme),
                activity_picture(graph, &playback.ranking, 760.0, theme),
            ],
            Kind::Methods => Vec::from_iter(self.methods.map(|methods| methods_picture(methods, theme))),
        }
    }
}
