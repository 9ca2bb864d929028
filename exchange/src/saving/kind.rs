//! What a file holds, as far as is needed to keep a result from taking the place of someone's work.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::export::Target;
use crate::import::is_foreign;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Model,
    /// A student's file with no answer yet. It replaces only another such, since it may lack the model that it was made from.
    Handout,
    /// Rows of text, such as CSV.
    Table,
    /// A workbook, or other data in a format that Halfarrow does not write.
    Data,
    /// A netlist or a BondGraphTools file.
    Foreign,
    /// Pictures, documents, code and all else, which anything may replace.
    Other,
}

impl Kind {
    /// Whether contents of this kind may be written at `path`. The error follows "cannot be written: ".
    pub fn may_replace(self, path: &Path) -> Result<(), &'static str> {
        match Self::of_file(path) {
            Self::Model if self == Self::Handout && is_unanswered(path) => Ok(()),
            old if old == self => Ok(()),
            Self::Other => Ok(()),
            Self::Model | Self::Handout => Err("it holds a model, which would be lost"),
            Self::Table | Self::Data => Err("it holds data, which would be lost"),
            Self::Foreign => Err("it holds another program's model, which would be lost"),
        }
    }

    /// By its ending and by how it begins, so that a file with a fault or an unusual name is still known.
    pub fn of_file(path: &Path) -> Self {
        const BEGINNING: u64 = 1 << 20;
        let mut bytes = Vec::new();
        if !path.is_file() || path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Self::Other;
        }
        _ = File::open(path).and_then(|file| file.take(BEGINNING).read_to_end(&mut bytes));
        // Only ASCII tells anything here, and this leaves it the same in every encoding.
        let text =
            String::from_iter(bytes.iter().filter(|byte| (1..128).contains(*byte)).map(|&byte| char::from(byte)));
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_object = text.trim_start().starts_with('{');
        match name.rsplit_once('.').map_or("", |(_, ending)| ending) {
            _ if name.ends_with(".bg.json") || (is_object && text.contains("\"halfarrow\"")) => Self::Model,
            "csv" | "tsv" => Self::Table,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" | "mat" => Self::Data,
            "lib" | "inc" | "sub" | "mod" | "asc" => Self::Foreign,
            _ if is_foreign(&path) => Self::Foreign,
            _ if is_object => Self::Data,
            _ if text.starts_with("%PDF") || text.contains("Written by Halfarrow") => Self::Other,
            ending if Target::ALL.iter().any(|target| target.ending() == ending) => Self::Other,
            _ if text.lines().any(is_spice_command) => Self::Foreign,
            _ if is_mostly_rows(&text) => Self::Table,
            _ => Self::Other,
        }
    }
}

fn is_unanswered(path: &Path) -> bool {
    let model = std::fs::read_to_string(path).ok().and_then(|text| halfarrow_model::parse_model(&text).0);
    model.is_some_and(|model| {
        let is_undrawn = |given| given == halfarrow_model::assignment::Given::Graph || model.bonds.is_empty();
        model.assignment.iter().any(|it| {
            it.answers.as_ref().is_some_and(|all| all.is_empty()) && it.model.is_some() && is_undrawn(it.given)
        })
    })
}

fn is_spice_command(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default().to_lowercase();
    [".end", ".tran", ".subckt", ".model", ".param"].contains(&word.as_str())
}

fn is_mostly_rows(text: &str) -> bool {
    let is_numeric = |cell: &&str| cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    let is_row = |line: &&str| {
        let cells = Vec::from_iter(line.split([',', ';', '\t', ' ', '"']).filter(|cell| !cell.is_empty()));
        2 * cells.iter().copied().filter(is_numeric).count() >= cells.len().max(1)
    };
    let lines = Vec::from_iter(text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()));
    lines.len() > 1 && 2 * lines.iter().copied().filter(is_row).count() >= lines.len()
}
