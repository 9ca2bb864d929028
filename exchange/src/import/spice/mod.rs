//! SPICE netlists, as ngspice, LTspice and Lcapy have them.
//!
//! text → [`cards`] → [`deck`] → [`circuit::Circuit`], with its subcircuits written out → a junction for each node and branch
//!
//! Only what a fixed list names is passed over. Every other word of a card is modelled, or refused with its line.

mod arguments;
mod cards;
mod circuit;
mod code_model;
mod commands;
mod controlled;
mod coupling;
mod deck;
mod devices;
mod dialect;
mod diode;
mod expression;
mod functions;
mod graph;
mod junction;
mod lcapy;
mod line;
mod mosfet;
mod number;
mod passive;
mod schematic;
mod scope;
mod script;
mod sources;
mod start;
mod switch;
mod term;
mod transistor;

use std::path::Path;

use halfarrow_model::Model;
use halfarrow_model::diagnostic::Diagnostic;

pub use self::dialect::Dialect;
use super::Fault;

/// Of subcircuits, and of included files.
const DEEPEST: usize = 32;

/// With no `dialect`, the file's own is found.
pub fn read(
    path: &Path,
    text: &str,
    dialect: Option<Dialect>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Model, Dialect), Fault> {
    let deck = deck::Deck::read(path, text, dialect, warnings)?;
    let mut circuit = circuit::Circuit::new(&deck, warnings)?;
    start::settle(&mut circuit)?;
    let built = graph::build(&circuit, &[])?;
    circuit.warnings.extend(built.warnings);
    let schematic = schematic::draw(&circuit, &built.model, &built.topology);
    Ok((Model { name: deck.title.clone(), schematic, ..built.model }, deck.dialect))
}

/// The `list` is of words with spaces between them.
fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}
