//! Any netlist either has an error, whose place lies in the text, or is a model that survives saving.
#![no_main]

use std::path::Path;

use halfarrow_exchange::import::{Dialect, import_as};
use halfarrow_fuzz::limited;
use halfarrow_model::diagnostic::{Diagnostic, Span};
use halfarrow_model::{parse_model_leniently, write_model};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Only these cards read other files.
    let lower = text.to_lowercase();
    if lower.contains(".inc") || lower.contains(".lib") {
        return;
    }
    let dialect = [None, Some(Dialect::Ngspice), Some(Dialect::Ltspice), Some(Dialect::Lcapy)][text.len() % 4];
    let Some(imported) = limited(|| import_as(Path::new("fuzz.cir"), text, dialect)) else { return };
    assert_eq!(imported.model.is_none(), imported.diagnostics.iter().any(Diagnostic::is_error));
    match imported.model {
        Some(model) => {
            let saved = write_model(&model);
            let (reopened, faults) = parse_model_leniently(&saved);
            assert_eq!((reopened.as_ref(), &faults[..]), (Some(&model), &[][..]), "{saved}");
        }
        None => {
            for fault in imported.diagnostics {
                assert!(!matches!(fault.span, Some(Span::File(bytes)) if text.get(bytes.clone()).is_none()));
            }
        }
    }
});
