//! Numbers in running text.

/// To `digits` significant figures, without trailing zeros.
pub fn rounded(value: f64, digits: usize) -> String {
    let short = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value) + 0.0;
    if short == 0.0 || (1e-4..1e6).contains(&f64::abs(short)) { short.to_string() } else { format!("{short:e}") }
}

/// As results are given.
pub fn figure(value: f64) -> String {
    rounded(value, 6)
}

/// `1 state`, `2 states`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
