use super::Bench;
use crate::{Collector, Simplifier};

fn simplified(text: &str) -> Option<String> {
    let mut bench = Bench::default();
    let expr = bench.read(text);
    Simplifier::default().simplify(&mut bench.arena, expr).map(|result| bench.arena.text(result))
}

#[test]
fn fractions_come_out_in_lowest_terms() {
    for (written, expected) in [
        ("1/(1/R1 + 1/R2)", "R1*R2/(R1 + R2)"),
        ("(a^2 - b^2)/(a + b)", "a - b"),
        ("(a^3 - b^3)/(a^2 - b^2)", "(a^2 + a*b + b^2)/(a + b)"),
        ("1/(a*c + a*d + b*c + b*d)", "1/((a + b)*(c + d))"),
        ("c/(a^2 + 2*a*b + b^2)", "c/(a + b)^2"),
        ("1/(J1 + J2/n^2)/n", "n/(J1*n^2 + J2)"),
        ("a/(a + b) + b/(a + b) - 1", "0"),
        ("(9.81*m + F)*k/k", "F + 9.81*m"),
        ("k/(0.1*a + b)", "k/(0.1*a + b)"),
        ("m*(l*sin(x))^2 + m*(l*cos(x))^2", "l^2*m"),
        ("M + m - m*cos(x)^2", "m*sin(x)^2 + M"),
        ("(x^1.5 + a*sqrt(x))/sqrt(x)", "x + a"),
    ] {
        assert_eq!(simplified(written).as_deref(), Some(expected), "{written}");
    }
}

#[test]
fn what_is_too_large_or_has_no_value_is_declined() {
    for written in ["(a + b + c + d)^30", "(a + 1)^1000000000", "1/((a + b)^2 - a^2 - 2*a*b - b^2)"] {
        assert_eq!(simplified(written), None, "{written}");
    }
    assert_eq!(simplified("1/(sin(x)^2 + cos(x)^2 - 1)"), None);
}

#[test]
fn expressions_are_collected_by_what_varies() {
    for (written, expected) in [
        ("(x - (x + y)*R2/(R1 + R2))/R1", "x/(R1 + R2) - R2*y/(R1*(R1 + R2))"),
        ("k*sqrt(a*(x/a - y)) + b*x + c*x", "(b + c)*x + k*sqrt(x - a*y)"),
        ("y/(m*sin(x)^2 + m*cos(x)^2)", "y/m"),
    ] {
        let mut bench = Bench::default();
        let expr = bench.read(written);
        let tidied = Collector::default().tidy(&mut bench.arena, expr);
        assert_eq!(bench.arena.text(tidied), expected);
    }
}
