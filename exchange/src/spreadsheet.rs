//! Columns of numbers as CSV.

use std::io::{self, Write};

use halfarrow_core::graph::Graph;
use halfarrow_sim::fit::Agreement;
use halfarrow_sim::study::{Cases, Label, Sweep};
use halfarrow_sim::{Audit, Run};

/// The columns are of one length. Numbers are written with as many digits as read back exactly.
pub fn write_csv(out: impl Write, columns: &[(&str, &[f64])]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns.iter().map(|column| as_text(column.0))).map_err(unwrapped)?;
    let mut numbers = Vec::with_capacity(columns.len());
    for row in 0..columns.first().map_or(0, |column| column.1.len()) {
        numbers.clear();
        numbers.extend(columns.iter().map(|column| column.1[row]));
        writer.serialize(&numbers).map_err(unwrapped)?;
    }
    writer.flush()
}

/// Rows of text.
pub fn write_table<const COLUMNS: usize>(
    out: impl Write,
    headers: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headers.map(as_text)).map_err(unwrapped)?;
    for row in rows {
        writer.write_record(row.map(|cell| as_text(&cell))).map_err(unwrapped)?;
    }
    writer.flush()
}

/// A gradebook. Each row has a student and a file, a figure or none for each of `columns`, and remarks.
pub fn write_marks<'a>(
    out: impl Write,
    columns: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = ([String; 2], Vec<Option<f64>>, String)>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer
        .write_record(["student", "file"].into_iter().chain(columns).chain(["remarks"]).map(as_text))
        .map_err(unwrapped)?;
    for ([student, file], figures, remarks) in rows {
        // A gradebook matches a student's number as it stands, and a spreadsheet keeps the digits of such a one.
        let is_number =
            student.len() <= 11 && !student.starts_with('0') && student.bytes().all(|byte| byte.is_ascii_digit());
        let student = if is_number { student } else { as_text(&student) };
        let figures = Vec::from_iter(figures.into_iter().map(|figure| figure.map(|figure| figure.to_string())));
        writer.serialize((student, as_text(&file), figures, as_text(&remarks))).map_err(unwrapped)?;
    }
    writer.flush()
}

fn unwrapped(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The time and the outputs.
pub fn write_run(out: impl Write, run: &Run) -> io::Result<()> {
    let outputs = run.outputs.iter().map(|series| (&series.name[..], &series.values[..]));
    write_csv(out, &Vec::from_iter([("t", &run.time[..])].into_iter().chain(outputs)))
}

/// The time, the totals and each element's energy.
pub fn write_audit(out: impl Write, graph: &Graph, time: &[f64], audit: &Audit) -> io::Result<()> {
    let totals = audit.history_by_total();
    let headers = Vec::from_iter(audit.accounts.iter().map(|account| format!("into {}", graph[account.element].name)));
    let accounts = headers.iter().zip(&audit.accounts).map(|(header, account)| (&header[..], &account.history[..]));
    let totals = totals.iter().map(|(name, values)| (*name, &values[..]));
    write_csv(out, &Vec::from_iter([("t", time)].into_iter().chain(totals).chain(accounts)))
}

/// A row for each run: its values, its measures, and why any are missing. The columns do not depend on the results, so
/// that the parts of a study can be joined.
pub fn write_sweep(out: impl Write, sweep: &Sweep) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let names = sweep.cases.factors.iter().chain(&sweep.measures).map(|label| &label.name[..]);
    writer.write_record(names.chain(["error"]).map(as_text)).map_err(unwrapped)?;
    for (case, run) in sweep.runs.iter().enumerate() {
        let error = run.error().map(|error| as_text(&format!("{}: {}", error.code.name(), error.message.plain())));
        writer.serialize((sweep.cases.row(case), &run.values, error)).map_err(unwrapped)?;
    }
    writer.flush()
}

/// The rows of one case after another, each with its case's values. `curves` has each case's columns, which have these
/// `names`.
pub fn write_curves<'a>(
    out: impl Write,
    cases: &'a Cases,
    names: impl Iterator<Item = &'a str>,
    curves: &[Vec<Vec<f64>>],
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let factors = cases.factors.iter().map(|label| &label.name[..]);
    writer.write_record(factors.chain(names).map(as_text)).map_err(unwrapped)?;
    for (case, columns) in curves.iter().enumerate() {
        for row in 0..columns[0].len() {
            let values = Vec::from_iter(columns.iter().map(|column| column[row]));
            writer.serialize((cases.row(case), values)).map_err(unwrapped)?;
        }
    }
    writer.flush()
}

