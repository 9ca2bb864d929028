use num_traits::ToPrimitive;

use super::*;

/// With x = 3 and every other name 5.
fn value(tree: &Tree<Atom>) -> f64 {
    let operands: Vec<f64> = tree.children().iter().map(value).collect();
    match tree {
        Tree::Leaf(Atom::Number { value, .. }) => value.to_f64().unwrap(),
        Tree::Leaf(Atom::Name { name, .. }) => {
            if name == "x" {
                3.0
            } else {
                5.0
            }
        }
        Tree::Sum(_) => operands.iter().sum(),
        Tree::Product(_) => operands.iter().product(),
        Tree::Negate(_) => -operands[0],
        Tree::Reciprocal(_) => 1.0 / operands[0],
        Tree::Power(_) => operands[0].powf(operands[1]),
        Tree::Call(function, _) => function.apply(&operands),
        Tree::Rate(_) => f64::NAN,
    }
}

fn assert_values(cases: &[(&str, f64)]) {
    for &(text, expected) in cases {
        assert_eq!(value(&parse_expression(text).unwrap()), expected, "{text}");
    }
}

fn kind(text: &str) -> Option<ParseErrorKind> {
    parse_expression(text).err().map(|error| error.kind)
}

fn depth(tree: &Tree<Atom>) -> usize {
    1 + tree.children().iter().map(depth).max().unwrap_or(0)
}

#[test]
fn operators_bind_as_in_mathematics() {
    assert_values(&[
        ("-x^2", -9.0),
        ("2^x^2", 512.0),
        ("2**-1*4", 2.0),
        ("2^-x^2", 1.0 / 512.0),
        ("10 - 4 - x", 3.0),
        ("16/4/2", 2.0),
        ("1/2*x", 1.5),
        ("2*-x + +1", -5.0),
        ("1 + 1 < x", 1.0),
        ("not x < 2 and 0", 0.0),
        ("1 or 1 and 0", 1.0),
        ("not not x", 1.0),
        ("if(x != 3, 1, ln(1))", 0.0),
        ("step*step(x)", 5.0),
    ]);
}

#[test]
fn typeset_signs_mean_what_they_show() {
    assert_values(&[
        ("−x²", -9.0),
        ("2×x·y", 30.0),
        ("x·2⁻¹", 1.5),
        ("x²·2", 18.0),
        ("25e−2", 0.25),
        ("\u{a0}6\u{2009}÷\u{200b}4\r\n", 1.5),
        ("√(x + 1)*2", 4.0),
        ("x ≤ 3 and x ≥ 3 and x ≠ 4", 1.0),
    ]);
}

#[test]
fn decimals_are_exact() {
    for (text, numerator, denominator) in
        [("0.1", 1, 10), (".5", 1, 2), ("5.", 5, 1), ("1.25E-3", 1, 800), ("2e+3", 2000, 1)]
    {
        let Ok(Tree::Leaf(Atom::Number { value, .. })) = parse_expression(text) else { panic!("{text}") };
        assert_eq!(value, Rational::new(numerator.into(), denominator.into()));
    }
}

#[test]
fn a_sign_joins_a_number_that_has_a_unit() {
    let cold = Atom::Number { value: Rational::from_integer((-5).into()), unit: Some("°C".into()), span: 0..8 };
    assert_eq!(parse_expression("-5[ °C]"), Ok(Tree::Leaf(cold)));
    assert_values(&[("-5[m]^2", -25.0), ("x - 5[m]", -2.0)]);
}

#[test]
fn names_have_one_spelling_and_their_own_bytes() {
    let text = "\u{b5}·sin(J.p) + 2[V]*R₁/\u{2126} + (";
    let found: Vec<_> = names_in(text).into_iter().map(|(name, span)| (name, &text[span])).collect();
    let expected = [("\u{3bc}", "\u{b5}"), ("J.p", "J.p"), ("R1", "R₁"), ("\u{3a9}", "\u{2126}")];
    assert_eq!(found, expected.map(|(name, written)| (name.to_owned(), written)));
}

#[test]
fn an_equation_has_exactly_one_equals_sign() {
    assert_eq!(parse_equation("x - 1 = if(y == 5, 2, 0)").unwrap().each_ref().map(value), [2.0, 2.0]);
    for text in ["x", "x == 1", "x = y = 1", "= 1", "x ="] {
        assert!(parse_equation(text).is_err(), "{text}");
    }
}

#[test]
fn nesting_stops_at_its_limit() {
    for (open, close) in
        [("(", ")"), ("sin(", ")"), ("-", ""), ("2^", ""), ("not ", ""), ("0 or 1 and 1 < 2 + 3*(", ")")]
    {
        let nested = |count: usize| format!("{}x{}", open.repeat(count), close.repeat(count));
        assert_eq!(kind(&nested(MAX_NESTING)), None, "{open}");
        assert_eq!(kind(&nested(MAX_NESTING + 1)), Some(ParseErrorKind::Limit), "{open}");
        assert_eq!(kind(&nested(100_000)), Some(ParseErrorKind::Limit), "{open}");
    }
}

#[test]
fn a_long_chain_is_a_shallow_tree() {
    for operator in [" - ", "/", " and ", " or "] {
        assert!(depth(&parse_expression(&vec!["x"; 10_000].join(operator)).unwrap()) <= 15, "{operator}");
    }
}

#[test]
fn digits_stop_at_their_limit() {
    assert_eq!([kind("1e9999"), kind("1e-9999")], [None; 2]);
    for text in ["1e10000", "1e-10000", "1e99999999999999999999", &"7".repeat(10_001)] {
        assert_eq!(kind(text), Some(ParseErrorKind::Limit));
    }
}
