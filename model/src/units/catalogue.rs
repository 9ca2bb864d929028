//! The units that have a name, with their exact sizes in SI.

use std::sync::LazyLock;

use halfarrow_symbolic::Rational;
use rustc_hash::FxHashMap;

use super::dimension::*;

/// The size of a unit: `factor·π^pi_power` in SI.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub factor: Rational,
    pub pi_power: i32,
    pub dimension: Dimension,
    /// The powers of the angles that are written in it, and of `Hz`.
    pub angle: f64,
    pub cycles: f64,
}

struct Entry {
    /// Symbols, and words in the singular.
    names: &'static str,
    /// The size in SI, as a numerator and denominator.
    size: (i128, i128),
    pi_power: i32,
    dimension: Dimension,
    takes_prefix: bool,
}

const fn metric(names: &'static str, size: (i128, i128), dimension: Dimension) -> Entry {
    Entry { names, size, pi_power: 0, dimension, takes_prefix: true }
}

const fn other(names: &'static str, size: (i128, i128), dimension: Dimension) -> Entry {
    Entry { takes_prefix: false, ..metric(names, size, dimension) }
}

const fn turning(names: &'static str, size: (i128, i128), dimension: Dimension) -> Entry {
    Entry { pi_power: 1, ..metric(names, size, dimension) }
}

const ONE: (i128, i128) = (1, 1);
/// The pound times standard gravity, in units of 10⁻¹³ N.
const LBF: i128 = 45_359_237 * 980_665;
const E13: i128 = 10_i128.pow(13);
/// The US gallon of 231 cubic inches, in units of 10⁻¹² m³.
const GALLON: i128 = 231 * 254 * 254 * 254;

const ENTRIES: &[Entry] = &[
    metric("m metre meter", ONE, METRE),
    metric("g gram", (1, 1000), KILOGRAM),
    metric("s sec second", ONE, SECOND),
    metric("A amp ampere", ONE, AMPERE),
    metric("K kelvin", ONE, KELVIN),
    metric("mol mole", ONE, MOLE),
    metric("cd candela lm lumen", ONE, CANDELA),
    metric("rad radian", ONE, Dimension::NONE),
    metric("sr steradian", ONE, Dimension::NONE),
    metric("Hz hertz", ONE, HERTZ),
    metric("Bq becquerel", ONE, HERTZ),
    metric("N newton", ONE, NEWTON),
    metric("Pa pascal", ONE, PASCAL),
    metric("J joule", ONE, JOULE),
    metric("W watt VA", ONE, WATT),
    metric("C coulomb", ONE, COULOMB),
    metric("V volt", ONE, VOLT),
    metric("Ω ohm", ONE, OHM),
    metric("S siemens mho", ONE, SIEMENS),
    metric("F farad", ONE, FARAD),
    metric("H henry", ONE, HENRY),
    metric("Wb weber", ONE, WEBER),
    metric("T tesla", ONE, TESLA),
    metric("lx lux", ONE, Dimension([0.0, -2.0, 0.0, 0.0, 0.0, 0.0, 1.0])),
    metric("Gy Sv sievert", ONE, Dimension::of([0, 2, -2, 0, 0, 0])),
    metric("kat katal", ONE, Dimension::of([0, 0, -1, 0, 0, 1])),
    metric("L l litre liter", (1, 1000), VOLUME),
    metric("bar", (100_000, 1), PASCAL),
    metric("Torr torr", (101_325, 760), PASCAL),
    metric("Wh", (3600, 1), JOULE),
    metric("Ah", (3600, 1), COULOMB),
    metric("cal calorie", (4184, 1000), JOULE),
    metric("eV", (1_602_176_634, 10_i128.pow(28)), JOULE),
    turning("deg ° degree", (1, 180), Dimension::NONE),
    turning("rev revolution turn", (2, 1), Dimension::NONE),
    turning("rpm RPM", (1, 30), HERTZ),
    turning("rps", (2, 1), HERTZ),
    other("% percent", (1, 100), Dimension::NONE),
    other("ppm", (1, 1_000_000), Dimension::NONE),
    other("min minute", (60, 1), SECOND),
    other("h hr hour", (3600, 1), SECOND),
    other("day", (86_400, 1), SECOND),
    other("tonne", (1000, 1), KILOGRAM),
    other("cc", (1, 1_000_000), VOLUME),
    other("lpm", (1, 60_000), VOLUME_FLOW),
    other("atm", (101_325, 1), PASCAL),
    other("mmHg", (133_322_387_415, 1_000_000_000), PASCAL),
    other("mmH2O", (980_665, 100_000), PASCAL),
    other("cmH2O", (980_665, 10_000), PASCAL),
    other("mH2O", (980_665, 100), PASCAL),
    other("inH2O", (980_665 * 254, 1_000_000), PASCAL),
    other("inHg", (133_322_387_415 * 254, 10_000_000_000), PASCAL),
    other("rayl Rayl", ONE, Dimension::of([1, -2, -1, 0, 0, 0])),
    other("kgf", (980_665, 100_000), NEWTON),
    other("dyn dyne", (1, 100_000), NEWTON),
    other("gauss", (1, 10_000), TESLA),
    other("cP", (1, 1000), Dimension::of([1, -1, -1, 0, 0, 0])),
    other("cSt", (1, 1_000_000), Dimension::of([0, 2, -1, 0, 0, 0])),
    other("°C degC celsius", ONE, KELVIN),
    other("°F degF fahrenheit", (5, 9), KELVIN),
    other("°R degR rankine", (5, 9), KELVIN),
    other("in inch inches", (254, 10_000), METRE),
    other("ft foot feet", (3048, 10_000), METRE),
    other("yd yard", (9144, 10_000), METRE),
    other("mi mile", (1_609_344, 1000), METRE),
    other("mph", (44_704, 100_000), SPEED),
    other("kph", (10, 36), SPEED),
    other("knot", (1852, 3600), SPEED),
    other("lb lbs lbm pound", (45_359_237, 100_000_000), KILOGRAM),
    other("oz ounce", (45_359_237, 1_600_000_000), KILOGRAM),
    other("slug", (LBF * 10_000, E13 * 3048), KILOGRAM),
    other("lbf", (LBF, E13), NEWTON),
    other("ozf", (LBF, E13 * 16), NEWTON),
    other("kip", (LBF * 1000, E13), NEWTON),
    other("psi", (LBF * 100_000_000, E13 * 254 * 254), PASCAL),
    other("ksi", (LBF * 100_000_000_000, E13 * 254 * 254), PASCAL),
    other("hp horsepower", (LBF * 550 * 3048, E13 * 10_000), WATT),
    other("Btu BTU", (105_505_585_262, 100_000_000), JOULE),
    other("gal gallon", (GALLON, 1_000_000_000_000), VOLUME),
    other("gpm", (GALLON, 60_000_000_000_000), VOLUME_FLOW),
    other("cfm", (3048 * 3048 * 3048, 60_000_000_000_000), VOLUME_FLOW),
];

