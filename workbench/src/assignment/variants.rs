//! The values that differ from student to student.

use halfarrow_core::graph::{build_graph, set_values};
use halfarrow_core::tuning::{Tunable, tunables};
use halfarrow_model::assignment::{Assignment, Variation};
use halfarrow_model::words::rounded;
use halfarrow_model::{Model, Value};
use halfarrow_sim::parse_amount;
use halfarrow_symbolic::{Residue, normal_name};

/// A spread gives so many values to each side.
const STEPS: i32 = 10;

/// The model that the tasks of a file are about, with its student's values.
pub fn given_model(file: &Model) -> Result<Model, String> {
    let Some(assignment) = &file.assignment else { return Ok(file.clone()) };
    let nominal = assignment.model.as_deref().unwrap_or(file);
    let mut model = Model { assignment: None, files: file.files.clone(), ..nominal.clone() };
    model.elaborate();
    let values = values_of(&model, assignment, &assignment.student)?;
    set_values(&mut model, &values);
    Ok(model)
}

/// None for nobody. Letter case, spaces and punctuation in the name make no difference.
pub fn values_of(nominal: &Model, assignment: &Assignment, student: &str) -> Result<Vec<(String, String)>, String> {
    let student = plain_name(student);
    let value = |(name, variation): (&String, &Variation)| {
        let choices = choices_of(nominal, name, variation)?;
        let bytes = student.bytes().chain([0]).chain(name.bytes());
        let draw = bytes.fold(Residue::new(assignment.seed), |mixed, byte| mixed.scramble(byte.into())).value() >> 8;
        Ok((name.clone(), choices[(draw % choices.len() as u64) as usize].text().to_owned()))
    };
    assignment.vary.iter().filter(|_| !student.is_empty()).map(value).collect()
}

pub(super) fn plain_name(student: &str) -> String {
    normal_name(student).to_lowercase().chars().filter(|character| character.is_alphanumeric()).collect()
}

/// At least one. A spread gives even steps, to three figures.
pub fn choices_of(nominal: &Model, name: &str, variation: &Variation) -> Result<Vec<Value>, String> {
    let spread = match variation {
        Variation::Choices(choices) if choices.is_empty() => {
            return Err(format!("`{name}` has no value to choose from"));
        }
        Variation::Choices(choices) => return Ok(choices.clone()),
        Variation::Spread(spread) => spread.text(),
    };
    let part = parse_amount(spread).ok().filter(|(part, _)| spread.ends_with('%') && *part > 0.0 && *part < 1.0);
    let (part, _) =
        part.ok_or_else(|| format!("`{name}` must vary by under 100 %, as in `20%`, or have a list of values"))?;
    let found = tunables(nominal, &build_graph(nominal, &[]).0).into_iter().find(|tunable| tunable.name == name);
    let tunable = found.ok_or_else(|| format!("`{name}` is no value of the model that is written as a number"))?;
    let value = |step: i32| {
        let number = tunable.number * (1.0 + part * f64::from(step) / f64::from(STEPS));
        Value::typed(&Tunable { number: rounded(number, 3).parse().unwrap_or(number), ..tunable.clone() }.text())
    };
    let mut choices = Vec::from_iter((-STEPS..=STEPS).map(value));
    choices.dedup();
    Ok(choices)
}
