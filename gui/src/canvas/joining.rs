//! Places nodes and joins them: by a bond between two elements, and otherwise by a wire.

use egui::{Button, Key, Ui};
use halfarrow_model::edit::{self, Connection, Part, Stencil};
use halfarrow_model::{Holds, Kind};
use kurbo::Point;

use super::prompt::Prompt;
use super::{Canvas, CanvasContext, Options};
use crate::palette::Tool;

/// Where a drag began.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub part: Part,
    /// The value that is taken from it, once that is known.
    pub outlet: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Destination {
    /// With the inlet, once that is known.
    Old(Part, Option<String>),
    New(Tool, Point),
}

/// A wire of which one end must still be chosen, among names that each have a word.
pub(super) struct Choice {
    origin: Origin,
    destination: Destination,
    is_outlet: bool,
    options: Vec<(String, &'static str)>,
    is_shown: bool,
}

impl Canvas {
    /// An element goes into the bond at the pointer, and a signal node into the wire.
    pub(super) fn place_tool(&self, ui: &Ui, tool: Tool, pointer: Point, subject: &mut CanvasContext) {
        let at = Options::of(ui.ctx()).snap(pointer);
        let known = subject.document.definition();
        let splice = self.drawing.splice_at(pointer, self.reach(), subject.document);
        let wiring = &self.drawing.diagram.wiring;
        let wire = self.drawing.wire_at(pointer, self.reach()).map(|(wire, near)| (&wiring.wires[wire], near));
        subject.document.edit(|model| {
            let place = wire.map_or(at, |(_, near)| near);
            let part = match tool {
                Tool::Signal(stencil) => edit::add_node(model, &known, stencil, place),
                Tool::Element(Kind::Component) => Part::Element(edit::add_instance(model, &self.component, place)),
                Tool::Element(kind) => {
                    let name = edit::add_element(model, kind, at);
                    return splice
                        .filter(|_| kind != Kind::Port)
                        .into_iter()
                        .for_each(|it| edit::insert(model, &name, it));
                }
            };
            wire.inspect(|(wire, _)| edit::insert_in_wire(model, &known, &part, (wiring.part(wire.to), wire.inlet)));
        });
    }

    /// Whether a drag from there draws a wire, whatever it ends on.
    pub(super) fn draws_wire(&self, origin: &Origin) -> bool {
        origin.outlet.is_some() || self.is_signal(&origin.part)
    }

    fn is_signal(&self, part: &Part) -> bool {
        let wiring = &self.drawing.diagram.wiring;
        wiring.node_of(part).is_some_and(|node| wiring.is_signal(node))
    }

    /// Asks at `pointer` if an end has several ports. The document changes once, when all is known.
    pub(super) fn join(
        &mut self,
        mut origin: Origin,
        mut destination: Destination,
        pointer: Point,
        subject: &mut CanvasContext,
    ) {
        let known = subject.document.definition();
        let model = subject.document.model().clone();
        if !subject.document.has(&origin.part) {
            return;
        }
        match (&origin.part, &destination) {
            _ if self.draws_wire(&origin) => {}
            (Part::Element(from), Destination::Old(part @ Part::Element(to), _)) if !self.is_signal(part) => {
                return subject.document.edit(|model| edit::add_bond(model, &known, from, to));
            }
            (Part::Element(from), &Destination::New(Tool::Element(kind), at)) => {
                return subject.document.edit(|model| edit::add_bonded(model, &known, from, kind, at));
            }
            _ => {}
        }
        // As power comes out of a new source, so a new node that takes no input feeds the old one.
        let is_reversed = matches!(destination, Destination::New(Tool::Signal(stencil), _) if !takes_input(stencil));
        let mut ask = |is_outlet, options: Vec<(String, &'static str)>, origin: &Origin, destination: &Destination| {
            let choice = Choice {
                origin: origin.clone(),
                destination: destination.clone(),
                is_outlet,
                options,
                is_shown: false,
            };
            self.prompt = Some(Prompt::Port { choice, at: pointer });
        };
        if origin.outlet.is_none() && !is_reversed {
            let mut outlets = edit::outlets(&model, &known, &origin.part);
            if outlets.len() > 1 {
                return ask(true, outlets, &origin, &destination);
            }
            origin.outlet = outlets.pop().map(|outlet| outlet.0);
        }
        if let Destination::Old(part, inlet @ None) = &mut destination {
            let mut inlets = edit::inlets(&model, &known, part);
            if inlets.len() > 1 {
                return ask(false, inlets.into_iter().map(|key| (key, "")).collect(), &origin, &destination);
            }
            *inlet = inlets.pop();
        }
        let drawn = subject.document.edit(|model| {
            let mut edited = model.clone();
            let (mut to, inlet) = match destination {
                Destination::Old(part, inlet) => (part, inlet),
                Destination::New(Tool::Signal(stencil), at) => (edit::add_node(&mut edited, &known, stencil, at), None),
                Destination::New(Tool::Element(kind), at) => {
                    (Part::Element(edit::add_element(&mut edited, kind, at)), None)
                }
            };
            let Origin { part: mut from, outlet } = origin;
            if is_reversed {
                std::mem::swap(&mut from, &mut to);
            }
            let inlet = inlet.or_else(|| edit::inlets(&edited, &known, &to).into_iter().next());
            edit::connect(
                &mut edited,
                &known,
                &Connection { from, outlet: outlet.filter(|_| !is_reversed), to, inlet },
            )?;
            *model = edited;
            Ok::<(), String>(())
        });
        if let Err(reason) = drawn {
            self.say(subject.document, reason);
        }
    }
}

fn takes_input(stencil: Stencil) -> bool {
    match stencil {
        Stencil::Block(kind) => kind.keys().iter().any(|key| key.holds == Holds::Signal),
        stencil => stencil != Stencil::Input,
    }
}

impl Choice {
    /// Gives both ends once an entry is chosen. A variable of one letter is also chosen by that key.
    pub(super) fn menu(&mut self, ui: &mut Ui) -> Option<(Origin, Destination)> {
        ui.weak(if self.is_outlet { "Measure" } else { "Connect to" });
        // The key that placed the node must not choose here too.
        let takes_keys = std::mem::replace(&mut self.is_shown, true);
        let mut keys = vec![];
        let mut chosen = None;
        for (name, word) in &self.options {
            let key = name.rsplit('.').next().filter(|last| last.len() == 1).and_then(Key::from_name);
            let key = key.filter(|key| !keys.contains(key));
            keys.extend(key);
            let button = Button::new(format!("{name}   {word}")).shortcut_text(key.map_or("", Key::symbol_or_name));
            let is_typed = key.is_some_and(|key| takes_keys && ui.input(|input| input.key_pressed(key)));
            if ui.add(button.wrap_mode(egui::TextWrapMode::Extend)).accessible_name(format!("Wire: {name}")).clicked()
                || is_typed
            {
                chosen = Some(name.clone());
            }
        }
        let (mut origin, mut destination) = (self.origin.clone(), self.destination.clone());
        match &mut destination {
            Destination::Old(_, inlet) if !self.is_outlet => *inlet = Some(chosen?),
            _ => origin.outlet = Some(chosen?),
        }
        Some((origin, destination))
    }
}
