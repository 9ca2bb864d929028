//! A file of columns, as spreadsheets and loggers save them.

use std::borrow::Cow;

use halfarrow_symbolic::normal_name;
use rustc_hash::FxHashSet;

use super::clock::{is_date, is_stamp};
use super::header::{Header, find_header, find_named_header};
use super::number::{is_error, is_missing, looks_numeric};
use super::rows::{Row, rows};
use super::title::{IsName, Title, is_among, unbracketed};
use super::workbook::{Workbook, split_sheet};
use super::{Unreadable, decode};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};

/// Only the columns that are asked for must be numbers.
pub struct Sheet<'a> {
    name: String,
    text: Cow<'a, str>,
    pub(super) separator: u8,
    /// By column. A file with no header has empty ones.
    pub(super) titles: Vec<Title>,
    /// The rows of names and of units, as far as there are any.
    header: Vec<Row>,
    /// The first rows of data.
    sample: Vec<Row>,
    /// The line on which the data begin.
    first_line: u64,
}

/// How the header is told from the rows around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// It is above the first row with two values, if there is one at all.
    Series,
    /// It has names of the model, and one column is enough.
    Cases,
}

pub(super) type Fault = Box<Diagnostic>;

/// The separator and the header are judged from this many rows.
const SAMPLE: usize = 1000;
/// Of equals the last wins, since a comma or a space may be part of a number.
const SEPARATORS: &[u8] = b" ,|;\t";

impl<'a> Sheet<'a> {
    /// The table in a file of text, or the one sheet of a workbook that `suits`. `name` is what messages call the file,
    /// and may choose the sheet. A title that is one of the model's `names` holds no unit.
    pub fn open(
        name: &str,
        bytes: &'a [u8],
        layout: Layout,
        names: &[&str],
        suits: impl Fn(&Sheet) -> bool,
    ) -> Result<Self, Fault> {
        let names = FxHashSet::from_iter(names.iter().map(|name| name.to_lowercase()));
        let is_name = |title: &str| names.contains(&normal_name(title).to_lowercase());
        let Some(workbook) = Workbook::open(bytes) else {
            return Self::parse(name.into(), decode(bytes), SEPARATORS, layout, &is_name);
        };
        let (file, chosen) = split_sheet(name);
        let unreadable = |why: Unreadable| Box::new(why.fault(excerpt(file)));
        let mut workbook = workbook.map_err(unreadable)?;
        let tabs = workbook.sheets();
        let mut suited = Vec::new();
        let mut others = Vec::new();
        for tab in tabs.iter().filter(|tab| chosen.is_none_or(|chosen| chosen.to_lowercase() == tab.to_lowercase())) {
            let name = if tabs.len() > 1 { format!("{file}#{tab}") } else { file.into() };
            match Self::parse(name, workbook.text(tab).map_err(unreadable)?.into(), b"\t", layout, &is_name) {
                Ok(sheet) if suits(&sheet) => suited.push((tab, sheet)),
                other => others.push(other),
            }
        }
        if let [(first, _), _, ..] = suited[..] {
            let all = listed(suited.iter().map(|pair| excerpt(pair.0)));
            let message = format!("`{}` has such data on the sheets {all}", excerpt(file));
            let hint = format!("name one after the file, as in `{}#{}`", excerpt(file), excerpt(first));
            return Err(Diagnostic::error(Code::MissingValue, message).with_hint(hint).into());
        }
        // If none suits, the reader of the first table will say what it lacks.
        let best = suited.pop().map(|pair| Ok(pair.1)).or_else(|| others.into_iter().min_by_key(Result::is_err));
        best.unwrap_or_else(|| {
            let message = format!("`{}` has no sheet `{}`", excerpt(file), excerpt(chosen.unwrap_or_default()));
            let hint = format!("its sheets are {}", listed(tabs.iter().map(|tab| excerpt(tab))));
            Err(Diagnostic::error(Code::UnknownName, message).with_hint(hint).into())
        })
    }

