//! Which of a file's first rows hold the names, the units and the first data.

use super::number::is_missing;
use super::rows::Row;
use super::title::{IsName, Title, is_among, is_time, is_unit, means_no_unit, unbracketed};

/// Each is an index into the rows.
pub struct Header {
    pub names: Option<usize>,
    pub units: Option<usize>,
    /// Where the data begin, and a row that is as wide as they are.
    pub start: usize,
    pub first_full: usize,
    /// Whether `names` could as well be the units of the row above.
    pub is_in_doubt: bool,
}

/// A row of data has at least two values. `None` if there is none.
pub fn find_header(rows: &[Row], separator: u8) -> Option<Header> {
    let values = count_values(rows);
    let is_full = |at: usize| values.get(at).is_some_and(|&count| count >= 2) && !rows[at].is_comment();
    let is_words = |at: usize| values[at] == 0 && rows[at].filled() >= 2 && !rows[at].cells().all(is_missing);
    let leads = |at: usize| values.get(at).is_some_and(|&count| count > 0) && rows[at].starts_with_value();
    // An instrument lists its settings above the real header: each with a label, or in one row before a blank line.
    let run = (1..rows.len()).find(|&at| leads(at) && leads(at + 1)).unwrap_or(0);
    let lowest = (run.saturating_sub(3)..run).rfind(|&at| is_words(at)).unwrap_or(0);
    let is_setting = |at: usize| match leads(at) && rows[at].numbers() > 0 {
        true => is_full(at + 2) && is_full(at + 3) && is_words(at + 1) && rows[at + 1].line > rows[at].line + 1,
        false => at < lowest || (is_full(at + 2) && is_words(at + 1)),
    };
    let is_data =
        |&at: &usize| is_full(at) && (leads(at) || is_full(at + 1) || at + 1 == rows.len()) && !is_setting(at);
    let first_full = (0..rows.len()).find(is_data)?;
    let width = rows[first_full].width();
    // The first rows may lack some of their readings.
    let is_partial = |at: usize| leads(at) || (values[at] > 0 && rows[at].cells().any(is_missing) && at > lowest);
    let first = (0..first_full).rfind(|&at| !is_partial(at)).map_or(0, |at| at + 1);
    let is_header = |at: usize| is_words(at) && (separator != b' ' || rows[at].width() == width);
    let block = (0..first).rfind(|&at| values[at] > 0).map_or(0, |at| at + 1).max(first.saturating_sub(4));

    let with_names = |units: usize| {
        let fits = |&at: &usize| at < first && is_header(at) && rows[at].width() >= rows[units].width();
        let is_beside = |&at: &usize| holds_units(&rows[units], at < units);
        [units.wrapping_sub(1), units + 1].into_iter().filter(fits).find(is_beside).map(|names| (names, units))
    };
    let labelled = (block..first).rev().find_map(with_names);
    let plain = |&at: &usize| is_header(at) && !rows[at].is_comment();
    let names = labelled.map(|pair| pair.0).or_else(|| {
        let clean = (block..first).rfind(|at| plain(at) && !rows[*at].looks_numeric() && rows[*at].width() == width);
        let commented = || first.checked_sub(1).filter(|&at| is_header(at) && rows[at].width() == width);
        // Below a header, a row such as `1k,1u` is data that cannot be read. `t,25 °C,40 °C` is a header still.
        let is_unreadable = |at: usize| rows[at].looks_numeric() && !rows[at].titles().any(is_time);
        let last = (0..first).rfind(plain);
        clean.filter(|_| last.is_some_and(is_unreadable)).or(last).or_else(commented)
    });
    let start = match (labelled, names) {
        (Some((names, units)), _) => {
            (names.max(units) + 1..first).find(|&at| rows[at].looks_numeric()).unwrap_or(first)
        }
        (None, Some(names)) => names + 1,
        (None, None) => (0..first_full).rfind(|&at| !leads(at)).map_or(0, |at| at + 1),
    };
    let is_in_doubt = labelled.is_none()
        && names.is_some_and(|at| {
            at > 0 && is_words(at - 1) && rows[at - 1].width() >= rows[at].width() && rows[at].titles().all(may_be_unit)
        });
    Some(Header { names, units: labelled.map(|pair| pair.1), start, first_full, is_in_doubt })
}

