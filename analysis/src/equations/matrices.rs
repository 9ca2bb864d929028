//! The symbolic matrices of `der(x) = A*x + B*u` and `y = C*x + D*u`.

use halfarrow_core::graph::{Graph, SignalId};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::{Arena, Expr, Notation, SparseRow};

use crate::linear::{Row, Rows, SYMBOLIC_BUDGET};
use crate::printing::{Line, Section, Topic, WIDTH, Writer};
use crate::records;
use crate::system::AnalysisSystem;

/// A matrix with more rows or columns is listed entry by entry.
const MAX_SHOWN: usize = 10;
/// JSON holds every zero too.
const MAX_ENTRIES: usize = 4_000_000;

#[derive(Clone, Debug)]
pub(super) struct Matrices {
    /// The names in x, u and y.
    vectors: [Vec<String>; 3],
    /// Those of `der(x)`, and those of y.
    equations: [Vec<Matrix>; 2],
}

#[derive(Clone, Debug)]
struct Matrix {
    name: String,
    /// The vector that it multiplies; an offset has none.
    operand: Option<String>,
    width: usize,
    rows: Vec<SparseRow>,
}

/// A, B, C and D, and the names of the outputs that C and D give.
#[derive(Clone, Debug)]
pub struct StateSpace {
    pub matrices: [Vec<SparseRow>; 4],
    pub outputs: Vec<String>,
}

impl StateSpace {
    /// `None` unless those four are the whole of the equations. With no linear output or signal, C is empty.
    pub fn find(arena: &mut Arena, graph: &Graph, system: &AnalysisSystem) -> Option<Self> {
        let Matrices { vectors: [.., outputs], equations } =
            Matrices::find(arena, graph, system, SYMBOLIC_BUDGET).ok()?;
        let matrices = Vec::from_iter(equations.into_iter().flatten().map(|matrix| matrix.rows));
        Some(Self { matrices: matrices.try_into().ok()?, outputs })
    }
}

impl Matrices {
    pub fn find(arena: &mut Arena, graph: &Graph, system: &AnalysisSystem, budget: usize) -> Result<Self, Diagnostic> {
        const WANTED: &str = "state matrices";
        let mut rows = Rows::new(arena, system, budget);
        let rates: Result<Vec<Row>, _> = (0..system.order).map(|state| rows.rate(arena, state)).collect();
        let rates = rates.map_err(|obstacle| obstacle.diagnostic(graph, system, WANTED, None))?;
        let mut outputs = Vec::new();
        for (output, &value) in graph.outputs.iter().zip(&system.outputs) {
            let row =
                rows.row(arena, value).map_err(|fault| fault.diagnostic(graph, system, WANTED, Some(&output.name)));
            outputs.push((output.name.clone(), row?));
        }
        if outputs.is_empty() {
            let signals = graph.signals.iter().zip(&system.signals).enumerate();
            let signals = signals.filter(|pair| !system.is_left_out(graph, SignalId(pair.0))).map(|pair| pair.1);
            outputs.extend(
                signals.filter_map(|(signal, &value)| Some((signal.name.clone(), rows.row(arena, value).ok()?))),
            );
        }
        let (names, outputs): (Vec<String>, Vec<Row>) = outputs.into_iter().unzip();
        let states = system.states().iter().map(|state| arena.name(state.symbol).to_string()).collect();
        let inputs = graph.inputs.iter().map(|input| input.name.clone()).collect();
        let equations =
            [split(system, &rates, ["A", "B", "x_offset"]), split(system, &outputs, ["C", "D", "y_offset"])];
        Ok(Self { vectors: [states, inputs, names], equations })
    }

    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.equations
            .iter_mut()
            .flatten()
            .flat_map(|matrix| matrix.rows.iter_mut().flatten())
            .map(|entry| &mut entry.1)
    }

    pub fn record(&self, writer: &mut Writer) -> Result<records::StateSpace, Diagnostic> {
        let entries: usize = self.equations.iter().flatten().map(|matrix| matrix.width * matrix.rows.len()).sum();
        if entries > MAX_ENTRIES {
            let message = format!("the matrices have {entries} entries, and the limit in JSON is {MAX_ENTRIES}");
            return Err(Diagnostic::error(Code::Limit, message).with_hint(text![
                "without ",
                OptionId::Json,
                ", only the entries that are not zero are listed"
            ]));
        }
        let matrices = self.equations.iter().flatten().map(|matrix| (matrix.name.clone(), matrix.cells(writer)));
        Ok(records::StateSpace { y: self.vectors[2].clone(), matrices: matrices.collect() })
    }

    pub fn section(&self, writer: &mut Writer) -> Section {
        let is_latex = writer.notation == Notation::Latex;
        let mut lines = Vec::new();
        let shown = |matrix: &&Matrix| matrix.width > 0 && !matrix.rows.is_empty();
        for (left, matrices) in ["der(x)", "y"].into_iter().zip(&self.equations) {
            let term = |(place, matrix): (usize, &Matrix)| {
                let operand = matrix.operand.iter().map(|operand| writer.name(operand));
                let factors: Vec<String> = std::iter::once(writer.name(&matrix.name)).chain(operand).collect();
                format!("{}{}", if place == 0 { "" } else { " + " }, factors.join(if is_latex { "\\," } else { "*" }))
            };
            let right: Vec<String> = matrices.iter().filter(shown).enumerate().map(term).collect();
            lines.extend((!right.is_empty()).then(|| Line { left: writer.name(left), right }));
        }
        for (left, names) in ["x", "u", "y"].into_iter().zip(&self.vectors).filter(|(_, names)| !names.is_empty()) {
            let piece = |(place, name): (usize, &String)| {
                let before = if place == 0 { "(" } else { " " };
                let after = if place + 1 == names.len() { ")" } else { "," };
                format!("{before}{}{after}", writer.name(name))
            };
            lines.push(Line { left: left.into(), right: names.iter().enumerate().map(piece).collect() });
        }
        self.equations.iter().flatten().filter(shown).for_each(|matrix| lines.extend(matrix.lines(writer)));
        Section::new("Matrices", lines).about(Topic::Matrices)
    }
}

