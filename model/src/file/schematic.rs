//! The keys `schematic` and `symbol`, read and written.

use std::sync::Arc;

use super::json::{Json, quote};
use super::reader::Reader;
use super::write::{lines, list, object, point, table};
use super::{Model, Point};
use crate::diagnostic::{Code, Diagnostic};
use crate::schematic::{Placement, Schematic, SymbolChoice, Wire};

impl<'a> Reader<'a> {
    pub(super) fn schematic(&mut self, json: Json<'a>, model: &Model, has_own_graph: bool) -> Option<Schematic> {
        let fields = self.fields(json, "`schematic`", &["parts", "wires", "nodes"])?;
        let schematic = Schematic {
            parts: self.map(fields.get("parts"), "the schematic's `parts`", Self::placement),
            wires: self.list(fields.get("wires"), "the schematic's `wires`", Self::wire),
            nodes: self.map(fields.get("nodes"), "the schematic's `nodes`", |reader, name, json| {
                reader.text(json, &format!("the node `{name}`"))
            }),
            has_own_graph,
        };
        let mut junctions = model.elements.iter().filter(|(_, element)| element.kind.is_junction() && !has_own_graph);
        let stray = junctions.find(|(name, it)| !schematic.nodes.contains_key(*name) || it.initial.is_empty());
        if let Some((name, _)) = stray {
            let message = format!("`{name}` is a junction, and the schematic makes those itself");
            let hint = "to name a node, use the schematic's `nodes`; to keep a graph of your own, give it `bonds`";
            self.report(Json(&json.0[..1]), Diagnostic::error(Code::Syntax, message).with_hint(hint));
        }
        Some(schematic)
    }

    fn placement(&mut self, name: &str, json: Json<'a>) -> Option<Placement> {
        if let Some(symbol) = json.string() {
            return Some(Placement { symbol: Some(symbol.into()), ..Placement::default() });
        }
        let what = &format!("the part `{name}`");
        let fields = self.fields(json, what, &["symbol", "at", "turn", "flip"])?;
        let turns = fields.get("turn").and_then(|json| {
            let degrees = json.0.parse::<f64>().ok().filter(|degrees| degrees % 90.0 == 0.0);
            self.expect(degrees, json, &format!("the `turn` of {what}"), "0, 90, 180 or 270")
        });
        Some(Placement {
            symbol: self.text_at(&fields, "symbol", what),
            at: fields.get("at").and_then(|json| self.point(json)),
            turns: (turns.unwrap_or(0.0) / 90.0).rem_euclid(4.0) as u8,
            is_flipped: self.flag_at(&fields, "flip", what).unwrap_or(false),
        })
    }

    fn wire(&mut self, number: usize, json: Json<'a>) -> Option<Wire> {
        let what = &format!("wire {number}");
        let shape = r#"two terminals and any corners between them, such as ["R1.b", [40, 0], "C1.a"]"#;
        let items = self.expect(json.items().filter(|items| items.len() >= 2), json, what, shape)?;
        let corners = Vec::from_iter(items[1..items.len() - 1].iter().map(|&corner| self.point(corner)));
        let [from, to] = [items[0], items[items.len() - 1]].map(|end| self.text(end, &format!("an end of {what}")));
        Some(Wire { from: from?, to: to?, points: corners.into_iter().collect::<Option<Vec<Point>>>()? })
    }

    pub(super) fn symbol(&mut self, json: Json<'a>) -> Option<SymbolChoice> {
        if let Some(name) = json.string() {
            return Some(SymbolChoice::BuiltIn(name.into()));
        }
        let symbol: crate::schematic::Symbol = self.plain(json, "the `symbol`")?;
        let Some(fault) = symbol.fault() else { return Some(SymbolChoice::Own(Arc::new(symbol))) };
        self.report(
            Json(&json.0[..1]),
            Diagnostic::error(Code::Syntax, format!("the `symbol` cannot be read: {fault}")),
        );
        None
    }
}

pub(super) fn write(schematic: &Schematic) -> String {
    let part = |part: &Placement| match part {
        Placement { symbol: Some(symbol), at: None, turns: 0, is_flipped: false } => quote(symbol),
        _ => object([
            ("symbol", part.symbol.as_deref().map(quote)),
            ("at", part.at.as_ref().map(point)),
            ("turn", (part.turns > 0).then(|| (90 * u32::from(part.turns)).to_string())),
            ("flip", part.is_flipped.then(|| "true".into())),
        ]),
    };
    let wire = |wire: &Wire| {
        let items = [quote(&wire.from)].into_iter().chain(wire.points.iter().map(point)).chain([quote(&wire.to)]);
        format!("[{}]", Vec::from_iter(items).join(", "))
    };
    let entries = [
        ("parts", table(&schematic.parts, 2, part)),
        ("wires", list(&schematic.wires, 2, wire)),
        ("nodes", table(&schematic.nodes, 2, |end| quote(end))),
    ];
    lines('{', entries.into_iter().filter_map(|(key, text)| Some(format!("{}: {}", quote(key), text?))), '}', 1)
}

pub(super) fn write_symbol(symbol: &SymbolChoice) -> Option<String> {
    match symbol {
        SymbolChoice::BuiltIn(name) => Some(quote(name)),
        SymbolChoice::Own(symbol) => serde_json::to_string(&**symbol).ok(),
    }
}
