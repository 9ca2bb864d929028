//! A netlist's lines, without comments, joined where they continue, and cut into words.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use halfarrow_core::diagnostic::{Code, Diagnostic, Severity, excerpt};

use super::Fault;
use crate::files::read_text;

/// A file that includes itself would never end.
const MOST_FILES: usize = 100;

#[derive(Clone)]
pub struct Card {
    /// What stands in braces or quotes is one word, with braces around it. `key = value` is one word too.
    pub words: Vec<String>,
    text: String,
    line: usize,
    /// Its first line's bytes, or the name of the file that it was included from.
    place: Result<Range<usize>, String>,
}

/// Lcapy turns current sources round, minds the letter case of symbols, and has `M` for mega.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Spice,
    Lcapy,
    /// It has neither a title nor a command, nor anything that only Lcapy has. It is read as SPICE.
    Unknown,
}

#[derive(Default)]
pub struct Deck {
    pub title: Option<String>,
    pub cards: Vec<Card>,
    pub dialect: Dialect,
    /// By name in lower case: the `.subckt` card, and those in it.
    pub subcircuits: HashMap<String, (Card, Vec<Card>)>,
}

impl Deck {
    pub fn read(path: &Path, text: &str, warnings: &mut Vec<Diagnostic>) -> Result<Self, Fault> {
        let (mut deck, mut cards) = (Self::default(), cards(text, None));
        let first = text.lines().next().unwrap_or_default().trim_matches(['\u{feff}', '*', '#', ' ', '\t']);
        // SPICE takes the first line for a title, and Lcapy has none.
        let words = HashSet::<String>::from_iter(
            cards.iter().skip(1).flat_map(|card| &card.words).map(|word| word.to_lowercase()),
        );
        let is_circuit = |card: &Card| {
            card.keyword().starts_with('.')
                || card
                    .words
                    .get(1..3)
                    .is_some_and(|nodes| nodes.iter().all(|node| node == "0" || words.contains(&node.to_lowercase())))
        };
        match cards.first().filter(|card| card.line == 1) {
            Some(card)
                if is_circuit(card)
                    && !card.keyword().starts_with('.')
                    && cards.iter().any(|own| own.keyword() == ".end") =>
            {
                warnings
                    .push(card.warning("this is read as a device, though SPICE would take a first line for the title"));
            }
            Some(card) if is_circuit(card) => {}
            own => {
                deck.title = Some(first.to_owned()).filter(|title| !title.is_empty() && !title.contains(":\\"));
                cards.drain(..usize::from(own.is_some()));
            }
        }
        let is_lcapy = |card: &Card| {
            let is_wire = card.words.len() == 3 && card.keyword().starts_with(['w', 'p', 'o']);
            is_wire || card.words.get(3).is_some_and(|word| ["step", "opamp"].contains(&&**word))
        };
        let hints =
            text.lines().filter_map(|line| line.split_once(';')).flat_map(|pair| pair.1.split([',', '=']).next());
        let is_drawn = hints.into_iter().any(|hint| ["right", "left", "up", "down"].contains(&hint.trim()));
        deck.dialect = match cards.iter().any(|card| card.keyword().starts_with('.')) {
            false if is_drawn || cards.iter().any(is_lcapy) => Dialect::Lcapy,
            false if deck.title.is_none() || text.starts_with('#') => Dialect::Unknown,
            _ => Dialect::Spice,
        };
        let (mut open, mut files, mut is_script) = (Vec::<(Card, Vec<Card>)>::new(), 0, false);
        cards.reverse();
        while let Some(card) = cards.pop() {
            match &*card.keyword() {
                word @ (".control" | ".endc") => is_script = word == ".control",
                "tran" if is_script => {
                    deck.cards.push(Card { words: [&[".tran".into()], &card.words[1..]].concat(), ..card })
                }
                "alter" | "alterparam" | "altermod" if is_script => {
                    warnings.push(card.warning("the script is not run, so this changes nothing"))
                }
                _ if is_script => {}
                ".end" if card.place.is_ok() => break,
                ".end" => {}
                ".title" => deck.title = Some(card.rest().into()),
                word @ (".include" | ".inc" | ".lib") => {
                    let name = card.rest().trim_matches(['"', '\'']);
                    files += 1;
                    match read_text(&path.with_file_name(name)) {
                        _ if files > MOST_FILES => {
                            return Err(
                                card.error(Code::Limit, "more than 100 files are included, or one includes itself")
                            );
                        }
                        Ok(text) => cards.extend(self::cards(&text, Some(name)).into_iter().rev()),
                        // LTspice names its own libraries, whether they are needed or not.
                        Err(why) if word == ".lib" => {
                            warnings.push(card.warning(&format!("the library is left out, since {why}")))
                        }
                        Err(why) => {
                            return Err(card.error(why.code(), &format!("`{}` cannot be read: {why}", excerpt(name))));
                        }
                    }
                }
                ".subckt" => open.push((card, vec![])),
                ".ends" => {
                    let (head, body) = open.pop().ok_or_else(|| card.error(Code::Syntax, "no `.subckt` is open"))?;
                    if let Some((first, _)) =
                        deck.subcircuits.insert(head.word(1, "a name")?.to_lowercase(), (head, body))
                    {
                        return Err(first.error(Code::DuplicateName, "another subcircuit has this name too"));
                    }
                }
                _ => open.last_mut().map_or(&mut deck.cards, |own| &mut own.1).push(card),
            }
        }
        open.pop().map_or(Ok(deck), |(head, _)| Err(head.error(Code::Syntax, "this subcircuit has no `.ends`")))
    }
}

