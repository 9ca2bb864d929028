//! Any model either has an error or has equations, and a short run of them fails with a message or gives finite rows.
#![no_main]

use halfarrow_core::analyse;
use halfarrow_fuzz::{limited, mutate_json};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::parse_model;
use halfarrow_sim::{Settings, simulate};

const MAX_ELEMENTS: usize = 60;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(model) = parse_model(text).0.filter(|model| model.elements.len() <= MAX_ELEMENTS) else { return };
    let Some(analysis) = limited(|| analyse(&model, &[])) else { return };
    assert_eq!(analysis.system.is_none(), analysis.diagnostics.iter().any(Diagnostic::is_error));
    let (Some(system), Ok(settings)) = (&analysis.system, Settings::from_model(&model.simulation)) else { return };
    let settings = Settings { points: 11, adds_rows: false, max_steps: 300, max_events: 50, audit: true, ..settings };
    let mut questions = 0..20;
    let run = limited(|| simulate(&analysis.graph, system, &settings, &mut |_| questions.next().is_some()));
    let Some(run) = run.filter(|run| !run.is_cancelled && !run.has_failed()) else { return };
    assert!(!run.time.is_empty() && run.time.is_sorted());
    for series in &run.outputs {
        assert_eq!(series.values.len(), run.time.len());
        assert!(series.values.iter().all(|value| value.is_finite()), "{series:?}");
    }
});

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate_json(bytes, size, most, seed).unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(bytes, size, most))
});
