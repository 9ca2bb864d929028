//! Signal blocks, with their names resolved.

use std::sync::Arc;

use halfarrow_model::data::{Noise, SEQUENCE_BITS};
use halfarrow_model::diagnostic::{Code, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::text::Edit;
use halfarrow_model::{BlockKind, Holds, Memory, text};
use rustc_hash::FxHashMap;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::{Formula, Table, Term};

#[derive(Clone, Debug)]
pub enum SignalLaw {
    Expression(Formula),
    Integrator { input: Formula, initial: Option<Formula> },
    Transfer { input: Formula, function: Formula },
    Sample { input: Formula, period: Formula },
    Mode { initial: Option<Formula> },
    Delay { input: Formula, time: Formula, initial: Option<Formula> },
    Pid(Box<Pid>),
    Table(Box<Table>),
    Noise { amplitude: Formula, period: Formula, values: Arc<Noise> },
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
            Self::Transfer { .. } => Some(BlockKind::Transfer),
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
            | Self::Sample { .. }
            | Self::Mode { .. }
            | Self::Delay { .. }
            | Self::Table(_) => vec![],
        }
    }

    /// Whether the state of this number is a controller's I, and so has the unit of its output.
    pub fn is_integral_term(&self, number: usize) -> bool {
        number == 1 && matches!(self, Self::Pid(pid) if pid.ki.is_some())
    }

    /// Every formula in it.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Expression(formula) => vec![formula],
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
            Self::Expression(formula) => vec![formula],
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
        Some(match block.kind {
            BlockKind::Integrator => SignalLaw::Integrator { input: take("input")?, initial: take("initial") },
            BlockKind::Transfer => SignalLaw::Transfer { input: take("input")?, function: take("value")? },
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
        for key in block.kind.keys() {
            if let Some((_, &id)) = self.block_numbers.iter().find(|(varied, _)| **varied == (site.name, key.name)) {
                formulas.insert(key.name, Formula::Leaf(Term::Parameter(id)));
                continue;
            }
            let value = block.values.get(key.name);
            if key.is_required && value.is_none() {
                let message = format!("the {} block `{}` has no `{}`", block.kind.name(), site.name, key.name);
                let hint = format!("it takes {}", listed(block.kind.keys().iter().map(|key| key.name)));
                self.report(site.error(Code::MissingValue, message).with_hint(hint));
            }
            let scope = match key.holds {
                Holds::Signal => Scope::Anything,
                Holds::Constant => Scope::Constant,
                Holds::Transfer => Scope::Transfer,
                _ => continue,
            };
            formulas.extend(self.optional(value, site.key(key.name), scope).map(|formula| (key.name, formula)));
        }
        formulas
    }
}