/// The matrices of the states, the inputs, each rate of the inputs that is read, and the offsets if there are any.
fn split(system: &AnalysisSystem, rows: &[Row], [of_states, of_inputs, of_offsets]: [&str; 3]) -> Vec<Matrix> {
    let matrix = |name: String, operand: Option<String>, width, entries: &dyn Fn(&Row) -> SparseRow| Matrix {
        name,
        operand,
        width,
        rows: rows.iter().map(entries).collect(),
    };
    let mut matrices = vec![matrix(of_states.into(), Some("x".into()), system.order, &|row| row.states.clone())];
    for order in 0..=rows.iter().flat_map(|row| &row.inputs).map(|term| term.order).max().unwrap_or_default() {
        let name = match order {
            0 => of_inputs.into(),
            1 => format!("{of_inputs}_rate"),
            _ => format!("{of_inputs}_rate{order}"),
        };
        let operand = format!("{}u{}", "der(".repeat(order), ")".repeat(order));
        matrices.push(matrix(name, Some(operand), system.inputs.len(), &|row| {
            row.inputs.iter().filter(|term| term.order == order).map(|term| (term.input, term.coefficient)).collect()
        }));
    }
    if rows.iter().any(|row| row.offset != Expr::ZERO) {
        let offset = |row: &Row| (row.offset != Expr::ZERO).then_some((0, row.offset)).into_iter().collect();
        matrices.push(matrix(of_offsets.into(), None, 1, &offset));
    }
    matrices
}

impl Matrix {
    fn cells(&self, writer: &mut Writer) -> Vec<Vec<String>> {
        let full = |row: &SparseRow| {
            let mut cells = vec!["0".to_string(); self.width];
            row.iter().for_each(|&(column, entry)| cells[column] = writer.print(entry));
            cells
        };
        self.rows.iter().map(full).collect()
    }

    fn lines(&self, writer: &mut Writer) -> Vec<Line> {
        let left = writer.name(&self.name);
        if let Some(grid) = self.grid(writer) {
            return vec![Line { left, right: vec![grid] }];
        }
        let entries =
            self.rows.iter().zip(1..).flat_map(|(row, i)| row.iter().map(move |&(j, entry)| (i, j + 1, entry)));
        let line = |(i, j, entry)| Line { left: format!("{left}[{i}, {j}]"), ..writer.line("", entry) };
        let lines: Vec<Line> = entries.map(line).collect();
        if lines.is_empty() { vec![Line { left, right: vec!["0".into()] }] } else { lines }
    }

    fn grid(&self, writer: &mut Writer) -> Option<String> {
        let cells = (self.width.max(self.rows.len()) <= MAX_SHOWN).then(|| self.cells(writer))?;
        if writer.notation == Notation::Latex {
            let rows: Vec<String> = cells.iter().map(|row| row.join(" & ")).collect();
            return Some(format!("\\begin{{bmatrix}}{}\\end{{bmatrix}}", rows.join(" \\\\[0.6ex] ")));
        }
        let width = |column: usize| cells.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
        let widths: Vec<usize> = (0..self.width).map(width).collect();
        let row = |cells: &Vec<String>| {
            let padded: Vec<String> =
                cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
            format!("[ {} ]", padded.join("  "))
        };
        let fits = widths.iter().map(|width| width + 2).sum::<usize>() <= WIDTH;
        fits.then(|| cells.iter().map(row).collect::<Vec<_>>().join("\n"))
    }
}
