//! Signal blocks as they are written. Each kind is described here once, and other code asks the description.
//! Its law is in `core`, in `derive/laws/blocks.rs`.

use indexmap::IndexMap;

use super::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: BlockKind,
    /// By the name of one of the kind's keys.
    pub values: IndexMap<&'static str, Value>,
    /// A table's rows, where the model holds them itself.
    pub points: Vec<[Value; 2]>,
    /// By the name of one of the kind's keys: rows of entries. A plain list is one row.
    pub matrices: IndexMap<&'static str, Vec<Vec<Value>>>,
    pub notes: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum BlockKind {
    Integrator,
    Transfer,
    Sample,
    Mode,
    Pid,
    Delay,
    Table,
    Noise,
    StateSpace,
    Table2d,
}

#[derive(Debug)]
pub struct BlockDescription {
    /// The type as a file writes it.
    pub name: &'static str,
    /// The first version of the file format that has it.
    pub format_version: u64,
    /// All but `type` and `notes`, in the order in which they are saved.
    pub keys: &'static [BlockKey],
    pub memory: Memory,
    /// One sentence, for the editor.
    pub purpose: &'static str,
}

/// What a block keeps of the past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Nothing: its output is a function of time and of what it reads.
    None,
    /// Its output is one continuous state, which events may set.
    State,
    /// Continuous states, read as `name.x1`, `name.x2` and so on. The `noun` is for one of them.
    NumberedStates { noun: &'static str },
    /// Its output is a value that only events change.
    Mode,
    /// Its output is an earlier value of its input.
    PastInput,
}

#[derive(Clone, Copy, Debug)]
pub struct BlockKey {
    /// One that is named `file` is a path, which moves with the model.
    pub name: &'static str,
    pub holds: Holds,
    pub is_required: bool,
    /// Whether it can be set and varied as a parameter is.
    pub is_number: bool,
    pub example: &'static str,
    pub meaning: &'static str,
    /// Its label in the editor, where that is not its name with a capital.
    pub title: Option<&'static str>,
    /// Whether it would mean anything beside the keys that the block has.
    pub applies: fn(&Block) -> bool,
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
    /// One of [`Block::matrices`], whose entries are expressions of parameters.
    Matrix,
}

impl Block {
    pub fn new(kind: BlockKind) -> Self {
        Self { kind, values: IndexMap::new(), points: Vec::new(), matrices: IndexMap::new(), notes: None }
    }

    /// The values that are expressions, and so may read names.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let keys = self.kind.keys().iter();
        let keys = keys.filter(|key| matches!(key.holds, Holds::Signal | Holds::Constant | Holds::Transfer));
        let values = self.values.iter_mut().filter(move |(name, _)| keys.clone().any(|key| key.name == **name));
        values.map(|pair| pair.1).chain(self.matrices.values_mut().flatten().flatten())
    }

    /// Whether its `value` is a function of z, in which that name means nothing else.
    pub fn is_function_of_z(&self) -> bool {
        self.kind == BlockKind::Transfer && self.values.contains_key("period")
    }

    /// A state-space block has one for each row of C. The first is its own value, and the others are `name.y2` and so on.
    pub fn output_count(&self) -> usize {
        self.matrices.get("C").map_or(1, |rows| rows.len().max(1))
    }
}

