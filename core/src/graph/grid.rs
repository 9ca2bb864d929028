//! A table of two inputs, from the model or from a data file.

use std::sync::Arc;

use halfarrow_model::Block;
use halfarrow_model::data::{Column, Interpolation, Layout, Sheet, Spline};
use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::units::Unit;

use super::Formula;
use super::build::Builder;
use super::site::Site;
use super::table::{Fault, one_of, written_number};

/// Each line of the shorter side is one more term in the equations.
const MAX_LINES: usize = 500;

/// Bilinear interpolation is a sum of products of curves: each line of the grid, times a weight that is 1 on that line
/// and falls to 0 at its neighbours. So all that works for a curve, such as slopes and corners, works for a grid.
#[derive(Clone, Debug)]
pub struct Grid {
    pub inputs: [Formula; 2],
    /// Each has a curve of the first input and one of the second.
    pub terms: Vec<[Arc<Spline>; 2]>,
    /// A quantity in the unit of each input and in that of the output, where they have any.
    pub units: [Option<Formula>; 3],
}

#[derive(Default)]
struct Numbers {
    /// The first input by row, the second by column, and the outputs row by row.
    lists: [Vec<f64>; 3],
    units: [Option<Unit>; 3],
}

impl Builder<'_> {
    pub(super) fn grid(&mut self, block: &Block, site: Site, [first, second]: [Option<Formula>; 2]) -> Option<Grid> {
        let ends = self.word(block, site, "ends");
        let numbers = match block.values.get("file") {
            Some(file) if block.matrices.is_empty() => self.file_numbers(block, site, file.text().trim()),
            _ => written_numbers(block, site),
        };
        let checked = numbers.and_then(|numbers| check_axes(&numbers, site).map(|()| numbers));
        let Numbers { lists: [rows, columns, values], units } = checked.map_err(|fault| self.report(*fault)).ok()?;
        let extends = ends? == "extend";
        let curve = |name: String, x: &[f64], y: &dyn Fn(usize) -> f64| {
            let mut places = Vec::from_iter(0..x.len());
            places.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
            let (x, y) = places.into_iter().map(|place| (x[place], y(place))).unzip();
            let spline = Spline::new(&name, x, y, Interpolation::Linear);
            Arc::new(if extends { spline.extended() } else { spline })
        };
        let term = |line: usize| {
            let [along, across] = ["", "w"].map(|mark| format!("{}_{mark}{}", site.name, line + 1));
            let weight = |place: usize| f64::from(place == line);
            match columns.len() <= rows.len() {
                true => {
                    [curve(along, &rows, &|row| values[row * columns.len() + line]), curve(across, &columns, &weight)]
                }
                false => [
                    curve(across, &rows, &weight),
                    curve(along, &columns, &|column| values[line * columns.len() + column]),
                ],
            }
        };
        let terms = (0..rows.len().min(columns.len())).map(term).collect();
        Some(Grid { inputs: [first?, second?], terms, units: units.map(|unit| unit.map(one_of)) })
    }

    fn file_numbers(&self, block: &Block, site: Site, file: &str) -> Result<Numbers, Fault> {
        let bytes = self.data_file(file, site)?;
        let in_file = |fault: Fault| Box::new(fault.at(["signals", site.name, "file"]));
        let names_columns = ["x", "y", "z"].iter().any(|key| block.values.contains_key(key));
        let is_grid = |sheet: &Sheet| !names_columns && sheet.is_grid();
        let suits = |sheet: &Sheet| is_grid(sheet) || choose_columns(sheet, block, site, file).is_ok();
        let sheet = Sheet::open(file, &bytes, Layout::Series, &[], suits).map_err(in_file)?;
        if is_grid(&sheet) {
            let read = sheet.read_grid().map_err(in_file)?;
            let units = read.each_ref().map(|column| column.unit.clone());
            return Ok(Numbers { lists: read.map(|column| column.values.into_iter().flatten().collect()), units });
        }
        let (lines, read) = sheet.read_series(&choose_columns(&sheet, block, site, file)?).map_err(in_file)?;
        gathered(&lines, &read).map_err(|predicate| {
            let fault = site.key("file").error(Code::MissingValue, format!("`{}` {predicate}", excerpt(file)));
            fault.with_hint("each pair of a first input and a second needs one row, with its output").into()
        })
    }
}

