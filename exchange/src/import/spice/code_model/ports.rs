//! A code model's connections, each of which is a voltage or a current.

use std::collections::VecDeque;

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{Code, excerpt};

use crate::import::spice::circuit::{Circuit, element};
use crate::import::spice::scope::At;
use crate::import::spice::term::Term;
use crate::import::spice::{Fault, is_among};

/// The connections of a card that are still to be read, with each square bracket as a word.
pub struct Ports<'a> {
    pub at: At<'a>,
    pub words: VecDeque<String>,
}

impl<'a> Ports<'a> {
    pub fn new(at: At<'a>, words: impl Iterator<Item = &'a str>) -> Self {
        let text = Vec::from_iter(words).join(" ").replace('[', " [ ").replace(']', " ] ").replace('%', " %");
        Self { at, words: text.split_whitespace().map(String::from).collect() }
    }

    pub fn word(&mut self) -> Result<String, Fault> {
        let word = self.words.pop_front().filter(|word| !is_among("[ ] null", word));
        word.ok_or_else(|| self.mismatch())
    }

    pub fn accept(&mut self, word: &str) -> bool {
        self.words.pop_front_if(|next| next == word).is_some()
    }

    /// Such as `%vd`.
    pub fn kind(&mut self, default: &str) -> String {
        self.words.pop_front_if(|word| word.starts_with('%')).map_or(default.into(), |word| word.to_lowercase())
    }

    /// A kind that ends in `d` is differential, and any other lies to the ground.
    pub fn nodes(&mut self, kind: &str) -> Result<[String; 2], Fault> {
        Ok([self.word()?, if kind.ends_with('d') { self.word()? } else { "0".into() }])
    }

    pub fn mismatch(&self) -> Fault {
        self.at.card.error(Code::PortCount, "its connections are not those of its model")
    }

    pub fn unsupported(&self, kind: &str) -> Fault {
        self.at.card.unsupported(&format!("the port `{}` in that place", excerpt(kind)))
    }
}

impl<'a> Circuit<'a> {
    /// As a pure number. `default` is the kind of a port that names none.
    pub(super) fn input_port(&mut self, ports: &mut Ports<'a>, default: &str) -> Result<Term, Fault> {
        let at = ports.at;
        let kind = ports.kind(default);
        Ok(match &*kind {
            "%v" | "%vd" => {
                let [plus, minus] = ports.nodes(&kind)?;
                self.voltage([&plus, &minus], at) / Term::unit("V")
            }
            "%i" | "%id" => {
                let nodes = ports.nodes(&kind)?.map(|word| self.node(&word, at.scope));
                let short = element(Kind::Se, Some(&0.0.into()));
                let key = format!("{} {}", self.device_key(at), self.branches.len());
                self.devices.insert(key.clone());
                self.add_branch(&format!("{}_ammeter", self.device_name(at)), key.clone(), nodes, short);
                self.current_by_key(key, &format!("{}_in", at.card.words[0]), at) / Term::unit("A")
            }
            "%vnam" => self.current(&ports.word()?, at) / Term::unit("A"),
            _ => return Err(ports.unsupported(&kind)),
        })
    }
}
