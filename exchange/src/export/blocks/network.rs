//! The blocks, and what each one reads. They come from the solved equations, so dependent stores and linear loops need no
//! blocks of their own.

use std::collections::HashMap;

use halfarrow_analysis::linear::close_linear_loops;
use halfarrow_core::graph::{Graph, Role, Variable};
use halfarrow_core::system::{Implicit, Origin, System, Update};
use halfarrow_symbolic::{Arena, Definitions, Expr, Node, Notation, Printer, Symbol, latex_name};
use indexmap::IndexSet;

pub struct Network {
    pub blocks: Vec<NetworkBlock>,
    /// In LaTeX: what was too long for a block.
    pub legend: Vec<String>,
}

#[derive(Clone)]
pub struct NetworkBlock {
    pub form: Form,
    /// Each with whether it is subtracted.
    pub inputs: Vec<(usize, bool)>,
    /// In LaTeX: the name of the signal that leaves it.
    pub name: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Form {
    /// An input, a constant or an output, in LaTeX.
    Terminal(String),
    Sum,
    Integrator,
    Gain(String),
    /// Of the signals that its formula names.
    Function(String),
}

/// Formulas with more characters of LaTeX than this go into the legend.
const LONGEST: usize = 110;

struct Builder<'a> {
    system: &'a System,
    arena: Arena,
    printer: Printer,
    network: Network,
    known: HashMap<Expr, usize>,
    /// The blocks whose inputs are still to be made.
    open: Vec<(usize, Vec<(Expr, bool)>)>,
    names: HashMap<Expr, String>,
    /// By state: the effort or flow that its store gives, where that is a multiple of it.
    conjugates: HashMap<Expr, Expr>,
    loops: Vec<Implicit>,
    /// What each state, held value, delay and named part reads.
    sources: HashMap<Expr, Expr>,
    /// The formulas that go into the legend.
    long: IndexSet<Expr>,
}

impl Network {
    /// `None` if it has more than `most` blocks.
    pub fn new(graph: &Graph, system: &System, most: usize) -> Option<Self> {
        let mut arena = system.arena.clone();
        let (mut solved, mut loops) = close_linear_loops(&mut arena, system);
        let mut closed = |expr: Expr| solved.apply(&mut arena, expr);
        loops.iter_mut().flat_map(|block| &mut block.residuals).for_each(|residual| *residual = closed(*residual));
        let held = system.discretes.iter().filter_map(|discrete| match discrete.update {
            Update::Sample { input, .. } => Some((discrete.symbol, input)),
            Update::Mode { .. } => None,
        });
        let sources = (system.states().iter().map(|state| (state.symbol, state.rate)).chain(held))
            .chain(system.delays.iter().map(|delay| (delay.symbol, delay.input)));
        let sources = sources.map(|(symbol, value)| (symbol.expr(), closed(value))).collect();
        let signals = Vec::from_iter(
            graph.signals.iter().zip(&system.signals).map(|(signal, &value)| (&signal.name, closed(value))),
        );
        let outputs = match &graph.outputs[..] {
            [] => signals.iter().filter(|signal| !signal.0.contains('.')).copied().collect(),
            asked => {
                Vec::from_iter(asked.iter().zip(&system.outputs).map(|(output, &value)| (&output.name, closed(value))))
            }
        };
        let mut printer = Printer::default();
        printer.digits = Some(5);
        let (known, open, names, conjugates, long) = Default::default();
        let network = Self { blocks: vec![], legend: vec![] };
        let mut builder =
            Builder { system, arena, printer, network, known, open, names, conjugates, loops, sources, long };
        builder.name_conjugates(graph);
        for (name, value) in signals.into_iter().filter(|signal| !outputs.contains(signal)) {
            builder.names.entry(value).or_insert_with(|| latex_name(name));
        }
        for (name, value) in outputs {
            builder.add(Form::Terminal(latex_name(name)), vec![(value, false)]);
        }
        system.states().iter().for_each(|state| _ = builder.block(state.symbol.expr()));
        while let Some((block, inputs)) = builder.open.pop() {
            builder.network.blocks[block].inputs =
                inputs.into_iter().map(|(expr, sign)| (builder.block(expr), sign)).collect();
            if builder.network.blocks.len() > most {
                return None;
            }
        }
        // An output says its own name.
        for at in 0..builder.network.blocks.len() {
            if let NetworkBlock { form: Form::Terminal(name), inputs, .. } = builder.network.blocks[at].clone() {
                inputs
                    .iter()
                    .for_each(|input| _ = builder.network.blocks[input.0].name.take_if(|label| *label == name));
            }
        }
        builder.write_legend();
        Some(builder.network)
    }
}

