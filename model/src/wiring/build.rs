//! Reads the nodes and wires out of a model's expressions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use halfarrow_symbolic::{Outline, names_in, normal_name, outline, parse_expression};

use super::{Excerpt, Form, Inlet, Node, OPEN, Slot, Wire, Wiring};
use crate::definition::Definition;
use crate::file::{Block, Bond, Element, Holds, Memory, Model, Signal};
use crate::kind::Kind;
use crate::names::{is_block_state, is_own_variable, is_quantity};

/// An expression that is nested deeper, or a sum that is longer, is drawn as one box.
const MAX_DEPTH: usize = 10;
const MAX_TERMS: usize = 8;
/// How many names for one signal are followed. It also ends a ring of them.
const MAX_ALIASES: usize = 16;

/// What a name reads, if that varies otherwise than with time.
#[derive(Clone, Copy, PartialEq)]
enum Read<'a> {
    /// A `?`, or a variable of something that is gone.
    Open,
    Element(usize),
    /// An input or a signal, by its name as the model has it.
    Signal(&'a str),
}

/// A sum's terms, or the one operand of a gain or a limit, each with whether it is subtracted.
type Operands = Vec<(bool, Range<usize>)>;

struct Builder<'a> {
    model: &'a Model,
    /// By their normal spellings.
    symbols: HashMap<String, &'a str>,
    /// The same for elements. A named bond counts as the element that it points at.
    owners: HashMap<String, usize>,
    definitions: HashMap<&'a str, Option<Arc<Definition>>>,
    /// How many operators have each key, before its number.
    counts: HashMap<String, usize>,
    /// The named nodes whose inlets are still to be read.
    unread: Vec<usize>,
    wiring: Wiring,
}

pub(super) fn build(model: &Model, known: &Arc<Definition>) -> Wiring {
    let normal = |name: &str| normal_name(name).into_owned();
    let bonds = model.bonds.iter().filter_map(|bond| {
        Some((normal(bond.name.as_ref()?), model.elements.get_index_of(Bond::split_end(&bond.to).0)?))
    });
    let mut builder = Builder {
        model,
        symbols: model.inputs.keys().chain(model.signals.keys()).map(|name| (normal(name), name.as_str())).collect(),
        owners: bonds.chain(model.elements.keys().map(|name| normal(name)).zip(0..)).collect(),
        definitions: HashMap::new(),
        counts: HashMap::new(),
        unread: Vec::new(),
        wiring: Wiring { element_count: model.elements.len(), ..Wiring::default() },
    };
    let ends = model.bonds.iter().flat_map(|bond| [&bond.from, &bond.to]);
    let bonded = std::collections::HashSet::<&str>::from_iter(ends.map(|end| Bond::split_end(end).0));
    for (index, (name, element)) in model.elements.iter().enumerate() {
        let is_signal_part = element.kind == Kind::Component && {
            let component = element.component();
            let definition = builder.definitions.entry(component).or_insert_with(|| known.find(component).ok());
            definition.as_ref().is_some_and(|it| it.has_only_signal_ports()) && !bonded.contains(name.as_str())
        };
        let form = if is_signal_part { Form::SignalPart } else { Form::Element };
        builder.wiring.elements.insert(name.clone(), index);
        builder.wiring.nodes.push(Node { key: name.clone(), form, source: None, inlets: vec![] });
    }
    // An expression that nothing drawn reads is only an output, and is left out.
    let blocks = model.signals.iter().filter(|(name, it)| matches!(it, Signal::Block(_)) || builder.is_placed(name));
    for name in Vec::from_iter(model.inputs.keys().chain(blocks.map(|signal| signal.0))) {
        builder.named(name);
    }
    for (index, (name, element)) in model.elements.iter().enumerate() {
        builder.read_element(index, name, element);
    }
    while let Some(node) = builder.unread.pop() {
        let name = builder.wiring.nodes[node].key.clone();
        match &model.signals[&name] {
            Signal::Block(block) => builder.read_block(node, &name, block),
            Signal::Expression(_) => {
                let whole = Slot::Signal(name).whole(model);
                let (form, operands) = builder.shape(&whole, 0);
                builder.fill(node, form, whole, operands, 0);
            }
        }
    }
    // A selection holds wires by index, so their order must not depend on which signals have positions.
    let Wiring { nodes, wires, element_count, .. } = &mut builder.wiring;
    wires.sort_by_key(|wire| (wire.to.min(*element_count), &nodes[wire.to].key, wire.inlet));
    wires.iter().enumerate().for_each(|(index, wire)| nodes[wire.to].inlets[wire.inlet].wire = Some(index));
    builder.wiring
}

