//! Expressions that are ready to print, with the names that they share.

use halfarrow_core::graph::{Graph, Law, Term};
use halfarrow_core::system::At;
use halfarrow_model::diagnostic::listed;
use halfarrow_model::words::figure;
use halfarrow_symbolic::{Arena, Definitions, Expr, Notation, Printer, Symbol, Tree};

use super::{Line, Section};
use crate::records;
use crate::system::AnalysisSystem;

/// Where numbers were put in, people are shown this many digits of them.
const DIGITS: u32 = 6;

#[derive(Clone, Debug)]
pub struct Page {
    pub arena: Arena,
    pub definitions: Definitions,
    /// Those after this many serve JSON alone.
    shown_definitions: usize,
    printer: Printer,
    /// The symbols of the operating point that are read, each with its variable and its value.
    point: Option<(At, Vec<PointValue>)>,
    kept: Option<Vec<Symbol>>,
}

type PointValue = (Symbol, Symbol, Option<f64>);

/// When shared subexpressions get names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Never,
    WhereLong,
    Always,
}

impl Page {
    /// Rewrites the expressions in terms of the page's definitions. Only JSON has those that are `unshown`.
    pub fn with(
        mut arena: Arena,
        graph: &Graph,
        system: &AnalysisSystem,
        naming: Naming,
        shown: Vec<&mut Expr>,
        unshown: Vec<&mut Expr>,
    ) -> Self {
        let point = system.point().map(|point| {
            let read = arena.symbols(&Vec::from_iter(shown.iter().map(|place| **place)));
            let symbols = point.symbols.iter().filter(|pair| read.binary_search(&pair.1).is_ok());
            (point.at, symbols.map(|&(variable, symbol)| (symbol, variable, system.value_at_point(variable))).collect())
        });
        let mut definitions = Definitions::default();
        let [shown_definitions, _] = [shown, unshown].map(|places| {
            let mut roots: Vec<Expr> = places.iter().map(|place| **place).collect();
            if naming == Naming::Always || (naming == Naming::WhereLong && Definitions::are_needed(&arena, &roots)) {
                definitions.entries.extend(Definitions::extract(&mut arena, &mut roots, taken_names(graph)).entries);
            }
            places.into_iter().zip(roots).for_each(|(place, root)| *place = root);
            definitions.entries.len()
        });

        // Textbooks put states before inputs, and a capacitance last: R*C and L*C.
        let inputs = system.inputs.iter().flat_map(|input| input.symbols.iter().copied());
        let variables = system.states().iter().map(|state| state.symbol).chain(inputs).zip(1..);
        let capacitances = graph.elements.iter().filter_map(|element| match &element.law {
            Law::Value(Tree::Leaf(Term::Parameter(id))) if element.kind.is_capacitor() => {
                Some((system.parameters[id.0].symbol, 1))
            }
            _ => None,
        });
        let of_point = system.point().into_iter().flat_map(|point| &point.symbols).map(|pair| pair.1).zip(2..);
        let printer = Printer::with_ranks(variables.chain(capacitances).chain(of_point));
        Self { arena, definitions, shown_definitions, printer, point, kept: system.kept().map(<[_]>::to_vec) }
    }

    /// For people.
    pub fn writer(&self, notation: Notation) -> Writer<'_> {
        let mut writer = self.exact_writer(notation);
        writer.printer.digits = self.kept.as_ref().map(|_| DIGITS);
        writer
    }

    pub fn exact_writer(&self, notation: Notation) -> Writer<'_> {
        Writer { page: self, printer: self.printer.clone(), notation }
    }

    pub fn has_point(&self) -> bool {
        self.point.as_ref().is_some_and(|point| !point.1.is_empty())
    }

    /// What is to be said of the numbers, where they were put in.
    pub fn rounding(&self) -> Option<String> {
        let which = match &self.kept.as_ref()?[..] {
            [] => "for all parameters".into(),
            kept => format!("for all but {}", listed(kept.iter().map(|&symbol| self.arena.name(symbol)))),
        };
        Some(format!("{which}, shown to six digits"))
    }
}

