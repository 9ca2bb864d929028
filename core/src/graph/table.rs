//! A table's rows, from the model or from a data file.

use std::sync::Arc;

use halfarrow_model::data::{Interpolation, Layout, Sheet, Spline, split_sheet};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text::Edit;
use halfarrow_model::units::{Quantity, Unit, parse_quantity};
use halfarrow_model::{Value, text};
use halfarrow_symbolic::{Rational, Tree};
use num_traits::{One, ToPrimitive};

use super::build::Builder;
use super::site::Site;
use super::{Formula, Term};

#[derive(Clone, Debug)]
pub struct Table {
    pub input: Formula,
    pub spline: Arc<Spline>,
    pub repeats: bool,
    /// A quantity in the unit of the inputs, and one in that of the outputs, where they have any.
    pub units: [Option<Formula>; 2],
}

#[derive(Default)]
struct Rows {
    /// The inputs and the outputs.
    columns: [Vec<f64>; 2],
    units: [Option<Unit>; 2],
    /// By row, for a file.
    lines: Vec<u64>,
}

pub(super) type Fault = Box<Diagnostic>;

impl Builder<'_> {
    pub(super) fn table(
        &mut self,
        block: &halfarrow_model::Block,
        site: Site,
        input: Option<Formula>,
    ) -> Option<Table> {
        let [interpolation, ends] = ["interpolation", "ends"].map(|key| self.word(block, site, key));
        let rows = self.rows(block, site).and_then(|rows| in_order(rows, block, site));
        let Rows { columns: [x, y], units, .. } = rows.map_err(|fault| self.report(*fault)).ok()?;
        let interpolation = match interpolation? {
            "hold" => Interpolation::Hold,
            "smooth" => Interpolation::Smooth,
            _ => Interpolation::Linear,
        };
        let spline = Spline::new(site.name, x, y, interpolation);
        Some(Table {
            input: if block.values.contains_key("input") { input? } else { Tree::Leaf(Term::Time) },
            spline: Arc::new(if ends? == "extend" { spline.extended() } else { spline }),
            repeats: ends? == "repeat",
            units: units.map(|unit| unit.map(one_of)),
        })
    }

    fn rows(&self, block: &halfarrow_model::Block, site: Site) -> Result<Rows, Fault> {
        let name = site.name;
        match (&block.points[..], ["file", "x", "y"].into_iter().find(|key| block.values.contains_key(key))) {
            ([], Some("file")) => self.file_rows(block, site),
            ([], _) => {
                let fault = site.error(Code::MissingValue, format!("the table `{name}` has no `points` and no `file`"));
                Err(fault.with_hint(text!["add rows, ", Edit::Points, ", or name a CSV file"]).into())
            }
            (points, None) => written_rows(points, site.key("points")),
            (_, Some(key)) => {
                let fault =
                    site.key(key).error(Code::Syntax, format!("the table `{name}` has both `points` and `{key}`"));
                Err(fault.with_hint("its rows are either in the model or in a file: remove one of the two").into())
            }
        }
    }

    pub(super) fn data_file(&self, file: &str, site: Site) -> Result<Vec<u8>, Fault> {
        self.model.files.read_bytes(split_sheet(file).0).map_err(|why| {
            let fault = site.key("file").error(why.code(), format!("`{}` cannot be read: {why}", excerpt(file)));
            fault.with_hint("a data file is named from the folder that the model is in").into()
        })
    }

    fn file_rows(&self, block: &halfarrow_model::Block, site: Site) -> Result<Rows, Fault> {
        let file = block.values["file"].text().trim();
        let bytes = self.data_file(file, site)?;
        let in_file = |fault: Fault| Box::new(fault.at(["signals", site.name, "file"]));
        let choose = |sheet: &Sheet| choose_columns(sheet, block, site, file);
        let sheet = Sheet::open(file, &bytes, Layout::Series, &[], |sheet| choose(sheet).is_ok()).map_err(in_file)?;
        let columns = choose(&sheet)?;
        let read =
            if block.values.contains_key("input") { sheet.read_series(&columns) } else { sheet.read_history(&columns) };
        let (lines, read) = read.map_err(in_file)?;
        let mut rows = Rows { units: [0, 1].map(|at| read[at].unit.clone()), ..Rows::default() };
        for (row, line) in lines.into_iter().enumerate() {
            // A logger leaves a cell empty where that channel had no new value.
            let Some(y) = read[1].values[row] else { continue };
            let x = read[0].values[row].ok_or_else(|| {
                let message = format!("`{}` has an output with no input on line {line}", excerpt(file));
                site.key("file").error(Code::MissingValue, message).with_hint("fill the cell in, or remove the row")
            })?;
            rows.columns.iter_mut().zip([x, y]).for_each(|(column, value)| column.push(value));
            rows.lines.push(line);
        }
        Ok(rows)
    }
}