    fn parse(
        name: String,
        text: Cow<'a, str>,
        separators: &[u8],
        layout: Layout,
        is_name: IsName,
    ) -> Result<Self, Fault> {
        let cut = |&separator: &u8| {
            let head: Vec<Row> = rows(&text, separator).take(SAMPLE).collect();
            let named = (layout == Layout::Cases).then(|| find_named_header(&head, separator, is_name)).flatten();
            let least = if named.is_some() { 1 } else { 2 };
            let data = &head[named.as_ref().map_or(0, |named| named.1.start)..];
            let full = data.iter().map(|row| (row.values(), row.filled())).filter(|counts| counts.0 >= least);
            let merit = full.fold((0, 0), |(count, words), (values, all)| (count + 1, words - (all - values) as isize));
            ((named.as_ref().map(|named| named.0), merit), separator, head, named.map(|named| named.1))
        };
        let (_, separator, mut head, named) = separators.iter().map(cut).max_by_key(|cut| cut.0).expect("there is one");
        let (titles, header, sample) = Default::default();
        let mut sheet = Self { name, text, separator, titles, header, sample, first_line: 0 };
        // Cases under a wrong name still have a header, so that their reader can say which name was meant.
        let misnamed = || find_named_header(&head, separator, &|_| layout == Layout::Cases).map(|named| named.1);
        let found = named.or_else(|| find_header(&head, separator)).or_else(misnamed);
        let Some(Header { names, units, start, first_full, is_in_doubt }) = found else {
            let hint = "it needs columns of plain numbers, parted by commas, semicolons, tabs or spaces";
            let lacking = if layout == Layout::Series { "two numbers" } else { "a number" };
            return Err(sheet.fault(format!("has no row with {lacking}"), hint));
        };
        sheet.first_line = head[start].line;
        sheet.titles = match names {
            Some(at) if is_in_doubt => {
                let hint = "put units in brackets, as `[mm]`, or remove the line above if these are names";
                return Err(sheet.fault(format!("may have names or units on line {}", head[at].line), hint));
            }
            Some(at) => sheet.read_titles(&head[at], units.map(|at| &head[at]), is_name)?,
            None if head[..start].last().is_some_and(|row| separator == b' ' && row.has_unit()) => {
                let hint = "part the columns by tabs, commas or semicolons, or write titles without spaces, as `t[ms]`";
                return Err(sheet.fault("has titles that do not match its columns".into(), hint));
            }
            None => vec![Title::bare(""); head[first_full].width()],
        };
        sheet.header = [names, units].into_iter().flatten().map(|at| head[at].clone()).collect();
        sheet.sample = head.drain(start..).filter(|row| !row.is_comment()).collect();
        Ok(sheet)
    }

    fn read_titles(&self, names: &Row, units: Option<&Row>, is_name: IsName) -> Result<Vec<Title>, Fault> {
        let titles = Vec::from_iter(names.titles().map(|text| Title::new(text, is_name)));
        let line = units.map_or(0, |row| row.line);
        let units = units.into_iter().flat_map(Row::titles).map(|cell| unbracketed(cell).unwrap_or(cell));
        let settle = |(title, unit): (&Title, &str)| {
            // `tank_C` beside `tank_B` is not in degrees, and `V_C` beside `V` is no second `V`.
            let is_lettered = |other: &Title| {
                let stem = other.text.strip_suffix(['B', 'b']);
                stem.is_some() && stem == title.text.strip_suffix(['A', 'C', 'F', 'a', 'c', 'f'])
            };
            let is_shared = || titles.iter().filter(|other| other.name == title.name).count() > 1;
            let title = match title.is_suffix {
                true if titles.iter().any(is_lettered) => Title::bare(&title.text),
                true if is_shared() => Title { name: title.text.clone(), ..Title::new(&title.text, &|_| false) },
                _ => title.clone(),
            };
            let predicate = format!("gives column `{}` a second unit on line {line}", excerpt(&title.text));
            title.with_unit(unit).ok_or_else(|| self.fault(predicate, "remove one of the two"))
        };
        titles.iter().zip(units.chain(std::iter::repeat(""))).map(settle).collect()
    }

