//! The lines of a data file, cut into cells.

use csv::StringRecord;

use super::number::{is_number, looks_numeric};

/// A line that is not blank.
#[derive(Clone)]
pub struct Row {
    pub line: u64,
    record: StringRecord,
}

pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let (mut counted, mut line) = (0, 1);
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

impl Row {
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.record.iter().map(|cell| cell.trim().trim_matches('"'))
    }

    /// Without the empty cells at the end.
    pub fn width(&self) -> usize {
        self.record.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub fn numbers(&self) -> usize {
        self.cells().filter(|cell| is_number(cell)).count()
    }

    pub fn words(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count() - self.numbers()
    }

    pub fn starts_with_number(&self) -> bool {
        self.cells().find(|cell| !cell.is_empty()).is_some_and(is_number)
    }

    /// Whether some cell looks like a value, also one that cannot be read, such as `4k7`.
    pub fn has_values(&self) -> bool {
        self.cells().any(looks_numeric)
    }

    /// Without the sign that makes a header a comment.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.cells().take(self.width()).map(|cell| cell.trim_start_matches(['#', '\'', ' ']))
    }

    pub fn has_brackets(&self) -> bool {
        self.cells().any(|cell| cell.contains(['[', '(']))
    }

    /// A spreadsheet's `#N/A` and `#DIV/0!` are lost values, and no comments.
    pub fn is_comment(&self) -> bool {
        self.cells().next().is_some_and(|cell| cell.starts_with('#') && cell != "#N/A" && !cell.ends_with(['!', '?']))
    }
}