impl Builder<'_> {
    fn name_conjugates(&mut self, graph: &Graph) {
        for state in self.system.states() {
            let Origin::Store(variable) = state.origin else { continue };
            let pair = self.system.bonds[graph[variable.element].ports[variable.port].0];
            let (role, value) =
                if variable.role == Role::Momentum { (Role::Flow, pair.flow) } else { (Role::Effort, pair.effort) };
            if !graph[variable.element].kind.is_multiport_store() && value != state.symbol.expr() {
                self.names.insert(value, latex_name(&graph.variable_name(Variable { role, ..variable })));
            }
            if self.parts(value).1 == state.symbol.expr() {
                self.conjugates.insert(state.symbol.expr(), value);
            }
        }
    }

    /// A term's constant part, and the rest.
    fn parts(&mut self, term: Expr) -> (Expr, Expr) {
        let factors = self.arena.split_term(&term).1.iter().copied();
        let varying = Vec::from_iter(factors.filter(|&factor| self.arena.varies(factor)));
        let rest = self.arena.product(&varying);
        (self.arena.div(term, rest), rest)
    }

    fn add(&mut self, form: Form, inputs: Vec<(Expr, bool)>) -> usize {
        self.network.blocks.push(NetworkBlock { form, inputs: vec![], name: None });
        self.open.push((self.network.blocks.len() - 1, inputs));
        self.network.blocks.len() - 1
    }

    fn block(&mut self, expr: Expr) -> usize {
        if let Some(&block) = self.known.get(&expr) {
            return block;
        }
        let (form, inputs) = self.take_apart(expr);
        let is_terminal = matches!(form, Form::Terminal(_));
        let block = self.add(form, inputs);
        let symbol_name = self.arena.as_symbol(expr).map(|symbol| latex_name(self.arena.name(symbol)));
        self.network.blocks[block].name =
            symbol_name.or_else(|| self.names.get(&expr).cloned()).filter(|_| !is_terminal);
        self.known.insert(expr, block);
        block
    }

    fn take_apart(&mut self, expr: Expr) -> (Form, Vec<(Expr, bool)>) {
        if let Some(symbol) = self.arena.as_symbol(expr).filter(|_| self.arena.varies(expr)) {
            return self.of_symbol(symbol);
        } else if self.read(&[expr]).is_empty() {
            return (Form::Terminal(self.formula(expr)), vec![]);
        } else if let Node::Sum(terms) = self.arena.node(expr).clone() {
            let signed =
                |term: Expr| if self.arena.has_minus(term) { (self.arena.neg(term), true) } else { (term, false) };
            return (Form::Sum, Vec::from_iter(terms.into_iter().map(signed)));
        }
        let (mut gain, mut rest) = self.parts(expr);
        if gain == Expr::ONE {
            let mut operands = self.arena.node(expr).operands().to_vec();
            let varying = Vec::from_iter((0..operands.len()).filter(|&at| self.arena.varies(operands[at])));
            if let &[only] = &varying[..] {
                let input = std::mem::replace(&mut operands[only], self.arena.variable("·").expr());
                let function = self.arena.with_operands(expr, &operands);
                return (Form::Function(self.formula(function).replace("\\text{·}", "\\cdot")), vec![(input, false)]);
            }
            return (Form::Function(self.formula(expr)), self.read(&[expr]));
        }
        // R·p/L is R times the current.
        if let Some(conjugate) = self.conjugates.get(&rest).copied().filter(|&conjugate| conjugate != expr) {
            let shorter = self.arena.div(expr, conjugate);
            if self.arena.symbols(&[shorter]).len() < self.arena.symbols(&[gain]).len() {
                (gain, rest) = (shorter, conjugate);
            }
        }
        (Form::Gain(self.formula(gain)), vec![(rest, false)])
    }

    fn of_symbol(&mut self, symbol: Symbol) -> (Form, Vec<(Expr, bool)>) {
        let system = self.system;
        let source = self.sources.get(&symbol.expr()).map(|&source| vec![(source, false)]);
        if let Some(delay) = system.delays.iter().find(|delay| delay.symbol == symbol) {
            return (Form::Gain(format!("\\text{{delay }}{}", self.formula(delay.time))), source.unwrap_or_default());
        } else if let Some(block) = self.loops.iter().find(|block| block.unknowns.contains(&symbol)).cloned() {
            let equations =
                Vec::from_iter(block.residuals.iter().map(|&residual| format!("0 = {}", self.formula(residual))));
            let mut read = self.read(&block.residuals);
            read.retain(|symbol| !block.unknowns.iter().any(|unknown| unknown.expr() == symbol.0));
            return (Form::Function(format!("\\text{{solve }}{}", equations.join(",\\ "))), read);
        }
        match (
            system.discretes.iter().find(|discrete| discrete.symbol == symbol).map(|discrete| &discrete.update),
            source,
        ) {
            (Some(&Update::Sample { period, .. }), Some(source)) => {
                (Form::Gain(format!("\\text{{hold }}{}", self.formula(period))), source)
            }
            (None, Some(source)) => (Form::Integrator, source),
            _ => (Form::Terminal(latex_name(self.arena.name(symbol))), vec![]),
        }
    }

    /// Time needs no wire.
    fn read(&self, roots: &[Expr]) -> Vec<(Expr, bool)> {
        self.arena
            .variables(roots)
            .into_iter()
            .filter(|&variable| variable != self.system.time)
            .map(|variable| (variable.expr(), false))
            .collect()
    }

    fn formula(&mut self, expr: Expr) -> String {
        if !Definitions::are_needed(&self.arena, &[expr]) {
            let latex = self.printer.print(&self.arena, expr, Notation::Latex);
            if latex.len() <= LONGEST && !latex.contains("\\begin") {
                return latex;
            }
        }
        legend_name(self.long.insert_full(expr).0)
    }

    /// The formulas share their parts, as the gains of one linear loop do nearly all of them.
    fn write_legend(&mut self) {
        let mut formulas = Vec::from_iter(self.long.iter().copied());
        let mut parts = vec![];
        if Definitions::are_needed(&self.arena, &formulas) {
            parts = Definitions::extract(&mut self.arena, &mut formulas, []).entries;
        }
        let parts = parts.into_iter().map(|(symbol, value)| (latex_name(self.arena.name(symbol)), value));
        for (name, value) in (0..).map(legend_name).zip(formulas).chain(parts) {
            self.network.legend.push(format!("{name} = {}", self.printer.print(&self.arena, value, Notation::Latex)));
        }
    }
}

fn legend_name(index: usize) -> String {
    format!("\\mathcal{{F}}_{{{}}}", index + 1)
}
