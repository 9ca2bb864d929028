//! Expressions in each language. Sums and products are set by the algebra's own printer, so that they read as they do
//! in the equations; each call becomes a symbol that is named by its finished text.

use std::collections::HashMap;

use halfarrow_symbolic::{Arena, Expr, Function, Node};

use super::names::Names;
use super::relations::{Relations, without_events};
use super::{Language, joined};

/// In names and numbers, written out.
const LONGEST: usize = 100_000;

pub struct Spelling<'a> {
    pub arena: Arena,
    pub language: Language,
    /// For symbols, and for tables by the call's curve and order.
    pub names: HashMap<Expr, String>,
    pub tables: &'a HashMap<[i64; 2], String>,
    /// For the parts that are given names.
    pub free: Names,
    /// How many shared parts have one.
    pub part_count: usize,
    pub relations: Relations,
    pub is_too_long: bool,
}

impl Spelling<'_> {
    pub fn number(&mut self, root: Expr) -> String {
        self.spell(root, false)
    }

    /// As a condition.
    pub fn truth(&mut self, root: Expr) -> String {
        self.spell(root, true)
    }

    fn spell(&mut self, root: Expr, is_truth: bool) -> String {
        let root = in_basic_functions(&mut self.arena, root);
        let mut done = Done::default();
        let mut sizes = HashMap::<Expr, usize>::new();
        for expr in self.arena.pending(&[root], |_| false) {
            let operands = self.arena.node(expr).operands().to_vec();
            let size = operands.iter().fold(1_usize, |sum, operand| sum.saturating_add(sizes[operand]));
            sizes.insert(expr, size);
            if size > LONGEST {
                self.is_too_long = true;
                return String::new();
            }
            let mut plain = self.node(expr, &operands, &mut done);
            if self.language == Language::Modelica {
                self.relations.note(&self.arena, expr);
                if self.relations.must_not_lag(&self.arena, expr) {
                    plain = self.atom(expr, &without_events(&self.finished(plain)));
                }
            }
            done.plain.insert(expr, plain);
        }
        if is_truth { self.condition(root, &done) } else { self.text(root, &done) }
    }

    fn node(&mut self, expr: Expr, operands: &[Expr], done: &mut Done) -> Expr {
        let text = match *self.arena.node(expr) {
            Node::Symbol(_) => self.names[&expr].clone(),
            Node::Pi => self.language.choose(["np.pi", "sp.pi", "pi", "PI", "pi"]).into(),
            Node::Power([base, exponent]) if exponent != Expr::MINUS_ONE => {
                let is_inverse = self.arena.as_number(exponent).is_some() && self.arena.has_minus(exponent);
                let size = if is_inverse { self.arena.neg(exponent) } else { exponent };
                let power = match self.text(base, done) {
                    base if size == self.arena.ratio(1, 2) => format!("{}({base})", self.function(Function::Sqrt)),
                    base if self.language == Language::C => {
                        format!("pow({base}, {})", self.finished(done.plain.get(&size).copied().unwrap_or(size)))
                    }
                    _ => return self.arena.pow(done.plain[&base], done.plain[&exponent]),
                };
                let power = self.atom(expr, &power);
                return if is_inverse { self.arena.pow(power, Expr::MINUS_ONE) } else { power };
            }
            Node::Call(function, _) if function >= Function::Less => {
                let truth = self.logic(function, operands, done);
                let number = match self.language {
                    Language::Python => format!("float({truth})"),
                    Language::Matlab => format!("double({truth})"),
                    _ => self.choice(&truth, "1", "0"),
                };
                done.truths.insert(expr, truth);
                number
            }
            Node::Call(Function::If, _) => self.choice(
                &self.condition(operands[0], done),
                &self.text(operands[1], done),
                &self.text(operands[2], done),
            ),
            Node::Call(Function::Table, _) => {
                let table = &self.tables[&super::writer::table_key(&self.arena, operands)];
                let x = self.text(operands[0], done);
                match self.language {
                    Language::C => format!("look_up({table}, sizeof {table} / sizeof {table}[0], {x})"),
                    _ => format!("look_up({table}, {x})"),
                }
            }
            Node::Call(function, _) => {
                format!(
                    "{}({})",
                    self.function(function),
                    joined(operands.iter().map(|&operand| self.text(operand, done)), ", ")
                )
            }
            _ => {
                return self
                    .arena
                    .with_operands(expr, &Vec::from_iter(operands.iter().map(|operand| done.plain[operand])));
            }
        };
        self.atom(expr, &text)
    }

    fn atom(&mut self, like: Expr, text: &str) -> Expr {
        if self.arena.varies(like) { self.arena.variable(text).expr() } else { self.arena.parameter(text).expr() }
    }

    fn text(&self, expr: Expr, done: &Done) -> String {
        self.finished(done.plain[&expr])
    }

    fn finished(&self, plain: Expr) -> String {
        let text = self.arena.text(plain);
        match self.language {
            Language::Python => with_points(&text, 10).replace('^', "**"),
            Language::SymPy => text.replace('^', "**"),
            Language::Matlab => text,
            Language::C => with_points(&text, 1),
            // An Integer may have only 32 bits.
            Language::Modelica => with_points(&text, 4),
        }
    }

    fn condition(&self, expr: Expr, done: &Done) -> String {
        done.truths.get(&expr).cloned().unwrap_or_else(|| self.logic(Function::NotEqual, &[expr, Expr::ZERO], done))
    }

    fn logic(&self, function: Function, operands: &[Expr], done: &Done) -> String {
        use Function::*;
        use Language::*;
        let language = self.language;
        let side = |at: usize| self.finished(done.plain.get(&operands[at]).copied().unwrap_or(operands[at]));
        let part = |at: usize| match self.arena.node(operands[at]) {
            Node::Call(called, _)
                if language != SymPy && (*called == function || (Less..=GreaterEqual).contains(called)) =>
            {
                self.condition(operands[at], done)
            }
            _ => format!("({})", self.condition(operands[at], done)),
        };
        if language == Modelica
            && let Some(text) = self.relations.between_whole_numbers(&self.arena, function, operands, side)
        {
            return text;
        }
        match (function, language) {
            (And, _) => format!("{} {} {}", part(0), language.choose(["and", "&", "&&", "&&", "and"]), part(1)),
            (Or, _) => format!("{} {} {}", part(0), language.choose(["or", "|", "||", "||", "or"]), part(1)),
            (Not, _) => {
                format!("{}({})", language.choose(["not ", "~", "~", "!", "not "]), self.condition(operands[0], done))
            }
            (Equal | NotEqual, SymPy) => {
                format!("sp.{}({}, {})", if function == Equal { "Eq" } else { "Ne" }, side(0), side(1))
            }
            // Modelica does not let a model test two Reals for equality.
            (Equal, Modelica) => format!("{0} >= {1} and {0} <= {1}", side(0), side(1)),
            (NotEqual, Modelica) => format!("{0} > {1} or {0} < {1}", side(0), side(1)),
            (NotEqual, Matlab) => format!("{} ~= {}", side(0), side(1)),
            _ => format!("{} {} {}", side(0), function.name(), side(1)),
        }
    }

    fn choice(&self, condition: &str, then: &str, otherwise: &str) -> String {
        match self.language {
            Language::Python => format!("({then} if {condition} else {otherwise})"),
            Language::SymPy => format!("sp.Piecewise(({then}, {condition}), ({otherwise}, True))"),
            Language::Matlab => format!("choose({condition}, {then}, {otherwise})"),
            Language::C => format!("({condition} ? {then} : {otherwise})"),
            Language::Modelica => format!("(if {condition} then {then} else {otherwise})"),
        }
    }

    fn function(&self, function: Function) -> String {
        use Function::*;
        use Language::*;
        let name = function.name();
        match (self.language, function) {
            (Python, Abs | Min | Max) => name.into(),
            (Python, Asin | Acos | Atan | Atan2) => format!("np.arc{}", &name[1..]),
            (Python, _) => format!("np.{name}"),
            (SymPy, Abs | Min | Max) => format!("sp.{}{}", name[..1].to_uppercase(), &name[1..]),
            (SymPy, Log10) => "(lambda x: sp.log(x, 10))".into(),
            (SymPy, _) => format!("sp.{name}"),
            (C, Abs | Min | Max) => format!("f{name}"),
            _ => name.into(),
        }
    }
}