#[rustfmt::skip]
const PREFIXES: &[(&str, &str, i32)] = &[
    ("k", "kilo", 3), ("m", "milli", -3), ("µ", "micro", -6), ("u", "micro", -6), ("n", "nano", -9),
    ("p", "pico", -12), ("M", "mega", 6), ("G", "giga", 9), ("c", "centi", -2), ("d", "deci", -1),
    ("da", "deca", 1), ("h", "hecto", 2), ("f", "femto", -15), ("a", "atto", -18), ("z", "zepto", -21),
    ("y", "yocto", -24), ("r", "ronto", -27), ("q", "quecto", -30), ("T", "tera", 12), ("P", "peta", 15),
    ("E", "exa", 18), ("Z", "zetta", 21), ("Y", "yotta", 24), ("R", "ronna", 27), ("Q", "quetta", 30),
];

/// A unit by its symbol or word, with or without a prefix. A whole name wins: `min` is no milli-inch.
pub(super) fn look_up(name: &str) -> Option<Scale> {
    let prefixed = || {
        PREFIXES.iter().find_map(|&(symbol, word, power)| {
            // A word, unlike a symbol, may have capitals.
            let after_word = name.split_at_checked(word.len()).filter(|parts| parts.0.eq_ignore_ascii_case(word));
            [name.strip_prefix(symbol), after_word.map(|parts| parts.1)].into_iter().find_map(|rest| {
                let entry = entry(rest?)?;
                entry.takes_prefix.then_some((entry, power))
            })
        })
    };
    let (entry, power) = entry(name).map(|entry| (entry, 0)).or_else(prefixed)?;
    let factor = Rational::new(entry.size.0.into(), entry.size.1.into()) * power_of_ten(power);
    let angle = f64::from(entry.pi_power != 0 || entry.names.starts_with("rad "));
    let cycles = f64::from(entry.names.starts_with("Hz "));
    Some(Scale { factor, pi_power: entry.pi_power, dimension: entry.dimension, angle, cycles })
}

/// Words, unlike symbols, may have capitals and a plural.
fn entry(name: &str) -> Option<&'static Entry> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Entry>> = LazyLock::new(|| {
        ENTRIES.iter().rev().flat_map(|entry| entry.names.split(' ').map(move |name| (name, entry))).collect()
    });
    let named = |name: &str| BY_NAME.get(name).copied();
    named(name).or_else(|| {
        let word = name.to_ascii_lowercase();
        let is_word = |word: &&str| word.len() > 3 || ["ohm", "amp", "bar", "psi", "day", "sec", "rev"].contains(word);
        [Some(&*word), word.strip_suffix('s')].into_iter().flatten().filter(is_word).find_map(named)
    })
}

/// The power of ten that `name` stands for, if it is a prefix.
pub(super) fn prefix_power(name: &str) -> Option<i32> {
    PREFIXES.iter().find(|prefix| prefix.0 == name || prefix.1 == name).map(|prefix| prefix.2)
}

/// The known unit that `name` may be a slip for.
pub(super) fn nearest(name: &str) -> Option<String> {
    let prefixed = |entry: &'static Entry| {
        let prefixes: &[&str] = if entry.takes_prefix { &["", "k", "m", "u", "n", "p", "M", "G"] } else { &[""] };
        entry.names.split(' ').flat_map(move |known| prefixes.iter().map(move |prefix| format!("{prefix}{known}")))
    };
    let lower = name.to_lowercase();
    let slips = usize::from(name.chars().count() > 3);
    ENTRIES
        .iter()
        .flat_map(prefixed)
        .filter(|known| known.len().abs_diff(name.len()) <= 1)
        .map(|known| {
            let distance = strsim::damerau_levenshtein(&known.to_lowercase(), &lower);
            (distance, strsim::levenshtein(&known, name), known)
        })
        .filter(|candidate| candidate.0 <= slips)
        .min_by_key(|candidate| (candidate.0, candidate.1))
        .map(|candidate| candidate.2)
}

pub(super) fn power_of_ten(power: i32) -> Rational {
    Rational::from_integer(10.into()).pow(power)
}
