//! Traces a value that is not finite to the element and the operation that made it.

use halfarrow_core::graph::{Role, Variable};
use halfarrow_core::system::{Origin, RunSystem};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::{Arena, Derivative, Evaluator, Expr, Function, Node};

use super::ModelInstance;
use crate::Failure;
use crate::numeric::at_time;
use crate::program::Program;
use crate::program::outputs::{conjugate, on_bond};
use crate::program::routine::Routine;

/// A value that may be the cause: its expression in the system, the element or signal that owns it, and its name in a
/// message.
pub struct Suspect<'a> {
    pub value: Expr,
    pub owner: Option<&'a str>,
    pub title: String,
}

impl<'a> ModelInstance<'a> {
    /// Explains why the rates are not finite at the loaded point.
    pub fn diagnose_rates(&mut self) -> Failure {
        let program = self.program;
        let rates = program.system.states().iter().enumerate().map(|(index, state)| Suspect {
            value: state.rate,
            owner: program.owner(index),
            title: format!("the rate of `{}`", program.state_name(index)),
        });
        self.diagnose(&program.rates, rates.collect())
    }

    /// Explains why the algebraic variables are not finite at the loaded point.
    pub fn diagnose_algebraic(&mut self) -> Failure {
        let program = self.program;
        let mut rates = vec![0.0; program.system.order];
        let mut bonds = vec![0.0; program.bonds.results.len()];
        match &program.dae {
            Some(dae) if self.evaluate(&program.rates, &mut rates) => {
                self.evaluate_bonds(&mut bonds).err().unwrap_or_else(|| self.diagnose(&dae.values, vec![]))
            }
            _ => self.diagnose_rates(),
        }
    }

    pub fn evaluate_outputs(&mut self, outputs: &mut [f64]) -> Result<(), Failure> {
        let program = self.program;
        if self.evaluate(&program.outputs, outputs) {
            return Ok(());
        }
        let values = match &program.system.outputs[..] {
            [] => crate::program::outputs::defaults(program.graph, program.system)
                .into_iter()
                .map(|output| output.2)
                .collect(),
            asked => asked.to_vec(),
        };
        let suspects = values.into_iter().zip(&program.output_names);
        let suspects = suspects.map(|(value, name)| Suspect { value, owner: None, title: format!("`{name}`") });
        Err(self.diagnose(&program.outputs, suspects.collect()))
    }

    /// Writes the effort and flow of each bond, interleaved.
    pub fn evaluate_bonds(&mut self, values: &mut [f64]) -> Result<(), Failure> {
        let program = self.program;
        if self.evaluate(&program.bonds, values) {
            return Ok(());
        }
        let suspects = program.system.bonds.iter().zip(&program.graph.bonds).flat_map(|(pair, bond)| {
            let owner = Some(&program.graph[bond.to].name[..]);
            [(pair.effort, "effort"), (pair.flow, "flow")].map(|(value, role)| Suspect {
                value,
                owner,
                title: format!("the {role} of bond {}", bond.number),
            })
        });
        Err(self.diagnose(&program.bonds, suspects.collect()))
    }

    /// Explains why a routine fails at the loaded point. Its own `results` are named only if nothing that they read is
    /// at fault.
    pub fn diagnose(&mut self, routine: &Routine, results: Vec<Suspect<'a>>) -> Failure {
        let program = self.program;
        let when = at_time(self.time().max(0.0));
        self.solve_algebraic();
        self.update_switches(self.time());
        self.unsolved = None;
        self.run(routine);
        let unsolved = self.unsolved;
        self.run(&program.bonds);
        self.run(routine);
        let (arena, mut point) = self.evaluator(program.system);
        let mut is_not_finite = |expr: Expr| !point.value(&arena, expr).is_finite();
        let mut results: Vec<Suspect> = results.into_iter().filter(|result| is_not_finite(result.value)).collect();
        let mut roots: Vec<Expr> = results.iter().map(|result| result.value).collect();
        roots.extend(unsolved.iter().flat_map(|&block| &program.system.implicit[block].residuals));
        let read = arena.pending(&roots, |_| false);
        results.splice(0..0, suspects(program, &mut is_not_finite));
        // Operands precede their users, so the first is the nearest to the fault.
        results.sort_by_key(|suspect| suspect.value);
        let is_read = |expr: &Expr| read.binary_search(expr).is_ok();
        let mut causes = results.iter().map(|suspect| (suspect, origin(&arena, &mut point, suspect.value)));
        let cause = causes.find(|(_, origin)| is_read(origin) && !is_unknown(program, *origin));
        if let (Some(block), None) = (unsolved, cause) {
            let owners = &program.system.implicit[block].owners;
            let (code, outcome) = match program.blocks[block].is_linear {
                true => (Code::Singular, "have no single solution"),
                false => (Code::NotFinite, "have no solution that could be found"),
            };
            let message = format!("at {when}, the laws of {} {outcome}", listed(owners));
            let hint = "check that each law can give what the rest of the graph asks of it. A small store at the \
                        junction breaks an algebraic loop";
            return Diagnostic::error(code, message).naming(owners).with_hint(hint).into();
        }
        let Some((suspect, origin)) = cause else {
            return Diagnostic::error(Code::NotFinite, format!("at {when}, the model's values are not finite")).into();
        };
        let (reason, hint) = explain(program, &arena, &mut point, origin);
        let message = format!("at {when}, {} has no finite value: {reason}", suspect.title);
        Diagnostic { hint: hint.map(Into::into), ..Diagnostic::error(Code::NotFinite, message).naming(suspect.owner) }
            .into()
    }

