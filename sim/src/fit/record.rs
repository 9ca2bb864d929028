//! The numbers of a data file, channel by channel, on the file's own clock.

use halfarrow_model::data::{Column, Sheet};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_model::units::Unit;

use super::columns::Columns;
use super::free::dimension_of;
use crate::Failure;
use crate::numeric::rounded;

/// What a data file does not say of itself.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// `t`, an input or an output, and the title or number of its column.
    pub columns: Vec<(String, String)>,
    /// The titles or numbers of columns to leave out.
    pub ignored: Vec<String>,
    /// The file's time at which the run starts. If `None`, its first row where an input is measured, and otherwise 0.
    pub start: Option<f64>,
    /// The file's time after which rows are left out.
    pub stop: Option<f64>,
}

impl Reading {
    /// One of `columns`.
    pub fn parse_column(text: &str) -> Result<(String, String), &'static str> {
        let pair = text.split_once('=').map(|(name, column)| (name.trim().to_owned(), column.trim().to_owned()));
        pair.filter(|(name, column)| !name.is_empty() && !column.is_empty())
            .ok_or("write NAME=COLUMN, as in shaft.f=CH2 or t=1")
    }
}

/// The cells of a column that are not empty, in SI.
#[derive(Clone, Debug, Default)]
pub struct Channel {
    pub name: String,
    pub unit: Option<String>,
    /// On the file's clock. They never fall.
    pub time: Vec<f64>,
    pub values: Vec<f64>,
}

/// Each channel has the unit of its title.
pub struct Record {
    pub start: f64,
    pub inputs: Vec<(Channel, Option<Unit>)>,
    /// Each has a value, and none from before the start or after the stop.
    pub outputs: Vec<(Channel, Option<Unit>)>,
}

pub fn read(
    (file, sheet): (&str, &Sheet),
    columns: &Columns,
    reading: &Reading,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Record, Failure> {
    let named = || columns.inputs.iter().chain(&columns.outputs);
    let (lines, mut read) =
        sheet.read_history(&Vec::from_iter([columns.time].into_iter().chain(named().map(|column| column.0))))?;
    let clock = read.remove(0);
    if clock.unit.as_ref().is_some_and(|unit| Some(unit.dimension) != dimension_of("s")) {
        let message = format!("the times of `{file}`, in column {}, have a unit that is no time", columns.time + 1);
        let hint = text!["correct the unit, or name the column of times with ", OptionId::Column.with("t=COLUMN")];
        return Err(Diagnostic::error(Code::UnitMismatch, message).with_hint(hint).into());
    }
    let rows = timed_rows(file, &lines, &clock, &read)?;
    let mut channels = named().zip(read).map(|((_, name), column)| {
        let (time, values) = rows.iter().filter_map(|&(row, time)| Some((time, column.values[row]?))).unzip();
        (Channel { name: name.clone(), unit: None, time, values }, column.unit)
    });
    let inputs: Vec<_> = channels.by_ref().take(columns.inputs.len()).collect();
    let mut outputs: Vec<_> = channels.collect();
    if let Some((empty, _)) = inputs.iter().find(|input| input.0.time.is_empty()) {
        let message = format!("the column of the input `{}` in `{file}` is empty", empty.name);
        let hint = text!["fill it in, or leave it out with ", OptionId::Ignore, " to use the model's waveform"];
        return Err(Diagnostic::error(Code::MissingValue, message).with_hint(hint).into());
    }
    if outputs.iter().all(|output| output.0.time.is_empty()) {
        let names = listed(outputs.iter().map(|output| excerpt(&output.0.name)));
        let message = format!("`{file}` has no measured output: every cell under {names} is empty");
        return Err(Diagnostic::error(Code::MissingValue, message).into());
    }

    let (first, last) = (rows[0].1, rows[rows.len() - 1].1);
    // Unix times count from the first row, and a start or a stop may be given either way.
    let counted = |time: f64| if time > clock.origin / 2.0 { time - clock.origin } else { time };
    let start = reading.start.map(counted).unwrap_or(if inputs.is_empty() { 0.0 } else { first });
    let stop = reading.stop.map_or(last, counted);
    let early = rows.partition_point(|row| row.1 < start);
    for (output, _) in &mut outputs {
        let kept = output.time.iter().zip(&output.values).filter(|(time, _)| (start..=stop).contains(time));
        (output.time, output.values) = kept.unzip();
    }
    let [from, to] = [first, last].map(|time| rounded(time, 12));
    if !outputs.iter().any(|output| output.0.time.last().is_some_and(|&time| time > start)) {
        let message = format!("`{file}` has no measured output between the start of the run and its stop");
        let hint = format!("its times go from {from} s to {to} s, and the run starts at {} s", rounded(start, 12));
        return Err(Diagnostic::error(Code::OutOfRange, message).with_hint(hint).into());
    }
    for (empty, _) in outputs.extract_if(.., |output| output.0.time.is_empty()) {
        let message = format!("`{file}` has no value of `{}` during the run, so it is left out", excerpt(&empty.name));
        warnings.push(Diagnostic::warning(Code::MissingValue, message));
    }
    if reading.start.is_none() && (early > 0 || first - start > last - first) {
        let message = match early {
            0 => format!("the run starts at t = 0, long before the first row of `{file}`, at {from} s"),
            _ => format!("the run starts at t = 0, so the rows of `{file}` before that are left out: {early} in all"),
        };
        let hint = text!["if the experiment began at the first row, give ", OptionId::Start.with(first)];
        warnings.push(Diagnostic::warning(Code::OutOfRange, message).with_hint(hint));
    }
    Ok(Record { start, inputs, outputs })
}

/// The rows that have a time, earliest first, and at least two. A file with the newest first is turned round. Others
/// are not sorted, since they may be two records.
fn timed_rows(file: &str, lines: &[u64], clock: &Column, others: &[Column]) -> Result<Vec<(usize, f64)>, Failure> {
    let has_value = |row: usize| others.iter().any(|column| column.values[row].is_some());
    if let Some(row) = (0..lines.len()).find(|&row| clock.values[row].is_none() && has_value(row)) {
        let message = format!("`{file}` has a value with no time on line {}", lines[row]);
        return Err(Diagnostic::error(Code::MissingValue, message)
            .with_hint("fill the time in, or remove the row")
            .into());
    }
    let mut rows: Vec<(usize, f64)> =
        clock.values.iter().enumerate().filter_map(|(row, time)| Some((row, (*time)?))).collect();
    let mut moves = rows.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    let Some(is_falling) = moves.next().map(|pair| pair[1].1 < pair[0].1) else {
        return Err(Diagnostic::error(Code::MissingValue, format!("`{file}` needs rows at two different times")).into());
    };
    if let Some(pair) = moves.find(|pair| (pair[1].1 < pair[0].1) != is_falling) {
        let line = lines[pair[1].0];
        let from = pair[0].1;
        let to = pair[1].1;
        let message = format!("the times of `{file}` turn back on line {line}, from {from} s to {to} s");
        let hint = "sort the rows, or if they are two records, keep each in a file of its own";
        return Err(Diagnostic::error(Code::Syntax, message).with_hint(hint).into());
    }
    if is_falling {
        rows.reverse();
    }
    Ok(rows)
}
