use num_traits::ToPrimitive;
use proptest::prelude::*;

use super::*;

fn read(text: &str) -> Quantity {
    parse_quantity(text)
        .unwrap_or_else(|| panic!("{text} is no quantity"))
        .unwrap_or_else(|why| panic!("{text}: {why}"))
}

#[test]
fn spellings_of_one_quantity_agree_exactly() {
    let groups: &[&[&str]] = &[
        &["4.7e-6 F", "4.7uF", "4.7 \u{b5}F", "4.7 \u{3bc}F", "4.7×10⁻⁶ F", "4.7 x 10^-6 F", "4.7*10^(−6) F"],
        &["4.7e-6 F", " 4.7\u{a0}uF ", "4700\u{202f}nF", "4.7 microfarads", "4.7[uF]", "4.7E−6 A*s/V"],
        &["2200 V/A", "2.2 kohm", "2.2k\u{3a9}", "2.2 k\u{2126}", "2.2 kOhm", "2 200 Ohms"],
        &["12 kg/s", "12 N·s/m", "12 N s/m", "12 Ns/m", "12 N/(m/s)", "12 N.s.m⁻¹", "12 (N*s)/m"],
        &["0.5 kg*m^2", "0.5 kg·m²", "0.5 kg m2", ".5 kgm^2", "0.5 kg*m**2", "5e6 gcm²"],
        &["-3 V", "−3 V", "- 3V", "-3000 mV"],
        &["298.15 1/(1/K)", "298.15 K"],
        &["25 °C", "25°C", "25 ° C", "25 ℃", "25 degC", "77 °F"],
        &["-40 °C", "-40 °F"],
        &["9 W/K", "9 W/°C", "5 W/°F"],
        &["3000 rpm", "50 rev/s", "18000 deg/s", "3 krpm"],
        &["0.0002 m^3/s", "12 L/min", "200 cc/s", "0.72 m3/h"],
        &["1 psi", "1 lbf/in^2"],
        &["1 slug", "1 lbf*s^2/ft"],
        &["1 gal", "231 in^3"],
        &["1000 m", "10³ m", "1 km"],
        &["1 m^3/s/Pa^0.5", "10 m^3/(s*sqrt(hPa))"],
    ];
    for group in groups {
        for text in &group[1..] {
            assert_eq!(read(text), read(group[0]), "{text}");
        }
    }
}

#[test]
fn sizes_are_those_of_the_definitions() {
    for (text, si) in [
        ("1 psi", 6894.757293168),
        ("1 lbf", 4.4482216152605),
        ("1 hp", 745.69987158227),
        ("760 mmHg", 101325.0144354),
        ("1 rpm", std::f64::consts::TAU / 60.0),
        ("25 °C", 298.15),
        ("1 kWh", 3.6e6),
        ("1 min", 60.0),
        ("1 ms", 1e-3),
        ("1 mNm", 1e-3),
        ("1 mm^2", 1e-6),
        ("1 L/min/bar^(1/2)", 1e-3 / 60.0 / 1e5_f64.sqrt()),
    ] {
        let quantity = read(text);
        let value = quantity.value.to_f64().unwrap() * std::f64::consts::PI.powi(quantity.pi_power);
        assert!((value / si - 1.0).abs() < 1e-12, "{text} is {value}");
    }
}

#[test]
fn a_bare_number_is_exact_and_has_no_unit() {
    assert_eq!(read("0.1"), Quantity { value: Rational::new(1.into(), 10.into()), pi_power: 0, unit: None });
    assert_eq!(read("4.7×10³"), read("4700"));
}

#[test]
fn expressions_are_left_alone() {
    for text in ["1/K", "2*m", "k", "-x", "12[V]*step(t)", "1 and x", "2*10^3", "2^3", "1 - k", "1[m] + 2[m]", "", "."]
    {
        assert_eq!(parse_quantity(text), None, "{text}");
    }
}

#[test]
fn what_is_ambiguous_is_explained() {
    for (text, cause) in [
        ("4,7 µF", "`4.7 µF`"),
        ("1,000 N", "`1.000 N` or `1000 N`"),
        ("1,000.5", "`1000.5`"),
        ("2k", "prefix with no unit"),
        ("4k7", "`4.7 k"),
        ("2t", "tonne"),
        ("2 pi", "`*pi`"),
        ("3 KN", "`kN`"),
        ("5 W/m·K", "bracket the denominator"),
        ("12 V*step(t)", "`12[V]*step(t)`"),
        ("1 m^99", "power"),
        ("1e999999", TOO_MANY_DIGITS),
        ("1e-99999999999999 V", TOO_MANY_DIGITS),
    ] {
        let message = parse_quantity(text).unwrap().unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

proptest! {
    #[test]
    fn a_prefix_is_a_power_of_ten(digits in 1..100_000_i32, (prefix, power) in prop::sample::select(
        vec![("k", 3), ("M", 6), ("m", -3), ("u", -6), ("p", -12)]
    ), unit in "V|A|N|Pa|F|H|ohm|s|m|g|J|W|mol") {
        prop_assert_eq!(read(&format!("{digits} {prefix}{unit}")), read(&format!("{digits}e{power} {unit}")));
    }
}
