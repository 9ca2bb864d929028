//! A file of columns, as spreadsheets and loggers save them.

use super::header::{Header, find_header};
use super::number::{Mark, is_number, looks_numeric};
use super::rows::{Row, rows};
use super::title::{Title, unbracketed};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use crate::units::Unit;

/// Only the columns that are asked for must be numbers.
pub struct Sheet<'a> {
    name: &'a str,
    text: &'a str,
    separator: u8,
    /// By column. A file with no header has empty ones.
    titles: Vec<Title>,
    /// The rows of names and of units, as far as there are any.
    header: Vec<Row>,
    /// The line on which the numbers begin.
    first_line: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    /// In SI. `None` is an empty cell.
    pub values: Vec<Option<f64>>,
    pub unit: Option<Unit>,
}

type Fault = Box<Diagnostic>;

/// The separator and the header are judged from this many rows.
const SAMPLE: usize = 1000;

impl<'a> Sheet<'a> {
    /// `name` is what messages call the file.
    pub fn parse(name: &'a str, text: &'a str) -> Result<Self, Fault> {
        Self::parse_with(name, text, 2, b" ,|;\t")
    }

    /// The same for a file that needs a header, and may have just one column of numbers.
    pub fn parse_narrow(name: &'a str, text: &'a str) -> Result<Self, Fault> {
        let wide = Self::parse(name, text);
        let narrow = Self::parse_with(name, text, 1, b",|;\t");
        // One column with decimal commas passes for two with no header.
        match (wide, narrow) {
            (Ok(wide), _) if !wide.header.is_empty() => Ok(wide),
            (Err(fault), Ok(narrow)) if narrow.titles.len() > 1 && narrow.data().any(|row| row.numbers() > 1) => {
                Err(fault)
            }
            (Ok(wide), Err(_)) => Ok(wide),
            (_, narrow) => narrow,
        }
    }

    /// A row of data has at least `least` numbers.
    fn parse_with(name: &'a str, text: &'a str, least: usize, separators: &[u8]) -> Result<Self, Fault> {
        let merit = |&separator: &u8| {
            let full = rows(text, separator).take(SAMPLE).filter(|row| row.numbers() >= least);
            full.fold((0, 0_isize), |(count, words), row| (count + 1, words - row.words() as isize))
        };
        // Of equals the last wins, and a comma or a space may be part of a number.
        let separator = separators.iter().copied().max_by_key(merit).unwrap_or(b',');
        let head: Vec<Row> = rows(text, separator).take(SAMPLE).collect();
        let mut sheet = Self { name, text, separator, titles: Vec::new(), header: Vec::new(), first_line: 0 };
        let Some(Header { names, units, start, first_full, is_in_doubt }) = find_header(&head, least, separator) else {
            let hint = "it needs columns of plain numbers, parted by commas, semicolons, tabs or spaces";
            return Err(
                sheet.fault(format!("has no row with {}", if least > 1 { "two numbers" } else { "a number" }), hint)
            );
        };
        sheet.first_line = head[start].line;
        sheet.titles = match names {
            Some(at) if is_in_doubt => {
                let hint = "put units in brackets, as `[mm]`, or remove the line above if these are names";
                return Err(sheet.fault(format!("may have names or units on line {}", head[at].line), hint));
            }
            Some(at) => sheet.read_titles(&head[at], units.map(|at| &head[at]))?,
            None if head[..start].last().is_some_and(|row| separator == b' ' && row.has_brackets()) => {
                let hint = "part the columns by tabs, commas or semicolons, or write titles without spaces, as `t[ms]`";
                return Err(sheet.fault("has titles that do not match its columns".into(), hint));
            }
            None => vec![Title::default(); head[first_full].width()],
        };
        sheet.header = [names, units].into_iter().flatten().map(|at| head[at].clone()).collect();
        Ok(sheet)
    }

