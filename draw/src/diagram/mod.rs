//! The contents of a model's drawing, without positions.

mod findings;
mod signals;
mod written;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use findings::Findings;
use halfarrow_core::graph::Graph;
use halfarrow_model::edit::Part;
use halfarrow_model::names::{drawn_as, within};
use halfarrow_model::units::Domain;
use halfarrow_model::wiring::{Excerpt, Form, Slot, Wire, Wiring, owner};
use halfarrow_model::{Bond, Element, Glyph, Kind, Model, has_plain_value};
use halfarrow_symbolic::latex_name;
use kurbo::{Line, Point, Rect, Size};
pub(crate) use signals::PITCH;
pub use signals::{BLOCK_SIZE, Face, NAME_SIZE, SignalNode, stencil_symbol};

use crate::font;
use crate::ink::{Flag, Ink};
use crate::math::{Typeset, Typesetter};
use crate::plain::shortened;

/// The size of an element's label.
pub const LABEL_SIZE: f64 = 21.0;
/// How far its baseline is below its middle.
pub(crate) const BASELINE: f64 = 0.34 * LABEL_SIZE;
/// The size of captions and of notes on bonds.
pub const TEXT_SIZE: f64 = 11.5;
/// The width of the band of the run's greatest power.
pub const WIDEST: f64 = 22.0;

#[derive(Clone, Debug, Default)]
pub struct Diagram {
    /// The model's elements, in its order.
    pub nodes: Vec<Node>,
    /// The bonds whose ends both exist.
    pub links: Vec<Link>,
    /// The other nodes of `wiring`, whose indices go on from those of the elements.
    pub signals: Vec<SignalNode>,
    pub wiring: Arc<Wiring>,
    /// By wire: the name that it carries.
    pub wire_names: Vec<Option<Arc<Typeset>>>,
    pub notes: Vec<(Point, String)>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
    /// `R : b`, or a junction's digit.
    pub label: Arc<Typeset>,
    pub height: f64,
    /// Small text beside the label: an element's value or law, or a junction's name.
    pub caption: String,
    pub flag: Option<Flag>,
    /// The flag and its label.
    pub gauge: Option<(Gauge, String)>,
}

#[derive(Clone, Debug)]
pub struct Link {
    /// Its index in the model's bonds.
    pub bond: usize,
    pub from: usize,
    pub to: usize,
    pub bends: Vec<Point>,
    pub stroke: Option<End>,
    /// What is special about the stroke.
    pub flag: Option<Flag>,
    pub domain: Option<Domain>,
    /// Its name, its number, or both.
    pub label: String,
    /// The flow of power, and its label.
    pub flow: Option<(Flow, String)>,
}

/// What is shown on a graph besides the model and its analysis. Bonds go by their indices in the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub bonds: HashMap<usize, (Flow, String)>,
    pub elements: HashMap<String, (Gauge, String)>,
    /// Where the audit fails.
    pub unbalanced: Vec<String>,
    /// A lesson's strokes. They replace those of the analysis, and the bonds are then numbered.
    pub strokes: Option<HashMap<usize, End>>,
    /// The strokes of the switches' present mode, each with whether it is of a store in derivative causality.
    pub mode_strokes: HashMap<usize, (End, bool)>,
}

/// A bond's power, as a band with marks that move the way that it flows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flow {
    pub width: f64,
    /// How far the marks have come along the half arrow.
    pub travel: f64,
    /// Whether the power is against the half arrow.
    pub is_reversed: bool,
}

/// What is behind an element's label. Amounts are from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gauge {
    Level(f64),
    Loss(f64),
    Tint(Ink),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    From,
    To,
}

/// A bond's ends as written, and which of the bonds with those ends it is. Unlike an index, it outlasts other edits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BondKey {
    pub from: String,
    pub to: String,
    pub index: usize,
}

/// By bond of the model.
pub fn bond_keys(model: &Model) -> Vec<BondKey> {
    model.bond_keys().map(|(from, to, index)| BondKey { from, to, index }).collect()
}

impl Diagram {
    /// Of a model that is no other's component.
    pub fn new(model: &Model, findings: &Findings, typesetter: &mut Typesetter) -> Self {
        Self::wired(model, Wiring::of_root(model).into(), findings, typesetter)
    }