pub fn taken_names(graph: &Graph) -> impl Iterator<Item = &str> {
    let elements = graph.elements.iter().map(|element| element.name.as_str());
    elements.chain(graph.signals.iter().map(|signal| signal.name.as_str()))
}

pub struct Writer<'a> {
    page: &'a Page,
    printer: Printer,
    pub notation: Notation,
}

impl Writer<'_> {
    pub fn print(&mut self, expr: Expr) -> String {
        self.printer.print(&self.page.arena, expr, self.notation)
    }

    pub fn is_number(&self, expr: Expr) -> bool {
        self.page.arena.as_number(expr).is_some()
    }

    /// A variable's name, or an output as it was typed.
    pub fn name(&self, name: &str) -> String {
        match self.notation {
            Notation::Latex if !name.is_empty() => halfarrow_symbolic::latex_name(name),
            _ => name.into(),
        }
    }

    pub fn line(&mut self, left: &str, right: Expr) -> Line {
        Line { left: self.name(left), right: self.printer.terms(&self.page.arena, right, self.notation) }
    }

    /// `left = right = value`, or only the value if that is all that `right` is.
    pub fn valued_line(&mut self, left: &str, right: Expr, value: Option<f64>, unit: &str) -> Line {
        let mut line = self.line(left, right);
        if let Some(value) = value {
            if self.is_number(right) || (self.page.kept.is_some() && self.page.arena.symbols(&[right]).is_empty()) {
                line.right.clear();
            }
            line.right.push(format!(
                "{}{}",
                if line.right.is_empty() { "" } else { " = " },
                self.quantity(value, unit)
            ));
        }
        line
    }

    fn quantity(&self, value: f64, unit: &str) -> String {
        let digits = figure(value);
        let number = match (self.notation, digits.split_once('e')) {
            (Notation::Latex, Some((mantissa, exponent))) => format!("{mantissa} \\times 10^{{{exponent}}}"),
            _ => digits,
        };
        match self.notation {
            _ if unit.is_empty() => number,
            Notation::Text => format!("{number} {unit}"),
            Notation::Latex => format!("{number}\\ \\mathrm{{{unit}}}"),
        }
    }

    /// It has no lines unless the page reads some of the point's symbols.
    pub fn operating_point(&mut self) -> Section {
        let Some((at, values)) = &self.page.point else { return Section::new(String::new(), Vec::new()) };
        let line = |&(symbol, variable, value): &PointValue| {
            let words = if self.notation == Notation::Text { " there" } else { "\\text{ there}" };
            let right =
                value.map_or_else(|| self.name(self.page.arena.name(variable)) + words, |x| self.quantity(x, ""));
            Line { left: self.name(self.page.arena.name(symbol)), right: vec![right] }
        };
        let place = at.place();
        Section::new(format!("For small signals about {place}"), values.iter().map(line).collect())
    }

    pub fn point_record(&self) -> Option<records::OperatingPoint> {
        let (at, values) = self.page.point.as_ref()?;
        let point = values.iter().map(|&(symbol, _, value)| (self.page.arena.name(symbol).into(), value)).collect();
        Some(records::OperatingPoint { at: *at, point })
    }

    pub fn all_definitions(&mut self) -> records::Definitions {
        let Page { arena, definitions, .. } = self.page;
        definitions.entries.iter().map(|&(symbol, value)| (arena.name(symbol).into(), self.print(value))).collect()
    }

    pub fn print_named(&mut self, entries: &[(String, Expr)]) -> records::Expressions {
        entries.iter().map(|(name, value)| (name.clone(), self.print(*value))).collect()
    }

    /// A polynomial's coefficients, which are held from the lowest power up.
    pub fn highest_first(&mut self, coefficients: &[Expr]) -> Vec<String> {
        coefficients.iter().rev().map(|&coefficient| self.print(coefficient)).collect()
    }

    pub fn definitions(&mut self) -> Section {
        let Page { arena, definitions, shown_definitions, .. } = self.page;
        let shown = &definitions.entries[..*shown_definitions];
        let lines = shown.iter().map(|&(symbol, value)| self.line(arena.name(symbol), value)).collect();
        Section::new("Shared subexpressions", lines)
    }
}
