//! Which of a file's first rows hold the names, the units and the first data.

use super::rows::Row;
use super::title::{is_time, is_unit, unbracketed};

/// Each is an index into the rows.
pub struct Header {
    pub names: Option<usize>,
    pub units: Option<usize>,
    /// Where the data begin, and their first row that has numbers enough.
    pub start: usize,
    pub first_full: usize,
    /// Whether `names` could as well be the units of the row above.
    pub is_in_doubt: bool,
}

/// A row of data has at least `least` numbers. `None` if there is none.
pub fn find_header(rows: &[Row], least: usize, separator: u8) -> Option<Header> {
    let is_full = |at: usize| rows.get(at).is_some_and(|row| row.numbers() >= least && !row.is_comment());
    let is_words = |row: &Row| row.numbers() == 0 && row.words() >= least;
    // A logger's settings: one row of numbers, a blank line, and then the real header.
    let is_setting = |at: usize| {
        is_full(at + 2) && is_full(at + 3) && is_words(&rows[at + 1]) && rows[at + 1].line > rows[at].line + 1
    };
    let is_data = |&at: &usize| {
        is_full(at) && (rows[at].starts_with_number() || is_full(at + 1) || at + 1 == rows.len()) && !is_setting(at)
    };
    let first_full = (0..rows.len()).find(is_data)?;
    let (above, width) = (&rows[..first_full], rows[first_full].width());
    let is_header = |row: &Row| is_words(row) && (separator != b' ' || row.width() == width);
    let block =
        above.iter().rposition(|row| row.numbers() > 0).map_or(0, |at| at + 1).max(first_full.saturating_sub(4));

    let with_names = |units: usize| {
        let fits = |&at: &usize| at < first_full && is_header(&rows[at]) && rows[at].width() >= rows[units].width();
        [units.wrapping_sub(1), units + 1].into_iter().find(fits).map(|names| (names, units))
    };
    let labelled = (block..first_full).rev().filter(|&at| holds_units(&rows[at])).find_map(with_names);
    let plain = |row: &Row| is_header(row) && !row.is_comment();
    let names = labelled.map(|pair| pair.0).or_else(|| {
        let clean =
            (block..first_full).rfind(|&at| plain(&rows[at]) && !rows[at].has_values() && rows[at].width() == width);
        let commented = || first_full.checked_sub(1).filter(|&at| is_header(&rows[at]) && rows[at].width() == width);
        // Below a header, a row such as `1k,1u` is data that cannot be read. `t,25 °C,40 °C` is a header still.
        let is_unreadable = |at: usize| rows[at].has_values() && !rows[at].titles().any(is_time);
        let last = above.iter().rposition(plain);
        clean.filter(|_| last.is_some_and(is_unreadable)).or(last).or_else(commented)
    });
    let start = match (labelled, names) {
        (Some((names, units)), _) => {
            (names.max(units) + 1..first_full).find(|&at| rows[at].has_values()).unwrap_or(first_full)
        }
        (None, Some(names)) => names + 1,
        (None, None) => above.iter().rposition(|row| !row.starts_with_number()).map_or(0, |at| at + 1),
    };
    let is_in_doubt = labelled.is_none()
        && names.is_some_and(|at| {
            let has_names_above = at > 0 && rows[at - 1].numbers() == 0 && rows[at - 1].words() >= 2;
            has_names_above && rows[at - 1].width() >= rows[at].width() && rows[at].titles().all(may_be_unit)
        });
    Some(Header { names, units: labelled.map(|pair| pair.1), start, first_full, is_in_doubt })
}

fn may_be_unit(cell: &str) -> bool {
    ["", "-"].contains(&cell) || (is_unit(cell) && cell != "t")
}

/// Single letters, such as `h,V`, could be names.
fn holds_units(row: &Row) -> bool {
    let is_bracketed = row.titles().all(|cell| cell.is_empty() || unbracketed(cell).is_some());
    let is_telling = |cell: &str| ["", "-", "s"].contains(&cell) || cell.chars().count() > 1;
    is_bracketed || (row.titles().all(may_be_unit) && row.titles().any(is_telling))
}
