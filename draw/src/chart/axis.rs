//! An axis fitted to its data: its ends, its ticks and its title.

use super::{Axis, Scale};

/// The units that take a prefix without becoming ambiguous.
const PREFIXED: [&str; 14] = ["s", "m", "V", "A", "C", "N", "J", "W", "Pa", "Wb", "m/s", "N·m", "N·s", "V·s"];

pub struct FittedAxis {
    scale: Scale,
    /// In the scale's own coordinate, such as the logarithm.
    ends: [f64; 2],
    /// A tick with no label is a minor one.
    pub ticks: Vec<(f64, String)>,
    pub title: String,
}

impl Scale {
    /// Maps a value to the scale's own coordinate.
    pub fn stretch(self, value: f64) -> f64 {
        match self {
            Self::Linear | Self::Degrees | Self::Strip => value,
            Self::Logarithmic => value.log10(),
            Self::SignedLogarithmic(power) => (value / 10_f64.powi(power) * 5.0).asinh() / std::f64::consts::LN_10,
        }
    }

    fn unstretch(self, place: f64) -> f64 {
        match self {
            Self::Linear | Self::Degrees | Self::Strip => place,
            Self::Logarithmic => 10_f64.powf(place),
            Self::SignedLogarithmic(power) => (place * std::f64::consts::LN_10).sinh() * 10_f64.powi(power) / 5.0,
        }
    }
}

/// The stretched ends of what is in view, with `margin` times their distance added on each side.
pub(super) fn extent(axis: &Axis, values: impl Iterator<Item = f64>, margin: f64) -> [f64; 2] {
    let values: Vec<f64> = axis.range.map_or_else(|| values.collect(), Vec::from);
    let stretched = values.into_iter().map(|value| axis.scale.stretch(value)).filter(|value| value.is_finite());
    let [low, high] = stretched.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
    let [low, high] = if low > high { [0.0; 2] } else { [low, high].map(|end| end.clamp(-1e300, 1e300)) };
    let size = low.abs().max(high.abs());
    let room = match axis.scale {
        // A constant with rounding noise on it is drawn as a constant.
        _ if high - low > 1e-9 * size && size > 1e-300 => margin * (high - low),
        Scale::Degrees => 45.0,
        Scale::Linear if size > 1e-300 => 0.1 * size,
        _ => 1.0,
    };
    [low - room, high + room]
}

impl FittedAxis {
    /// With no more than about `most` labels.
    pub fn new(axis: &Axis, ends: [f64; 2], most: f64) -> Self {
        let mut unit = axis.unit.clone();
        let ticks = match axis.scale {
            // A view may be zoomed past the range of numbers.
            scale if !(scale.unstretch(ends[1]) - scale.unstretch(ends[0])).is_normal() => Vec::new(),
            Scale::Strip => Vec::new(),
            Scale::Logarithmic if ends[0] < -330.0 => Vec::new(),
            Scale::Logarithmic => decades(ends, most),
            Scale::SignedLogarithmic(power) => signed_decades(power, ends, most),
            Scale::Degrees if ends[1] - ends[0] > 30.0 => {
                let least = (ends[1] - ends[0]) / most;
                let step = [15.0, 30.0, 45.0, 90.0, 180.0].into_iter().find(|&step| step >= least);
                multiples(ends, step.unwrap_or_else(|| 360.0 * round_step(least / 360.0).max(1.0)), 0)
            }
            Scale::Linear | Scale::Degrees => {
                let size = ends[0].abs().max(ends[1].abs());
                let power = if (0.02..2e4).contains(&size) { 0 } else { (size.log10() / 3.0).floor() as i32 * 3 };
                unit = scaled_unit(unit, power);
                multiples(ends, round_step((ends[1] - ends[0]) / most), power)
            }
        };
        let title = match unit {
            Some(unit) if axis.label.is_empty() => unit,
            Some(unit) => format!("{} ({unit})", axis.label),
            None => axis.label.clone(),
        };
        let mut ruler = Self { scale: axis.scale, ends, ticks: Vec::new(), title };
        ruler.ticks = ticks.into_iter().filter(|tick| (-1e-9..1.0 + 1e-9).contains(&ruler.fraction(tick.0))).collect();
        ruler
    }

