//! The parser never panics, its spans lie in the text, and the names that it finds are those that renaming finds.
#![no_main]

use halfarrow_symbolic::{Atom, names_in, parse_equation, parse_expression};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let names = names_in(text);
    for parsed in [parse_expression(text).map(|tree| vec![tree]), parse_equation(text).map(Vec::from)] {
        match parsed {
            Ok(trees) => {
                let read = trees.iter().flat_map(|tree| tree.leaves()).filter_map(|atom| match atom {
                    Atom::Name { name, span } => Some((name.clone(), span.clone())),
                    Atom::Number { .. } => None,
                });
                assert_eq!(read.collect::<Vec<_>>(), names);
            }
            Err(error) => assert!(text.get(error.span).is_some()),
        }
    }
});
