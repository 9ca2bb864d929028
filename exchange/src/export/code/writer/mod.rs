//! A plan's parts as text in one language, for that language's file to arrange.

mod routine;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use halfarrow_model::Model;
use halfarrow_symbolic::{Arena, Curve, Expr, Function, Node, Symbol};

use self::routine::Loop;
pub use self::routine::{Matrix, Routine};
use super::expression::Spelling;
use super::names::Names;
use super::plan::{Named, Plan};
use super::relations::Relations;
use super::{Language, joined, lines};
use crate::export::Request;

pub struct Writer<'a> {
    pub plan: &'a Plan,
    pub language: Language,
    pub request: &'a Request<'a>,
    /// By table: its name, and for each piece where it starts and its polynomial in the distance from there. The first
    /// piece is the one before the rows.
    pub tables: Vec<(String, Vec<[f64; 5]>)>,
    /// By event and by output.
    pub event_names: Vec<String>,
    pub output_names: Vec<String>,
    pub is_too_long: Cell<bool>,
    notes: Option<&'a str>,
    free: Names,
    /// By symbol: its identifier, and how an expression reads it.
    identifiers: HashMap<Expr, String>,
    references: HashMap<Expr, String>,
    table_references: HashMap<[i64; 2], String>,
    signal_names: Vec<String>,
    loops: OnceCell<Vec<Loop>>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, language: Language, model: &'a Model, request: &'a Request) -> Self {
        let mut free = Names::in_file(language, request.stem);
        let arena = &plan.arena;
        let mut identifiers = HashMap::new();
        let mut references = HashMap::new();
        let (of_parameters, of_held) = match language {
            Language::Python | Language::SymPy => ("", "held."),
            Language::Matlab => ("p.", "p."),
            Language::C => ("m->p.", "m->held."),
            Language::Modelica => ("", ""),
        };
        let symbols = |list: &'a [Named], before: &'static str| list.iter().map(move |named| (named.symbol, before));
        let others = (plan.loops.iter().flat_map(|entry| entry.0.unknowns.iter().copied()))
            .chain(plan.delays.iter().map(|delay| delay.symbol))
            .chain(plan.linear.iter().flat_map(|entry| entry.1.iter().copied()));
        let all = (symbols(&plan.parameters, of_parameters).chain(symbols(&plan.states, ""))).chain(
            symbols(&plan.inputs, "").chain(symbols(&plan.held, of_held)).chain(others.map(|symbol| (symbol, ""))),
        );
        // A name that needs no change goes before one that becomes like it.
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|entry| !arena.name(entry.0).is_ascii());
        for (symbol, before) in all {
            let name = identifiers.entry(symbol.expr()).or_insert_with(|| free.claim(arena.name(symbol)));
            references.insert(symbol.expr(), format!("{before}{name}"));
        }
        references.insert(plan.time.expr(), if language == Language::Modelica { "time" } else { "t" }.into());
        let mut writer = Self {
            signal_names: plan.signals.iter().map(|signal| free.claim(&signal.0)).collect(),
            event_names: plan.events.iter().map(|event| free.claim(&format!("on_{}", event.name))).collect(),
            output_names: vec![],
            loops: OnceCell::new(),
            tables: vec![],
            table_references: HashMap::new(),
            is_too_long: Cell::new(false),
            notes: model.notes.as_deref(),
            plan,
            language,
            request,
            free,
            identifiers,
            references,
        };
        writer.name_outputs();
        writer.gather_tables(of_parameters);
        writer
    }

    /// An output that is a signal or a symbol has that one's name.
    fn name_outputs(&mut self) {
        for output in &self.plan.outputs {
            let signal = self.plan.signals.iter().position(|signal| signal.0 == output.name);
            let is_itself = self
                .plan
                .arena
                .as_symbol(output.value)
                .is_some_and(|variable| self.plan.arena.name(variable) == output.name);
            self.output_names.push(match signal {
                _ if is_itself && output.value != self.plan.time.expr() => self.identifiers[&output.value].clone(),
                Some(at) => self.signal_names[at].clone(),
                None => self.free.claim(&output.name),
            });
        }
    }

    /// A loop's slopes read the next derivative of its tables.
    fn gather_tables(&mut self, before: &str) {
        let mut arena = self.plan.arena.clone();
        let mut read = self.plan.all_read();
        for (block, _) in &self.plan.loops {
            let slopes = Vec::from_iter(
                arena.jacobian(&block.residuals, &block.unknowns).into_iter().flatten().map(|entry| entry.1),
            );
            read.extend(arena.pending(&slopes, |_| false));
        }
        for expr in read {
            let Node::Call(Function::Table, arguments) = arena.node(expr) else { continue };
            let (curve, order) = arena.curve(arguments);
            let key = table_key(&arena, arguments);
            if !self.table_references.contains_key(&key) {
                let name = self.free.claim(&format!("{}_{}table", curve.name(), "slope_".repeat(order.into())));
                let before = if self.language == Language::Matlab { before } else { "" };
                self.table_references.insert(key, format!("{before}{name}"));
                self.tables.push((name, pieces(&**curve, order)));
            }
        }
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        &self.identifiers[&symbol.expr()]
    }

    /// How code reads or sets it.
    pub fn reference(&self, symbol: Symbol) -> &str {
        &self.references[&symbol.expr()]
    }

    /// As the model has it.
    pub fn title(&self, symbol: Symbol) -> &str {
        self.plan.arena.name(symbol)
    }

    pub fn describe(&self, named: &Named) -> String {
        joined([self.title(named.symbol), &named.remark].into_iter().filter(|part| !part.is_empty()), ": ")
    }

    /// A parameter's unit and notes, after its own name if the code has another for it.
    pub fn remark(&self, named: &Named) -> String {
        if self.title(named.symbol).replace('.', "_") == self.name(named.symbol) {
            named.remark.clone()
        } else {
            self.describe(named)
        }
    }

    /// The times that no step may cross.
    pub fn edges(&self) -> Vec<String> {
        let numbers = self.plan.tuning.edges.iter().map(|time| format!("{time:?}"));
        self.numbers(self.plan.edges.clone()).into_iter().chain(numbers).collect()
    }

    /// The functions that give a truth for each event, by name.
    pub fn event_truths(&self) -> [(&'static str, Routine<'a>); 3] {
        let events = self.plan.events.iter();
        [
            ("conditions", self.routine(events.clone().map(|event| event.when), true)),
            ("on_threshold", self.routine(events.clone().map(|event| event.on_threshold), true)),
            ("fires_initially", self.routine(events.map(|event| event.fires_at_start), true)),
        ]
    }

    /// The names of the model's own events, as strings.
    pub fn event_titles(&self) -> Vec<String> {
        self.plan.events[..self.plan.own_events].iter().map(|event| self.language.string(&event.name)).collect()
    }

    /// What the vectors of a linear model hold.
    pub fn vectors(&self) -> Option<[String; 3]> {
        let (space, inputs) = self.plan.linear.as_ref()?;
        Some([
            format!("x = ({})", joined(self.plan.states.iter().map(|state| self.title(state.symbol)), ", ")),
            format!("u = ({})", joined(inputs.iter().map(|&input| self.title(input)), ", ")),
            format!("y = ({})", space.outputs.join(", ")),
        ])
    }

    /// The states that people see.
    pub fn shown_states(&self) -> &[Named] {
        if self.plan.has_only_a_clock { &[] } else { &self.plan.states }
    }

    pub fn state_index(&self, symbol: Symbol) -> Option<usize> {
        self.plan.states.iter().position(|state| state.symbol == symbol)
    }

    /// By output: its name, with its unit.
    pub fn labels(&self) -> impl Iterator<Item = String> {
        let label = |output: &super::plan::Output| {
            output.unit.as_ref().filter(|unit| *unit != "1").map(|unit| format!("{} [{unit}]", output.name))
        };
        self.plan.outputs.iter().map(move |output| label(output).unwrap_or_else(|| output.name.clone()))
    }

    /// Our own words, and then the model's title and notes. Python reads a setting from the first two lines of a file.
    pub fn heading(&self, words: &[&str]) -> String {
        let mut text =
            Vec::from_iter(words.iter().map(|line| line.to_string()).chain([String::new(), self.request.title.into()]));
        for paragraph in self.notes.iter().flat_map(|notes| notes.lines()) {
            text.push(String::new());
            for word in paragraph.split_whitespace() {
                match text.last_mut().filter(|line| line.len() + word.len() < 100) {
                    Some(line) => *line += &format!("{}{word}", if line.is_empty() { "" } else { " " }),
                    None => text.push(word.into()),
                }
            }
        }
        lines(
            0,
            text.iter()
                .filter(|line| !line.is_empty() || self.language != Language::C)
                .map(|line| self.language.comment(line)),
        )
    }

    /// Does some work with the means to spell expressions, in which some symbols may be read in another way.
    pub fn spelling<T>(&self, work: impl FnOnce(&mut Spelling) -> T) -> T {
        let mut spelling = Spelling {
            arena: self.plan.arena.clone(),
            language: self.language,
            names: self.references.clone(),
            tables: &self.table_references,
            free: self.free.clone(),
            part_count: 0,
            relations: Relations::default(),
            is_too_long: false,
        };
        let result = work(&mut spelling);
        self.is_too_long.set(self.is_too_long.get() || spelling.is_too_long);
        result
    }

    pub fn numbers(&self, exprs: impl IntoIterator<Item = Expr>) -> Vec<String> {
        self.spelling(|spelling| exprs.into_iter().map(|expr| spelling.number(expr)).collect())
    }

    /// Each with the text of its value.
    pub fn valued<'b>(
        &self,
        list: impl IntoIterator<Item = &'b Named> + Clone,
    ) -> impl Iterator<Item = (&'b Named, String)> {
        list.clone().into_iter().zip(self.numbers(list.into_iter().map(|named| named.value)))
    }

    /// An identifier that nothing of the model has.
    pub fn unused(&self, wish: &str) -> String {
        self.free.clone().claim(wish)
    }
}

/// The curve's number and the order of its derivative, which are the same in every copy of the arena.
pub fn table_key(arena: &Arena, arguments: &[Expr]) -> [i64; 2] {
    [1, 2].map(|at| arena.as_integer(arguments[at]).unwrap_or_default())
}

fn pieces(curve: &dyn Curve, order: u8) -> Vec<[f64; 5]> {
    let piece = |number: isize| {
        let from = curve.knots()[number.max(0) as usize];
        let term = |power: u8| if order + power > 3 { 0.0 } else { curve.value(from, number, order + power) };
        [from, term(0), term(1), term(2) / 2.0, term(3) / 6.0]
    };
    (-1..curve.knots().len() as isize).map(piece).collect()
}