/// By row. Times and numbers with a unit count only if most rows have them, since titles and settings have them too.
fn count_values(rows: &[Row]) -> Vec<usize> {
    let counts = Vec::from_iter(rows.iter().map(|row| (row.numbers(), row.values())));
    let rows_with = |test: fn(&&(usize, usize)) -> bool| counts.iter().filter(test).count();
    let are_usual = 2 * rows_with(|count| count.1 > count.0) > rows_with(|count| count.1 > 0);
    let count = |(row, &(numbers, values)): (&Row, &(usize, usize))| {
        if are_usual && (numbers > 0 || !row.titles().any(is_time)) { values } else { numbers }
    };
    rows.iter().zip(&counts).map(count).collect()
}

/// The row that has most of the model's names, and how many. All below it and its units are data, whatever they hold.
pub fn find_named_header(rows: &[Row], separator: u8, is_name: IsName) -> Option<(usize, Header)> {
    /// Titles and remarks take no more rows than this.
    const LOWEST: usize = 100;
    let mut best = None;
    for (at, row) in rows.iter().enumerate().take(LOWEST) {
        if row.numbers() == 0 {
            let count = row.titles().filter(|title| is_name(&Title::new(title, is_name).name)).count();
            let merit = (!row.is_comment(), count, row.width(), std::cmp::Reverse(at));
            best = best.max(Some(merit).filter(|_| count > 0));
        } else if best.is_some() && !row.is_comment() {
            break;
        }
    }
    let (_, count, width, std::cmp::Reverse(names)) = best?;
    // A case that is not filled in has `N/A` or dashes too, which are no newtons per ampere.
    let is_named = Vec::from_iter(rows[names].titles().map(|title| is_name(&Title::new(title, is_name).name)));
    let below = |row: &Row| {
        let cells = || (0..width).filter(|&at| is_named[at]).map(|at| row.cell(at));
        let is_unit = |cell: &str| may_be_unit(cell) || unbracketed(cell).is_some();
        cells().all(is_unit) && (!cells().all(is_missing) || row.cells().all(means_no_unit))
    };
    let above = |row: &Row| row.width() == width && holds_units(row, false);
    let units = (rows.get(names + 1).filter(|row| row.numbers() == 0 && below(row)).map(|_| names + 1))
        .or_else(|| names.checked_sub(1).filter(|&at| above(&rows[at])));
    let start = names.max(units.unwrap_or(0)) + 1;
    let header = Header { names: Some(names), units, start, first_full: start, is_in_doubt: false };
    // Spaces may be within a title, as in `R [kohm]`.
    rows.get(start).is_some_and(|row| separator != b' ' || row.width() == width).then_some((count, header))
}

/// A logger has words of its own there for a time stamp and a record's number.
fn may_be_unit(cell: &str) -> bool {
    let is_form =
        is_among("ts rn utc", cell) || ["h:m", "m:s", "yy"].iter().any(|form| cell.to_lowercase().contains(form));
    means_no_unit(cell) || is_form || (cell != "t" && is_unit(cell))
}

/// Single letters, such as `h,V`, could be names. Below the names, a few may be units that are not known.
fn holds_units(row: &Row, is_below: bool) -> bool {
    let is_bracketed = row.titles().all(|cell| cell.is_empty() || unbracketed(cell).is_some());
    let (units, others): (Vec<&str>, Vec<&str>) = row.titles().partition(|cell| may_be_unit(cell));
    let is_telling = |cell: &&str| *cell == "s" || cell.chars().count() > 1;
    let starts_with_time = is_among("s ms us µs sec min seconds ts", row.cell(0));
    let is_mostly = is_below
        && !others.iter().any(|cell| is_time(cell) || cell.contains(['[', '(']))
        && units.iter().filter(|cell| !cell.is_empty()).count() + usize::from(starts_with_time) > others.len()
        && units.iter().any(is_telling);
    let is_wholly = others.is_empty() && units.iter().any(|cell| is_telling(cell) || means_no_unit(cell));
    is_bracketed || is_wholly || is_mostly
}