impl<'a> Builder<'a> {
    /// Whether a signal is drawn whatever reads it.
    fn is_placed(&self, name: &str) -> bool {
        self.model.elements.is_empty() || self.model.layout.signals.contains_key(name)
    }

    fn named(&mut self, name: &str) -> usize {
        if let Some(&node) = self.wiring.signals.get(name) {
            return node;
        }
        let node = self.add(name.into(), Form::Input);
        self.unread.extend(self.model.signals.contains_key(name).then_some(node));
        node
    }

    fn add(&mut self, key: String, form: Form) -> usize {
        self.wiring.signals.insert(key.clone(), self.wiring.nodes.len());
        self.wiring.nodes.push(Node { key, form, source: None, inlets: vec![] });
        self.wiring.nodes.len() - 1
    }

    fn read_element(&mut self, node: usize, name: &str, element: &'a Element) {
        let model = self.model;
        if element.kind == Kind::Component {
            let definition = self.definitions[element.component()].clone();
            let ports = definition.iter().flat_map(|definition| &definition.model.inputs);
            let needed = Vec::from_iter(ports.filter(|port| port.1.is_none()).map(|port| port.0));
            for key in needed.iter().copied().chain(element.set.keys().filter(|key| !needed.contains(key))) {
                let whole = Slot::Set(name.into(), key.clone()).whole(model);
                let is_shown = whole.span.is_empty() || self.wiring.is_signal(node);
                if self.varies(&whole) || (needed.contains(&key) && is_shown) {
                    self.feed(node, Inlet { key: key.clone(), ..Inlet::default() }, whole, 0);
                }
            }
            return;
        }
        let value = element.value.as_ref().map(|_| Slot::Value(name.into()).whole(model));
        match value.filter(|value| self.varies(value)) {
            // An element's caption shows its formula, so that needs no box.
            Some(value) if element.kind.is_source() && self.shape(&value, 0).0 != Form::Formula => {
                self.feed(node, Inlet::default(), value, 0);
            }
            value => {
                let laws = (0..element.law_texts().count()).map(|index| Slot::Law(name.into(), index).whole(model));
                self.feed_names(node, value.into_iter().chain(laws));
            }
        }
    }

    fn read_block(&mut self, node: usize, name: &str, block: &Block) {
        let model = self.model;
        self.wiring.nodes[node].form = Form::Block(block.kind);
        for key in block.kind.keys().iter().filter(|key| matches!(key.holds, Holds::Signal | Holds::Constant)) {
            let whole = Slot::Key(name.into(), key.name).whole(model);
            if self.varies(&whole) || (key.name == "input" && key.is_required) {
                self.feed(node, Inlet { key: key.name.into(), ..Inlet::default() }, whole, 0);
            }
        }
        if block.kind.description().memory == Memory::Mode {
            let setters = model.events.iter().filter(|event| event.1.set.keys().any(|target| target.trim() == name));
            self.feed_names(node, setters.map(|event| Slot::When(event.0.clone()).whole(model)));
        }
    }

