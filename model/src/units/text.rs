//! Dimensions written as engineers write them.

use super::dimension::*;
use super::vocabulary::Aspect;
use super::{Dimension, Domain};

/// As [`unit_text`], but in the habit of the domain, if any, where `aspect` has this dimension.
pub fn aspect_text(aspect: Aspect, dimension: Dimension) -> String {
    // A volt is far more often a slip for a flow than it is a rate of flux.
    aspect
        .domains(dimension)
        .find(|&domain| domain != Domain::Magnetic)
        .map_or_else(|| unit_text(dimension, false), |domain| aspect.unit(domain).into())
}

/// The shortest spelling with at most one derived unit. `is_rotary` tells N·m from J, and rad/s from 1/s.
pub fn unit_text(dimension: Dimension, is_rotary: bool) -> String {
    let rotary = [
        (Dimension::NONE, "rad"),
        (HERTZ, "rad/s"),
        (HERTZ / SECOND, "rad/s²"),
        (JOULE, "N·m"),
        (JOULE * SECOND, "N·m·s"),
        (JOULE / AMPERE, "N·m/A"),
        (JOULE.pow(-1.0), "rad/(N·m)"),
    ];
    let customary = [
        (NEWTON / METRE, "N/m"),
        (METRE / NEWTON, "m/N"),
        (NEWTON * SECOND, "N·s"),
        (NEWTON / AMPERE, "N/A"),
        (KILOGRAM * METRE * METRE, "kg·m²"),
        (KILOGRAM / VOLUME, "kg/m³"),
        (PASCAL / VOLUME, "Pa/m³"),
        (VOLUME / PASCAL, "m³/Pa"),
        (VOLUME_FLOW / PASCAL, "m³/(s·Pa)"),
        (JOULE / KILOGRAM / KELVIN, "J/(kg·K)"),
    ];
    let mut spellings = rotary.iter().filter(|_| is_rotary).chain(&customary);
    if let Some((_, text)) = spellings.find(|spelling| spelling.0 == dimension) {
        return (*text).into();
    }
    let derived = DERIVED.iter().flat_map(|&(name, size)| [(name, size, 1.0), (name, size, -1.0)]);
    // Geometry and motion are plainest in metres and seconds: m/s², not N/kg.
    let [mass, _, _, current, ..] = dimension.0;
    let derived = derived.filter(|_| mass.abs() + current.abs() > ROUNDING);
    let candidates = [("", Dimension::NONE, 0.0)].into_iter().chain(derived).map(|(name, size, power)| {
        let bases = BASES.into_iter().zip((dimension / size.pow(power)).0);
        [(name, power)].into_iter().chain(bases).filter(|factor| factor.1.abs() > ROUNDING).collect::<Vec<_>>()
    });
    // A unit that stands alone below the line, such as 1/Ω, gives way to one above it.
    let length = |factors: &Vec<(&str, f64)>| {
        let is_all_below = factors.iter().all(|factor| factor.1 < 0.0) && !factors.is_empty();
        factors.iter().map(|factor| 1.0 + factor.1.abs()).sum::<f64>() + f64::from(is_all_below) / 2.0
    };
    written(&candidates.min_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or_default())
}

const BASES: [&str; 7] = ["kg", "m", "s", "A", "K", "mol", "cd"];

#[rustfmt::skip]
const DERIVED: [(&str, Dimension); 12] = [
    ("N", NEWTON), ("J", JOULE), ("W", WATT), ("Pa", PASCAL), ("V", VOLT), ("Ω", OHM), ("C", COULOMB), ("F", FARAD),
    ("H", HENRY), ("Wb", WEBER), ("S", SIEMENS), ("T", TESLA),
];

fn written(factors: &[(&str, f64)]) -> String {
    let side = |sign: f64| -> Vec<String> {
        factors.iter().filter(|factor| factor.1 * sign > 0.0).map(|(name, power)| raised(name, power.abs())).collect()
    };
    let above = side(1.0);
    let below = side(-1.0);
    let numerator = if above.is_empty() { "1".into() } else { above.join("·") };
    match &below[..] {
        [] => numerator,
        [only] => format!("{numerator}/{only}"),
        _ => format!("{numerator}/({})", below.join("·")),
    }
}

fn raised(name: &str, power: f64) -> String {
    let power = (power * 1e6).round() / 1e6;
    let small = (2..).zip("²³⁴⁵⁶⁷⁸⁹".chars()).find(|&(whole, _)| f64::from(whole) == power);
    match small {
        _ if power == 1.0 => name.into(),
        Some((_, digit)) => format!("{name}{digit}"),
        None => format!("{name}^{power}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn dimension(unit: &str) -> Dimension {
        crate::units::quantity(num_traits::One::one(), unit).unwrap().unit.unwrap().dimension
    }

    #[test]
    fn common_units_keep_their_spelling() {
        for unit in ["1", "V", "S", "m/s²", "W/K", "J/K", "N/m", "kg/s", "m²", "1/s", "V/s", "A/s", "Pa·s", "J", "m³/s"]
        {
            assert_eq!(unit_text(dimension(unit), false), unit);
        }
        assert_eq!(unit_text(JOULE, true), "N·m");
    }

    proptest! {
        #[test]
        fn any_text_reads_back(halves in prop::array::uniform6(-6..6_i8), is_rotary: bool) {
            let original = Dimension::of(halves).pow(0.5);
            prop_assert_eq!(dimension(&unit_text(original, is_rotary)), original);
        }
    }
}
