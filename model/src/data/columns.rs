//! The numbers in a sheet's columns, in SI.

use super::clock::{count_from_start, elapsed, is_stamp};
use super::footer::{Place, ends_cases, ends_series, is_sum_or_mean, is_summary};
use super::number::{Mark, is_error, is_missing, is_number, split_unit};
use super::rows::{Row, is_value};
use super::sheet::{Fault, Sheet};
use super::spelling::{Scale, read_unit};
use super::title::Title;
use crate::diagnostic::excerpt;
use crate::units::Unit;

#[derive(Clone, Debug, Default)]
pub struct Column {
    /// In SI. `None` is a reading that is missing.
    pub values: Vec<Option<f64>>,
    pub unit: Option<Unit>,
    /// The number in the file that a column of Unix times counts from, in seconds, and otherwise 0.
    pub origin: f64,
}

/// The line of each row, and the columns in the order in which they were asked for.
type Read = Result<(Vec<u64>, Vec<Column>), Fault>;

/// More rows than this are no footer.
const LONGEST_FOOTER: usize = 200;

impl Sheet<'_> {
    /// Readings against the first of the columns that are `wanted`.
    pub fn read_series(&self, wanted: &[usize]) -> Read {
        let key = wanted[0];
        let others = &wanted[1..];
        let has_stamps = self.has_stamps(key);
        let mut readers = self.readers(if has_stamps { others } else { wanted })?;
        let beside = self.stamps_beside(key);
        let mut stamps = Vec::new();
        let ends = |row: &Row, place: &Place| ends_series(row, place, key, wanted);
        let lines = self.each_row(wanted, ends, |row| {
            if has_stamps {
                stamps.push(stamp(row, key, beside));
            }
            readers.iter_mut().try_for_each(|reader| reader.push(row, is_missing))
        })?;
        let titles = [Some(key), beside].into_iter().flatten().map(|at| &self.titles[at].text[..]);
        let clock = has_stamps.then(|| self.clock(&stamps, &lines, &Vec::from_iter(titles).join(" "))).transpose()?;
        Ok((lines, clock.into_iter().chain(readers.into_iter().map(|reader| reader.column)).collect()))
    }

    /// The same where the first column is time, so that large numbers in it may be dates.
    pub fn read_history(&self, wanted: &[usize]) -> Read {
        let (lines, mut columns) = self.read_series(wanted)?;
        let clock = &mut columns[0];
        let name = &self.titles[wanted[0]].name;
        // Only here is a title of `min` sure to be no minimum.
        if clock.unit.is_none() && name == "min" {
            clock.values.iter_mut().flatten().for_each(|time| *time *= 60.0);
        }
        clock.origin = count_from_start(&mut clock.values, name, clock.unit.is_none()).map_err(|doubt| {
            let hint = "title the column `t [s]` if they are seconds, or `date` if they are dates";
            self.fault(format!("has numbers in column {} that {doubt}", self.label(wanted[0])), hint)
        })?;
        Ok((lines, columns))
    }

    /// Rows of which none may be lost, so that only an empty cell is `None`.
    pub fn read_cases(&self, wanted: &[usize]) -> Read {
        let mut readers = self.readers(wanted)?;
        let mark = self.decimal_mark(wanted)?;
        let adds_up = |row: &Row| {
            let above = |at| {
                self.data().take_while(|above| above.line < row.line).filter_map(move |above| mark.read(above.cell(at)))
            };
            let mut values = wanted.iter().filter_map(|&at| Some((at, mark.read(row.cell(at))?)));
            values.all(|(at, value)| is_sum_or_mean(value, &Vec::from_iter(above(at))))
        };
        let ends = |row: &Row, place: &Place| ends_cases(row, place, wanted, self.titles.len(), || adds_up(row));
        let lines = self.each_row(wanted, ends, |row| {
            if is_summary(row) && row.numbers() > 0 {
                let predicate = format!("has a row on line {} that seems to sum up the others", row.line);
                return Err(self.fault(predicate, "put a blank line above a footer, or give the case another name"));
            }
            readers.iter_mut().try_for_each(|reader| reader.push(row, str::is_empty))
        })?;
        Ok((lines, readers.into_iter().map(|reader| reader.column).collect()))
    }

    /// Whether the first row of numbers has none in its corner, as the row of a grid's columns has, and not
    /// every column has a title.
    pub fn is_grid(&self) -> bool {
        self.names().any(str::is_empty) && self.data().next().is_some_and(|top| !is_value(top.cell(0)))
    }

    /// The first column, the first row, and the cells between them row by row. The corner may give the units of the
    /// three, as in `speed [rpm] \ load [%] \ torque [N*m]`.
    pub fn read_grid(&self) -> Result<[Column; 3], Fault> {
        let rows = Vec::from_iter(self.data());
        let top = &rows[0];
        let width = top.width();
        if let Some(row) = rows.iter().find(|row| row.width() != width || width > self.titles.len()) {
            let predicate = format!("has {} cells on line {}, which do not fit its grid", row.width(), row.line);
            return Err(
                self.fault(predicate, "give the first row and the first column the inputs, and fill every cell")
            );
        }
        if let Some(row) =
            rows.iter().find(|row| row.cells().take(width).skip(usize::from(row.line == top.line)).any(str::is_empty))
        {
            return Err(
                self.fault(format!("has an empty cell on line {}", row.line), "a grid needs a number in every cell")
            );
        }
        let corner = Vec::from_iter(top.cell(0).split('\\').map(|part| Title::new(part.trim(), &|_| false).scale));
        let is_clear = match corner.len() {
            1 => corner[0] == Ok(None),
            count => count <= 3 && corner.iter().all(Result::is_ok),
        };
        let has_titled_unit = self.titles.iter().any(|title| title.scale != Ok(None));
        if !is_clear || has_titled_unit {
            let hint = "write the units in its corner, as `speed [rpm] \\ load [N] \\ torque [N*m]`, or in the cells";
            return Err(self.fault("has a unit that may be of its rows, its columns or its values".into(), hint));
        }
        let mark = self.decimal_mark(&Vec::from_iter(0..width))?;
        let read = |part: usize, rows: &[Row], columns: std::ops::Range<usize>| {
            let titled = corner.get(part).cloned().and_then(Result::ok).flatten();
            let column = Column { unit: titled.as_ref().map(|scale| scale.unit.clone()), ..Column::default() };
            let mut reader = ColumnReader { sheet: self, at: 0, mark, titled, typed: None, has_bare: false, column };
            for row in rows {
                for at in columns.clone() {
                    reader.at = at;
                    reader.push(row, |_| false)?;
                }
            }
            Ok::<_, Fault>(reader.column)
        };
        Ok([read(0, &rows[1..], 0..1)?, read(1, &rows[..1], 1..width)?, read(2, &rows[1..], 1..width)?])
    }

    /// Gives `take` each row of data, and returns their lines. A row that `ends` the data is held back until more data
    /// come, so that words among the numbers are refused and not lost.
    fn each_row(
        &self,
        wanted: &[usize],
        ends: impl Fn(&Row, &Place) -> bool,
        mut take: impl FnMut(&Row) -> Result<(), Fault>,
    ) -> Result<Vec<u64>, Fault> {
        let mut lines = Vec::new();
        let mut held = Vec::<Row>::new();
        let mut last = None::<Row>;
        let mut line_above = 0;
        for row in self.rows() {
            let is_below_footer = !held.is_empty();
            let is_set_off = is_below_footer || row.line > line_above + 1;
            line_above = row.line;
            if row.is_comment() {
                self.refuse_numbered_row(&row, wanted)?;
                continue;
            }
            if held.len() < LONGEST_FOOTER
                && last.as_ref().is_some_and(|last| ends(&row, &Place { last, is_set_off, is_below_footer }))
            {
                held.push(row);
                continue;
            }
            for row in held.iter().chain([&row]) {
                if row.cells().skip(self.titles.len()).any(is_number) {
                    let line = row.line;
                    let count = row.width();
                    let most = self.titles.len();
                    let hint = "give each column a title. With decimal commas, part the columns by semicolons or tabs";
                    return Err(self.fault(format!("has {count} cells on line {line}, but {most} columns"), hint));
                }
                take(row)?;
                lines.push(row.line);
            }
            held.clear();
            last = Some(row);
        }
        Ok(lines)
    }

    /// In a column of labels, `#1` may number a row or switch it off.
    fn refuse_numbered_row(&self, row: &Row, wanted: &[usize]) -> Result<(), Fault> {
        let is_numbered = row.cell(0).strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_numeric));
        if wanted.contains(&0) || !is_numbered || row.numbers() == 0 {
            return Ok(());
        }
        let predicate = format!("has a `#` on line {}, which may number the row or make it a comment", row.line);
        Err(self.fault(predicate, "take the `#` off, or remove the row"))
    }

    fn clock(&self, stamps: &[Option<String>], lines: &[u64], title: &str) -> Result<Column, Fault> {
        let cells = Vec::from_iter(stamps.iter().flatten().map(String::as_str));
        let mut times = elapsed(&cells, title).map(Vec::into_iter).map_err(|(at, doubt)| {
            let line = lines.iter().zip(stamps).filter(|pair| pair.1.is_some()).nth(at).map_or(0, |pair| *pair.0);
            let hint =
                "write times as 2024-01-31 14:02:59, or put their form in the title, as `[mm:ss]` or `[dd/mm/yyyy]`";
            self.fault(format!("has `{}` on line {line}, which {doubt}", excerpt(cells[at])), hint)
        })?;
        let values = stamps.iter().map(|stamp| stamp.as_ref().and_then(|_| times.next())).collect();
        Ok(Column { values, unit: Scale::of("s").ok().map(|scale| scale.unit), origin: 0.0 })
    }

    fn readers(&self, wanted: &[usize]) -> Result<Vec<ColumnReader<'_>>, Fault> {
        let mark = self.decimal_mark(wanted)?;
        let reader = |&at: &usize| {
            let titled = self.titles[at].scale.clone().map_err(|why| {
                let hint = match self.titles[at].is_suffix {
                    true => "put the unit in brackets, as in `x [mm]`, or end the title with `[-]` if it has none",
                    false => "correct the unit, or take the brackets off if they hold none",
                };
                self.fault(format!("has a column {}, but {why}", self.label(at)), hint)
            })?;
            let column = Column { unit: titled.as_ref().map(|scale| scale.unit.clone()), ..Column::default() };
            Ok(ColumnReader { sheet: self, at, mark, titled, typed: None, has_bare: false, column })
        };
        wanted.iter().map(reader).collect()
    }

    /// `1,234` is read as the other numbers show, and if none does, only where the separator leaves no doubt.
    fn decimal_mark(&self, wanted: &[usize]) -> Result<Mark, Fault> {
        let mut by_others = None;
        let mut doubt = None;
        for row in self.data() {
            for (at, cell) in row.cells().enumerate().filter(|(_, cell)| cell.contains(['.', ','])) {
                let cell = split_unit(cell).map_or(cell, |parts| parts.0);
                let is_odd = cell.contains(',') || (self.separator == b';' && cell.contains('.'));
                match (Mark::shown_by(cell), wanted.contains(&at)) {
                    (Some(mark), true) => return Ok(mark),
                    (Some(mark), false) => by_others = by_others.or(Some(mark)),
                    (None, true) if is_odd && doubt.is_none() && is_number(cell) => {
                        doubt = Some((cell.to_owned(), row.line))
                    }
                    _ => {}
                }
            }
        }
        let Some((cell, line)) = doubt.filter(|_| by_others.is_none()) else {
            return Ok(by_others.unwrap_or(Mark::Point));
        };
        let hint = "save the numbers without thousands marks, and with more or fewer than three decimals";
        Err(self.fault(format!("has `{cell}` on line {line}, whose mark may part decimals or thousands"), hint))
    }
}