    /// `findings` may be those of an earlier version of the model: what they do not cover is drawn plain.
    pub fn wired(model: &Model, wiring: Arc<Wiring>, findings: &Findings, typesetter: &mut Typesetter) -> Self {
        let mut outputs = vec![0; wiring.nodes.len()];
        let nets = HashSet::<_>::from_iter(wiring.wires.iter().map(|wire| (wire.from, wire.names.last())));
        nets.into_iter().for_each(|(from, _)| outputs[from] += 1);
        let node = |(index, (name, element)): (usize, (&String, &Element))| {
            let inlets = &wiring.nodes[index].inlets;
            let is_drawn = |excerpt: &Excerpt| *excerpt == Slot::Value(name.clone()).whole(model);
            let is_value_drawn = inlets.iter().flat_map(|inlet| &inlet.uses).any(is_drawn) && !element.is_inverse;
            Node {
                name: name.clone(),
                kind: element.kind,
                label: label(name, element, !inlets.is_empty(), typesetter),
                height: if wiring.is_signal(index) {
                    signals::height_for(inlets.len().max(outputs[index]))
                } else {
                    30.0
                },
                caption: if is_value_drawn { String::new() } else { caption(name, element) },
                flag: findings.flags.get(name).copied(),
                gauge: None,
            }
        };
        let nodes: Vec<Node> = model.elements.iter().enumerate().map(node).collect();
        // An open inlet is an error too, but no mistake while a diagram is being drawn.
        let open = wiring.nodes.iter().skip(nodes.len()).filter(|node| node.inlets.iter().any(|it| it.wire.is_none()));
        let unfinished = HashSet::<Part>::from_iter(open.map(|node| owner(&node.key)));
        let signal = |index: usize| {
            let is_faulty = findings.faulty_signals.contains(&wiring.nodes[index].key);
            let flag = (is_faulty && !unfinished.contains(&wiring.part(index))).then_some(Flag::Error);
            SignalNode { flag, ..SignalNode::new(model, &wiring, index, outputs[index], typesetter) }
        };
        let signals = (nodes.len()..wiring.nodes.len()).map(signal).collect();
        let wire_name = |wire: &Wire| {
            let name = wire.names.first()?;
            // A signal part's box has the first half of the name already.
            let is_part = wiring.nodes[wire.from].form == Form::SignalPart;
            typesetter.set(&latex_name(within(name, &wiring.nodes[wire.from].key).filter(|_| is_part).unwrap_or(name)))
        };
        let wire_names = wiring.wires.iter().map(wire_name).collect();

        let index_of = |end: &str| model.elements.get_index_of(Bond::split_end(end).0);
        let bends: HashMap<_, _> =
            model.layout.bends.iter().map(|bend| ((&bend.from, &bend.to, bend.index), &bend.points)).collect();
        let link = |(bond, key): (usize, &BondKey)| {
            let found = findings.bonds.get(key).copied().unwrap_or_default();
            let bends = bends.get(&(&key.from, &key.to, key.index)).copied().into_iter().flatten();
            let mut link = Link {
                bond,
                from: index_of(&key.from)?,
                to: index_of(&key.to)?,
                bends: bends.map(|&[x, y]| Point::new(x, y)).collect(),
                stroke: found.stroke,
                flag: found.flag,
                domain: found.domain,
                label: bond_label(model, &model.bonds[bond]),
                flow: None,
            };
            // The half arrow must show the sign that the equations use.
            if found.is_turned {
                (link.from, link.to) = (link.to, link.from);
                link.bends.reverse();
            }
            Some(link)
        };
        let links = bond_keys(model).iter().enumerate().filter_map(link).collect();

        let notes = model.layout.notes.iter().map(|note| (Point::new(note.at[0], note.at[1]), note.text.clone()));
        Self { nodes, links, signals, wiring, wire_names, notes: notes.collect() }
    }

    /// `None` for an element.
    pub fn signal(&self, node: usize) -> Option<&SignalNode> {
        self.signals.get(node.checked_sub(self.nodes.len())?)
    }

