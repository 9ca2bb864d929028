//! SPICE netlists, as ngspice, LTspice and Lcapy have them.
//!
//! text → [`cards`] → [`circuit::Circuit`], with its subcircuits written out → a junction for each node and branch

mod cards;
mod circuit;
mod coupling;
mod devices;
mod expression;
mod graph;
mod sources;
mod start;

use std::path::Path;

use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::model::Model;

use super::Fault;

pub fn read(path: &Path, text: &str, warnings: &mut Vec<Diagnostic>) -> Result<Model, Fault> {
    let deck = cards::Deck::read(path, text, warnings)?;
    let mut circuit = circuit::Circuit::new(&deck, warnings)?;
    start::settle(&mut circuit)?;
    let built = graph::build(&circuit, &[])?;
    circuit.warnings.extend(built.warnings);
    Ok(Model { name: deck.title.clone(), ..built.model })
}
