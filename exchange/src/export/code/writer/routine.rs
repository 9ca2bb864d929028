//! The statements of one function: its loops, its named parts and its results.

use std::collections::HashSet;

use halfarrow_core::system::Implicit;
use halfarrow_sim::{Extent, rounded};
use halfarrow_symbolic::{Expr, Function, Node, Substitution, Symbol};

use super::Writer;
use crate::export::code::expression::Spelling;
use crate::export::code::plan::Named;

/// A name, and the text of its value.
pub type Definition = (String, String);

/// The statements that compute some expressions, in order.
pub struct Routine<'a> {
    /// The places of the states that it reads.
    pub states: Vec<usize>,
    pub inputs: Vec<&'a Named>,
    /// Places in [`Writer::loops`].
    pub loops: Vec<usize>,
    pub definitions: Vec<Definition>,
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
    pub before: Vec<Definition>,
    pub within: Vec<Definition>,
    /// The names that the residuals and slopes take from outside, but for time, parameters and held values.
    pub known: Vec<String>,
    pub residuals: Vec<String>,
    pub slopes: Vec<Vec<String>>,
    pub guesses: Vec<String>,
    pub sizes: Vec<String>,
}

impl<'a> Writer<'a> {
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
            inputs: plan.inputs.iter().filter(|input| is_read(&input.symbol)).collect(),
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
        let mut before = Vec::new();
        let mut within = Vec::new();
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
    pub fn matrices(&self, spelling: &mut Spelling) -> Option<(Vec<Definition>, [Matrix; 4])> {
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
        let signals = self.plan.signals.iter().zip(&self.signal_names).map(|(signal, name)| (signal.1, name.clone()));
        let mut signals =
            Vec::from_iter(signals.filter(|signal| arena.as_symbol(signal.0).is_none() && within.remove(&signal.0)));
        // A choice is hard to read within a sum.
        let is_choice = |expr: &Expr| matches!(arena.node(*expr), Node::Call(Function::If, _));
        let inner = HashSet::<Expr>::from_iter(
            within.iter().copied().filter(is_choice).flat_map(|choice| arena.node(choice).operands().to_vec()),
        );
        let mut choices = Vec::from_iter(
            within.into_iter().filter(|expr| is_choice(expr) && !inner.contains(expr) && !roots.contains(expr)),
        );
        choices.sort();
        signals
            .extend(choices.into_iter().zip(1..).map(|(value, number)| (value, free.claim(&format!("piece{number}")))));
        signals.sort();
        let mut named = Substitution::default();
        let mut definitions = Vec::new();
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