    /// 0 at the low end, and 1 at the high one.
    pub fn fraction(&self, value: f64) -> f64 {
        (self.scale.stretch(value) - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    /// The inverse of [`Self::fraction`].
    pub fn value(&self, fraction: f64) -> f64 {
        self.scale.unstretch(self.ends[0] + fraction * (self.ends[1] - self.ends[0]))
    }
}

fn scaled_unit(unit: Option<String>, power: i32) -> Option<String> {
    let prefixes = [(-15, "f"), (-12, "p"), (-9, "n"), (-6, "µ"), (-3, "m"), (3, "k"), (6, "M"), (9, "G"), (12, "T")];
    let prefix = prefixes.iter().find(|prefix| prefix.0 == power).map(|prefix| prefix.1);
    match (unit, prefix) {
        (unit, _) if power == 0 => unit,
        (Some(unit), Some(prefix)) if PREFIXED.contains(&unit.as_str()) && !(unit == "s" && power > 0) => {
            Some(format!("{prefix}{unit}"))
        }
        (Some(unit), _) => Some(format!("{} {unit}", power_of_ten(power))),
        (None, _) => Some(format!("× {}", power_of_ten(power))),
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let decade = 10_f64.powf(least.log10().floor());
    decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= least * (1.0 - 1e-9)).unwrap_or(10.0)
}

/// The labels count in units of ten to the `power`.
fn multiples([low, high]: [f64; 2], step: f64, power: i32) -> Vec<(f64, String)> {
    let unit = 10_f64.powi(power);
    let decimals = (-(step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
    let tick = |count: i64| {
        let value = count as f64 * step;
        (value, if count == 0 { "0".into() } else { format!("{:.decimals$}", value / unit).replace('-', "−") })
    };
    ((low / step).floor() as i64..=(high / step).ceil() as i64).map(tick).collect()
}

fn decades([low, high]: [f64; 2], most: f64) -> Vec<(f64, String)> {
    if high - low < 0.7 {
        let ends = [low, high].map(|end| 10_f64.powf(end));
        let ticks = multiples(ends, round_step((ends[1] - ends[0]) / most), 0).into_iter();
        return ticks.map(|(value, _)| (value, crate::figures::rounded(value, 10))).collect();
    }
    let stride = ((high - low) / most).ceil().max(1.0) as i32;
    let mut ticks = Vec::new();
    for power in low.floor() as i32..=high.ceil() as i32 {
        for digit in 1..if stride == 1 { 10 } else { 2 } {
            let value = f64::from(digit) * 10_f64.powi(power);
            let label = match digit {
                1 if power % stride == 0 && (low < -3.5 || high > 4.5) => power_of_ten(power),
                1 if power % stride == 0 => crate::figures::rounded(value, 1),
                2 | 5 if high - low < 2.0 => crate::figures::rounded(value, 1),
                _ => String::new(),
            };
            ticks.push((value, label));
        }
    }
    ticks
}

fn signed_decades(first: i32, [low, high]: [f64; 2], most: f64) -> Vec<(f64, String)> {
    let stride = ((high - low) / most).ceil().max(1.0) as usize;
    let powers = (first + stride as i32 - 1..=first + high.max(-low) as i32).step_by(stride);
    let pair = |power| {
        [(1.0, ""), (-1.0, "−")].map(|(by, sign)| (by * 10_f64.powi(power), sign.to_owned() + &power_of_ten(power)))
    };
    powers.flat_map(pair).chain([(0.0, "0".into())]).collect()
}

fn power_of_ten(power: i32) -> String {
    let raised = |digit: char| digit.to_digit(10).and_then(|at| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(at as usize)).unwrap_or('⁻');
    "10".chars().chain(power.to_string().chars().map(raised)).collect()
}