/// A row's time, with its date if that has a column of its own.
fn stamp(row: &Row, key: usize, beside: Option<usize>) -> Option<String> {
    let cell = row.cell(key);
    (!is_missing(cell)).then(|| match beside.map(|at| row.cell(at)) {
        Some(other) if cell.contains(':') => format!("{other} {cell}"),
        Some(other) => format!("{cell} {other}"),
        None => cell.into(),
    })
}

struct ColumnReader<'a> {
    sheet: &'a Sheet<'a>,
    at: usize,
    mark: Mark,
    titled: Option<Scale>,
    /// The last unit that was typed in a cell.
    typed: Option<(String, Scale)>,
    /// Whether a number other than 0 has had no unit, in its cell or in the title.
    has_bare: bool,
    column: Column,
}

impl ColumnReader<'_> {
    fn push(&mut self, row: &Row, is_missing: fn(&str) -> bool) -> Result<(), Fault> {
        let cell = row.cell(self.at);
        let value = if let Some(number) = self.mark.read(cell) {
            self.has_bare |= self.titled.is_none() && number != 0.0;
            Some(self.titled.as_ref().map_or(number, |scale| scale.apply(number)))
        } else if is_missing(cell) {
            self.column.values.push(None);
            return Ok(());
        } else {
            self.with_unit(cell)
        };
        let (sheet, line) = (self.sheet, row.line);
        if self.has_bare && self.typed.as_ref().is_some_and(|typed| !typed.1.is_coherent()) {
            let column = sheet.label(self.at);
            let cell = excerpt(cell);
            let predicate =
                format!("has `{cell}` on line {line}, so column {column} has numbers with a unit and without");
            return Err(sheet.fault(predicate, "give each number its unit, or put one unit in the title"));
        }
        self.column.values.push(Some(value.filter(|value| value.is_finite()).ok_or_else(|| self.refusal(cell, line))?));
        Ok(())
    }

    /// The value of a cell such as `4.7 kohm`, if it measures the same as the rest of its column.
    fn with_unit(&mut self, cell: &str) -> Option<f64> {
        let (number, unit) = split_unit(cell)?;
        if self.typed.as_ref().is_none_or(|typed| typed.0 != unit) {
            let read = read_unit(unit, &self.sheet.titles[self.at].name);
            self.typed = Some((unit.into(), read.ok()?));
        }
        let scale = &self.typed.as_ref()?.1;
        let number = self.mark.read(number)?;
        let expected = self.column.unit.get_or_insert_with(|| scale.unit.clone()).dimension;
        (scale.unit.dimension == expected).then(|| scale.apply(number))
    }

    fn refusal(&self, cell: &str, line: u64) -> Fault {
        let sheet = self.sheet;
        if cell == sheet.titles[self.at].text {
            let hint = "keep each record in a file of its own";
            return sheet.fault(format!("has a second header on line {line}, unlike the first"), hint);
        }
        let hint = if is_error(cell) {
            "mend the cell's formula in a spreadsheet, and save the file from there"
        } else if is_stamp(cell) {
            "only the column of times may hold dates and clock times, and then in every row"
        } else {
            "write a plain number, with its unit in the column's title"
        };
        let cell = excerpt(cell);
        let column = sheet.label(self.at);
        sheet.fault(format!("has `{cell}` on line {line}, where column {column} needs a number"), hint)
    }
}