    /// Gives a node an inlet for an expression, with the operators that make that.
    fn feed(&mut self, to: usize, inlet: Inlet, excerpt: Excerpt, depth: usize) {
        let inlet = Inlet { uses: vec![excerpt.clone()], ..inlet };
        let text = excerpt.slot.text(self.model);
        let is_name = outline(text, excerpt.span.clone()).0 == Outline::Name;
        if text.trim().is_empty() {
            return self.connect(to, inlet, Read::Open, String::new());
        } else if let Some((name, _, read)) = self.reads(&excerpt).pop().filter(|_| is_name) {
            return self.connect(to, inlet, read, name);
        }
        let (form, operands) = self.shape(&excerpt, depth);
        let stem = match &excerpt.slot {
            Slot::Signal(name) | Slot::Key(name, _) | Slot::When(name) => format!("{name}/{}", form.name()),
            Slot::Value(name) | Slot::Set(name, _) | Slot::Law(name, _) => format!("{name}.{}", form.name()),
        };
        let count = self.counts.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        let key = if *count == 1 { stem } else { format!("{stem}{count}") };
        let from = self.add(key, form.clone());
        self.fill(from, form, excerpt, operands, depth);
        self.wire(from, to, inlet, vec![]);
    }

    fn fill(&mut self, node: usize, form: Form, excerpt: Excerpt, operands: Operands, depth: usize) {
        for (is_negative, span) in operands {
            let operand = Excerpt { slot: excerpt.slot.clone(), span };
            self.feed(node, Inlet { is_negative, ..Inlet::default() }, operand, depth + 1);
        }
        if form == Form::Formula {
            self.feed_names(node, [excerpt.clone()]);
        }
        (self.wiring.nodes[node].form, self.wiring.nodes[node].source) = (form, Some(excerpt));
    }

    /// Gives a node one inlet for each name that these texts read.
    fn feed_names(&mut self, to: usize, excerpts: impl IntoIterator<Item = Excerpt>) {
        let mut inlets = indexmap::IndexMap::<(String, usize), (Read, Vec<Excerpt>)>::new();
        for excerpt in excerpts {
            for (name, span, read) in self.reads(&excerpt) {
                // A part that reads its own port is not modulated by what is beyond it.
                if matches!(read, Read::Element(at) if self.model.elements[at].kind == Kind::Port)
                    && !self.wiring.is_signal(to)
                {
                    continue;
                }
                let number = if name == OPEN { inlets.len() } else { 0 };
                let uses = &mut inlets.entry((name, number)).or_insert((read, vec![])).1;
                uses.push(Excerpt { slot: excerpt.slot.clone(), span });
            }
        }
        for ((name, _), (read, uses)) in inlets {
            self.connect(to, Inlet { uses, ..Inlet::default() }, read, name);
        }
    }

    /// A signal that is only another name for something is drawn as that name on the wire.
    fn connect(&mut self, to: usize, inlet: Inlet, mut read: Read<'a>, name: String) {
        let mut names = vec![name];
        while let Read::Signal(signal) = read
            && names.len() < MAX_ALIASES
            && !self.is_placed(signal)
            && let whole = Slot::Signal(signal.into()).whole(self.model)
            && outline(whole.slot.text(self.model), whole.span.clone()).0 == Outline::Name
            && let Some((name, _, further)) = self.reads(&whole).pop().filter(|it| it.2 != Read::Open)
        {
            names.push(name);
            read = further;
        }
        match read {
            Read::Open => self.wiring.nodes[to].inlets.push(inlet),
            Read::Element(from) if from == to && !self.wiring.is_signal(to) => {}
            Read::Element(from) => self.wire(from, to, inlet, names),
            Read::Signal(signal) => {
                let from = self.named(signal);
                self.wire(from, to, inlet, names);
            }
        }
    }

    fn wire(&mut self, from: usize, to: usize, inlet: Inlet, names: Vec<String>) {
        let Wiring { nodes, wires, .. } = &mut self.wiring;
        wires.push(Wire { from, to, inlet: nodes[to].inlets.len(), names });
        nodes[to].inlets.push(Inlet { wire: Some(wires.len() - 1), ..inlet });
    }

