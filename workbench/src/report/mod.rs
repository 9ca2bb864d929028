//! The hand-in: one HTML page that needs no other file, and prints well. maud escapes all text that goes into it, and
//! only our own SVG and style sheet go in as they are.

mod parts;
mod results;
mod tables;

use halfarrow_core::analyse;
use halfarrow_draw::diagram::Overlay;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::scene::draw_model;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{Progress, Settings};
use maud::{DOCTYPE, PreEscaped, html};

use self::parts::{figure, problems};
use self::results::Writer;

/// A larger graph could not be read on a page.
const MOST_DRAWN: usize = 2000;

pub struct Request<'a> {
    pub title: &'a str,
    /// Of the transfer functions. With none, all.
    pub inputs: &'a [String],
    /// With none, those that a run shows by default.
    pub outputs: &'a [String],
    pub settings: &'a Settings,
}

/// A model with faults gets as much of the page as it can. The faults are on the page too.
pub fn lab_report(model: &Model, request: &Request, progress: Progress) -> (String, Vec<Diagnostic>) {
    let analysis = analyse(model, request.outputs);
    let mut diagnostics = analysis.diagnostics.clone();
    let results = analysis.system.as_ref().map(|system| {
        let mut writer = Writer { analysis: &analysis, system, request, diagnostics: &mut diagnostics };
        let structure = writer.structure();
        let equations = writer.equations();
        let functions = writer.transfer_functions();
        (structure, [equations, functions, writer.run_and_audit(progress)])
    });
    let graph = (model.elements.len() <= MOST_DRAWN).then(|| {
        draw_model(model, &analysis, &Overlay::default(), true)
            .picture(&format!("The bond graph of {}", request.title), Theme::Light)
    });
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (request.title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (request.title) }
                @if let Some(notes) = &model.notes { p.notes { (notes) } }
                (problems(&analysis.diagnostics))
                h2 { "Causal bond graph" }
                @match &graph {
                    Some(graph) => (figure(graph, "Each stroke is at the end that is given the effort. Positive power flows along the half arrow.")),
                    None => p { "The graph has " (model.elements.len()) " elements, which is too many to draw on a page." },
                }
                @if let Some((structure, _)) = &results { (structure) }
                (tables::parameters(analysis.graph.flat(model), &analysis))
                (tables::laws(analysis.graph.flat(model)))
                @for part in results.iter().flat_map(|results| &results.1) { (part) }
                footer { "Written by Halfarrow " (env!("CARGO_PKG_VERSION")) "." }
            }
        }
    };
    (page.into_string(), diagnostics)
}