fn cards(text: &str, file: Option<&str>) -> Vec<Card> {
    let (mut cards, mut start) = (Vec::<Card>::new(), 0);
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    for (whole, line) in text.split_inclusive(ending).zip(1..) {
        let bytes = start..start + whole.trim_end().len();
        start += whole.len();
        let comment = [";", " $", "\t$", "//"].into_iter().filter_map(|sign| whole.find(sign)).min();
        let content = whole[..comment.unwrap_or(whole.len())].trim_start_matches('\u{feff}').trim();
        match (content.strip_prefix('+'), cards.last_mut()) {
            _ if content.is_empty() || content.starts_with(['*', '#', '$']) => {}
            (Some(more), Some(last)) => last.text += &format!(" {more}"),
            _ => cards.push(Card {
                words: vec![],
                text: content.into(),
                line,
                place: file.map_or(Ok(bytes), |name| Err(name.into())),
            }),
        }
    }
    cards.iter_mut().for_each(|card| card.words = words(&card.text));
    cards.retain(|card| !card.words.is_empty());
    cards
}

fn words(text: &str) -> Vec<String> {
    let (mut words, mut depth, mut is_quoted, mut is_parted) = (Vec::<String>::new(), 0_usize, false, true);
    for written in text.chars() {
        let is_quote = matches!(written, '\'' | '"');
        is_quoted ^= is_quote;
        let character = if is_quote { if is_quoted { '{' } else { '}' } } else { written };
        if depth == 0 && (character.is_whitespace() || "(),".contains(character)) {
            is_parted = true;
            continue;
        }
        match words.last_mut().filter(|last| !is_parted || character == '=' || last.ends_with('=')) {
            Some(last) => last.push(character),
            None => words.push(character.into()),
        }
        (depth, is_parted) =
            ((depth + usize::from(character == '{')).saturating_sub(usize::from(character == '}')), false);
    }
    words
}

impl Card {
    pub fn keyword(&self) -> String {
        self.words[0].to_lowercase()
    }

    /// All that follows the first word, as it was written.
    pub fn rest(&self) -> &str {
        self.text.split_once(char::is_whitespace).map_or("", |pair| pair.1.trim())
    }

    /// `what` is what the place should hold.
    pub fn word(&self, place: usize, what: &str) -> Result<&str, Fault> {
        let word = self.words.get(place).filter(|word| !word.contains('='));
        word.map(String::as_str)
            .ok_or_else(|| self.error(Code::Syntax, &format!("`{}` lacks {what}", excerpt(&self.words[0]))))
    }

    /// The words from `place` on that have no key, and the others, with their keys in lower case.
    pub fn arguments(&self, place: usize) -> (Vec<&str>, Vec<(String, &str)>) {
        let words = self.words.iter().skip(place).filter(|word| !word.eq_ignore_ascii_case("params:"));
        let keyed =
            |word: &'_ String| word.split_once('=').filter(|pair| !pair.0.contains('{')).map(|pair| pair.0.len());
        let plain = words.clone().filter(|word| keyed(word).is_none()).map(String::as_str).collect();
        (plain, words.filter_map(|word| keyed(word).map(|at| (word[..at].to_lowercase(), &word[at + 1..]))).collect())
    }

    pub fn error(&self, code: Code, cause: &str) -> Fault {
        let of = self.place.as_ref().err().map(|file| format!(" of `{}`", excerpt(file))).unwrap_or_default();
        let fault = Diagnostic::error(code, format!("line {}{of}, `{}`: {cause}", self.line, excerpt(&self.text)));
        Box::new(match &self.place {
            Ok(bytes) => fault.in_file(bytes.clone()),
            Err(_) => fault,
        })
    }

    pub fn warning(&self, cause: &str) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..*self.error(Code::Unsupported, cause) }
    }
}