impl BlockKind {
    pub const fn description(self) -> &'static BlockDescription {
        match self {
            Self::Integrator => &BlockDescription {
                name: "integrator",
                format_version: 1,
                keys: INTEGRATOR,
                memory: Memory::State,
                purpose: "A state whose rate is its input.",
            },
            Self::Transfer => &BlockDescription {
                name: "transfer",
                format_version: 1,
                keys: TRANSFER,
                memory: Memory::NumberedStates { noun: "state of a transfer block" },
                purpose: "A transfer function of s, or with a period of z, from rest.",
            },
            Self::Sample => &BlockDescription {
                name: "sample",
                format_version: 1,
                keys: SAMPLE,
                memory: Memory::PastInput,
                purpose: "Reads its input once a period, and holds it.",
            },
            Self::Mode => &BlockDescription {
                name: "mode",
                format_version: 1,
                keys: MODE,
                memory: Memory::Mode,
                purpose: "A value that only events change.",
            },
            Self::Pid => &BlockDescription {
                name: "pid",
                format_version: 1,
                keys: PID,
                memory: Memory::NumberedStates { noun: "state of a PID controller" },
                purpose: "A controller, with limits, anti-windup and sampling if you want them.",
            },
            Self::Delay => &BlockDescription {
                name: "delay",
                format_version: 1,
                keys: DELAY,
                memory: Memory::PastInput,
                purpose: "What its input was some time ago.",
            },
            Self::Table => &BlockDescription {
                name: "table",
                format_version: 1,
                keys: TABLE,
                memory: Memory::None,
                purpose: "Data, typed here or read from a file, and interpolated.",
            },
            Self::Noise => &BlockDescription {
                name: "noise",
                format_version: 1,
                keys: NOISE,
                memory: Memory::None,
                purpose: "Pseudorandom values, the same in every run.",
            },
            Self::StateSpace => &BlockDescription {
                name: "state-space",
                format_version: 2,
                keys: STATE_SPACE,
                memory: Memory::NumberedStates { noun: "state of a state-space block" },
                purpose: "A linear system given by its matrices, continuous or sampled.",
            },
            Self::Table2d => &BlockDescription {
                name: "table2d",
                format_version: 2,
                keys: TABLE_2D,
                memory: Memory::None,
                purpose: "Data on a grid of two inputs, interpolated bilinearly.",
            },
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    pub fn name(self) -> &'static str {
        self.description().name
    }

    pub fn keys(self) -> &'static [BlockKey] {
        self.description().keys
    }

    /// The keys that can be set and varied as parameters are.
    pub fn number_keys(self) -> impl Iterator<Item = &'static str> {
        self.keys().iter().filter(|key| key.is_number).map(|key| key.name)
    }
}

impl Memory {
    /// Whether an event may set the block's output.
    pub fn is_settable(self) -> bool {
        match self {
            Self::State | Self::Mode => true,
            Self::None | Self::NumberedStates { .. } | Self::PastInput => false,
        }
    }

    /// Whether the output follows continuous states, and so is no condition that is true or false.
    pub fn is_continuous(self) -> bool {
        match self {
            Self::State | Self::NumberedStates { .. } => true,
            Self::None | Self::Mode | Self::PastInput => false,
        }
    }
}

impl BlockKey {
    const fn titled(self, title: &'static str) -> Self {
        Self { title: Some(title), ..self }
    }

    const fn only_if(self, applies: fn(&Block) -> bool) -> Self {
        Self { applies, ..self }
    }
}

const fn required(name: &'static str, holds: Holds, example: &'static str, meaning: &'static str) -> BlockKey {
    let is_number = matches!(holds, Holds::Constant);
    BlockKey { name, holds, is_required: true, is_number, example, meaning, title: None, applies: |_| true }
}

const fn optional(name: &'static str, holds: Holds, example: &'static str, meaning: &'static str) -> BlockKey {
    BlockKey { is_required: false, ..required(name, holds, example, meaning) }
}

const INPUT: BlockKey = required("input", Holds::Signal, "shaft.f", "What the block reads.");
const INITIAL: BlockKey = optional("initial", Holds::Constant, "0", "Its value at the start.");

const INTEGRATOR: &[BlockKey] = &[INPUT, INITIAL];
const SAMPLING: BlockKey =
    optional("period", Holds::Constant, "continuous", "The time between samples, which makes it digital.");
const TRANSFER: &[BlockKey] = &[
    INPUT,
    required("value", Holds::Transfer, "1/(tau*s + 1)", "A proper function of s, or with a period of z.")
        .titled("Function"),
    SAMPLING,
];
const SAMPLE: &[BlockKey] = &[INPUT, required("period", Holds::Constant, "10 ms", "The time between readings.")];
const MODE: &[BlockKey] = &[INITIAL];

const PID: &[BlockKey] = &[
    required("input", Holds::Signal, "target - shaft.f", "The error."),
    optional("kp", Holds::Constant, "0", "The proportional gain.").titled("kp"),
    optional("ki", Holds::Constant, "0", "The gain of the error's integral.").titled("ki"),
    optional("kd", Holds::Constant, "0", "The gain of the error's rate.").titled("kd"),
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
    BlockKey {
        is_number: true,
        ..required("time", Holds::Signal, "20 ms", "How long the input took to come out. It may vary.")
    },
    optional("initial", Holds::Constant, "0", "The output until the input arrives."),
];

