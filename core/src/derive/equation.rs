//! An equation with no causality, and how it reads each of its variables.

use halfarrow_symbolic::{Arena, Expr, Function, Node, Residue, Substitution, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::Algebra;
use crate::graph::{ElementId, Graph, SignalId};

/// `residual = 0`
#[derive(Clone)]
pub struct Equation {
    pub residual: Expr,
    pub owner: Owner,
    pub entries: Vec<Entry>,
    /// Whether every variable has a constant coefficient.
    pub is_affine: bool,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub symbol: Symbol,
    /// Zero for a variable that is read only by steps and comparisons.
    pub partial: Expr,
    /// The entry for rank tests, which take a step as if it were smoothed. Never zero.
    pub residue: Residue,
    /// Whether a piecewise function switches on it.
    pub switches: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Element(ElementId),
    Signal(SignalId),
    Event(usize),
    Assumption(usize),
    Output(usize),
    Input(usize),
    Parameter(usize),
}

impl Owner {
    pub fn name(self, graph: &Graph) -> &str {
        match self {
            Self::Element(id) => &graph[id].name,
            Self::Signal(id) => &graph[id].name,
            Self::Event(index) => &graph.events[index].name,
            Self::Assumption(index) => &graph.assumptions[index].name,
            Self::Output(index) => &graph.outputs[index].name,
            Self::Input(index) => &graph.inputs[index].name,
            Self::Parameter(index) => &graph.parameters[index].name,
        }
    }

    pub fn element(self) -> Option<ElementId> {
        match self {
            Self::Element(id) => Some(id),
            _ => None,
        }
    }
}

/// The owners that a user would call the cause: each once, in file order, and junctions only if there is nothing else.
pub fn principal_owners(graph: &Graph, owners: impl IntoIterator<Item = Owner>) -> Vec<Owner> {
    let mut owners: Vec<Owner> = owners.into_iter().collect();
    owners.sort_unstable();
    owners.dedup();
    let is_principal = |owner: &Owner| !owner.element().is_some_and(|id| graph[id].kind.is_junction());
    if owners.iter().any(is_principal) {
        owners.retain(is_principal);
    }
    owners
}

pub fn principal_names(graph: &Graph, owners: impl IntoIterator<Item = Owner>) -> Vec<String> {
    principal_owners(graph, owners).into_iter().map(|owner| owner.name(graph).to_owned()).collect()
}

impl Equation {
    pub fn new(algebra: &mut Algebra, mut residual: Expr, owner: Owner) -> Self {
        let arena = &mut algebra.arena;
        let nodes = arena.pending(&[residual], |expr| !arena.varies(expr));
        let symbols: Vec<Symbol> = nodes.iter().filter_map(|&expr| arena.as_symbol(expr)).collect();
        let guards: Vec<Expr> = nodes.iter().flat_map(|&expr| guards_of(arena, expr)).copied().collect();
        let switching = arena.variables(&guards);
        let mut partials = vec![Expr::ZERO; symbols.len()];
        for (column, partial) in arena.jacobian(&[residual], &symbols).into_iter().flatten() {
            partials[column] = partial;
        }
        let mut entries = Vec::with_capacity(symbols.len());
        let mut cancelled = Vec::new();
        for (symbol, partial) in symbols.into_iter().zip(partials) {
            let switches = switching.binary_search(&symbol).is_ok();
            match algebra.residue(partial) {
                Residue::ZERO if switches => {
                    let residue = algebra.residue(residual).scramble(symbol.expr().index() as u64);
                    entries.push(Entry { symbol, partial: Expr::ZERO, residue, switches });
                }
                Residue::ZERO => cancelled.push(symbol),
                residue => entries.push(Entry { symbol, partial, residue, switches }),
            }
        }
        if !cancelled.is_empty() {
            // Any value will do for a variable that cancels, unless it makes a divisor zero.
            let without = with_zero(&mut algebra.arena, residual, cancelled.iter().copied());
            residual = if algebra.residue(without) == algebra.residue(residual) {
                without
            } else {
                let ones = cancelled.iter().map(|&symbol| (symbol, Expr::ONE));
                Substitution::new(&algebra.arena, ones).apply(&mut algebra.arena, residual)
            };
            return Self::new(algebra, residual, owner);
        }
        let is_affine = entries.iter().all(|entry| !entry.switches && !algebra.arena.varies(entry.partial));
        Self { residual, owner, entries, is_affine }
    }

    /// The entries for the given columns.
    pub fn row<'a>(&'a self, columns: &'a Columns) -> impl Iterator<Item = (usize, &'a Entry)> {
        self.entries.iter().filter_map(|entry| Some((columns.of(entry.symbol)?, entry)))
    }

    pub fn residues<'a>(&'a self, columns: &'a Columns) -> impl Iterator<Item = (usize, Residue)> {
        self.row(columns).map(|(column, entry)| (column, entry.residue))
    }

    /// What is left of the residual when the columns are zero.
    pub fn rest(&self, arena: &mut Arena, columns: &Columns) -> Expr {
        with_zero(arena, self.residual, self.row(columns).map(|(_, entry)| entry.symbol))
    }
}

fn with_zero(arena: &mut Arena, expr: Expr, symbols: impl Iterator<Item = Symbol>) -> Expr {
    Substitution::new(arena, symbols.map(|symbol| (symbol, Expr::ZERO))).apply(arena, expr)
}

/// The operands that decide which piece of a piecewise function holds.
fn guards_of(arena: &Arena, expr: Expr) -> &[Expr] {
    match arena.node(expr) {
        Node::Call(Function::If | Function::Table, arguments) => &arguments[..1],
        Node::Call(function, arguments) if function.is_piecewise() => arguments,
        _ => &[],
    }
}

/// Symbols numbered as the columns of a matrix.
#[derive(Default)]
pub struct Columns {
    pub symbols: Vec<Symbol>,
    places: FxHashMap<Symbol, usize>,
}

impl Columns {
    /// Repeats are dropped.
    pub fn new(symbols: impl IntoIterator<Item = Symbol>) -> Self {
        let mut columns = Self::default();
        for symbol in symbols {
            columns.places.entry(symbol).or_insert_with(|| {
                columns.symbols.push(symbol);
                columns.symbols.len() - 1
            });
        }
        columns
    }

    pub fn of(&self, symbol: Symbol) -> Option<usize> {
        self.places.get(&symbol).copied()
    }

    pub fn has(&self, symbol: Symbol) -> bool {
        self.places.contains_key(&symbol)
    }

    pub fn width(&self) -> usize {
        self.symbols.len()
    }
}

/// Unknowns that, once known, leave the equations linear in all the others.
pub fn nonlinear_unknowns<'a>(
    arena: &Arena,
    equations: impl IntoIterator<Item = &'a Equation>,
    unknowns: &Columns,
) -> Vec<Symbol> {
    let mut marked = FxHashSet::default();
    let mut products = Vec::new();
    for equation in equations.into_iter().filter(|equation| !equation.is_affine) {
        for (_, entry) in equation.row(unknowns) {
            let read = arena.variables(&[entry.partial]);
            if entry.switches || read.contains(&entry.symbol) {
                marked.insert(entry.symbol);
            }
            products.extend(read.into_iter().filter(|&other| unknowns.has(other)).map(|other| (entry.symbol, other)));
        }
    }
    // Of two that multiply each other the newer is the modulus, since bond variables are made first.
    for (a, b) in products {
        if !marked.contains(&a) && !marked.contains(&b) {
            marked.insert(a.max(b));
        }
    }
    let mut marked: Vec<Symbol> = marked.into_iter().collect();
    marked.sort_unstable();
    marked
}