    fn shape(&self, excerpt: &Excerpt, depth: usize) -> (Form, Operands) {
        let text = excerpt.slot.text(self.model);
        let varies = |span: &Range<usize>| self.varies(&Excerpt { slot: excerpt.slot.clone(), span: span.clone() });
        if !varies(&excerpt.span) {
            return (Form::Source, vec![]);
        } else if depth >= MAX_DEPTH || parse_expression(&text[excerpt.span.clone()].replace(OPEN, "_")).is_err() {
            return (Form::Formula, vec![]);
        }
        let gain = |sign: &str, mut factors: Operands| {
            let operand = factors.remove(factors.iter().position(|factor| varies(&factor.1))?);
            let is_timed = |span: &Range<usize>| names_in(&text[span.clone()]).iter().any(|name| name.0 == "t");
            if operand.0 || factors.iter().any(|factor| varies(&factor.1) || is_timed(&factor.1)) {
                return None;
            }
            let joined =
                factors.iter().flat_map(|(divides, span)| [if *divides { "/" } else { "*" }, &text[span.clone()]]);
            let product = format!("1{}", String::from_iter(joined));
            let mut product = product.strip_prefix("1*").unwrap_or(&product);
            if sign.is_empty() {
                product = &product[outline(product, 0..product.len()).1];
            }
            Some((Form::Gain(format!("{sign}{product}")), vec![operand]))
        };
        let shape = match outline(text, excerpt.span.clone()).0 {
            Outline::Sum(terms) => match &terms[..] {
                [(is_negative, term)] => {
                    let sign = if *is_negative { "-" } else { "" };
                    let product = match outline(text, term.clone()).0 {
                        Outline::Product(factors) => gain(sign, factors),
                        _ => None,
                    };
                    product.or_else(|| gain(sign, vec![(false, term.clone())]))
                }
                _ => (terms.len() <= MAX_TERMS).then_some((Form::Sum, terms)),
            },
            Outline::Product(factors) => gain("", factors),
            Outline::Call(name, arguments) => match &arguments[..] {
                [operand, low, high] if &text[name] == "clamp" && !varies(low) && !varies(high) => {
                    let limits = [low, high].map(|span| text[span.clone()].to_owned());
                    Some((Form::Limit(limits), vec![(false, operand.clone())]))
                }
                _ => None,
            },
            Outline::Name | Outline::Condition | Outline::Other => None,
        };
        shape.unwrap_or((Form::Formula, vec![]))
    }

    fn varies(&self, excerpt: &Excerpt) -> bool {
        !self.reads(excerpt).is_empty()
    }

    /// The names that need a wire, in order.
    fn reads(&self, excerpt: &Excerpt) -> Vec<(String, Range<usize>, Read<'a>)> {
        let whole = excerpt.slot.text(self.model);
        let text = &whole[excerpt.span.clone()];
        let is_law = matches!(excerpt.slot, Slot::Law(..));
        let names = names_in(text).into_iter().filter(|(name, _)| !(is_law && is_own_variable(name)));
        let names = names.chain(text.match_indices(OPEN).map(|(at, _)| (OPEN.into(), at..at + 1)));
        let start = excerpt.span.start;
        let mut reads = Vec::from_iter(names.filter_map(|(name, span)| {
            self.resolve(&name).map(|read| (name, start + span.start..start + span.end, read))
        }));
        reads.sort_by_key(|read| read.1.start);
        if !reads.is_empty() && is_quantity(whole) { vec![] } else { reads }
    }

    fn resolve(&self, name: &str) -> Option<Read<'a>> {
        let Some((head, member)) = name.split_once('.') else {
            return if name == OPEN { Some(Read::Open) } else { self.symbols.get(name).map(|&key| Read::Signal(key)) };
        };
        if let Some(&block) = self.symbols.get(head).filter(|_| is_block_state(member)) {
            return Some(Read::Signal(block));
        }
        let Some(&owner) = self.owners.get(head) else { return Some(Read::Open) };
        let definition = self.definitions.get(self.model.elements[owner].component()).and_then(Option::as_ref);
        (!definition.is_some_and(|it| it.is_parameter(&it.model, member))).then_some(Read::Element(owner))
    }
}
