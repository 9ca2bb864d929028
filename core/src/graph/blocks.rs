//! Signal blocks, with their names resolved.

use std::sync::Arc;

use halfarrow_model::data::{Noise, SEQUENCE_BITS};
use halfarrow_model::diagnostic::{Code, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::text::Edit;
use halfarrow_model::{BlockKind, Holds, Memory, STATE_SPACE_INPUTS, text};
use rustc_hash::FxHashMap;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::{Formula, Grid, StateSpace, Table, Term};

#[derive(Clone, Debug)]
pub enum SignalLaw {
    Expression(Formula),
    Integrator {
        input: Formula,
        initial: Option<Formula>,
    },
    Transfer {
        input: Formula,
        function: Formula,
    },
    /// A function of z, which is [`Term::Laplace`] in it.
    SampledTransfer {
        input: Formula,
        function: Formula,
        sampling: Sampling,
    },
    StateSpace(Box<StateSpace>),
    /// A further output of the state-space block that the formula reads. That block's law gives it.
    Output(Formula),
    Sample {
        input: Formula,
        period: Formula,
    },
    Mode {
        initial: Option<Formula>,
    },
    Delay {
        input: Formula,
        time: Formula,
        initial: Option<Formula>,
    },
    Pid(Box<Pid>),
    Table(Box<Table>),
    Grid(Box<Grid>),
    Noise {
        amplitude: Formula,
        period: Formula,
        values: Arc<Noise>,
    },
}

#[derive(Clone, Debug)]
pub struct Sampling {
    pub period: Formula,
    /// Whether the block is its continuous counterpart, in which each state's rate is its step over the period.
    pub is_averaged: bool,
}

/// The fields are the block's keys.
#[derive(Clone, Debug)]
pub struct Pid {
    pub input: Formula,
    pub kp: Option<Formula>,
    pub ki: Option<Formula>,
    pub kd: Option<Formula>,
    pub filter: Option<Formula>,
    pub derivative: Option<Formula>,
    pub min: Option<Formula>,
    pub max: Option<Formula>,
    pub tracking: Option<Formula>,
    pub period: Option<Formula>,
    pub initial: Option<Formula>,
}

impl SignalLaw {
    /// `None` for an expression.
    pub fn kind(&self) -> Option<BlockKind> {
        match self {
            Self::Expression(_) => None,
            Self::Integrator { .. } => Some(BlockKind::Integrator),
            Self::Transfer { .. } | Self::SampledTransfer { .. } => Some(BlockKind::Transfer),
            Self::StateSpace(_) | Self::Output(_) => Some(BlockKind::StateSpace),
            Self::Grid(_) => Some(BlockKind::Table2d),
            Self::Sample { .. } => Some(BlockKind::Sample),
            Self::Mode { .. } => Some(BlockKind::Mode),
            Self::Delay { .. } => Some(BlockKind::Delay),
            Self::Pid(_) => Some(BlockKind::Pid),
            Self::Table(_) => Some(BlockKind::Table),
            Self::Noise { .. } => Some(BlockKind::Noise),
        }
    }

    pub fn memory(&self) -> Memory {
        self.kind().map_or(Memory::None, |kind| kind.description().memory)
    }

    /// The constants whose range only the derivation checks. A study that varies one must derive each case.
    pub fn checked_constants(&self) -> Vec<&Formula> {
        match self {
            Self::Pid(pid) => {
                [&pid.filter, &pid.tracking, &pid.period, &pid.min, &pid.max].into_iter().flatten().collect()
            }
            Self::Noise { period, .. } => vec![period],
            Self::Expression(_)
            | Self::Integrator { .. }
            | Self::Transfer { .. }
            | Self::SampledTransfer { .. }
            | Self::StateSpace(_)
            | Self::Output(_)
            | Self::Grid(_)
            | Self::Sample { .. }
            | Self::Mode { .. }
            | Self::Delay { .. }
            | Self::Table(_) => vec![],
        }
    }

    /// That of a sampled linear block.
    pub fn sampling_mut(&mut self) -> Option<&mut Sampling> {
        match self {
            Self::SampledTransfer { sampling, .. } => Some(sampling),
            Self::StateSpace(system) => system.sampling.as_mut(),
            _ => None,
        }
    }

    /// Whether the state of this number is a controller's I, and so has the unit of its output.
    pub fn is_integral_term(&self, number: usize) -> bool {
        number == 1 && matches!(self, Self::Pid(pid) if pid.ki.is_some())
    }

    /// Every formula in it.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Expression(formula) | Self::Output(formula) => vec![formula],
            Self::SampledTransfer { input, function, sampling } => vec![input, function, &sampling.period],
            Self::StateSpace(system) => system.formulas().collect(),
            Self::Grid(grid) => grid.inputs.iter().chain(grid.units.iter().flatten()).collect(),
            Self::Integrator { input, initial } => [input].into_iter().chain(initial).collect(),
            Self::Transfer { input, function: other } | Self::Sample { input, period: other } => vec![input, other],
            Self::Mode { initial } => initial.iter().collect(),
            Self::Delay { input, time, initial } => [input, time].into_iter().chain(initial).collect(),
            Self::Pid(pid) => {
                let Pid { input, kp, ki, kd, filter, derivative, min, max, tracking, period, initial } = &**pid;
                let optional = [kp, ki, kd, filter, derivative, min, max, tracking, period, initial];
                [input].into_iter().chain(optional.into_iter().flatten()).collect()
            }
            Self::Table(table) => [&table.input].into_iter().chain(table.units.iter().flatten()).collect(),
            Self::Noise { amplitude, period, .. } => vec![amplitude, period],
        }
    }

    pub(super) fn formulas_mut(&mut self) -> Vec<&mut Formula> {
        match self {
            Self::Expression(formula) | Self::Output(formula) => vec![formula],
            Self::SampledTransfer { input, function, sampling } => vec![input, function, &mut sampling.period],
            Self::StateSpace(system) => system.formulas_mut().collect(),
            Self::Grid(grid) => grid.inputs.iter_mut().chain(grid.units.iter_mut().flatten()).collect(),
            Self::Integrator { input, initial } => [input].into_iter().chain(initial).collect(),
            Self::Transfer { input, function: other } | Self::Sample { input, period: other } => vec![input, other],
            Self::Mode { initial } => initial.iter_mut().collect(),
            Self::Delay { input, time, initial } => [input, time].into_iter().chain(initial).collect(),
            Self::Pid(pid) => {
                let Pid { input, kp, ki, kd, filter, derivative, min, max, tracking, period, initial } = &mut **pid;
                let optional = [kp, ki, kd, filter, derivative, min, max, tracking, period, initial];
                [input].into_iter().chain(optional.into_iter().flatten()).collect()
            }
            Self::Table(table) => [&mut table.input].into_iter().chain(table.units.iter_mut().flatten()).collect(),
            Self::Noise { amplitude, period, .. } => vec![amplitude, period],
        }
    }
}