#[derive(Default)]
struct Done {
    /// By node: the same with symbols for its calls.
    plain: HashMap<Expr, Expr>,
    truths: HashMap<Expr, String>,
}

impl Language {
    fn choose(self, words: [&'static str; 5]) -> &'static str {
        words[self as usize]
    }
}

/// With only the functions that every language has, and means the same by.
pub fn in_basic_functions(arena: &mut Arena, root: Expr) -> Expr {
    use Function::*;
    let mut results: HashMap<Expr, Expr> = HashMap::new();
    for expr in arena.pending(&[root], |_| false) {
        let operands = Vec::from_iter(arena.node(expr).operands().iter().map(|operand| results[operand]));
        let [x, y, z] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(Expr::ZERO));
        let modulo = |arena: &mut Arena| {
            let cycles = arena.div(x, y);
            let whole = arena.call(Floor, &[cycles]);
            let passed = arena.mul(y, whole);
            arena.sub(x, passed)
        };
        let once_begun = |arena: &mut Arena, along: Expr, end: Expr| {
            let both = [arena.call(GreaterEqual, &[x, Expr::ZERO]), arena.call(Less, &[along, end])];
            arena.call(And, &both)
        };
        let result = match *arena.node(expr) {
            Node::Call(Step, _) => arena.call(GreaterEqual, &[x, Expr::ZERO]),
            Node::Call(Ramp, _) => arena.call(Max, &[x, Expr::ZERO]),
            Node::Call(Pulse, _) => once_begun(arena, x, y),
            Node::Call(Mod, _) => modulo(arena),
            Node::Call(Square, _) => {
                let along = modulo(arena);
                let end = arena.mul(y, z);
                once_begun(arena, along, end)
            }
            Node::Call(Clamp, _) => {
                let raised = arena.call(Max, &[x, y]);
                arena.call(Min, &[raised, z])
            }
            Node::Call(Round, _) => {
                let size = arena.call(Abs, &[x]);
                let half = arena.ratio(1, 2);
                let raised = arena.add(size, half);
                let parts = [arena.call(Sign, &[x]), arena.call(Floor, &[raised])];
                arena.product(&parts)
            }
            // A solver strays a little below zero where a tank runs empty, and the root must go on there.
            Node::Power(_)
                if arena.varies(x)
                    && arena.as_number(y).is_some_and(|power| !power.is_integer())
                    && !arena.has_minus(y)
                    && !matches!(arena.node(x), Node::Call(Abs, _)) =>
            {
                let raised = arena.call(Max, &[x, Expr::ZERO]);
                arena.pow(raised, y)
            }
            _ => arena.with_operands(expr, &operands),
        };
        results.insert(expr, result);
    }
    results[&root]
}

/// Gives a decimal point to each whole number of so many digits, but not to an index.
fn with_points(text: &str, least: usize) -> String {
    let is_part = |character: char| character.is_alphanumeric() || "_.[".contains(character);
    let mut result = String::with_capacity(text.len());
    let mut previous = "";
    for piece in text.split_inclusive(|character| !is_part(character)) {
        let word = piece.trim_end_matches(|character| !is_part(character));
        let is_exponent = previous.ends_with("e-") && previous.starts_with(|first: char| first.is_ascii_digit());
        let is_whole = word.len() >= least && word.bytes().all(|byte| byte.is_ascii_digit()) && !is_exponent;
        result.extend([word, if is_whole { ".0" } else { "" }, &piece[word.len()..]]);
        previous = piece;
    }
    result
}
