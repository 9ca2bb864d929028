//! A netlist's cards with those of its included files, sorted into subcircuits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};

use super::cards::{Card, cards};
use super::dialect::{Dialect, begins_with_device, detect};
use super::{DEEPEST, Fault, script};
use crate::files::read_text;
use crate::import::ending;

const MAX_FILES: usize = 1000;

pub struct Deck {
    pub title: Option<String>,
    pub dialect: Dialect,
    /// Whether the dialect was named, or the file bears its program's mark.
    pub is_dialect_sure: bool,
    pub body: Body,
}

#[derive(Clone, Default, PartialEq)]
pub struct Body {
    pub cards: Vec<Card>,
    /// By name in lower case, each with its `.subckt` card.
    pub subcircuits: HashMap<String, (Card, Body)>,
}

impl Deck {
    pub fn read(
        path: &Path,
        text: &str,
        dialect: Option<Dialect>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Fault> {
        let mut cards = cards(text, None);
        let (dialect, is_dialect_sure) =
            dialect.map_or_else(|| detect(&ending(path), text, &cards), |named| Ok((named, true)))?;
        let mut title = take_title(text, &mut cards, dialect)?;
        if let Some(end) = cards.iter().position(|card| card.keyword() == ".end") {
            // People put their script after `.end`, and ngspice runs it.
            let script = cards[end..].iter().position(|card| card.keyword() == ".control");
            let after = Vec::from_iter(cards.drain(end..script.map_or(cards.len(), |start| end + start)));
            let is_node = |word: &String| {
                cards
                    .iter()
                    .flat_map(|card| card.words.iter().skip(1).take(2))
                    .any(|node| node.eq_ignore_ascii_case(word))
            };
            let is_device = |card: &&Card| card.words.len() > 3 && card.words[1..3].iter().any(is_node);
            let counts =
                |card: &&Card| is_device(card) || [".param", ".model", ".ic", ".temp"].contains(&&*card.keyword());
            if let Some(card) = after.iter().find(counts).filter(|_| dialect == Dialect::Ngspice) {
                let fault =
                    card.error(Code::Syntax, "it comes after `.end`, and ngspice reads on where other programs stop");
                return Err(fault.with_hint("move it above `.end`, or put a `*` before it").into());
            }
        }
        let mut includer = Includer { dialect, files: 0, cards: vec![], warnings };
        includer.add(cards, path, 0)?;
        let (cards, script) = script::separate(includer.cards, dialect);
        if let Some(card) = cards.iter().find(|card| card.keyword() == ".title") {
            title = Some(card.rest().into());
        }
        let mut deck = Self { title, dialect, is_dialect_sure, body: sort_into_subcircuits(cards)? };
        script::follow(&mut deck, &script)?;
        Ok(deck)
    }

    /// Where only LTspice would act so, a guess at the dialect is not enough.
    pub fn is_surely_ltspice(&self) -> bool {
        self.dialect == Dialect::Ltspice && self.is_dialect_sure
    }
}

/// SPICE takes the first line for a title, and Lcapy has none.
fn take_title(text: &str, cards: &mut Vec<Card>, dialect: Dialect) -> Result<Option<String>, Fault> {
    if let Some(first) = cards.first().filter(|card| card.line == 1) {
        if dialect == Dialect::Lcapy || first.text.starts_with('.') {
            return Ok(None);
        } else if begins_with_device(cards) {
            if !cards.iter().any(|card| card.keyword() == ".end") {
                return Ok(None);
            }
            let fault =
                first.error(Code::Syntax, "this looks like a device, but SPICE takes a first line for the title");
            return Err(fault.with_hint("put a title above it, or a `*` before it").into());
        }
        cards.remove(0);
    }
    let first = text.split(['\n', '\r']).next().unwrap_or_default().trim_matches(['*', '#', ' ', '\t']);
    Ok(Some(first.to_owned()).filter(|title| !title.is_empty() && !title.contains(":\\")))
}

struct Includer<'a> {
    dialect: Dialect,
    files: usize,
    cards: Vec<Card>,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Includer<'_> {
    /// The cards are from the file at `path`.
    fn add(&mut self, cards: Vec<Card>, path: &Path, depth: usize) -> Result<(), Fault> {
        let has_sections = cards.iter().any(|card| card.keyword() == ".endl");
        let mut is_in_section = false;
        for card in cards {
            match &*card.keyword() {
                ".endl" => is_in_section = false,
                // A section counts only where it is called for.
                ".lib" if has_sections && card.words.len() == 2 && !card.rest().contains('.') => is_in_section = true,
                _ if is_in_section => {}
                ".include" | ".inc" | ".lib" => self.include(&card, path, depth)?,
                ".end" => {}
                _ => self.cards.push(card),
            }
        }
        Ok(())
    }

