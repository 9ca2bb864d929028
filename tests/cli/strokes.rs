//! The textbook's rules for causal strokes.

use serde_json::Value;

use crate::oracle::Network;
use crate::product::{Verdict, items, require, texts};

/// The strokes in `check`'s report obey each element's rule, and agree with its states and dependent stores.
pub fn check_strokes(network: &Network, report: &Value) -> Verdict {
    let states = texts(&report["states"]);
    let dependent = texts(&report["dependent"]);
    for element in &network.elements {
        let name = &element.name;
        let bonds = items(&report["bonds"]).iter().filter(|bond| bond["from"] == *name || bond["to"] == *name);
        let mut counts = [0, 0];
        for bond in bonds {
            require!(bond["stroke"] == bond["from"] || bond["stroke"] == bond["to"], "{bond} has no stroke");
            counts[usize::from(bond["stroke"] == *name)] += 1;
        }
        let [given_flow, given_effort] = counts;
        let is_listed = |letter: &str, is_integral: bool| {
            let variable = format!("{name}.{letter}");
            states.contains(&&*variable) == is_integral && dependent.contains(&&*variable) != is_integral
        };
        let obeys = match &*element.kind {
            "SE" | "1" => given_flow == 1,
            "SF" | "0" | "TF" => given_effort == 1,
            "GY" => given_effort != 1,
            "C" => is_listed("q", given_flow == 1),
            "I" => is_listed("p", given_effort == 1),
            _ => true,
        };
        require!(obeys, "strokes: {name} is given {given_effort} efforts and {given_flow} flows; states {states:?}");
    }
    Ok(())
}