/// Those of the two inputs and the output. Unless the block names them, they are those titled `x`, `y` and `z`, or
/// else the columns of numbers in order.
fn choose_columns(sheet: &Sheet, block: &Block, site: Site, file: &str) -> Result<Vec<usize>, Fault> {
    let given = |key: &'static str| {
        let titled =
            || sheet.find(key).ok().filter(|_| ["x", "y", "z"].iter().all(|key| sheet.find(key).is_ok())).map(Ok);
        let found = block.values.get(key).map(|label| sheet.find(label.text())).or_else(titled).transpose();
        found.map_err(|fault| Box::new(fault.at(["signals", site.name, key])))
    };
    let given = [given("x")?, given("y")?, given("z")?];
    let mut others = (0..sheet.names().len()).filter(|&at| !given.contains(&Some(at)) && !sheet.is_text(at));
    let chosen: Option<Vec<usize>> = given.iter().map(|column| column.or_else(|| others.next())).collect();
    chosen.filter(|_| !given.contains(&None) || others.next().is_none()).ok_or_else(|| {
        let message = format!(
            "the table `{}` needs `x`, `y` and `z`, to say which columns of `{}` it reads",
            site.name,
            excerpt(file)
        );
        let hint = format!("{}. A grid has no number in its corner", sheet.choices());
        site.error(Code::MissingValue, message).with_hint(hint).into()
    })
}

/// The grid of a file that has a row for each point, in any order. The error says what the file has or lacks.
fn gathered(lines: &[u64], read: &[Column]) -> Result<Numbers, String> {
    let point = |(row, line): (usize, &u64)| match [0, 1, 2].map(|at| read[at].values[row]) {
        [Some(x), Some(y), Some(z)] => Ok([x + 0.0, y + 0.0, z]),
        _ => Err(format!("has an empty cell on line {line}")),
    };
    let mut points: Vec<[f64; 3]> = lines.iter().enumerate().map(point).collect::<Result<_, _>>()?;
    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    points.dedup();
    let [rows, columns] = [0, 1].map(|side| {
        let mut axis = Vec::from_iter(points.iter().map(|point| point[side]));
        axis.sort_by(f64::total_cmp);
        axis.dedup();
        axis
    });
    if let Some(pair) = points.windows(2).find(|pair| pair[0][..2] == pair[1][..2]) {
        return Err(format!("has two outputs for the inputs {} and {}", pair[0][0], pair[0][1]));
    }
    let mut wanted = rows.iter().flat_map(|&x| columns.iter().map(move |&y| [x, y])).enumerate();
    if let Some((_, [x, y])) = wanted.find(|(at, pair)| points.get(*at).is_none_or(|point| point[..2] != *pair)) {
        return Err(format!("has no output for the inputs {x} and {y}"));
    }
    let values = points.iter().map(|point| point[2]).collect();
    Ok(Numbers { lists: [rows, columns, values], units: [0, 1, 2].map(|at| read[at].unit.clone()) })
}

fn written_numbers(block: &Block, site: Site) -> Result<Numbers, Fault> {
    let name = site.name;
    if let Some(key) =
        ["file", "x", "y", "z"].into_iter().find(|key| block.values.contains_key(key) && !block.matrices.is_empty())
    {
        let fault =
            site.key(key).error(Code::Syntax, format!("the table `{name}` has both a grid of its own and `{key}`"));
        return Err(fault.with_hint("its grid is either in the model or in a file: remove one of the two").into());
    }
    let mut numbers = Numbers::default();
    for (at, key) in ["rows", "columns", "values"].into_iter().enumerate() {
        let lacking = || site.error(Code::MissingValue, format!("the table `{name}` has no `{key}` and no `file`"));
        for entry in block.matrices.get(key).ok_or_else(lacking)?.iter().flatten() {
            let value = written_number(entry.text(), &mut numbers.units[at]);
            numbers.lists[at].push(value.map_err(|(code, cause)| site.key(key).error_within(code, cause))?);
        }
    }
    let (height, width, values) = (numbers.lists[0].len(), numbers.lists[1].len(), &block.matrices["values"]);
    if values.len() != height || values.iter().any(|row| row.len() != width) {
        let message = format!("the `values` of `{name}` must be {height} rows of {width}");
        let hint = "it has a row for each of `rows`, and in that an entry for each of `columns`";
        return Err(site.key("values").error(Code::Syntax, message).with_hint(hint).into());
    }
    Ok(numbers)
}

fn check_axes(Numbers { lists: [rows, columns, _], .. }: &Numbers, site: Site) -> Result<(), Fault> {
    for (axis, noun) in [(rows, "rows"), (columns, "columns")] {
        if axis.len() < 2 || !(axis.is_sorted_by(|a, b| a < b) || axis.is_sorted_by(|a, b| a > b)) {
            let message =
                format!("the table `{}` needs two or more {noun}, whose inputs rise or fall throughout", site.name);
            return Err(site.error(Code::Syntax, message).into());
        }
    }
    let message =
        format!("the table `{}` has over {MAX_LINES} rows and over {MAX_LINES} columns, which is the limit", site.name);
    if rows.len().min(columns.len()) <= MAX_LINES { Ok(()) } else { Err(site.error(Code::Limit, message).into()) }
}
