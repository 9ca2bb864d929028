//! The sheets of an `.xlsx` workbook, each as the text that a spreadsheet would save, with a line for each row.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Unreadable;
use crate::data::MAX_FILE_BYTES;

pub struct Workbook<'a>(Xlsx<Cursor<&'a [u8]>>);

/// The file and the sheet that a name such as `log.xlsx#Run 2` gives.
pub fn split_sheet(name: &str) -> (&str, Option<&str>) {
    let lower = name.to_ascii_lowercase();
    let end = [".xlsx#", ".xlsm#"].iter().find_map(|ending| Some(lower.find(ending)? + ending.len()));
    end.map_or((name, None), |end| (&name[..end - 1], Some(&name[end..])))
}

impl<'a> Workbook<'a> {
    /// `None` if the bytes are neither a ZIP archive nor an older Office file.
    pub fn open(bytes: &'a [u8]) -> Option<Result<Self, Unreadable>> {
        (bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0"))
            .then(|| Ok(Self(Xlsx::new(Cursor::new(bytes))?)))
    }

    /// Those that are not hidden.
    pub fn sheets(&self) -> Vec<String> {
        let sheets = self.0.sheets_metadata().iter();
        let shown = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
        shown.map(|sheet| sheet.name.clone()).collect()
    }

    /// The cells are parted by tabs.
    pub fn text(&mut self, sheet: &str) -> Result<String, Unreadable> {
        let (text, has_blanks) = self.write(sheet, &BTreeSet::new())?;
        // A script saves formulas without their results, and these must not pass for empty cells.
        let mut unworked = BTreeSet::new();
        if has_blanks {
            let mut cells = self.0.worksheet_cells_reader(sheet)?;
            while let Some(cell) = cells.next_cell_with_formula()? {
                if cell.value == DataRef::Empty && cell.formula.is_some() {
                    unworked.insert(cell.pos);
                }
            }
        }
        Ok(if unworked.is_empty() { text } else { self.write(sheet, &unworked)?.0 })
    }

    /// Also says whether the sheet lists a cell with no value.
    fn write(&mut self, sheet: &str, unworked: &BTreeSet<(u32, u32)>) -> Result<(String, bool), Unreadable> {
        let mut cells = self.0.worksheet_cells_reader(sheet)?;
        let is_percent = |style: &calamine::Style| {
            let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
            code.split('"').step_by(2).any(|unquoted| unquoted.replace("\\%", "").contains('%'))
        };
        let in_percent = Vec::from_iter(cells.styles().iter().map(is_percent));
        let mut text = String::new();
        let mut has_blanks = false;
        let mut line = 0;
        let mut tabs = 0;
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let (row, column) = cell.get_position();
            let written = match cell.get_value() {
                DataRef::Empty if unworked.contains(&(row, column)) => "#UNCALCULATED!".into(),
                DataRef::Empty => {
                    has_blanks = true;
                    continue;
                }
                DataRef::Float(value) if in_percent.get(style) == Some(&true) => format!("{value}e2 %"),
                value => cell_text(value),
            };
            if (row, column) < (line, tabs) {
                return Err(Unreadable::Other("its cells are not stored in order; save it again".into()));
            } else if row > line {
                text.push('\t');
                text.extend((line..row).map(|_| '\n'));
                tabs = 0;
            }
            text.extend((tabs..column).map(|_| '\t'));
            text.push_str(&written);
            (line, tabs) = (row, column);
            if text.len() > MAX_FILE_BYTES {
                return Err(Unreadable::TooLarge);
            }
        }
        Ok((text + "\t", has_blanks))
    }
}

fn cell_text(value: &DataRef) -> String {
    let plain = |text: &str| text.replace(['\t', '\r', '\n', '"'], " ");
    match value {
        DataRef::Float(value) => {
            let text = value.to_string();
            // Three decimals could pass for thousands, beside a number that was typed as text.
            if text.split_once('.').is_some_and(|parts| parts.1.len() == 3) { text + "0" } else { text }
        }
        DataRef::Int(value) => value.to_string(),
        DataRef::Bool(value) => u8::from(*value).to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => plain(text),
        DataRef::SharedString(text) => plain(text),
        DataRef::DateTime(moment) => moment_text(moment),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

fn moment_text(moment: &ExcelDateTime) -> String {
    // A time of day that is added to goes on into the first days of 1900.
    if moment.is_duration() || moment.as_f64() < 60.0 {
        let micros = (moment.as_f64() * 86_400e6).round() as i64;
        let sign = if micros < 0 { "-" } else { "" };
        let seconds = micros.unsigned_abs() / 1_000_000;
        let fraction = micros.unsigned_abs() % 1_000_000;
        return format!("{sign}{}:{:02}:{:02}.{fraction:06}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}

impl From<XlsxError> for Unreadable {
    fn from(error: XlsxError) -> Self {
        Self::Other(format!("it is not a sound workbook ({error}); save it as .xlsx with no password, or as CSV"))
    }
}
