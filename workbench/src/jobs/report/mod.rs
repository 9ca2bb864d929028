//! The hand-in: one HTML page that needs no other file, and prints well. maud escapes all text that goes into it, and
//! only our own SVG and style sheet go in as they are.

pub(crate) mod parts;
mod results;
mod tables;

use halfarrow_core::Analysis;
use halfarrow_draw::diagram::Overlay;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::scene::draw_model;
use halfarrow_draw::schematic::{discrepancies, schematic_of};
use halfarrow_model::Model;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use self::parts::{document, figure, problems};
use self::results::Writer;
use crate::compiled::Compiled;
use crate::job::{Faults, Job, Work};
use crate::jobs::export::Exported;
use crate::options::RunOptions;

/// A larger graph could not be read on a page.
const MAX_DRAWN: usize = 2000;

/// Gives one HTML page with the schematic, the causal graph, parameters, equations, transfer functions, plots and energy audit.
/// A model with faults gets as much of the page as it can, and the faults are on the page too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    /// Of the transfer functions. With none, all.
    pub inputs: Vec<String>,
    /// Variables, signals or expressions of them. With none, the model's outputs.
    pub outputs: Vec<String>,
    pub run: RunOptions,
    /// The largest residual that passes the audit.
    pub audit_tolerance: Option<f64>,
}

impl Job for Report {
    type Answer = Exported;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<Exported, Faults> {
        work.stop_on_errors()?;
        let settings = self.run.settings(model, work)?;
        let request = Self { outputs: model.outputs(&self.outputs), ..self.clone() };
        // First with no outputs, so that all sections share one derivation.
        model.derive(&[]);
        let derived = model.derive(&request.outputs);
        work.report(derived.analysis.diagnostics.iter().cloned());
        let drawn =
            if derived.analysis.system.is_some() { derived.in_named_mode(None, work)? } else { derived.clone() };
        let results = derived.analysis.system.is_some().then(|| {
            let mut writer = Writer { model, derived: &derived, request: &request, work };
            let structure = writer.structure();
            (structure, [writer.equations(), writer.transfer_functions(), writer.run_and_audit(settings)])
        });
        Ok(Exported { bytes: page(model.model(), &model.title, &drawn.analysis, results).into_string().into_bytes() })
    }
}

/// The `results` are the structure in words, and the sections that follow the tables.
fn page(model: &Model, title: &str, analysis: &Analysis, results: Option<(Markup, [Markup; 3])>) -> Markup {
    let graph = (model.elements.len() <= MAX_DRAWN).then(|| {
        draw_model(model, analysis, &Overlay::default(), true)
            .picture(&format!("The bond graph of {}", title), Theme::Light)
    });
    // A picture that has other parts than the graph would mislead.
    let schematic =
        (model.elements.len() <= MAX_DRAWN && discrepancies(model).is_empty()).then(|| schematic_of(model)).flatten();
    let schematic = schematic.map(|scene| scene.picture(&format!("The schematic of {title}"), Theme::Light));
    let body = html! {
        @if let Some(notes) = &model.notes { p.notes { (notes) } }
        (problems(&analysis.diagnostics))
        @if let Some(schematic) = &schematic {
            h2 { "Schematic" }
            (figure(schematic, "A small + marks the terminal from which a part's voltage, pressure, temperature or velocity counts."))
        }
        h2 { "Causal bond graph" }
        @match &graph {
            Some(graph) => (figure(graph, "Each stroke is at the end that is given the effort. Positive power flows along the half arrow.")),
            None => p { "The graph has " (model.elements.len()) " elements, which is too many to draw on a page." },
        }
        @if let Some((structure, _)) = &results { (structure) }
        (tables::parameters(analysis.graph.flat(model), analysis))
        (tables::laws(analysis.graph.flat(model), &analysis.graph))
        @for part in results.iter().flat_map(|results| &results.1) { (part) }
    };
    document(title, body)
}
