//! ngspice's `.control` scripts. The model is the circuit of a script's first transient run, or else of its first analysis.

use super::cards::Card;
use super::commands::ANALYSES;
use super::{Fault, is_among};

/// These only compute with results, show them, or steer the script.
const PASSED_OVER: &str = "set unset setcs let unlet echo print plot gnuplot asciiplot hardcopy save write wrdata meas fourier fft spec \
    linearize setplot setscale settype destroy display show showmod listing rusage version define compose reset delete cd shell \
    if else end while dowhile repeat foreach break continue quit exit strcmp setseed stop trace status help iplot";

/// A script's analyses and options become the commands of those names.
pub fn without_scripts(cards: Vec<Card>) -> Result<Vec<Card>, Fault> {
    let (mut circuit, mut script) = (Vec::new(), Vec::new());
    let mut is_script = false;
    for card in cards {
        match &*card.keyword() {
            keyword @ (".control" | ".endc") => is_script = keyword == ".control",
            _ if is_script => script.push(card),
            _ => circuit.push(card),
        }
    }
    let has_transient = circuit.iter().any(|card| card.keyword() == ".tran");
    let is_transient = |card: &Card| card.keyword() == "tran" || (has_transient && card.keyword() == "run");
    let is_analysis = |card: &Card| card.keyword() == "run" || is_among(ANALYSES, &card.keyword());
    let last = script.iter().position(is_transient).or_else(|| script.iter().position(is_analysis));
    for card in script.iter().take(last.map_or(usize::MAX, |last| last + 1)) {
        match &*card.keyword() {
            "tran" => circuit.insert(0, card.rewritten(format!(".{}", card.text))),
            "option" | "options" => circuit.push(card.rewritten(format!(".{}", card.text))),
            "set" => {
                let options = card.keyed.iter().filter(|pair| is_among("temp tnom gmin rshunt", &pair.0));
                circuit.extend(options.map(|(key, value)| card.rewritten(format!(".options {key}={value}"))));
            }
            keyword if is_among(ANALYSES, keyword) => circuit.push(card.rewritten(".op".into())),
            keyword if keyword == "run" || is_among(PASSED_OVER, keyword) => {}
            _ => return Err(card.unsupported("a script that may change the circuit before its run")),
        }
    }
    Ok(circuit)
}