    /// Of a node's label or outline.
    pub fn size(&self, node: usize) -> Size {
        self.signal(node).map_or_else(|| self.nodes[node].label_size(), |signal| signal.size)
    }

    /// The room that a node takes with its caption. That of a block is below it, and an element's may be on any side.
    pub(crate) fn footprint(&self, node: usize, at: Point) -> Rect {
        let label = Rect::from_center_size(at, self.size(node));
        let caption = self.signal(node).map_or_else(|| text_size(&self.nodes[node].caption), SignalNode::caption_size);
        let above = if self.wiring.is_signal(node) || caption.width == 0.0 { 0.0 } else { caption.height };
        let below = if caption.width == 0.0 { 0.0 } else { caption.height };
        label.union(Rect::new(
            at.x - caption.width / 2.0,
            label.y0 - above,
            at.x + caption.width / 2.0,
            label.y1 + below,
        ))
    }

    pub fn hide_captions(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.caption.clear());
        self.signals.iter_mut().for_each(|signal| signal.caption.clear());
    }

    pub fn apply_overlay(&mut self, overlay: &Overlay) {
        for link in &mut self.links {
            link.flow = overlay.bonds.get(&link.bond).cloned();
            if let Some(&(end, is_derivative)) = overlay.mode_strokes.get(&link.bond) {
                (link.stroke, link.flag) = (Some(end), is_derivative.then_some(Flag::Derivative));
            }
            if let Some(strokes) = &overlay.strokes {
                (link.stroke, link.flag) = (strokes.get(&link.bond).copied(), None);
            }
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.gauge = overlay.elements.get(&node.name).cloned();
            let unbalanced = overlay.unbalanced.contains(&node.name).then_some(Flag::Unbalanced);
            if !overlay.mode_strokes.is_empty() {
                let mut links = self.links.iter().filter(|link| link.from == index || link.to == index);
                let is_dependent = node.kind.is_store() && links.any(|link| link.flag == Some(Flag::Derivative));
                node.flag = is_dependent.then_some(Flag::Derivative);
            }
            node.flag = node.flag.max(unbalanced).filter(|_| overlay.strokes.is_none());
        }
    }

    /// Labels each bond with its place in the file, counted from 1 as messages count it.
    pub fn number_bonds(&mut self) {
        for link in &mut self.links {
            link.label = format!("{} {}", link.bond + 1, link.label).trim_end().to_owned();
        }
    }
}

impl Overlay {
    /// The part of this overlay of the flat graph that is visible in the instance `scope`. The model itself is "".
    pub fn seen_from(&self, graph: &Graph, scope: &str) -> Self {
        fn bonds<T: Clone>(all: &HashMap<usize, T>, graph: &Graph, scope: &str) -> HashMap<usize, T> {
            all.iter()
                .filter_map(|(index, reading)| Some((graph.bond_within(index + 1, scope)?, reading.clone())))
                .collect()
        }
        let elements =
            self.elements.iter().filter_map(|(name, reading)| Some((within(name, scope)?.into(), reading.clone())));
        Self {
            bonds: bonds(&self.bonds, graph, scope),
            elements: elements.collect(),
            unbalanced: self.unbalanced.iter().filter_map(|name| Some(drawn_as(name, scope)?.into())).collect(),
            mode_strokes: bonds(&self.mode_strokes, graph, scope),
            strokes: self.strokes.as_ref().map(|strokes| bonds(strokes, graph, scope)),
        }
    }
}

/// Its name, or else those of the instances' ports that it is on. `in` and `out` are plain from the half arrow.
fn bond_label(model: &Model, bond: &Bond) -> String {
    let ports = [&bond.from, &bond.to].into_iter().filter_map(|end| {
        let (element, port) = Bond::split_end(end);
        port.filter(|port| {
            !matches!(*port, "in" | "out")
                && model.elements.get(element).is_some_and(|element| element.kind == Kind::Component)
        })
    });
    bond.name.clone().unwrap_or_else(|| Vec::from_iter(ports).join(" – "))
}

impl Link {
    /// Its stretches from the middle of one end to the middle of the other.
    pub(crate) fn centre_line(&self, from: Point, to: Point) -> Vec<Line> {
        let points = Vec::from_iter([from].into_iter().chain(self.bends.iter().copied()).chain([to]));
        points.windows(2).map(|pair| Line::new(pair[0], pair[1])).collect()
    }
}

