//! An operating point from wanted outputs, as they are typed.

use halfarrow_analysis::linear::carried_point;
use halfarrow_analysis::transfer::find_input;
use halfarrow_core::graph::InputId;
use halfarrow_core::system::At;
use halfarrow_core::{derive_mode, with_outputs};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_model::units::split_quantity;
use halfarrow_model::words::counted;
use halfarrow_sim::{Wanted, trim};

use crate::compiled::Derived;
use crate::job::Faults;
use crate::options::View;
use crate::small_signal::Located;

impl View {
    /// `inputs` are those that the analysis is from; with none, all.
    pub(crate) fn trimmed(&self, derived: &Derived, inputs: &[String]) -> Result<Located, Faults> {
        let graph = derived.graph();
        let wanted = self.want.iter().map(|text| wanted(derived, text)).collect::<Result<Vec<_>, _>>()?;
        let named = if self.free.is_empty() { inputs } else { &self.free };
        let free = named.iter().map(|name| find_input(graph, name)).collect::<Result<indexmap::IndexSet<_>, _>>()?;
        let free = if free.is_empty() { (0..graph.inputs.len()).collect() } else { free };
        let free = Vec::from_iter(free.into_iter().map(InputId));
        if free.len() != wanted.len() {
            let message = format!(
                "{} cannot be found from {}",
                counted(free.len(), "input"),
                counted(wanted.len(), "wanted output")
            );
            let hint = match &graph.inputs[..] {
                [] => "add a source whose value is a number, or an entry under `inputs`".into(),
                all => text![
                    "name one input for each with ",
                    OptionId::Free.either(OptionId::Free, "the choice of inputs"),
                    "; the model has ",
                    listed(all.iter().map(|input| &input.name))
                ],
            };
            return Err(Diagnostic::error(Code::MissingValue, message).with_hint(hint).into());
        }
        let mode = self.one_mode(derived)?;
        let found = trim(graph, mode.as_ref(), &free, &wanted).map_err(|fault| *fault)?;
        let in_mode = mode.map(|mode| derive_mode(graph, &mode)).transpose()?;
        Ok(Located {
            values: carried_point(
                &found.system,
                &found.values,
                At::Steady,
                in_mode.as_ref().unwrap_or(derived.system()),
            ),
            found: free.iter().map(|&id| graph[id].name.clone()).zip(found.inputs).collect(),
            in_mode,
        })
    }
}

fn wanted(derived: &Derived, text: &str) -> Result<Wanted, Faults> {
    let sides = text.split_once('=').map(|(output, value)| (output.trim(), value.trim_start_matches('=').trim()));
    let Some((output, value)) = sides.filter(|(output, value)| !output.is_empty() && !value.is_empty()) else {
        let message = format!("`{}` gives no value to an output", excerpt(text));
        return Err(Diagnostic::error(Code::Syntax, message).with_hint("write it as in `speed = 100 rad/s`").into());
    };
    let quantity = split_quantity(value).filter(|(_, unit)| !unit.is_empty());
    let value = quantity.map_or(value.into(), |(number, unit)| format!("{number}[{unit}]"));
    // The difference is there for its units to be checked.
    let texts = [output.into(), value.clone(), format!("({output}) - ({value})")];
    let read = with_outputs(derived.graph(), derived.system(), &texts)?.graph;
    Ok(Wanted { output: read.outputs[0].clone(), value: read.outputs[1].formula.clone() })
}
