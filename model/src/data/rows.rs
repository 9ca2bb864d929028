//! The lines of a data file, cut into cells.

use csv::StringRecord;

use super::clock::is_stamp;
use super::number::{is_error, is_number, looks_numeric, split_unit};
use super::title::Title;

/// A line that is not blank.
#[derive(Clone)]
pub struct Row {
    pub line: u64,
    record: StringRecord,
}

pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let mut counted = 0;
    let mut line = 1;
    // Text in memory, with rows of any length, cannot fail to be read.
    let rows = reader.into_records().flatten().map(move |mut record| {
        // The reader's own position is before any empty lines that it skipped.
        let before = record.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[before..].trim_start_matches(['\r', '\n']).len();
        let passed = &text[counted..start];
        line += (passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count()) as u64;
        counted = start;
        if separator == b' ' {
            record = record
                .iter()
                .filter(|cell| !["", "#"].contains(cell) || (*cell == "#" && record.iter().any(is_number)))
                .collect();
        }
        Row { line, record }
    });
    rows.filter(|row| row.width() > 0)
}

/// A number, with or without a unit, or a time.
pub fn is_value(cell: &str) -> bool {
    is_number(cell) || split_unit(cell).is_some() || is_stamp(cell)
}

fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|sign: char| sign.is_whitespace() || sign.is_control() || sign == '"')
}

impl Row {
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.record.iter().map(trimmed)
    }

    /// Empty past the end.
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trimmed)
    }

    /// The first cell that is not empty, and its column.
    pub fn first(&self) -> (usize, &str) {
        self.cells().enumerate().find(|(_, cell)| !cell.is_empty()).unwrap_or_default()
    }

    /// Without the empty cells at the end.
    pub fn width(&self) -> usize {
        self.record.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub fn has_no_separator(&self) -> bool {
        self.record.len() == 1
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn numbers(&self) -> usize {
        self.cells().filter(|cell| is_number(cell)).count()
    }

    pub fn values(&self) -> usize {
        self.cells().filter(|cell| is_value(cell)).count()
    }

    pub fn starts_with_value(&self) -> bool {
        is_value(self.first().1)
    }

    /// Whether some cell looks like a value, also one that cannot be read, such as `4k7`.
    pub fn looks_numeric(&self) -> bool {
        self.cells().any(looks_numeric)
    }

    /// Without the sign that makes a header a comment.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.cells().take(self.width()).map(|cell| cell.trim_start_matches(['#', '\'', ' ']))
    }

    /// Whether a title has a unit, or is one.
    pub fn has_unit(&self) -> bool {
        self.titles().any(|title| title.contains(['[', '(']) || Title::new(title, &|_| false).scale != Ok(None))
    }

    /// A code fence is one too. A spreadsheet's `#REF!` is not, nor the `####` of a number that did not fit its cell.
    pub fn is_comment(&self) -> bool {
        let cell = self.cell(0);
        let is_overflow = || cell.len() > 2 && cell.bytes().all(|sign| sign == b'#') && self.numbers() > 0;
        (cell.starts_with('#') && !is_error(cell) && !is_overflow()) || cell.starts_with("```")
    }
}