/// A row for each measure of one run.
pub fn write_measures(out: impl Write, measures: &[Label], values: &[Option<f64>]) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.write_record(["measure", "value", "unit"]).map_err(unwrapped)?;
    for (Label { name, unit }, value) in measures.iter().zip(values) {
        let unit = unit.as_deref().filter(|&unit| unit != "1").map(as_text);
        writer.serialize((as_text(name), value, unit)).map_err(unwrapped)?;
    }
    writer.flush()
}

/// A row for each measure and parameter.
pub fn write_sensitivity(out: impl Write, found: &halfarrow_sim::study::Sensitivity) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.write_record(["measure", "parameter", "value", "relative", "slope"]).map_err(unwrapped)?;
    for (measure, ranking) in found.sweep.measures.iter().zip(&found.rankings) {
        for influence in &ranking.influences {
            let row = (
                as_text(&measure.name),
                as_text(&influence.name),
                influence.value,
                influence.relative,
                influence.slope,
            );
            writer.serialize(row).map_err(unwrapped)?;
        }
    }
    writer.flush()
}

/// The time, and each output's measured value, model and residual, which are empty where it was not measured. The rows
/// of several files follow each other, and a last column names the file.
pub fn write_agreements(out: impl Write, agreements: &[Agreement]) -> io::Result<()> {
    let mut names: Vec<&str> = Vec::new();
    for output in agreements.iter().flat_map(|agreement| &agreement.outputs) {
        names.extend(Some(&output.measured.name[..]).filter(|name| !names.contains(name)));
    }
    let mut writer = csv::Writer::from_writer(out);
    let are_several = agreements.len() > 1;
    let parts =
        names.iter().flat_map(|name| ["measured", "model", "residual"].map(|part| as_text(&format!("{name} {part}"))));
    writer
        .write_record(["t".into()].into_iter().chain(parts).chain(are_several.then(|| "file".into())))
        .map_err(unwrapped)?;
    for agreement in agreements {
        let outputs =
            names.iter().map(|name| agreement.outputs.iter().find(|compared| compared.measured.name == *name));
        let mut columns = Vec::from_iter(outputs.map(|output| {
            let rows = output
                .into_iter()
                .flat_map(|compared| compared.measured.time.iter().zip(&compared.measured.values).zip(&compared.model));
            rows.map(|((&time, &measured), &model)| (time, [measured, model, measured - model])).peekable()
        }));
        let file = Vec::from_iter(are_several.then(|| as_text(&agreement.file)));
        while let Some(time) = columns.iter_mut().filter_map(|column| Some(column.peek()?.0)).reduce(f64::min) {
            let cells = columns
                .iter_mut()
                .flat_map(|column| column.next_if(|row| row.0 == time).map_or([None; 3], |row| row.1.map(Some)));
            writer.serialize((time, Vec::from_iter(cells), &file)).map_err(unwrapped)?;
        }
    }
    writer.flush()
}

/// A spreadsheet would take `-C.e` for a formula and `1/2` for a date. An apostrophe marks a cell as text.
fn as_text(header: &str) -> String {
    let starts_well = header.chars().next().is_none_or(|first| first.is_alphabetic() || "_`/".contains(first));
    let is_word = starts_well
        || (header.starts_with(|first: char| first == '.' || first.is_numeric()) && header.ends_with(".json"));
    let is_truth = ["true", "false"].iter().any(|word| header.eq_ignore_ascii_case(word));
    format!("{}{}", if is_word && !is_truth { "" } else { "'" }, header.replace(char::is_control, " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_stay_text() {
        let mut bytes = Vec::new();
        write_csv(&mut bytes, &[("t", &[0.5]), ("-C.e", &[1e-20]), ("max(a, b)", &[2.0]), ("1/2", &[0.5])]).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "t,'-C.e,\"max(a, b)\",'1/2\n0.5,1e-20,2.0,0.5\n");
    }
}