    /// By column, without their units.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.titles.iter().map(|title| title.name.as_str())
    }

    /// As the file has it, with any unit.
    pub fn title(&self, column: usize) -> &str {
        &self.titles[column].text
    }

    /// Whether no cell of the column begins as a number does.
    pub fn is_text(&self, column: usize) -> bool {
        !self.data().any(|row| row.cells().nth(column).is_some_and(looks_numeric))
    }

    /// The first line of data that has one of these cells, in any letter case.
    pub fn line_with(&self, words: &[&str]) -> Option<u64> {
        let is_one = |cell: &str| words.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word));
        self.data().find(|row| row.numbers() > 0 && row.cells().any(is_one)).map(|row| row.line)
    }

    /// The column with this name or whole title, if need be in another letter case, or with this number from 1 on.
    pub fn find(&self, label: &str) -> Result<usize, Fault> {
        let (label, lower) = (label.trim(), label.trim().to_lowercase());
        let tests: [&dyn Fn(&String) -> bool; 2] = [&|own| own == label, &|own| own.to_lowercase() == lower];
        for test in tests {
            let mut found =
                (0..self.titles.len()).filter(|&at| test(&self.titles[at].name) || test(&self.titles[at].text));
            match (found.next(), found.next()) {
                (Some(only), None) => return Ok(only),
                (Some(first), Some(second)) => {
                    let hint = format!("give its number, {} or {}, or rename one", first + 1, second + 1);
                    return Err(self.fault(format!("has two columns named `{}`", excerpt(label)), &hint));
                }
                _ => {}
            }
        }
        label.parse().ok().filter(|number| (1..=self.titles.len()).contains(number)).map(|n: usize| n - 1).ok_or_else(
            || {
                let meant = did_you_mean(nearest(label, self.names()));
                let fault = self.fault(format!("has no column `{}`{meant}", excerpt(label)), &self.choices());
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

    /// The line of each row, and the columns that are `wanted`.
    pub fn read(&self, wanted: &[usize]) -> Result<(Vec<u64>, Vec<Column>), Fault> {
        self.refuse_numbered_rows(wanted)?;
        let mark = self.decimal_mark(wanted)?;
        let scales = wanted.iter().map(|&at| {
            let hint = "correct the unit, or take the brackets off if they hold none";
            self.titles[at]
                .scale()
                .map_err(|why| self.fault(format!("has a column {}, but {why}", self.label(at)), hint))
        });
        let scales = scales.collect::<Result<Vec<_>, _>>()?;
        let (mut lines, mut columns) = (Vec::new(), vec![Column::default(); wanted.len()]);
        // Words below the last number are a footer, and words between numbers may stand for a lost row.
        let mut remark = None;
        for row in self.data() {
            let cells = || wanted.iter().map(|&at| row.cells().nth(at).unwrap_or_default());
            let is_meant = cells().all(|cell| !cell.is_empty()) && cells().any(looks_numeric);
            if !row.cells().any(is_number) && !is_meant {
                remark = remark.or(Some(row));
                continue;
            }
            let row = remark.take().unwrap_or(row);
            if row.width() > self.titles.len() && row.cells().skip(self.titles.len()).any(is_number) {
                let (line, count, most) = (row.line, row.width(), self.titles.len());
                let hint = "give each column a title. With decimal commas, part the columns by semicolons or tabs";
                return Err(self.fault(format!("has {count} cells on line {line}, but {most} columns"), hint));
            }
            lines.push(row.line);
            for ((&at, scale), column) in wanted.iter().zip(&scales).zip(&mut columns) {
                let cell = row.cells().nth(at).unwrap_or_default();
                let value = mark.read(cell).map(|value| scale.apply(value)).filter(|value| value.is_finite());
                if value.is_none() && !cell.is_empty() && cell == self.titles[at].text {
                    let hint = "keep each record in a file of its own";
                    return Err(self.fault(format!("has a second header on line {}, unlike the first", row.line), hint));
                } else if value.is_none() && !cell.is_empty() {
                    let (cell, line, column) = (excerpt(cell), row.line, self.label(at));
                    let hint = "write a plain number, with its unit in the column's title";
                    return Err(
                        self.fault(format!("has `{cell}` on line {line}, where column {column} needs a number"), hint)
                    );
                }
                column.values.push(value);
            }
        }
        columns.iter_mut().zip(scales).for_each(|(column, scale)| column.unit = scale.unit);
        Ok((lines, columns))
    }

    /// In a column of labels, `#1` may number a row or switch it off.
    fn refuse_numbered_rows(&self, wanted: &[usize]) -> Result<(), Fault> {
        let is_numbered = |row: &Row| {
            let mut cells = row.cells();
            cells.next().and_then(|cell| cell.strip_prefix('#')).is_some_and(is_number) && cells.any(is_number)
        };
        let mut data = rows(self.text, self.separator).filter(|row| row.line >= self.first_line);
        let Some(row) = (!wanted.contains(&0)).then(|| data.find(is_numbered)).flatten() else { return Ok(()) };
        let predicate = format!("has a `#` on line {}, which may number the row or make it a comment", row.line);
        Err(self.fault(predicate, "take the `#` off, or remove the row"))
    }

    fn read_titles(&self, names: &Row, units: Option<&Row>) -> Result<Vec<Title>, Fault> {
        let line = units.map_or(0, |row| row.line);
        let units = units.into_iter().flat_map(Row::titles).map(|cell| unbracketed(cell).unwrap_or(cell));
        let titles = names.titles().map(Title::new).zip(units.chain(std::iter::repeat(""))).map(|(own, unit)| {
            let below = own.clone().with_unit(unit);
            if own.unit.is_some() && below.unit.is_some() && own.unit != below.unit {
                let predicate = format!("gives column `{}` a second unit on line {line}", excerpt(&own.text));
                return Err(self.fault(predicate, "remove one of the two"));
            }
            Ok(if own.unit.is_some() { own } else { below })
        });
        titles.collect()
    }

    /// `1,234` is read as the other numbers show, and if none does, only where the separator leaves no doubt.
    fn decimal_mark(&self, wanted: &[usize]) -> Result<Mark, Fault> {
        let (mut by_others, mut doubt) = (None, None);
        for row in self.data() {
            for (at, cell) in row.cells().enumerate() {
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

    fn data(&self) -> impl Iterator<Item = Row> {
        let is_header = |row: &Row| self.header.iter().any(|header| header.cells().eq(row.cells()));
        rows(self.text, self.separator)
            .filter(move |row| row.line >= self.first_line && !row.is_comment() && !is_header(row))
    }

    fn label(&self, column: usize) -> String {
        match &self.titles[column].text[..] {
            "" => (column + 1).to_string(),
            text => format!("`{}`", excerpt(text)),
        }
    }

    fn fault(&self, predicate: String, hint: &str) -> Fault {
        Diagnostic::error(Code::Syntax, format!("`{}` {predicate}", excerpt(self.name))).with_hint(hint).into()
    }
}
