//! Changes what drives a source or an input: an expression of time, noise or data.

use super::operators::new_block;
use super::{free_name, has_symbol};
use crate::file::{Block, BlockKind, Model, Signal, Value};
use crate::names::is_quantity;
use crate::waveform::{Shape, Waveform};

/// What has a waveform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driven<'a> {
    Source(&'a str),
    /// An input, or the block that has taken its place.
    Input(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drive {
    /// A constant, or an expression that is no standard waveform.
    Expression,
    Shape(Shape),
    Noise,
    Data,
}

impl Drive {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Expression].into_iter().chain(Shape::all().map(Self::Shape)).chain([Self::Noise, Self::Data])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Expression => "constant or expression",
            Self::Shape(shape) => shape.name(),
            Self::Noise => "noise",
            Self::Data => "data",
        }
    }

    /// `None` for a block that is no function of time alone.
    pub fn of_block(block: &Block) -> Option<Self> {
        let reads_time = block.values.get("input").is_none_or(|input| input.text().trim() == "t");
        let is_data = block.kind == BlockKind::Table && reads_time;
        (block.kind == BlockKind::Noise).then_some(Self::Noise).or(is_data.then_some(Self::Data))
    }
}

impl<'a> Driven<'a> {
    /// Its expression. For noise and data, that is the block's name.
    pub fn text(self, model: &'a Model) -> &'a str {
        match self {
            Self::Source(name) => model.elements[name].value.as_ref().map_or("", Value::text),
            Self::Input(name) => model.inputs.get(name).map_or(name, |value| value.as_ref().map_or("", Value::text)),
        }
    }

    pub fn set_text(self, model: &mut Model, text: &str) {
        let value = (!text.is_empty()).then(|| Value::typed(text));
        match self {
            Self::Source(name) => model.elements[name].value = value,
            Self::Input(name) => _ = model.inputs.insert(name.into(), value),
        }
    }
}

pub fn drive_of(model: &Model, driven: Driven) -> Drive {
    let text = driven.text(model);
    match model.signals.get(text.trim()) {
        Some(Signal::Block(block)) => Drive::of_block(block),
        _ => Waveform::read(text).map(|waveform| Drive::Shape(waveform.shape)),
    }
    .unwrap_or(Drive::Expression)
}

/// Noise and data are blocks. One takes an input's place and name, and a source reads one of its own.
pub fn set_drive(model: &mut Model, driven: Driven, drive: Drive) {
    let was_block = matches!(drive_of(model, driven), Drive::Noise | Drive::Data);
    let mut old = driven.text(model).trim().to_owned();
    if was_block {
        let is_shared = model.names_used().iter().filter(|name| **name == old).count() > 1;
        let amplitude = match &model.signals[&old] {
            Signal::Block(block) => block.values.get("amplitude").map(Value::to_string),
            Signal::Expression(_) => None,
        };
        if matches!(driven, Driven::Input(_)) || !is_shared {
            model.signals.shift_remove(&old);
        }
        old = amplitude.unwrap_or_default();
    } else if model.signals.contains_key(&old) || model.inputs.contains_key(&old) {
        old.clear();
    }
    let step = Waveform::replacing(&old, Shape::Step);
    let amplitude = Some(step.settings[0].1.as_str()).filter(|text| !text.is_empty()).unwrap_or("1");
    let mut block = match drive {
        Drive::Expression => return driven.set_text(model, amplitude),
        Drive::Shape(shape) => return driven.set_text(model, &Waveform::replacing(&old, shape).text()),
        Drive::Noise => new_block(BlockKind::Noise),
        Drive::Data => new_block(BlockKind::Table),
    };
    block.values.shift_remove("input");
    block.values.get_mut("amplitude").into_iter().for_each(|value| *value = amplitude.into());
    if let Some([_, last]) = block.points.last_mut().filter(|_| is_quantity(amplitude)) {
        *last = amplitude.into();
    }
    let name = match driven {
        Driven::Input(name) => name.into(),
        Driven::Source(name) => {
            let name = format!("{name}_{}", drive.name());
            let name = if has_symbol(model, &name) { free_name(model, &name) } else { name };
            driven.set_text(model, &name);
            name
        }
    };
    model.inputs.shift_remove(&name);
    model.signals.insert(name, Signal::Block(block));
}
