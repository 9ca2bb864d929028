//! Other programs' files as bond graphs.

mod bondgraphtools;
mod names;
mod spice;

use std::path::Path;

use halfarrow_core::analyse;
use halfarrow_draw::math::Typesetter;
use halfarrow_draw::scene::positions;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use halfarrow_model::edit::simplify;

pub use self::spice::Dialect;

type Fault = Box<Diagnostic>;

const NETLISTS: [&str; 7] = ["cir", "net", "sp", "spi", "spice", "ckt", "sch"];
const BOND_GRAPHS: [&str; 3] = ["bg", "yaml", "yml"];
/// The endings of the files that the editor opens by importing them.
pub const ENDINGS: [&[&str]; 2] = [&NETLISTS, &BOND_GRAPHS];

pub fn is_foreign(path: &Path) -> bool {
    ENDINGS.concat().contains(&&*ending(path))
}

pub struct Imported {
    pub model: Option<Model>,
    /// That in which a netlist was read.
    pub dialect: Option<Dialect>,
    pub diagnostics: Vec<Diagnostic>,
}

/// `text` is that of the file at `path`, which is a netlist unless its ending says otherwise. With no `dialect`, a netlist's
/// own is found. The graph is simplified and laid out, and a netlist has its schematic too.
/// Faults of the model that comes out are warnings, and its notes keep
/// those of the reading.
pub fn import_as(path: &Path, text: &str, dialect: Option<Dialect>) -> Imported {
    let mut warnings = Vec::new();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let refuse = |what: &str, hint: &str| {
        Err(Diagnostic::error(Code::Unsupported, format!("`{name}` is {what}")).with_hint(hint).into())
    };
    let read = match &*ending(path) {
        "json" => refuse("a model file already", "use it as it is"),
        "asc" => {
            refuse("an LTspice drawing, and not a netlist", "in LTspice, choose View, SPICE Netlist, and import that")
        }
        extension if BOND_GRAPHS.contains(&extension) => {
            bondgraphtools::read(text, &mut warnings).map(|model| (model, None))
        }
        _ => spice::read(path, text, dialect, &mut warnings).map(|(model, dialect)| (model, Some(dialect))),
    };
    let (mut model, dialect) = match read {
        // Simplifying renames junctions, and the schematic's nodes keep the netlist's names.
        Ok((mut model, dialect)) => (Model { schematic: model.schematic.take(), ..simplify(&model) }, dialect),
        Err(fault) => return Imported { model: None, dialect: None, diagnostics: [warnings, vec![*fault]].concat() },
    };
    let remarks = warnings.iter().map(|warning| format!("\nOn reading it: {}.", warning.message.plain()));
    let reading = dialect.map(|dialect| format!(", as {} reads it", dialect.name())).unwrap_or_default();
    model.notes = Some(format!("Imported from {name}{reading}.{}", String::from_iter(remarks)));
    let placed = model.elements.keys().cloned().zip(positions(&model, &mut Typesetter::default()));
    model.layout.positions = placed.map(|(name, point)| (name, [point.x, point.y])).collect();
    let faults = analyse(&model, &[]).diagnostics.into_iter();
    warnings.extend(faults.map(|fault| Diagnostic { severity: Severity::Warning, path: vec![], span: None, ..fault }));
    Imported { model: Some(model), dialect, diagnostics: warnings }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
