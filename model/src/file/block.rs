//! Signal blocks as they are written, and the keys of each kind.

use indexmap::IndexMap;

use super::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: BlockKind,
    /// By the name of one of the kind's keys.
    pub values: IndexMap<&'static str, Value>,
    /// A table's rows, where the model holds them itself.
    pub points: Vec<[Value; 2]>,
    pub notes: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Integrator,
    Transfer,
    Sample,
    Mode,
    Pid,
    Delay,
    Table,
    Noise,
}

#[derive(Clone, Copy, Debug)]
pub struct BlockKey {
    pub name: &'static str,
    pub holds: Holds,
    pub is_required: bool,
    pub example: &'static str,
    pub meaning: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// An expression that may read anything.
    Signal,
    /// An expression of parameters.
    Constant,
    /// An expression of `s` and parameters.
    Transfer,
    /// One of these, in any letter case. The first is the default.
    Word(&'static [&'static str]),
    /// The name of a file or a column, or a column's number.
    Label,
    WholeNumber,
    /// [`Block::points`]
    Points,
}

impl Block {
    pub fn new(kind: BlockKind) -> Self {
        Self { kind, values: IndexMap::new(), points: Vec::new(), notes: None }
    }

    /// The values that are expressions, and so may read names.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let keys = self.kind.keys().iter();
        let keys = keys.filter(|key| matches!(key.holds, Holds::Signal | Holds::Constant | Holds::Transfer));
        self.values.iter_mut().filter(move |(name, _)| keys.clone().any(|key| key.name == **name)).map(|pair| pair.1)
    }
}

impl BlockKind {
    pub const ALL: [Self; 8] =
        [Self::Integrator, Self::Transfer, Self::Sample, Self::Mode, Self::Pid, Self::Delay, Self::Table, Self::Noise];

    pub fn name(self) -> &'static str {
        ["integrator", "transfer", "sample", "mode", "pid", "delay", "table", "noise"][self as usize]
    }

    /// All but `type` and `notes`, in the order in which they are saved.
    pub fn keys(self) -> &'static [BlockKey] {
        [INTEGRATOR, TRANSFER, SAMPLE, MODE, PID, DELAY, TABLE, NOISE][self as usize]
    }
}

const fn required(name: &'static str, holds: Holds, example: &'static str, meaning: &'static str) -> BlockKey {
    BlockKey { name, holds, is_required: true, example, meaning }
}

const fn optional(name: &'static str, holds: Holds, example: &'static str, meaning: &'static str) -> BlockKey {
    BlockKey { name, holds, is_required: false, example, meaning }
}

const INPUT: BlockKey = required("input", Holds::Signal, "shaft.f", "What the block reads.");
const INITIAL: BlockKey = optional("initial", Holds::Constant, "0", "Its value at the start.");

const INTEGRATOR: &[BlockKey] = &[INPUT, INITIAL];
const TRANSFER: &[BlockKey] = &[INPUT, required("value", Holds::Transfer, "1/(tau*s + 1)", "A proper function of s.")];
const SAMPLE: &[BlockKey] = &[INPUT, required("period", Holds::Constant, "10 ms", "The time between readings.")];
const MODE: &[BlockKey] = &[INITIAL];

const PID: &[BlockKey] = &[
    required("input", Holds::Signal, "target - shaft.f", "The error."),
    optional("kp", Holds::Constant, "0", "The proportional gain."),
    optional("ki", Holds::Constant, "0", "The gain of the error's integral."),
    optional("kd", Holds::Constant, "0", "The gain of the error's rate."),
    optional("filter", Holds::Constant, "none", "The time constant of the derivative's filter."),
    optional("derivative", Holds::Signal, "the input", "What the derivative acts on, in place of the error."),
    optional("min", Holds::Constant, "none", "The least output."),
    optional("max", Holds::Constant, "none", "The greatest output."),
    optional("tracking", Holds::Constant, "kp/ki", "The time constant with which a limit unwinds the integral."),
    optional("period", Holds::Constant, "continuous", "The time between updates of a digital controller."),
    optional("initial", Holds::Constant, "0", "The integral term at the start."),
];

const DELAY: &[BlockKey] = &[
    INPUT,
    required("time", Holds::Constant, "20 ms", "How long the input takes to come out."),
    optional("initial", Holds::Constant, "0", "The output until the input arrives."),
];

const TABLE: &[BlockKey] = &[
    optional("input", Holds::Signal, "t", "What is looked up. The default is time."),
    optional("points", Holds::Points, "0, 0; 1, 2.5", "Rows of [input, output], as numbers or quantities."),
    optional("file", Holds::Label, "data.csv", "In place of `points`: a CSV file, from the model's folder."),
    optional("x", Holds::Label, "the first", "The file's column of inputs, by name or number."),
    optional("y", Holds::Label, "the other", "The file's column of outputs, by name or number."),
    optional("interpolation", Holds::Word(&["linear", "hold", "smooth"]), "", "What lies between the rows."),
    optional("ends", Holds::Word(&["hold", "extend", "repeat"]), "", "What lies outside them."),
];

const NOISE: &[BlockKey] = &[
    optional("kind", Holds::Word(&["gaussian", "prbs"]), "", "Normal values, or a pseudorandom binary sequence."),
    required("amplitude", Holds::Constant, "0.1", "The standard deviation, or the two levels' distance from zero."),
    required("period", Holds::Constant, "10 ms", "How long each value is held."),
    optional("seed", Holds::WholeNumber, "from its name", "The same seed gives the same values."),
    optional("bits", Holds::WholeNumber, "10", "A binary sequence repeats after 2^bits - 1 periods."),
];
