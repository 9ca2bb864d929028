//! The pictures of an audit, which are those of the editor.

use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::scene::draw_model;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use serde::{Deserialize, Serialize};

use super::{Energy, EnergyAnswer};
use crate::balance::{activity_picture, energy_chart};
use crate::job::Drawable;
use crate::jobs::methods::MethodsAnswer;
use crate::power::{Legend, Playback};

/// A picture of an audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EnergyPicture {
    /// Stacked energy against energy supplied, and the residual.
    Balance,
    /// From sources to stores and losses.
    Sankey,
    /// The graph, with the power on each bond.
    Power,
    /// The graph and a ranking, by the integral of absolute power.
    Activity,
    /// The energy under each fixed-step method.
    Methods,
}

impl Energy {
    pub(super) fn chosen_pictures(&self) -> Vec<EnergyPicture> {
        let usual = [
            (EnergyPicture::Balance, !self.methods),
            (EnergyPicture::Sankey, !self.methods || self.between.is_some()),
            (EnergyPicture::Power, self.power_at.is_some()),
            (EnergyPicture::Activity, self.activity),
            (EnergyPicture::Methods, self.methods),
        ];
        let usual = usual.into_iter().filter_map(|(kind, is_wanted)| is_wanted.then_some(kind));
        if self.pictures.is_empty() { usual.collect() } else { self.pictures.clone() }
    }
}

/// One under another.
impl Drawable for EnergyAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        let not_asked = || Diagnostic::error(Code::MissingValue, "the audit has no picture, since `draws` was not set");
        let (model, run) = self.drawn.as_ref().ok_or_else(not_asked)?;
        let playback = Playback::new(self.derived.analysis.clone(), run.clone());
        let pictures = self.request.pictures.iter().flat_map(|&kind| self.pictures(title, kind, model, &playback));
        Ok(Picture::in_rows(&format!("{title}: energy"), Vec::from_iter(pictures).chunks(1), Theme::Light.paper()))
    }
}

impl EnergyAnswer {
    fn pictures(&self, title: &str, kind: EnergyPicture, model: &Model, playback: &Playback) -> Vec<Picture> {
        let theme = Theme::Light;
        let graph = self.derived.graph();
        let with_overlay = |overlay| draw_model(model, &playback.analysis, &overlay, false).picture(title, theme);
        match kind {
            EnergyPicture::Balance => {
                let chart = playback.run.audit.as_ref().map(|audit| energy_chart(title, graph, &playback.run, audit));
                Vec::from_iter(chart.map(|chart| chart.picture(theme)))
            }
            EnergyPicture::Sankey => vec![self.sankey.sheet(theme)],
            EnergyPicture::Power => {
                let time = self.request.power_at.unwrap_or(playback.telling_time);
                let lead = format!("At t = {}", with_prefix(playback.run.time[playback.row_at(time)], "s"));
                vec![with_overlay(playback.power_overlay(time)), playback.power_legend().picture(&lead, theme)]
            }
            EnergyPicture::Activity => vec![
                with_overlay(playback.activity_overlay()),
                Legend::of_activity().picture("Activity", theme),
                activity_picture(graph, &playback.ranking, 760.0, theme),
            ],
            EnergyPicture::Methods => Vec::from_iter(self.methods.as_ref().map(MethodsAnswer::sheet)),
        }
    }
}
