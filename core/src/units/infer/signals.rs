//! The units of parameters, inputs, signals, events and outputs.

use halfarrow_model::CausalRule;
use halfarrow_model::units::Domain;
use halfarrow_model::units::dimension::SECOND;
use halfarrow_symbolic::Tree;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::expression::Measure;
use super::solver::Monomial;
use super::{Demand, Inference, Place, by_name};
use crate::graph::{BondId, Formula, InputId, ParameterId, Pid, SignalId, SignalLaw, StateSpace, Term};

impl Inference<'_> {
    /// The parameters and the inputs.
    pub fn read_parameters(&mut self) {
        let graph = self.graph;
        self.values.clear();
        self.parameters.clear();
        self.inputs.clear();
        let mut fixed_units = graph.declared_units.iter().filter(|declared| declared.is_fixed()).peekable();
        for (index, parameter) in graph.parameters.iter().enumerate() {
            self.place = Place::Parameter(ParameterId(index));
            let mut measure = self.definition(parameter.value.as_ref());
            if let Some(declared) = fixed_units.next_if(|declared| declared.parameter.0 == index) {
                let needed = self.measure(&declared.like);
                if let (Some(found), Some(dimension)) = (measure.firm(), needed.firm()) {
                    self.demand(found, dimension, Demand::Declared);
                    // What reads it is then not blamed too.
                    measure = Measure { celsius: measure.celsius, ..needed };
                }
            }
            // A motor's constant has the dimension of Wb, and is written N·m/A.
            let turns = |&bond: &BondId| self.domains[self.groups.group(bond)] == Some(Domain::Rotation);
            let owner = parameter.element.map(|id| &graph[id]);
            measure.is_rotary |= owner
                .is_some_and(|owner| owner.kind.causal_rule() == CausalRule::Gyrator && owner.ports.iter().any(turns));
            self.parameters.push(measure);
            self.values.push(parameter.value.as_ref().and_then(|formula| self.constant(formula)));
        }
        for (index, input) in graph.inputs.iter().enumerate() {
            self.place = Place::Input(InputId(index));
            let measure = match input.source.map(|id| &graph[id]) {
                Some(source) => {
                    let imposed = source.ports.first().zip(source.kind.imposed());
                    imposed.map_or_else(Measure::default, |(&bond, role)| self.variable(bond, role))
                }
                None => self.definition(input.waveform.as_ref()),
            };
            self.inputs.push(measure);
        }
    }

    /// The parameters whose unit is declared as that of an expression, since their component serves several domains.
    pub fn read_relative_units(&mut self) {
        for declared in self.graph.declared_units.iter().filter(|declared| !declared.is_fixed()) {
            self.place = Place::Parameter(declared.parameter);
            let found = self.parameters[declared.parameter.0].clone();
            let needed = self.measure(&declared.like);
            if let (Some(found), Some(needed)) = (found.firm(), needed.firm()) {
                self.demand(found, needed, Demand::Declared);
            }
        }
    }

    pub fn read_signals(&mut self) {
        // Where signals form a cycle, one is read before it is defined, and an unknown stands in for it.
        self.signals = self.graph.signals.iter().map(|_| Measure::of(self.solver.fresh())).collect();
        for id in self.signals_in_order() {
            self.place = Place::Signal(id);
            let measure = self.block(&self.graph[id].block);
            let stand_in = std::mem::take(&mut self.signals[id.0]);
            if let (Some(found), Some(needed)) = (measure.firm(), stand_in.firm()) {
                self.demand(found, needed, Demand::Key("value"));
            }
            let is_open = self.is_labelling && measure.dimension.is_none();
            self.signals[id.0] = if is_open { Measure { dimension: stand_in.dimension, ..measure } } else { measure };
        }
    }

    pub fn read_events_and_outputs(&mut self) {
        let graph = self.graph;
        for index in by_name(&graph.events, |event| &event.name) {
            let event = &graph.events[index];
            self.place = Place::Event(index);
            self.measure(&event.when);
            for (target, formula) in &event.set {
                self.demand_key(formula, &self.term(target), "new value");
            }
            if let Some(dwell) = &event.dwell {
                self.demand_key(dwell, &time(), "`dwell`");
            }
        }
        for index in by_name(&graph.assumptions, |assumption| &assumption.name) {
            self.place = Place::Assumption(index);
            self.measure(&graph.assumptions[index].formula);
        }
        self.outputs.clear();
        for (index, output) in graph.outputs.iter().enumerate() {
            self.place = Place::Output(index);
            let measure = if output.formula == Tree::Leaf(Term::Time) { time() } else { self.measure(&output.formula) };
            self.outputs.push(measure);
        }
    }

    pub fn demand_key(&mut self, formula: &Formula, needed: &Measure, key: &'static str) {
        if let (Some(found), Some(needed)) = (self.measure(formula).firm(), needed.firm()) {
            self.demand(found, needed, Demand::Key(key));
        }
    }

    fn definition(&mut self, formula: Option<&Formula>) -> Measure {
        let mut measure = formula.map(|formula| self.measure(formula)).unwrap_or_default();
        if self.is_labelling && measure.dimension.is_none() {
            measure = Measure { dimension: Some(self.solver.fresh()), is_shape: false, ..measure };
        }
        measure
    }

    fn block(&mut self, block: &SignalLaw) -> Measure {
        match block {
            SignalLaw::Expression(formula) => self.measure(formula),
            SignalLaw::Mode { initial } => self.definition(initial.as_ref()),
            SignalLaw::Integrator { input, initial } => {
                let integral = self.measure(input).integrated(1.0);
                let start = self.definition(initial.as_ref());
                match (start.firm(), integral.firm()) {
                    (Some(found), Some(needed)) => self.demand(found, needed, Demand::Key("initial value")),
                    (_, None) => return start,
                    (None, _) => {}
                }
                integral
            }
            SignalLaw::Sample { input, period } => {
                self.demand_key(period, &time(), "`period`");
                self.measure(input)
            }
            SignalLaw::Delay { input, time: lag, initial } => {
                self.demand_key(lag, &time(), "`time`");
                let measure = self.measure(input);
                initial.iter().for_each(|initial| self.demand_key(initial, &measure, "initial value"));
                measure
            }
            SignalLaw::Pid(pid) => self.controller(pid),
            SignalLaw::Table(table) => {
                if let Some(unit) = &table.units[0] {
                    let is_time = table.input == Tree::Leaf(Term::Time);
                    let input = if is_time { time() } else { self.measure(&table.input) };
                    self.demand_key(unit, &input, "column of inputs");
                } else {
                    self.measure(&table.input);
                }
                self.definition(table.units[1].as_ref())
            }
            SignalLaw::Noise { amplitude, period, .. } => {
                self.demand_key(period, &time(), "`period`");
                self.definition(Some(amplitude))
            }
            SignalLaw::Grid(grid) => {
                for ((input, unit), key) in grid.inputs.iter().zip(&grid.units).zip(["`rows`", "`columns`"]) {
                    let input = if *input == Tree::Leaf(Term::Time) { time() } else { self.measure(input) };
                    unit.iter().for_each(|unit| self.demand_key(unit, &input, key));
                }
                self.definition(grid.units[2].as_ref())
            }
            SignalLaw::Transfer { input, function } => self.filtered(input, function),
            SignalLaw::SampledTransfer { input, function, sampling } => {
                self.demand_key(&sampling.period, &time(), "`period`");
                self.filtered(input, &at_unit_z(function))
            }
            SignalLaw::StateSpace(system) => self.state_space(system, 0),
            SignalLaw::Output(owner) => match owner {
                Tree::Leaf(Term::Signal(owner)) if let SignalLaw::StateSpace(system) = &self.graph[*owner].block => {
                    let is_own = |output: &Formula| matches!(output, Tree::Leaf(Term::Signal(id)) if std::ptr::eq(&self.graph[*id].block, block));
                    let output = system.further.iter().position(is_own).map_or(0, |at| at + 1);
                    self.state_space(system, output)
                }
                _ => self.definition(None),
            },
        }
    }

    fn filtered(&mut self, input: &Formula, function: &Formula) -> Measure {
        let input = self.measure(input);
        let gain = self.measure(function);
        // A gain of 1 may hide a unit, as a sensor's often does, so this is a label and no demand.
        let both = input.firm().zip(gain.firm()).filter(|_| self.is_labelling);
        let dimension = both.map(|(input, gain)| input.clone().times(gain, 1.0));
        Measure { dimension, is_shape: false, celsius: 0, ..input }
    }

    /// That of one output. Units spread from the inputs and the initial values through the entries that have one, and
    /// the terms of each row must agree. The first output checks the states.
    fn state_space(&mut self, system: &StateSpace, output: usize) -> Measure {
        system.sampling.iter().for_each(|sampling| self.demand_key(&sampling.period, &time(), "`period`"));
        let integrations = if system.sampling.is_some() { 0.0 } else { 1.0 };
        let mut known =
            Vec::from_iter(system.initial.iter().chain(&system.inputs).map(|formula| self.measure(formula)));
        let mut entries = |row: &Vec<Formula>| Vec::from_iter(row.iter().map(|entry| self.measure(entry)));
        let dynamics = Vec::from_iter(system.dynamics.iter().map(&mut entries));
        let readout = entries(&system.readout[output]);
        let terms = |row: &[Measure], known: &[Measure], integrations: f64| {
            let products =
                row.iter().zip(known).filter_map(|(entry, read)| Some(entry.firm()?.clone().times(read.firm()?, 1.0)));
            Vec::from_iter(products.map(|product| Measure::of(product).integrated(integrations)))
        };
        while let Some((state, unit)) = (0..dynamics.len())
            .filter(|&state| known[state].firm().is_none())
            .find_map(|state| Some((state, terms(&dynamics[state], &known, integrations).pop()?)))
        {
            known[state] = unit;
        }
        let mut agree = |terms: &[Measure], needed: &Measure, key| {
            for (found, needed) in terms.iter().filter_map(|term| term.firm().zip(needed.firm())) {
                self.demand(found, needed, Demand::Key(key));
            }
        };
        for (row, state) in dynamics.iter().zip(&known).filter(|_| output == 0) {
            agree(&terms(row, &known, integrations), state, "term of `A` or `B`");
        }
        let parts = terms(&readout, &known, 0.0);
        parts.first().inspect(|first| agree(&parts, first, "term of `C` or `D`"));
        parts.into_iter().next().unwrap_or_else(|| self.definition(None))
    }

    /// The three terms, the limits and the initial value all have the output's unit.
    fn controller(&mut self, pid: &Pid) -> Measure {
        for (formula, key) in [(&pid.filter, "`filter`"), (&pid.tracking, "`tracking`"), (&pid.period, "`period`")] {
            formula.iter().for_each(|formula| self.demand_key(formula, &time(), key));
        }
        let term = |gain: &Option<Formula>, of: &Formula| Some(Tree::Product(vec![gain.clone()?, of.clone()]));
        let parts = [
            (term(&pid.kp, &pid.input), 0.0, "proportional term"),
            (term(&pid.ki, &pid.input), 1.0, "integral term"),
            (term(&pid.kd, pid.derivative.as_ref().unwrap_or(&pid.input)), -1.0, "derivative term"),
            (pid.min.clone(), 0.0, "`min`"),
            (pid.max.clone(), 0.0, "`max`"),
            (pid.initial.clone(), 0.0, "initial value"),
        ];
        let mut output: Option<Measure> = None;
        for (formula, integrations, key) in parts {
            let Some(part) = formula.map(|formula| self.measure(&formula).integrated(integrations)) else { continue };
            match (part.firm(), output.as_ref().and_then(Measure::firm)) {
                (Some(found), Some(needed)) => self.demand(found, needed, Demand::Key(key)),
                (Some(_), None) => output = Some(part),
                (None, _) => {}
            }
        }
        output.unwrap_or_else(|| self.definition(None))
    }

    /// Each after those that it reads, as far as cycles allow.
    pub fn signals_in_order(&self) -> Vec<SignalId> {
        let signals = &self.graph.signals;
        let mut reads = DiGraph::<SignalId, (), usize>::default();
        let mut nodes = vec![NodeIndex::end(); signals.len()];
        let names = by_name(signals, |signal| &signal.name);
        for &index in &names {
            nodes[index] = reads.add_node(SignalId(index));
        }
        for &index in &names {
            for term in signals[index].block.formulas().into_iter().flat_map(Formula::leaves) {
                if let Term::Signal(read) = term {
                    reads.add_edge(nodes[index], nodes[read.0], ());
                }
            }
        }
        kosaraju_scc(&reads).into_iter().flatten().map(|node| reads[node]).collect()
    }
}

/// The formula from which a block's output takes its unit of angle, where there is one.
pub(super) fn angle_source(block: &SignalLaw) -> Option<&Formula> {
    match block {
        SignalLaw::Expression(input)
        | SignalLaw::Integrator { input, .. }
        | SignalLaw::Sample { input, .. }
        | SignalLaw::Delay { input, .. } => Some(input),
        SignalLaw::Table(table) => table.units[1].as_ref(),
        SignalLaw::Grid(grid) => grid.units[2].as_ref(),
        SignalLaw::SampledTransfer { .. } | SignalLaw::StateSpace(_) | SignalLaw::Output(_) => None,
        SignalLaw::Transfer { .. } | SignalLaw::Mode { .. } | SignalLaw::Pid(_) | SignalLaw::Noise { .. } => None,
    }
}

/// z has no unit, unlike s.
fn at_unit_z(function: &Formula) -> Formula {
    if *function == Tree::Leaf(Term::Laplace) { crate::graph::number(1) } else { function.with_children(at_unit_z) }
}

fn time() -> Measure {
    Measure::of(Monomial::given(SECOND))
}