const TABLE: &[BlockKey] = &[
    optional("input", Holds::Signal, "t", "What is looked up. The default is time."),
    optional("points", Holds::Points, "0, 0; 1, 2.5", "Rows of [input, output], as numbers or quantities.")
        .only_if(|block| !block.points.is_empty() || !has_file(block)),
    optional("file", Holds::Label, "data.csv", "In place of `points`: a CSV file, from the model's folder.")
        .only_if(|block| block.points.is_empty()),
    optional("x", Holds::Label, "the first", "The file's column of inputs, by name or number.")
        .titled("Column x")
        .only_if(has_file),
    optional("y", Holds::Label, "the other", "The file's column of outputs, by name or number.")
        .titled("Column y")
        .only_if(has_file),
    optional("interpolation", Holds::Word(&["linear", "hold", "smooth"]), "", "What lies between the rows."),
    optional("ends", Holds::Word(&["hold", "extend", "repeat"]), "", "What lies outside them."),
];

const NOISE: &[BlockKey] = &[
    optional("kind", Holds::Word(&["gaussian", "prbs"]), "", "Normal values, or a pseudorandom binary sequence."),
    required("amplitude", Holds::Constant, "0.1", "The standard deviation, or the two levels' distance from zero."),
    required("period", Holds::Constant, "10 ms", "How long each value is held."),
    optional("seed", Holds::WholeNumber, "from its name", "The same seed gives the same values."),
    optional("bits", Holds::WholeNumber, "10", "A binary sequence repeats after 2^bits - 1 periods.")
        .only_if(is_binary),
];

/// The keys of a state-space block's inputs, in the order of the columns of B.
pub const STATE_SPACE_INPUTS: [&str; 8] =
    ["input", "input2", "input3", "input4", "input5", "input6", "input7", "input8"];

const STATE_SPACE: &[BlockKey] = &[
    INPUT,
    further_input::<1>(),
    further_input::<2>(),
    further_input::<3>(),
    further_input::<4>(),
    further_input::<5>(),
    further_input::<6>(),
    further_input::<7>(),
    required(
        "A",
        Holds::Matrix,
        "0, 1\n-4, -2",
        "From the states to their rates, or with a period to their next values.",
    ),
    required("B", Holds::Matrix, "0\n1", "The same from the inputs, with a column for each."),
    required("C", Holds::Matrix, "1, 0", "From the states to the outputs, with a row for each."),
    optional("D", Holds::Matrix, "0", "From the inputs to the outputs."),
    optional("initial", Holds::Matrix, "0", "The states at the start."),
    SAMPLING,
];

const fn further_input<const INDEX: usize>() -> BlockKey {
    optional(STATE_SPACE_INPUTS[INDEX], Holds::Signal, "none", "The input for the next column of B.")
        .only_if(|block| block.values.contains_key(STATE_SPACE_INPUTS[INDEX - 1]))
}

const TABLE_2D: &[BlockKey] = &[
    required("input", Holds::Signal, "shaft.f", "What chooses the row."),
    required("input2", Holds::Signal, "throttle", "What chooses the column."),
    optional("rows", Holds::Matrix, "0, 100, 200", "The first input at each row.").only_if(|block| !has_file(block)),
    optional("columns", Holds::Matrix, "0, 1", "The second input at each column.").only_if(|block| !has_file(block)),
    optional("values", Holds::Matrix, "0, 40\n0, 55\n0, 30", "The outputs, row by row.")
        .only_if(|block| !has_file(block)),
    optional("file", Holds::Label, "map.csv", "In place of those three: a grid, or a row for each of its points.")
        .only_if(|block| block.matrices.is_empty()),
    optional("x", Holds::Label, "the first", "The file's column of the first input.")
        .titled("Column x")
        .only_if(has_file),
    optional("y", Holds::Label, "the second", "Its column of the second input.").titled("Column y").only_if(has_file),
    optional("z", Holds::Label, "the third", "Its column of outputs.").titled("Column z").only_if(has_file),
    optional("ends", Holds::Word(&["hold", "extend"]), "", "What lies outside the grid."),
];

fn has_file(table: &Block) -> bool {
    table.values.contains_key("file")
}

fn is_binary(noise: &Block) -> bool {
    noise.values.get("kind").is_some_and(|kind| kind.text().trim().eq_ignore_ascii_case("prbs"))
}
