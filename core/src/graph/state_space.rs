//! A state-space block's matrices, and its further outputs.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Block, BlockKind, Memory, STATE_SPACE_INPUTS};

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::{Formula, Sampling, Signal, SignalId, SignalLaw, Term, number};

const MAX_ORDER: usize = 200;

type Matrix = Vec<Vec<Formula>>;

/// The sizes agree.
#[derive(Clone, Debug)]
pub struct StateSpace {
    pub inputs: Vec<Formula>,
    /// The rows of [A B], one for each state.
    pub dynamics: Matrix,
    /// The rows of [C D], one for each output.
    pub readout: Matrix,
    /// By state.
    pub initial: Vec<Formula>,
    pub sampling: Option<Sampling>,
    /// The signals that are its outputs after the first.
    pub further: Vec<Formula>,
}

impl StateSpace {
    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let entries = self.dynamics.iter().chain(&self.readout).flatten();
        let period = self.sampling.iter().map(|sampling| &sampling.period);
        self.inputs.iter().chain(entries).chain(&self.initial).chain(period).chain(&self.further)
    }

    pub(super) fn formulas_mut(&mut self) -> impl Iterator<Item = &mut Formula> {
        let entries = self.dynamics.iter_mut().chain(&mut self.readout).flatten();
        let period = self.sampling.iter_mut().map(|sampling| &mut sampling.period);
        self.inputs.iter_mut().chain(entries).chain(&mut self.initial).chain(period).chain(&mut self.further)
    }
}

impl Builder<'_> {
    /// `name.y1` is the block itself, and each later output is a signal of its own.
    pub(super) fn declare_further_outputs(&mut self) {
        for (index, signal) in self.model.signals.values().enumerate() {
            let halfarrow_model::Signal::Block(block @ Block { kind: BlockKind::StateSpace, .. }) = signal else {
                continue;
            };
            let (owner, own) = (self.graph.signals[index].name.clone(), Term::Signal(SignalId(index)));
            self.names.values.insert(format!("{owner}.y1"), own.clone());
            for output in 2..=block.output_count().min(MAX_ORDER) {
                let name = format!("{owner}.y{output}");
                self.names.values.insert(name.clone(), Term::Signal(SignalId(self.graph.signals.len())));
                self.names.memories.push(Memory::NumberedStates { noun: "output of a state-space block" });
                self.graph.signals.push(Signal { name, block: SignalLaw::Output(Formula::Leaf(own.clone())) });
            }
        }
    }

    /// `inputs` are by key.
    pub(super) fn state_space(
        &mut self,
        block: &Block,
        site: Site,
        inputs: [Option<Formula>; STATE_SPACE_INPUTS.len()],
        sampling: Option<Sampling>,
    ) -> Option<StateSpace> {
        let width = STATE_SPACE_INPUTS.iter().rposition(|key| block.values.contains_key(key))? + 1;
        if let Some(key) = STATE_SPACE_INPUTS[..width].iter().skip(1).find(|key| !block.values.contains_key(*key)) {
            let message = format!("`{}` has `{}` and no `{key}`", site.name, STATE_SPACE_INPUTS[width - 1]);
            self.report(site.error(Code::MissingValue, message).with_hint("number its inputs with no gap"));
            return None;
        }
        let (order, outputs) = (block.matrices.get("A")?.len(), block.output_count());
        if order.max(outputs) > MAX_ORDER {
            let message = format!("`{}` has more than {MAX_ORDER} states or outputs, which is the limit", site.name);
            self.report(site.error(Code::Limit, message));
            return None;
        }
        let shapes = [
            ("A", [order, order], "it is square"),
            ("B", [order, width], "it has a row for each state, and a column for each of `input`, `input2` and so on"),
            ("C", [outputs, order], "it has a row for each output, and a column for each state"),
            ("D", [outputs, width], "it has a row for each output, and a column for each input"),
            ("initial", [order, 1], "it has an entry for each state"),
        ];
        let [a, b, c, d, initial] = shapes.map(|(key, shape, rule)| self.matrix(block, site, key, shape, rule));
        let beside = |left: Matrix, right: Matrix| {
            left.into_iter().zip(right).map(|(left, right)| [left, right].concat()).collect()
        };
        let owner = halfarrow_symbolic::normal_name(site.name);
        let further = (2..=outputs)
            .map(|output| self.names.values.get(&format!("{owner}.y{output}")).cloned().map(Formula::Leaf));
        Some(StateSpace {
            further: further.collect::<Option<_>>()?,
            inputs: inputs.into_iter().take(width).collect::<Option<_>>()?,
            dynamics: beside(a?, b?),
            readout: beside(c?, d?),
            initial: initial?.concat(),
            sampling,
        })
    }

    /// One that is left out, or is a single zero, is zero throughout. A plain list may stand for a column.
    fn matrix(
        &mut self,
        block: &Block,
        site: Site,
        key: &'static str,
        [height, width]: [usize; 2],
        rule: &str,
    ) -> Option<Matrix> {
        let site = site.key(key);
        let is_zero =
            |rows: &&Vec<Vec<halfarrow_model::Value>>| matches!(&rows.concat()[..], [only] if only.text() == "0");
        let Some(rows) = block.matrices.get(key).filter(|rows| !is_zero(rows)) else {
            return Some(vec![vec![number(0); width]; height]);
        };
        let is_column = width == 1 && rows.len() == 1 && rows[0].len() == height;
        if !is_column && (rows.len() != height || rows.iter().any(|row| row.len() != width)) {
            let found = match rows.iter().all(|row| row.len() == rows[0].len()) {
                true => format!("is {} × {}", rows.len(), rows[0].len()),
                false => "has rows of different lengths".into(),
            };
            let message = format!("{} {found}, and must be {height} × {width}", site.describe());
            self.report(site.error(Code::Syntax, message).with_hint(rule));
            return None;
        }
        let reported = self.diagnostics.len();
        let entries =
            Vec::from_iter(rows.iter().flatten().map(|entry| self.formula(entry.text(), site, Scope::Constant)));
        // The place of a fault is the whole matrix, so bytes within one entry would mislead.
        self.diagnostics[reported..].iter_mut().for_each(|fault: &mut Diagnostic| fault.span = None);
        let entries: Vec<Formula> = entries.into_iter().collect::<Option<_>>()?;
        Some(entries.chunks(width).map(<[Formula]>::to_vec).collect())
    }
}
