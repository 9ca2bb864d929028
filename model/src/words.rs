//! Numbers in running text, and tables of them.

use std::ops::Range;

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

/// Indented rows with their columns aligned. One very long cell does not widen its column.
pub fn aligned(rows: &[impl AsRef<[String]>], flush_right: Range<usize>) -> String {
    const WIDEST: usize = 60;
    let rows = Vec::from_iter(rows.iter().map(AsRef::as_ref));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, |row| row.len())).map(width).collect();
    let line = |row: &&[String]| {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if flush_right.contains(&column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