    /// Evaluates the first output of `system` at the loaded point. `system` is this instance's system with other
    /// outputs.
    pub fn output_of(&mut self, system: &RunSystem) -> f64 {
        let program = self.program;
        [&program.bonds, &program.signal_loops, &program.energies].into_iter().for_each(|routine| self.run(routine));
        let (arena, mut point) = self.evaluator(system);
        for state in system.states() {
            let is_same = |&known: &usize| program.state_name(known) == system.arena.name(state.symbol);
            point.set(
                state.symbol,
                (0..program.system.order).find(is_same).map_or(f64::NAN, |known| self.states()[known]),
            );
        }
        point.value(&arena, system.outputs[0])
    }

    /// An evaluator for the system's original expressions, set to the loaded point.
    fn evaluator(&self, system: &RunSystem) -> (Arena, Evaluator) {
        let mut arena = system.arena.clone();
        let mut point = Evaluator::default();
        self.symbols().into_iter().for_each(|(symbol, value)| point.set(symbol, value));
        system
            .delays
            .iter()
            .flat_map(|delay| delay.symbols())
            .for_each(|symbol| point.set(symbol, self.symbol(symbol)));
        let mut rate = Derivative::new(&arena, [(system.time, Expr::ONE)]);
        for input in &system.inputs {
            let Some(mut waveform) = input.waveform else { continue };
            for &symbol in &input.symbols {
                let value = point.value(&arena, waveform);
                point.set(symbol, value);
                waveform = rate.apply(&mut arena, waveform);
            }
        }
        (arena, point)
    }
}

/// The signals that are not finite, and the elements that turn a finite effort or flow into one that is not.
fn suspects<'a>(program: &Program<'a>, is_not_finite: &mut dyn FnMut(Expr) -> bool) -> Vec<Suspect<'a>> {
    let &Program { graph, system, .. } = program;
    let stores = system.states().iter().filter_map(|state| match state.origin {
        Origin::Store(variable) => Some(on_bond(graph, system, conjugate(variable))),
        _ => None,
    });
    let mut variables: Vec<(Variable, Expr)> = stores.collect();
    for element in graph.element_ids().filter(|&id| !graph[id].kind.is_junction() && !graph[id].kind.is_store()) {
        let roles = (0..graph[element].ports.len()).flat_map(|port| [(port, Role::Effort), (port, Role::Flow)]);
        let bond_values: Vec<_> =
            roles.map(|(port, role)| on_bond(graph, system, Variable { element, role, port })).collect();
        match graph[element].kind.imposed() {
            Some(role) => variables.push(on_bond(graph, system, Variable { element, role, port: 0 })),
            None if bond_values.iter().any(|pair| !is_not_finite(pair.1)) => variables.extend(bond_values),
            None => {}
        }
    }
    let signals = graph.signals.iter().zip(&system.signals);
    let signals = signals.map(|(signal, &value)| (value, &signal.name, signal.name.clone()));
    let variables = variables
        .into_iter()
        .map(|(variable, value)| (value, &graph[variable.element].name, graph.variable_name(variable)));
    let broken = signals.chain(variables).filter(|suspect| is_not_finite(suspect.0));
    broken.map(|(value, owner, name)| Suspect { value, owner: Some(owner), title: format!("`{name}`") }).collect()
}

fn is_unknown(program: &Program, expr: Expr) -> bool {
    program.system.implicit.iter().flat_map(|block| &block.unknowns).any(|unknown| unknown.expr() == expr)
}

/// The node under `expr` that is not finite although its operands are.
fn origin(arena: &Arena, point: &mut Evaluator, mut expr: Expr) -> Expr {
    loop {
        let operands = match arena.node(expr) {
            Node::Call(Function::If, parts) => {
                &[parts[0], parts[if point.value(arena, parts[0]) == 0.0 { 2 } else { 1 }]]
            }
            node => node.operands(),
        };
        match operands.iter().find(|&&operand| !point.value(arena, operand).is_finite()) {
            Some(&operand) => expr = operand,
            None => return expr,
        }
    }
}

fn explain(program: &Program, arena: &Arena, point: &mut Evaluator, origin: Expr) -> (String, Option<&'static str>) {
    let (reason, hint) = match *arena.node(origin) {
        Node::Power([base, _]) if point.value(arena, base) == 0.0 => match arena.as_symbol(base) {
            Some(symbol) => return (format!("it divides by `{}`, which is zero", arena.name(symbol)), None),
            None => ("it divides by zero", None),
        },
        Node::Power([base, _]) if point.value(arena, origin).is_nan() && point.value(arena, base) < 0.0 => (
            "it takes a root of a negative number",
            Some(
                "a law that holds in both directions reads `sign(x)*sqrt(abs(x))` or `x*abs(x)`; in one, `sqrt(max(x, 0))`",
            ),
        ),
        Node::Call(Function::Log | Function::Log10, _) => {
            let hint = "where an inductor turns a diode off, give the diode a leak: `f = Is*(exp(e/Vt) - 1) + e/Roff`";
            ("it takes the logarithm of a number that is not positive", Some(hint))
        }
        Node::Call(Function::Asin | Function::Acos, _) => ("it takes `asin` or `acos` of a number beyond ±1", None),
        Node::Call(Function::Mod | Function::Square, _) => ("its period is zero", None),
        Node::Symbol(_) => {
            let name = arena.as_symbol(origin).map_or("", |symbol| arena.name(symbol));
            let mut inputs = program.system.inputs.iter();
            let waveform = inputs.find(|input| input.symbols.first().is_some_and(|symbol| symbol.expr() == origin));
            return match waveform.and_then(|input| input.waveform) {
                Some(waveform) => {
                    let origin = self::origin(arena, point, waveform);
                    explain(program, arena, point, origin)
                }
                None => (format!("it reads `{name}`, which has none"), None),
            };
        }
        _ => ("it is too large for floating point", None),
    };
    (reason.into(), hint)
}
