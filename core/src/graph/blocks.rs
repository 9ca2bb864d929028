//! Signal blocks, with their names resolved.

use rustc_hash::FxHashMap;

use super::Formula;
use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use crate::diagnostic::{Code, listed};
use crate::model::{self, BlockKind, Holds};

#[derive(Clone, Debug)]
pub enum Block {
    Expression(Formula),
    Integrator { input: Formula, initial: Option<Formula> },
    Transfer { input: Formula, function: Formula },
    Sample { input: Formula, period: Formula },
    Mode { initial: Option<Formula> },
    Delay { input: Formula, time: Formula, initial: Option<Formula> },
}

impl Block {
    /// Every formula in it.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Expression(formula) => vec![formula],
            Self::Integrator { input, initial } => [input].into_iter().chain(initial).collect(),
            Self::Transfer { input, function: other } | Self::Sample { input, period: other } => vec![input, other],
            Self::Mode { initial } => initial.iter().collect(),
            Self::Delay { input, time, initial } => [input, time].into_iter().chain(initial).collect(),
        }
    }
}

impl Builder<'_> {
    pub(super) fn block(&mut self, block: &model::Block, site: Site) -> Option<Block> {
        let mut formulas = self.block_formulas(block, site);
        let mut take = |key: &str| formulas.remove(key);
        Some(match block.kind {
            BlockKind::Integrator => Block::Integrator { input: take("input")?, initial: take("initial") },
            BlockKind::Transfer => Block::Transfer { input: take("input")?, function: take("value")? },
            BlockKind::Sample => Block::Sample { input: take("input")?, period: take("period")? },
            BlockKind::Mode => Block::Mode { initial: take("initial") },
            BlockKind::Delay => Block::Delay { input: take("input")?, time: take("time")?, initial: take("initial") },
            BlockKind::Pid | BlockKind::Table | BlockKind::Noise => {
                let (name, kind) = (site.name, block.kind.name());
                let message =
                    format!("signal `{name}` is a `{kind}` block, which this version of Halfarrow cannot run");
                self.report(site.key("type").error(Code::Unsupported, message));
                return None;
            }
        })
    }

    /// By key, those that are given and can be read.
    fn block_formulas(&mut self, block: &model::Block, site: Site) -> FxHashMap<&'static str, Formula> {
        let mut formulas = FxHashMap::default();
        for key in block.kind.keys() {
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
