//! Numbers as labels show them.

/// Three figures and an SI prefix: `12.0 mW`.
pub fn with_prefix(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 11] = ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T", "P"];
    let Some((mantissa, exponent)) = scientific(value, 3) else { return format!("{value} {unit}").replace("-0", "0") };
    let prefix = usize::try_from(exponent.div_euclid(3) + 5).ok().and_then(|index| PREFIXES.get(index));
    let Some(prefix) = prefix else { return format!("{} {unit}", rounded(value, 3)) };
    let shift = exponent.rem_euclid(3);
    format!("{:.*} {prefix}{unit}", 2 - shift as usize, mantissa * 10_f64.powi(shift)).replace('-', "−")
}

/// At most this many significant figures, with an exponent only where the zeros would be hard to count.
pub fn rounded(value: f64, figures: usize) -> String {
    halfarrow_model::words::rounded(value, figures).replace('-', "−")
}

/// Rounded before the exponent is taken, so that 999.9 becomes 1.00e3.
fn scientific(value: f64, figures: usize) -> Option<(f64, i32)> {
    let text = format!("{value:.*e}", figures.saturating_sub(1));
    let (mantissa, exponent) = text.split_once('e').filter(|_| value != 0.0)?;
    Some((mantissa.parse().ok()?, exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_follow_the_rounded_value() {
        let watts = [0.012, -143.96, 999.9, 0.0, -0.0, 4.7e-6, 2e-30].map(|value| with_prefix(value, "W"));
        assert_eq!(watts, ["12.0 mW", "−144 W", "1.00 kW", "0 W", "0 W", "4.70 µW", "2e−30 W"]);
    }

    #[test]
    fn rounding_leaves_no_binary_dust() {
        let texts = [0.1 + 0.2, -9.99749, 123456.0, 1.5e-7, -0.0].map(|value| rounded(value, 4));
        assert_eq!(texts, ["0.3", "−9.997", "123500", "1.5e−7", "0"]);
    }
}