impl Builder<'_> {
    pub(super) fn block(&mut self, block: &halfarrow_model::Block, site: Site) -> Option<SignalLaw> {
        let mut formulas = self.block_formulas(block, site);
        let mut take = |key: &str| formulas.remove(key);
        let sampling = |period| Sampling { period, is_averaged: false };
        Some(match block.kind {
            BlockKind::Integrator => SignalLaw::Integrator { input: take("input")?, initial: take("initial") },
            BlockKind::Transfer => match (take("input")?, take("value")?, take("period").map(sampling)) {
                (input, function, Some(sampling)) => SignalLaw::SampledTransfer { input, function, sampling },
                (input, function, None) => SignalLaw::Transfer { input, function },
            },
            BlockKind::StateSpace => {
                let inputs = STATE_SPACE_INPUTS.map(&mut take);
                SignalLaw::StateSpace(Box::new(self.state_space(block, site, inputs, take("period").map(sampling))?))
            }
            BlockKind::Table2d => SignalLaw::Grid(Box::new(self.grid(block, site, [take("input"), take("input2")])?)),
            BlockKind::Sample => SignalLaw::Sample { input: take("input")?, period: take("period")? },
            BlockKind::Mode => SignalLaw::Mode { initial: take("initial") },
            BlockKind::Delay => {
                SignalLaw::Delay { input: take("input")?, time: take("time")?, initial: take("initial") }
            }
            BlockKind::Pid => {
                self.check_pid(block, site);
                SignalLaw::Pid(Box::new(Pid {
                    input: take("input")?,
                    kp: take("kp"),
                    ki: take("ki"),
                    kd: take("kd"),
                    filter: take("filter"),
                    derivative: take("derivative"),
                    min: take("min"),
                    max: take("max"),
                    tracking: take("tracking"),
                    period: take("period"),
                    initial: take("initial"),
                }))
            }
            BlockKind::Table => SignalLaw::Table(Box::new(self.table(block, site, take("input"))?)),
            BlockKind::Noise => {
                let values = Arc::new(self.noise(block, site)?);
                SignalLaw::Noise { amplitude: take("amplitude")?, period: take("period")?, values }
            }
        })
    }

    fn check_pid(&mut self, block: &halfarrow_model::Block, site: Site) {
        let is_varied = |key: &str| self.block_numbers.keys().any(|&varied| varied == (site.name, key));
        let has = |keys: &[&str]| keys.iter().any(|key| block.values.contains_key(key) || is_varied(key));
        let name = site.name;
        let is_limited = has(&["min", "max"]);
        let (message, hint) = if !has(&["kp", "ki", "kd"]) {
            (format!("the pid block `{name}` has no gain"), "give it one or more of `kp`, `ki` and `kd`")
        } else if is_limited && has(&["kd"]) && !has(&["filter", "period"]) {
            let hint =
                "an ideal derivative turns a step into an impulse, which cannot be limited. A tenth of kd/kp is usual";
            (format!("the pid block `{name}` has limits and no `filter`"), hint)
        } else {
            return;
        };
        self.report(site.error(Code::MissingValue, message).with_hint(hint));
    }

    fn noise(&mut self, block: &halfarrow_model::Block, site: Site) -> Option<Noise> {
        let kind = self.word(block, site, "kind");
        let [seed, bits] = [("seed", 0..=u64::MAX), ("bits", SEQUENCE_BITS)].map(|(key, range)| {
            let Some(text) = block.values.get(key).map(|value| value.text().trim()) else { return Some(None) };
            let number = text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|number| range.contains(number));
            if number.is_none() {
                let cause =
                    format!("`{}` is not a whole number from {} to {}", excerpt(text), range.start(), range.end());
                self.report(site.key(key).error_within(Code::Syntax, cause));
            }
            number.map(Some)
        });
        if kind? == "prbs" {
            return Some(Noise::binary(site.name, seed?, bits?.unwrap_or(10)));
        }
        if bits?.is_some() {
            let fault =
                site.key("bits").error(Code::UnknownKey, format!("the Gaussian noise `{}` takes no `bits`", site.name));
            self.report(fault.with_hint(text!["for a binary sequence, ", Edit::UseBinaryNoise]));
        }
        Some(Noise::gaussian(site.name, seed?))
    }

    /// The word that a key holds, or else its default.
    pub(super) fn word(&mut self, block: &halfarrow_model::Block, site: Site, key: &str) -> Option<&'static str> {
        let Holds::Word(words) = block.kind.keys().iter().find(|known| known.name == key)?.holds else { return None };
        let written = block.values.get(key).map_or(words[0], |value| value.text().trim());
        let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(written));
        if word.is_none() {
            let cause =
                format!("`{}` is not known{}", excerpt(written), did_you_mean(nearest(written, words.iter().copied())));
            let hint = format!("the choices are {}", listed(words));
            self.report(site.key(key).error_within(Code::UnknownName, cause).with_hint(hint));
        }
        word
    }

    /// By key, those that are given and can be read.
    fn block_formulas(&mut self, block: &halfarrow_model::Block, site: Site) -> FxHashMap<&'static str, Formula> {
        let mut formulas = FxHashMap::default();
        let is_sampled =
            block.is_function_of_z() || self.block_numbers.keys().any(|&varied| varied == (site.name, "period"));
        for key in block.kind.keys() {
            if let Some((_, &id)) = self.block_numbers.iter().find(|(varied, _)| **varied == (site.name, key.name)) {
                formulas.insert(key.name, Formula::Leaf(Term::Parameter(id)));
                continue;
            }
            let value = block.values.get(key.name);
            if key.is_required && value.is_none() && !block.matrices.contains_key(key.name) {
                let message = format!("the {} block `{}` has no `{}`", block.kind.name(), site.name, key.name);
                let hint = format!("it takes {}", listed(block.kind.keys().iter().map(|key| key.name)));
                self.report(site.error(Code::MissingValue, message).with_hint(hint));
            }
            let scope = match key.holds {
                Holds::Signal => Scope::Anything,
                Holds::Constant => Scope::Constant,
                Holds::Transfer if is_sampled => Scope::Sampled,
                Holds::Transfer => Scope::Transfer,
                _ => continue,
            };
            formulas.extend(self.optional(value, site.key(key.name), scope).map(|formula| (key.name, formula)));
        }
        formulas
    }
}
