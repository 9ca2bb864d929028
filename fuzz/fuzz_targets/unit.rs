//! The unit parser never panics, and spaces around a quantity change nothing.
#![no_main]

use halfarrow_model::units::parse_quantity;
use halfarrow_model::units::quantity;
use halfarrow_symbolic::Rational;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |text: &str| parse_quantity(text).map(Result::ok);
    assert_eq!(read(text), read(&format!(" {text} ")));
    if let Err(cause) = quantity(Rational::from_integer(3.into()), text) {
        assert!(!cause.is_empty());
    }
});
