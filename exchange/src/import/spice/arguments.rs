//! The words of a card that are still to be read. Whatever is left at the end is refused.

use std::collections::VecDeque;

use halfarrow_model::diagnostic::{Code, excerpt};

use super::circuit::Circuit;
use super::number::Number;
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault, is_among};

/// Ratings, names, tolerances, noise and advice to the solver, which change no equation.
const LABELS: &str = "mfg pn type tol pwr irms ipk iave vpk diss noisy noiseless kf af ef lf wf tripdv tripdt nojacob \
    fv_max bv_max id_max te_max pd_max";

pub struct Arguments<'a> {
    pub at: At<'a>,
    pub words: VecDeque<&'a str>,
    pub keyed: Vec<(&'a str, &'a str)>,
}

impl<'a> Arguments<'a> {
    /// From the word at `place` on.
    pub fn new(at: At<'a>, place: usize) -> Self {
        let words = at.card.words.iter().skip(place).map(String::as_str).collect();
        Self { at, words, keyed: at.card.keyed.iter().map(|(key, value)| (&**key, &**value)).collect() }
    }

    /// `what` is what the word should be.
    pub fn word(&mut self, what: &str) -> Result<&'a str, Fault> {
        let card = self.at.card;
        self.words
            .pop_front()
            .ok_or_else(|| card.error(Code::Syntax, &format!("`{}` lacks {what}", excerpt(&card.words[0]))))
    }

    /// `keys` are the spellings of one key. The last value holds.
    pub fn take(&mut self, keys: &str) -> Option<&'a str> {
        self.keyed.extract_if(.., |pair| is_among(keys, pair.0)).last().map(|pair| pair.1)
    }

    pub fn has(&self, keys: &str) -> bool {
        self.keyed.iter().any(|pair| is_among(keys, pair.0))
    }

    pub fn flag(&mut self, flags: &str) -> bool {
        let count = self.words.len();
        self.words.retain(|word| !is_among(flags, word));
        self.words.len() < count
    }

    /// Drops those of the keys that have the value with which they do nothing.
    pub fn allow(&mut self, keys: &str, neutral: f64) {
        let is_neutral = |value| Number::read(value, Dialect::Ngspice).is_some_and(|number| number.value == neutral);
        self.keyed.retain(|pair| !(is_among(keys, pair.0) && is_neutral(pair.1)));
    }

    pub fn finish(mut self) -> Result<(), Fault> {
        self.take(LABELS);
        self.flag(LABELS);
        match self.keyed.first().map(|pair| pair.0).or(self.words.pop_front()) {
            Some(word) => Err(self.at.card.unsupported(&format!("its `{}`", excerpt(word)))),
            None => Ok(()),
        }
    }
}

impl<'a> Circuit<'a> {
    pub fn take(&mut self, arguments: &mut Arguments<'a>, keys: &str) -> Result<Option<Term>, Fault> {
        arguments.take(keys).map(|text| self.constant(text, arguments.at)).transpose()
    }

    pub fn take_or(
        &mut self,
        arguments: &mut Arguments<'a>,
        keys: &str,
        default: impl Into<Term>,
    ) -> Result<Term, Fault> {
        Ok(self.take(arguments, keys)?.unwrap_or_else(|| default.into()))
    }

    /// To SPICE, many a zero is as good as left out.
    pub fn take_nonzero(&mut self, arguments: &mut Arguments<'a>, keys: &str) -> Result<Option<Term>, Fault> {
        Ok(self.take(arguments, keys)?.filter(|term| !self.rely_on(term, 0.0)))
    }

    /// The next word with no key.
    pub fn next(&mut self, arguments: &mut Arguments<'a>) -> Result<Option<Term>, Fault> {
        arguments.words.pop_front().map(|text| self.constant(text, arguments.at)).transpose()
    }

    pub fn two_nodes(&mut self, arguments: &mut Arguments<'a>) -> Result<[usize; 2], Fault> {
        let words = [arguments.word("a node")?, arguments.word("a node")?];
        Ok(words.map(|word| self.node(word, arguments.at.scope)))
    }
}
