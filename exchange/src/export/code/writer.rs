//! A plan's parts as text in one language, for that language's file to arrange.

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};

use halfarrow_core::model::Model;
use halfarrow_core::system::Implicit;
use halfarrow_sim::{Extent, rounded};
use halfarrow_symbolic::{Arena, Curve, Expr, Function, Node, Substitution, Symbol};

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

/// The statements that compute some expressions, in order.
pub struct Routine<'a> {
    /// The places of the states that it reads.
    pub states: Vec<usize>,
    pub inputs: Vec<&'a Named>,
    /// Places in [`Writer::loops`].
    pub loops: Vec<usize>,
    pub definitions: Vec<(String, String)>,
    pub results: Vec<String>,
}

pub struct Matrix {
    /// Each with commas between its entries.
    pub rows: Vec<String>,
    pub width: usize,
}

pub struct Loop {
    pub unknowns: Vec<String>,
    /// The named parts that read no unknown, and those that do.
    pub before: Vec<(String, String)>,
    pub within: Vec<(String, String)>,
    /// The names that the residuals and slopes take from outside, but for time, parameters and held values.
    pub known: Vec<String>,
    pub residuals: Vec<String>,
    pub slopes: Vec<Vec<String>>,
    pub guesses: Vec<String>,
    pub sizes: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, language: Language, model: &'a Model, request: &'a Request) -> Self {
        let (mut free, arena) = (Names::in_file(language, request.stem), &plan.arena);
        let (mut identifiers, mut references) = (HashMap::new(), HashMap::new());
        let (of_parameters, of_held) = match language {
            Language::Python | Language::SymPy => ("", "held."),
            Language::Matlab => ("p.", "p."),
            Language::C => ("m->p.", "m->held."),
            Language::Modelica => ("", ""),
        };
        let symbols = |list: &'a [Named], before: &'static str| list.iter().map(move |own| (own.symbol, before));
        let others = (plan.loops.iter().flat_map(|own| own.0.unknowns.iter().copied()))
            .chain(plan.delays.iter().map(|delay| delay.symbol))
            .chain(plan.linear.iter().flat_map(|own| own.1.iter().copied()));
        let all = (symbols(&plan.parameters, of_parameters).chain(symbols(&plan.states, ""))).chain(
            symbols(&plan.inputs, "").chain(symbols(&plan.held, of_held)).chain(others.map(|symbol| (symbol, ""))),
        );
        // A name that needs no change goes before one that becomes like it.
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|own| !arena.name(own.0).is_ascii());
        for (symbol, before) in all {
            let name = identifiers.entry(symbol.expr()).or_insert_with(|| free.claim(arena.name(symbol)));
            references.insert(symbol.expr(), format!("{before}{name}"));
        }
        references.insert(plan.time.expr(), if language == Language::Modelica { "time" } else { "t" }.into());
        let mut writer = Self {
            signal_names: plan.signals.iter().map(|own| free.claim(&own.0)).collect(),
            event_names: plan.events.iter().map(|own| free.claim(&format!("on_{}", own.name))).collect(),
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
            let signal = self.plan.signals.iter().position(|own| own.0 == output.name);
            let is_itself =
                self.plan.arena.as_symbol(output.value).is_some_and(|own| self.plan.arena.name(own) == output.name);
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
                arena.jacobian(&block.residuals, &block.unknowns).into_iter().flatten().map(|own| own.1),
            );
            read.extend(arena.pending(&slopes, |_| false));
        }
        for expr in read {
            let Node::Call(Function::Table, arguments) = arena.node(expr) else { continue };
            let ((curve, order), key) = (arena.curve(arguments), table_key(&arena, arguments));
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

    pub fn describe(&self, own: &Named) -> String {
        joined([self.title(own.symbol), &own.remark].into_iter().filter(|part| !part.is_empty()), ": ")
    }

    /// A parameter's unit and notes, after its own name if the code has another for it.
    pub fn remark(&self, own: &Named) -> String {
        if self.title(own.symbol).replace('.', "_") == self.name(own.symbol) {
            own.remark.clone()
        } else {
            self.describe(own)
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
            format!("x = ({})", joined(self.plan.states.iter().map(|own| self.title(own.symbol)), ", ")),
            format!("u = ({})", joined(inputs.iter().map(|&own| self.title(own)), ", ")),
            format!("y = ({})", space.outputs.join(", ")),
        ])
    }

    /// The states that people see.
    pub fn shown_states(&self) -> &[Named] {
        if self.plan.has_only_a_clock { &[] } else { &self.plan.states }
    }

    pub fn state_index(&self, symbol: Symbol) -> Option<usize> {
        self.plan.states.iter().position(|own| own.symbol == symbol)
    }

    /// By output: its name, with its unit.
    pub fn labels(&self) -> impl Iterator<Item = String> {
        let label = |own: &super::plan::Output| {
            own.unit.as_ref().filter(|unit| *unit != "1").map(|unit| format!("{} [{unit}]", own.name))
        };
        self.plan.outputs.iter().map(move |own| label(own).unwrap_or_else(|| own.name.clone()))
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
        list.clone().into_iter().zip(self.numbers(list.into_iter().map(|own| own.value)))
    }

    /// An identifier that nothing of the model has.
    pub fn unused(&self, wish: &str) -> String {
        self.free.clone().claim(wish)
    }

    pub fn routine(&self, roots: impl IntoIterator<Item = Expr>, are_truths: bool) -> Routine<'a> {
        self.spelling(|spelling| self.routine_in(spelling, roots.into_iter().collect(), are_truths))
    }

    pub fn routine_in(&self, spelling: &mut Spelling, mut roots: Vec<Expr>, are_truths: bool) -> Routine<'a> {
        let plan = self.plan;
        let read = plan.reach(&roots);
        let is_read = |symbol: &Symbol| read.contains(&symbol.expr());
        let signals = self.name_signals(spelling, &mut roots);
        let parts = spelling.name_parts(&mut roots, signals);
        Routine {
            states: (0..plan.states.len()).filter(|&at| is_read(&plan.states[at].symbol)).collect(),
            inputs: plan.inputs.iter().filter(|own| is_read(&own.symbol)).collect(),
            loops: (0..plan.loops.len()).filter(|&at| plan.loops[at].0.unknowns.iter().any(is_read)).collect(),
            definitions: spelling.definitions(&parts),
            results: roots
                .iter()
                .map(|&root| if are_truths { spelling.truth(root) } else { spelling.number(root) })
                .collect(),
        }
    }

    /// For Newton's method.
    pub fn loops(&self) -> &[Loop] {
        let spell = |(block, sizes): &(Implicit, Vec<Extent>)| {
            self.spelling(|spelling| self.spell_loop(spelling, block, sizes))
        };
        self.loops.get_or_init(|| self.plan.loops.iter().map(spell).collect())
    }

    fn spell_loop(&self, spelling: &mut Spelling, block: &Implicit, sizes: &[Extent]) -> Loop {
        let count = block.unknowns.len();
        let slopes = spelling.arena.jacobian(&block.residuals, &block.unknowns);
        let mut roots = [&block.guesses[..], &block.residuals].concat();
        roots.extend(slopes.iter().flat_map(|row| dense(row, count)));
        let mut inner = HashSet::<Symbol>::from_iter(block.unknowns.iter().copied());
        let (mut before, mut within) = (Vec::new(), Vec::new());
        for (symbol, value) in spelling.name_parts(&mut roots, vec![]) {
            if spelling.arena.variables(&[value]).iter().any(|read| inner.contains(read)) {
                inner.insert(symbol);
                within.push((symbol, value));
            } else {
                before.push((symbol, value));
            }
        }
        let equations = Vec::from_iter(roots[count..].iter().copied().chain(within.iter().map(|part| part.1)));
        let is_known = |symbol: &Symbol| !inner.contains(symbol) && *symbol != self.plan.time;
        let known = spelling.arena.symbols(&equations).into_iter().filter(is_known);
        let known =
            known.map(|symbol| spelling.names[&symbol.expr()].clone()).filter(|name| !name.contains('.')).collect();
        let texts = Vec::from_iter(roots.iter().map(|&root| spelling.number(root)));
        Loop {
            unknowns: block.unknowns.iter().map(|&unknown| self.name(unknown).into()).collect(),
            before: spelling.definitions(&before),
            within: spelling.definitions(&within),
            known,
            guesses: texts[..count].to_vec(),
            residuals: texts[count..2 * count].to_vec(),
            slopes: texts[2 * count..].chunks(count).map(<[String]>::to_vec).collect(),
            sizes: sizes.iter().map(|extent| rounded(extent.peak, 2)).collect(),
        }
    }

    /// A, B, C and D of a linear model, after the named parts that they read.
    pub fn matrices(&self, spelling: &mut Spelling) -> Option<(Vec<(String, String)>, [Matrix; 4])> {
        let (space, inputs) = self.plan.linear.as_ref()?;
        let mut entries = Vec::from_iter(space.matrices.iter().flatten().flatten().map(|entry| entry.1));
        let parts = spelling.name_parts(&mut entries, vec![]);
        let definitions = spelling.definitions(&parts);
        let mut entries = entries.into_iter();
        let matrices = std::array::from_fn(|at| {
            let width = [self.plan.states.len(), inputs.len()][at % 2];
            let rows = space.matrices[at].iter().map(|row| {
                let mut texts = vec!["0".to_owned(); width];
                row.iter().zip(&mut entries).for_each(|(&(column, _), entry)| texts[column] = spelling.number(entry));
                texts.join(", ")
            });
            Matrix { rows: rows.collect(), width }
        });
        Some((definitions, matrices))
    }

    /// Gives the model's own names to the parts of `roots` that are signals, and names to the choices among the rest.
    fn name_signals(
        &self,
        Spelling { arena, names, free, .. }: &mut Spelling,
        roots: &mut [Expr],
    ) -> Vec<(Symbol, Expr)> {
        let mut within: HashSet<Expr> = arena.pending(roots, |expr| !arena.varies(expr)).into_iter().collect();
        let signals = self.plan.signals.iter().zip(&self.signal_names).map(|(own, name)| (own.1, name.clone()));
        let mut signals =
            Vec::from_iter(signals.filter(|own| arena.as_symbol(own.0).is_none() && within.remove(&own.0)));
        // A choice is hard to read within a sum.
        let is_choice = |expr: &Expr| matches!(arena.node(*expr), Node::Call(Function::If, _));
        let inner = HashSet::<Expr>::from_iter(
            within.iter().copied().filter(is_choice).flat_map(|own| arena.node(own).operands().to_vec()),
        );
        let mut choices = Vec::from_iter(
            within.into_iter().filter(|own| is_choice(own) && !inner.contains(own) && !roots.contains(own)),
        );
        choices.sort();
        signals
            .extend(choices.into_iter().zip(1..).map(|(value, number)| (value, free.claim(&format!("piece{number}")))));
        signals.sort();
        let (mut named, mut definitions) = (Substitution::default(), Vec::new());
        for (value, name) in signals {
            let symbol = arena.variable(&name);
            names.insert(symbol.expr(), name);
            definitions.push((symbol, named.apply(arena, value)));
            named.replace(value, symbol.expr());
        }
        roots.iter_mut().for_each(|root| *root = named.apply(arena, *root));
        definitions
    }
}

fn dense(row: &[(usize, Expr)], width: usize) -> Vec<Expr> {
    let mut entries = vec![Expr::ZERO; width];
    row.iter().for_each(|&(column, entry)| entries[column] = entry);
    entries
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
