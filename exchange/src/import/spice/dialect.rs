//! Which program a netlist was written for.

use std::collections::HashSet;

use halfarrow_model::diagnostic::Code;
use halfarrow_model::text;
use halfarrow_model::text::{OptionId, Text};

use super::cards::Card;
use super::number::{Number, is_number};
use super::{Fault, is_among};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Ngspice,
    Ltspice,
    Lcapy,
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Ngspice, Self::Ltspice, Self::Lcapy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ngspice => "ngspice",
            Self::Ltspice => "LTspice",
            Self::Lcapy => "Lcapy",
        }
    }
}

pub fn hint() -> Text {
    text!["name the program with ", OptionId::Dialect, ": ngspice, ltspice or lcapy"]
}

/// The dialect, and whether the file is sure to be in it. PSpice and others share much of LTspice's syntax.
pub fn detect(ending: &str, text: &str, cards: &[Card]) -> Result<(Dialect, bool), Fault> {
    let has = |keyword: &str| cards.iter().any(|card| card.keyword() == keyword);
    let head = String::from_iter(text.lines().take(2)).to_lowercase();
    let has_commands = cards.iter().any(|card| card.keyword().starts_with('.') && card.keyword() != ".include");
    let has_title = if begins_with_device(cards) { false } else { !text.starts_with(['#', '%', ';', '\n', '\r']) };
    let body = &cards[usize::from(has_title && cards.first().is_some_and(|card| card.line == 1))..];
    if has(".control") {
        return Ok((Dialect::Ngspice, true));
    } else if has(".backanno") || head.contains(".asc") || head.contains("ltspice") {
        return Ok((Dialect::Ltspice, true));
    } else if !has_commands && (ending == "sch" || body.iter().any(is_lcapy_only)) {
        return Ok((Dialect::Lcapy, true));
    } else if body.iter().any(is_ltspice_like) {
        return Ok((Dialect::Ltspice, false));
    } else if has_commands
        || has_title
        || ["cir", "sp", "spi", "spice", "ckt"].contains(&ending)
        || body.iter().any(is_spice_only)
    {
        return Ok((Dialect::Ngspice, false));
    }
    let is_mega = |word: &String| word.ends_with('M') && is_number(word);
    let differs = |card: &&Card| card.keyword().starts_with(['i', 'g']) || card.words.iter().skip(3).any(is_mega);
    match body.iter().find(differs) {
        Some(card) => {
            let cause = "SPICE and Lcapy read this line differently, and nothing in the file tells which is meant";
            Err(card.error(Code::Syntax, cause).with_hint(hint()).into())
        }
        None => Ok((Dialect::Lcapy, false)),
    }
}

/// Whether the first line has a device's form, and lies on the nodes of the lines below it.
pub fn begins_with_device(cards: &[Card]) -> bool {
    let Some((first, others)) = cards.split_first().filter(|(first, _)| first.line == 1 && first.words.len() > 2)
    else {
        return false;
    };
    let nodes = HashSet::<String>::from_iter(
        others.iter().flat_map(|card| card.words.iter().skip(1).take(4)).map(|word| word.to_lowercase()),
    );
    let known = first.words[1..3].iter().filter(|node| *node == "0" || nodes.contains(&node.to_lowercase())).count();
    let has_value = first.words.len() == 4 && is_number(&first.words[3]);
    first.keyword().starts_with(|letter| "rlcviefghbdswxpo".contains(letter)) && known + usize::from(has_value) >= 2
}

fn is_lcapy_only(card: &Card) -> bool {
    let is_wire = card.words.len() == 3 && card.words[0].starts_with(['W', 'P', 'O']);
    let has_keyword = card.words[0].starts_with(['V', 'I', 'E'])
        && card.words.get(3).is_some_and(|word| word == "step" || word == "opamp");
    let is_direction = |hint: &str| ["right", "left", "up", "down"].contains(&hint.trim());
    let is_own_part = ["TF", "GY", "CPE"]
        .iter()
        .any(|kind| card.words[0].strip_prefix(kind).is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit())));
    is_wire || has_keyword || is_own_part || card.comment.split([',', '=']).any(is_direction)
}

fn is_spice_only(card: &Card) -> bool {
    let has_unit = |word: &str| is_number(word) && word.chars().rev().take(2).all(char::is_alphabetic);
    let is_spice = |word: &String| {
        has_unit(word) || ["pulse", "pwl", "exp", "sin", "sine", "poly"].contains(&&*word.to_lowercase())
    };
    !card.keyed.is_empty() || card.words.iter().skip(3).any(is_spice) || card.words[0].starts_with(char::is_lowercase)
}

/// Whether it has something of LTspice's that ngspice lacks.
fn is_ltspice_like(card: &Card) -> bool {
    let has_key = |keys: &[&str]| card.keyed.iter().any(|(key, _)| keys.contains(&&*key.to_lowercase()));
    let calls = |formula: &str| {
        let formula = formula.to_lowercase();
        let mut names = formula
            .split('(')
            .rev()
            .skip(1)
            .filter_map(|before| before.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        names.any(|name| ["if", "limit", "table", "buf", "inv", "idt", "sdt", "delay"].contains(&name))
    };
    let values = || card.words.iter().skip(3).chain(card.keyed.iter().map(|pair| &pair.1));
    match &*card.keyword() {
        ".tran" => {
            let times = Vec::from_iter(
                card.words.iter().skip(1).filter(|word| !is_among("uic startup steady nodiscard", word)),
            );
            times.len() == 1
                || times.first().is_some_and(|step| *step == "0")
                || card.text.to_lowercase().contains("startup")
        }
        ".model" => {
            card.words.get(2).is_some_and(|kind| kind.eq_ignore_ascii_case("d")) && has_key(&["ron", "roff", "vfwd"])
        }
        ".param" | ".func" => calls(card.rest()),
        keyword
            if keyword.starts_with(['r', 'l', 'c'])
                && card
                    .words
                    .get(3)
                    .and_then(|word| Number::read(word, Dialect::Ltspice))
                    .is_some_and(|number| number.has_scale_for_point) =>
        {
            true
        }
        keyword => {
            !keyword.starts_with(['.', 'x'])
                && (has_key(&["rser", "rpar", "cpar", "lser", "laplace"]) || values().any(|value| calls(value)))
        }
    }
}