/// Those of the inputs and of the outputs.
fn choose_columns(sheet: &Sheet, block: &halfarrow_model::Block, site: Site, file: &str) -> Result<[usize; 2], Fault> {
    let given = |key: &'static str| {
        let found = block.values.get(key).map(|label| sheet.find(label.text())).transpose();
        found.map_err(|fault| Box::new(fault.at(["signals", site.name, key])))
    };
    let (x, y) = (given("x")?, given("y")?);
    // A column with no title beside others that have one is a row count, or empty.
    let has_names = sheet.names().any(|name| !name.is_empty());
    let columns = sheet.names().enumerate().filter(|&(at, name)| (!has_names || !name.is_empty()) && Some(at) != y);
    let columns = Vec::from_iter(columns.map(|column| column.0));
    let time = || sheet.time_column().filter(|&at| !block.values.contains_key("input") && Some(at) != y);
    let x = x.or_else(time).or(columns.first().copied()).unwrap_or(0);
    let only_other = || {
        let mut others = Vec::from_iter(columns.iter().copied().filter(|&at| at != x));
        if others.len() > 1 {
            others.retain(|&at| !sheet.is_text(at));
        }
        others.pop().filter(|_| others.is_empty())
    };
    let y = y.or_else(only_other).ok_or_else(|| {
        let message =
            format!("the table `{}` needs a `y`, to say which column of `{}` it gives", site.name, excerpt(file));
        site.error(Code::MissingValue, message).with_hint(sheet.choices())
    })?;
    Ok([x, y])
}

fn written_rows(points: &[[Value; 2]], site: Site) -> Result<Rows, Fault> {
    let mut rows = Rows::default();
    for (index, point) in points.iter().enumerate() {
        for (side, text) in point.iter().map(Value::text).enumerate() {
            let fault = |code, cause: String| {
                let path = ["signals", site.name, "points", &index.to_string(), &side.to_string()].map(String::from);
                site.error_within(code, cause).at(path)
            };
            let value = written_number(text, &mut rows.units[side]).map_err(|(code, cause)| fault(code, cause))?;
            rows.columns[side].push(value);
        }
    }
    Ok(rows)
}

/// In SI. `shared` is the unit of the numbers before it, and becomes its own if they had none.
pub(super) fn written_number(text: &str, shared: &mut Option<Unit>) -> Result<f64, (Code, String)> {
    let quantity = parse_quantity(text).unwrap_or(Err(format!("`{}` is not a number or a quantity", excerpt(text))));
    let Quantity { value, pi_power, unit } = quantity.map_err(|cause| (Code::Syntax, cause))?;
    let value =
        value.to_f64().map(|value| value * std::f64::consts::PI.powi(pi_power)).filter(|value| value.is_finite());
    let value = value.ok_or_else(|| (Code::NotFinite, format!("`{}` is above 1.8e308", excerpt(text))))?;
    if unit.is_some_and(|unit| unit.dimension != shared.get_or_insert_with(|| unit.clone()).dimension) {
        return Err((
            Code::UnitMismatch,
            format!("`{}` does not measure the same as the points before it", excerpt(text)),
        ));
    }
    Ok(value)
}

pub(super) fn one_of(unit: Unit) -> Formula {
    Tree::Leaf(Term::Quantity(Quantity { value: Rational::one(), pi_power: 0, unit: Some(unit) }))
}

/// Rows that fall throughout are turned round. Others are not sorted, since they may be a loop or two records.
fn in_order(mut rows: Rows, block: &halfarrow_model::Block, site: Site) -> Result<Rows, Fault> {
    let x = &rows.columns[0];
    let name = site.name;
    let site = site.key(if block.points.is_empty() { "file" } else { "points" });
    let Some(first_move) = x.windows(2).find(|pair| pair[0] != pair[1]) else {
        return Err(site
            .error(Code::MissingValue, format!("the table `{name}` needs rows at two different inputs"))
            .into());
    };
    let is_falling = first_move[1] < first_move[0];
    if let Some(row) = (1..x.len()).find(|&row| x[row] != x[row - 1] && (x[row] < x[row - 1]) != is_falling) {
        let place =
            rows.lines.get(row).map_or(format!("at point {}", row + 1), |line| format!("on line {line} of its file"));
        let message = format!("the inputs of the table `{name}` turn back {place}, from {} to {}", x[row - 1], x[row]);
        return Err(site
            .error(Code::Syntax, message)
            .with_hint("sort the rows, so that each input has one output")
            .into());
    }
    if is_falling {
        rows.columns.iter_mut().for_each(|column| column.reverse());
    }
    Ok(rows)
}