    /// By column, without their units.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.titles.iter().map(|title| title.name.as_str())
    }

    /// Whether the column holds dates or times, or else no cell that is meant as a number.
    pub fn is_text(&self, column: usize) -> bool {
        let is_meant = |row: &Row| looks_numeric(row.cell(column)) || is_error(row.cell(column));
        self.has_stamps(column) || !(self.sample.iter().any(is_meant) || self.data().any(|row| is_meant(&row)))
    }

    /// The column that is named for time, or else holds dates or clock times.
    pub fn time_column(&self) -> Option<usize> {
        const OTHERS: &str = "timestamp datetime date elapsed elapsedtime unixtime epoch seconds millis zeit";
        let columns = || 0..self.titles.len();
        let named = |test: fn(&str) -> bool| self.names().position(test);
        named(|name| name == "t")
            .or_else(|| named(|name| name.eq_ignore_ascii_case("time")))
            .or_else(|| named(|name| is_among(OTHERS, &name.replace([' ', '_', '/'], ""))))
            .or_else(|| columns().find(|&at| self.has_stamps(at)))
    }

    /// Whether the column holds dates or clock times.
    pub fn has_stamps(&self, column: usize) -> bool {
        self.first_cell(column).is_some_and(is_stamp)
    }

    /// The column with the dates for these clock times, or with the clock times for these dates.
    pub(super) fn stamps_beside(&self, column: usize) -> Option<usize> {
        let cell = self.first_cell(column)?;
        let completes = |other: &str| {
            let (date, time) = if is_date(cell) { (cell, other) } else { (other, cell) };
            is_date(date) && time.contains(':') && is_stamp(&format!("{date} {time}"))
        };
        [column.wrapping_sub(1), column + 1].into_iter().find(|&at| self.first_cell(at).is_some_and(completes))
    }

    fn first_cell(&self, column: usize) -> Option<&str> {
        self.sample.iter().map(|row| row.cell(column)).find(|cell| !is_missing(cell))
    }

    /// The column with this whole title or name, if need be in another letter case, or with this number from 1 on.
    pub fn find(&self, label: &str) -> Result<usize, Fault> {
        let label = normal_name(label);
        let words = |text: &str| normal_name(text).to_lowercase().replace(['_', '-'], " ");
        let tests: [&dyn Fn(&String) -> bool; 2] =
            [&|title| normal_name(title) == label, &|title| words(title) == words(&label)];
        for test in tests {
            let mut found =
                (0..self.titles.len()).filter(|&at| test(&self.titles[at].name) || test(&self.titles[at].text));
            match (found.next(), found.next()) {
                (Some(only), None) => return Ok(only),
                (Some(first), Some(second)) => {
                    let hint = format!("give its number, {} or {}, or rename one", first + 1, second + 1);
                    return Err(self.fault(format!("has two columns named `{}`", excerpt(&label)), &hint));
                }
                _ => {}
            }
        }
        label.parse().ok().filter(|number| (1..=self.titles.len()).contains(number)).map(|n: usize| n - 1).ok_or_else(
            || {
                let meant = did_you_mean(nearest(&label, self.names()));
                let fault = self.fault(format!("has no column `{}`{meant}", excerpt(&label)), &self.choices());
                Box::new(Diagnostic { code: Code::UnknownName, ..*fault })
            },
        )
    }

    /// A hint that says which columns there are.
    pub fn choices(&self) -> String {
        match self.header.first() {
            Some(_) => format!("its columns are {}", listed(self.names().map(excerpt))),
            None => format!("it has no header, so its columns go by the numbers 1 to {}", self.titles.len()),
        }
    }

    /// Those below the header that do not repeat it.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        let is_header = |row: &Row| self.header.iter().any(|header| header.cells().eq(row.cells()));
        rows(&self.text, self.separator).filter(move |row| row.line >= self.first_line && !is_header(row))
    }

    pub(super) fn data(&self) -> impl Iterator<Item = Row> {
        self.rows().filter(|row| !row.is_comment())
    }

    pub(super) fn label(&self, column: usize) -> String {
        match &self.titles[column].text[..] {
            "" => (column + 1).to_string(),
            text => format!("`{}`", excerpt(text)),
        }
    }

    /// The `predicate` follows the file's name.
    pub(super) fn fault(&self, predicate: String, hint: &str) -> Fault {
        Diagnostic::error(Code::Syntax, format!("`{}` {predicate}", excerpt(&self.name))).with_hint(hint).into()
    }
}