    fn include(&mut self, card: &Card, from: &Path, depth: usize) -> Result<(), Fault> {
        self.files += 1;
        if depth >= DEEPEST || self.files > MAX_FILES {
            return Err(card.error(Code::Limit, "a file includes itself, lies over 32 deep, or is one of over 1000"));
        }
        let is_library = card.keyword() == ".lib";
        let unquoted = |name: &str| name.trim_matches(['"', '\'']).to_owned();
        let (name, section) = match card.rest().rsplit_once(char::is_whitespace) {
            Some((file, section)) if is_library && !section.contains(['.', '\\', '/']) => {
                (unquoted(file.trim()), Some(unquoted(section)))
            }
            _ => (unquoted(card.rest()), None),
        };
        let path = find(from, &name);
        let mut cards = match read_text(&path) {
            Ok(text) => cards(&text, Some(&name)),
            // LTspice names its own libraries, needed or not. What a device lacks from one is an error on that device's line.
            Err(why) if is_library && section.is_none() => {
                self.warnings.push(card.warning(&format!("nothing is taken from this library: {why}")));
                return Ok(());
            }
            Err(why) => return Err(card.error(why.code(), &format!("`{}` cannot be read: {why}", excerpt(&name)))),
        };
        if let Some(section) = section {
            let is_head = |card: &Card| card.keyword() == ".lib" && card.rest().eq_ignore_ascii_case(&section);
            let missing =
                || card.error(Code::UnknownName, &format!("the library has no section `{}`", excerpt(&section)));
            let start = cards.iter().position(is_head).ok_or_else(missing)?;
            cards = cards.into_iter().skip(start + 1).take_while(|card| card.keyword() != ".endl").collect();
        } else if is_library && self.dialect == Dialect::Ltspice {
            // LTspice takes only the definitions from a library.
            let mut open = 0;
            cards.retain(|card| {
                open += i32::from(card.keyword() == ".subckt") - i32::from(card.keyword() == ".ends");
                open > 0 || card.text.starts_with('.')
            });
        }
        self.add(cards, &path, depth + 1)
    }
}

/// Beside the file that names it. A name written on Windows has backslashes, and any letter case.
fn find(from: &Path, name: &str) -> PathBuf {
    let path = from.parent().unwrap_or(from).join(name.replace('\\', "/"));
    let in_any_case = || {
        let mut entries = Path::new(".").join(path.parent()?).read_dir().ok()?.flatten();
        entries.find(|entry| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(entry.file_name())))
    };
    if path.exists() { path } else { in_any_case().map_or(path.clone(), |entry| entry.path()) }
}

fn sort_into_subcircuits(cards: Vec<Card>) -> Result<Body, Fault> {
    let mut body = Body::default();
    // Each `.subckt` card that is open, with the body that it stands in.
    let mut open = Vec::new();
    for card in cards {
        match &*card.keyword() {
            ".subckt" if open.len() >= DEEPEST => return Err(card.error(Code::Limit, "it lies over 32 deep")),
            ".subckt" => open.push((card, std::mem::take(&mut body))),
            ".ends" => {
                let (head, outer) = open.pop().ok_or_else(|| card.error(Code::Syntax, "no `.subckt` is open"))?;
                let inner = std::mem::replace(&mut body, outer);
                let name = head.word(1, "a name")?.to_lowercase();
                // A library is often included twice.
                let texts = |body: &Body| Vec::from_iter(body.cards.iter().map(|card| card.text.clone()));
                if body
                    .subcircuits
                    .get(&name)
                    .is_some_and(|first| first.0.text != head.text || texts(&first.1) != texts(&inner))
                {
                    return Err(head.error(Code::DuplicateName, "another subcircuit has this name too"));
                }
                body.subcircuits.insert(name, (head, inner));
            }
            _ => body.cards.push(card),
        }
    }
    open.pop().map_or(Ok(body), |(head, _)| Err(head.error(Code::Syntax, "this subcircuit has no `.ends`")))
}
