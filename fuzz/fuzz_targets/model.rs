//! Any text either has an error or is a model that survives saving; its graph builds, and its faults have places.
#![no_main]

use halfarrow_core::graph::build_graph;
use halfarrow_model::locate;
use halfarrow_model::parse_model_leniently;
use halfarrow_model::write_model;
use halfarrow_core::{causality::assign_causality, units::infer_units};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (model, mut diagnostics) = parse_model_leniently(text);
    assert!(model.is_some() || !diagnostics.is_empty());
    if let Some(model) = model {
        let saved = write_model(&model);
        let (reopened, faults) = parse_model_leniently(&saved);
        assert_eq!((reopened.as_ref(), &faults[..]), (Some(&model), &[][..]), "{saved}");
        let (mut graph, faults) = build_graph(&model, &[]);
        assert_eq!(graph.elements.len(), model.elements.len());
        diagnostics.extend(faults);
        diagnostics.extend(infer_units(&mut graph).1);
        assert_eq!(assign_causality(&graph, None).strokes.len(), graph.bonds.len());
    }
    for place in locate(text, &diagnostics).into_iter().flatten() {
        assert!(text.get(place.bytes).is_some());
    }
});
