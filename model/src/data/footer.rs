//! Which rows below the data are remarks, or sum the data up.

use super::number::{is_error, is_missing, is_number, looks_numeric};
use super::rows::{Row, is_value};
use super::title::is_among;

/// Labels that no reading has.
const SUMMARIES: &str = "total totals sum mean means average averages avg median std stdev stddev sd deviation variance \
    summe gesamt mittelwert mittel durchschnitt moyenne somme media promedio";
/// Labels that a reading or a case may have too.
const EXTREMES: &str = "min max minimum maximum peak range rms count n samples rows points duration end stop";

/// Where a row stands. It is in the footer only if no data come after it.
pub struct Place<'a> {
    /// The last row of data above it.
    pub last: &'a Row,
    /// Whether it is below a blank line, or below another row of the footer.
    pub is_set_off: bool,
    pub is_below_footer: bool,
}

/// For readings against the column `key`. All of `wanted` are read.
pub fn ends_series(row: &Row, place: &Place, key: usize, wanted: &[usize]) -> bool {
    let (column, label) = row.first();
    let input = row.cell(key);
    let is_alone = || row.filled() == 1 && !is_number(label);
    let is_reading = looks_numeric(input) && row.cells().any(is_number);
    if is_reading || (is_value(input) && !is_alone()) {
        let is_summary = || has_word(label, SUMMARIES) || (place.is_set_off && has_word(label, EXTREMES));
        return column < key && is_summary() && place.last.cell(column) != label;
    }
    let cells = || wanted.iter().map(|&at| row.cell(at));
    let is_meant = cells().all(|cell| !cell.is_empty()) && cells().any(looks_numeric);
    let is_lost = cells().any(|cell| is_error(cell) && !is_missing(cell));
    let is_remark = (is_alone() || !row.cells().any(is_value)) && !is_meant && !is_lost;
    let is_labelled =
        place.is_set_off || label.ends_with(':') || has_word(label, SUMMARIES) || has_word(label, EXTREMES);
    is_remark || (is_labelled && !looks_numeric(input) && !is_error(input))
}

/// For cases, where words in place of numbers are a case that is not filled in. `width` is the table's. A case may be
/// called `mean`, so that word is not enough, unless the row `adds_up`.
pub fn ends_cases(row: &Row, place: &Place, wanted: &[usize], width: usize, adds_up: impl Fn() -> bool) -> bool {
    let (column, label) = row.first();
    let is_sentence = label.contains(' ') && !looks_numeric(label) && row.width() == column + 1 && !is_unfilled(label);
    let is_in_place_of_number = wanted.contains(&column);
    let sums_up = match is_summary(row) {
        true => place.is_set_off || is_in_place_of_number || adds_up(),
        false => has_word(label, EXTREMES) && (place.is_below_footer || (place.is_set_off && is_in_place_of_number)),
    };
    (is_sentence && (place.is_set_off || (row.has_no_separator() && width > 1))) || (sums_up && row.numbers() > 0)
}

/// Whether the row's label says that it sums up the others.
pub fn is_summary(row: &Row) -> bool {
    is_among(SUMMARIES, row.first().1.trim_end_matches([':', '.']))
}

/// Whether `value` is the sum or the mean of the values `above`, as a spreadsheet rounds it. The mean of two is not
/// counted, since it is a likely third case.
pub fn is_sum_or_mean(value: f64, above: &[f64]) -> bool {
    let sum: f64 = above.iter().sum();
    let is_near = |exact: f64| (value - exact).abs() <= 0.005 * exact.abs();
    (above.len() > 1 && is_near(sum)) || (above.len() > 2 && is_near(sum / above.len() as f64))
}

fn is_unfilled(label: &str) -> bool {
    has_word(label, "tbd tba tbc todo") || label.to_lowercase().starts_with("to be ")
}

fn has_word(label: &str, words: &str) -> bool {
    label.split([' ', ':', '.', '(', '_', '=']).any(|word| is_among(words, word))
}
