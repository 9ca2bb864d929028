//! Printed equations: what the command line and the editor are given to show.

use std::fmt::Write;

use halfarrow_symbolic::{Arena, Definitions, Expr, Notation, Printer};
use serde_json::Value;

use crate::graph::{Graph, Kind};
use crate::system::System;

/// Plain text is wrapped to this many columns where it can be.
pub(crate) const WIDTH: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Plain words, in either notation.
    pub title: String,
    pub lines: Vec<Line>,
}

/// `left = right`, where `right` comes in pieces that are each whole by themselves, so a line may break between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub left: String,
    pub right: Vec<String>,
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} = {}", self.left, self.right.concat())
    }
}

impl Line {
    /// The right side in rows, as many pieces to a row as fit in `width` characters.
    fn rows(&self, width: usize) -> Vec<String> {
        let (mut rows, mut used) = (Vec::<String>::new(), 0);
        for piece in &self.right {
            let length = piece.chars().count();
            match rows.last_mut() {
                Some(row) if used + length <= width => row.push_str(piece),
                _ => {
                    rows.push(piece.trim_start_matches(|c| c == ' ' && !piece.contains('\n')).into());
                    used = 0;
                }
            }
            used += length;
        }
        rows
    }
}

pub(crate) fn plain_text(sections: &[Section]) -> String {
    let mut text = String::new();
    for section in sections {
        let _ = writeln!(text, "{}{}", if text.is_empty() { "" } else { "\n" }, section.title);
        for line in &section.lines {
            let indent = " ".repeat(line.left.chars().count() + 5);
            let right = line.rows(WIDTH.saturating_sub(indent.len()).max(WIDTH / 2)).join("\n");
            let _ = writeln!(text, "  {} = {}", line.left, right.replace('\n', &format!("\n{indent}")));
        }
    }
    text
}

/// One `align*` environment to a section, for a document that loads `amsmath`.
pub(crate) fn latex_text(sections: &[Section]) -> String {
    let environment = |section: &Section| {
        let row = |line: &Line| format!("  {} &= {}", line.left, line.rows(2 * WIDTH).join(" \\\\\n    &\\quad {}"));
        let rows: Vec<String> = section.lines.iter().map(row).collect();
        let title = section.title.replace(char::is_control, " ");
        format!("% {title}\n\\begin{{align*}}\n{}\n\\end{{align*}}\n", rows.join(" \\\\\n"))
    };
    sections.iter().filter(|section| !section.lines.is_empty()).map(environment).collect()
}

/// Expressions that are ready to print, with the names that they share.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    pub arena: Arena,
    pub definitions: Definitions,
    printer: Printer,
}

impl Page {
    /// Rewrites `roots` in terms of the page's definitions.
    pub fn new<'a>(
        mut arena: Arena,
        graph: &Graph,
        system: &System,
        roots: impl Iterator<Item = &'a mut Expr>,
    ) -> Self {
        let places: Vec<&mut Expr> = roots.collect();
        let mut roots: Vec<Expr> = places.iter().map(|place| **place).collect();
        let definitions = Definitions::extract(&mut arena, &mut roots, taken_names(graph));
        places.into_iter().zip(roots).for_each(|(place, root)| *place = root);

        // Textbooks put states before inputs, and a capacitance last: R*C and L*C.
        let inputs = system.inputs.iter().flat_map(|input| input.symbols.iter().copied());
        let variables = system.states().iter().map(|state| state.symbol).chain(inputs).zip(1..);
        let capacitances = graph.parameters.iter().zip(&system.parameters).filter_map(|(declared, parameter)| {
            (graph[declared.element?].kind == Kind::C).then_some((parameter.symbol, 1))
        });
        Self { arena, definitions, printer: Printer::with_ranks(variables.chain(capacitances)) }
    }

    pub fn writer(&self, notation: Notation) -> Writer<'_> {
        Writer { page: self, printer: self.printer.clone(), notation }
    }
}

pub(crate) fn taken_names(graph: &Graph) -> impl Iterator<Item = &str> {
    let elements = graph.elements.iter().map(|element| element.name.as_str());
    elements.chain(graph.signals.iter().map(|signal| signal.name.as_str()))
}

pub(crate) struct Writer<'a> {
    page: &'a Page,
    printer: Printer,
    pub notation: Notation,
}

impl Writer<'_> {
    pub fn print(&mut self, expr: Expr) -> String {
        self.printer.print(&self.page.arena, expr, self.notation)
    }

    /// A variable's name, or an output as it was typed.
    pub fn name(&self, name: &str) -> String {
        match self.notation {
            Notation::Text => name.into(),
            Notation::Latex => halfarrow_symbolic::latex_name(name),
        }
    }

    pub fn line(&mut self, left: &str, right: Expr) -> Line {
        Line { left: self.name(left), right: self.printer.terms(&self.page.arena, right, self.notation) }
    }

    pub fn definitions(&mut self) -> Section {
        let Page { arena, definitions, .. } = self.page;
        let lines = definitions.entries.iter().map(|&(symbol, value)| self.line(arena.name(symbol), value)).collect();
        Section { title: "Shared subexpressions".into(), lines }
    }

    pub fn definitions_json(&mut self) -> Value {
        let Page { arena, definitions, .. } = self.page;
        definitions.entries.iter().map(|&(symbol, value)| vec![arena.name(symbol).into(), self.print(value)]).collect()
    }

    pub fn list_json(&mut self, exprs: &[Expr]) -> Value {
        exprs.iter().map(|&expr| self.print(expr)).collect()
    }
}