impl Node {
    pub fn label_size(&self) -> Size {
        let depth = BASELINE + (self.label.size.height - self.label.baseline) * LABEL_SIZE;
        Size::new((self.label.size.width * LABEL_SIZE + 12.0).max(26.0), self.height.max(2.0 * depth.floor()))
    }

    /// The room to keep free for it.
    pub(crate) fn footprint(&self) -> Size {
        let label = self.label_size();
        let caption = text_size(&self.caption);
        Size::new(label.width.max(caption.width), label.height + caption.height)
    }
}

/// An element's symbol as LaTeX: `\mathbf{MTF}`.
pub fn symbol(kind: Kind, is_modulated: bool) -> String {
    format!(r"\mathbf{{{}{}}}", if is_modulated && kind != Kind::Sw { "M" } else { "" }, kind.name())
}

fn label(name: &str, element: &Element, is_modulated: bool, typesetter: &mut Typesetter) -> Arc<Typeset> {
    let kind = element.kind;
    let symbol = symbol(kind, is_modulated);
    let typeset_name = latex_name(name);
    let named = match kind.description().glyph {
        Glyph::Symbol => None,
        Glyph::BoxedName => Some(format!(r"\;{typeset_name}\;")),
        Glyph::Name => Some(typeset_name),
        Glyph::SymbolAndName if element.is_inverse && has_plain_value(element) => {
            Some(format!(r"{symbol}\,{{:}}\,1/{typeset_name}"))
        }
        Glyph::SymbolAndName => Some(format!(r"{symbol}\,{{:}}\,{typeset_name}")),
    };
    named.and_then(|latex| typesetter.set(&latex)).or_else(|| typesetter.set(&symbol)).unwrap_or_default()
}

pub(crate) fn caption(name: &str, element: &Element) -> String {
    let text = match element.kind.description().glyph {
        Glyph::Symbol => name.to_owned(),
        Glyph::BoxedName => element.component().to_owned(),
        Glyph::Name => element.kind.name().to_owned(),
        Glyph::SymbolAndName => match (&element.value, &element.energy) {
            (Some(value), _) if element.is_inverse && !has_plain_value(element) => reciprocal(value.text()),
            (Some(value), _) => value.text().to_owned(),
            (None, Some(energy)) => format!("E = {energy}"),
            (None, None) if let Some(condition) = &element.on => condition.text().to_owned(),
            (None, None) if !element.modes.is_empty() => Vec::from_iter(element.modes.keys().cloned()).join(" | "),
            (None, None) => element.law.join("; "),
        },
    };
    typeset_caption(&text)
}

pub fn reciprocal(text: &str) -> String {
    if halfarrow_symbolic::is_name(text) { format!("1/{text}") } else { format!("1/({text})") }
}

pub fn typeset_caption(text: &str) -> String {
    const LONGEST: usize = 30;
    let text = text.replace("**", "^").replace('*', "·").replace(char::is_control, " ");
    shortened(&with_superscripts(&text), LONGEST)
}

/// `m^2` as m², where the power is one digit.
fn with_superscripts(text: &str) -> String {
    let mut pieces = text.split('^');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digit = piece.chars().next().and_then(|first| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(first.to_digit(10)? as usize));
        match digit.filter(|_| !piece[1..].starts_with(|next: char| next.is_alphanumeric() || next == '.')) {
            Some(digit) => result.extend([digit].into_iter().chain(piece[1..].chars())),
            None => result.extend(['^'].into_iter().chain(piece.chars())),
        }
    }
    result
}

/// An estimate, since each back end has its own text font.
pub(crate) fn text_size(text: &str) -> Size {
    let ems = text.chars().map(|character| match character {
        'm' | 'w' | 'M' | 'W' => 0.92,
        ' ' | '.' | '·' | 'i' | 'l' | 'j' => 0.28,
        _ if font::is_east_asian(character) => 1.0,
        _ => 0.59,
    });
    Size::new(TEXT_SIZE * ems.sum::<f64>(), 1.2 * TEXT_SIZE)
}
