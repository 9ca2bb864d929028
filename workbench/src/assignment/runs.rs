//! The tasks whose answers are figures of the reference: numbers, energies and designs.

use halfarrow_analysis::linear::Values;
use halfarrow_core::graph::{Graph, set_values};
use halfarrow_model::assignment::{Account, Answer, Task, TaskKind};
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling, listed};
use halfarrow_model::names::in_expression;
use halfarrow_model::{Kind, Value};
use halfarrow_sim::study::{Bounds, Constraint};
use halfarrow_sim::{Part, Solver, parse_duration, parse_time};
use indexmap::IndexMap;

use super::number::{Key, Number, read_number};
use super::{Sheet, TaskMark, account_label};
use crate::balance::Role;
use crate::compiled::Compiled;
use crate::job::{self, Job};
use crate::jobs::energy::Energy;
use crate::jobs::simulate::Simulate;
use crate::options::RunOptions;
use crate::teaching::{Mark, Verdict};

/// An energy may be off by this part of the largest that is asked for, however small it is itself.
const ENERGY_FLOOR: f64 = 0.002;

impl Sheet {
    /// The reference as it is for one task, with further values.
    pub(super) fn case(&self, task: &Task, more: &[(String, String)]) -> Result<(Compiled, RunOptions), String> {
        let mut model = self.reference().clone();
        let set = task.set.iter().map(|(name, value)| (name.clone(), value.text().to_owned()));
        let faults = set_values(&mut model, &Vec::from_iter(set.chain(more.iter().cloned())));
        faults.into_iter().try_for_each(|placed| placed.map(drop).map_err(|fault| fault.message.plain()))?;
        let time = |time: &Option<Value>| time.as_ref().map(|time| parse_duration(time.text())).transpose();
        let solver = Some(&task.solver).filter(|name| !name.is_empty());
        let solver =
            solver.map(|name| Solver::from_name(name).ok_or(format!("there is no solver `{name}`"))).transpose()?;
        let run = RunOptions { stop: time(&task.stop)?, step: time(&task.step)?, solver, ..RunOptions::default() };
        Ok((Compiled::new(model, String::new()), run))
    }

    pub(super) fn number(&self, task: &Task) -> Result<Key, String> {
        let text = in_expression(task.value.as_ref().ok_or("it has no value")?.text());
        let (model, run) = self.case(task, &[])?;
        let (value, unit) = match text.parse() {
            Ok(measure) => {
                let job = Simulate { measures: vec![measure], skips_rows: true, run, ..Simulate::default() };
                measured(&model, &job)?.swap_remove(0)
            }
            Err(_) => {
                let analysis = &model.derive(std::slice::from_ref(&text)).analysis;
                let system =
                    analysis.system.as_ref().ok_or_else(|| first_error(&analysis.diagnostics).unwrap_or_default())?;
                let mut arena = system.arena.clone();
                let value = Values::new(&mut arena, system).number(&mut arena, system.outputs[0]);
                let lack = format!(
                    "`{text}` is no constant at the model's values; a measure such as `final({text})` may be meant"
                );
                (Some(value).filter(|value| value.is_finite()).ok_or(lack)?, analysis.units.of_output(0))
            }
        };
        if task.unit.is_empty() && unit.as_deref() == Some("1/s") {
            return Err("its unit could be `rad/s`, `Hz` or `1/s`, so it must be given".into());
        }
        let unit = if task.unit.is_empty() { unit.unwrap_or_default() } else { task.unit.clone() };
        Key::new(value, &unit, task.tolerance.as_ref(), 0.0)
    }

    /// The rows of a task on energy, and none for any other.
    pub fn accounts(&self, task: &Task) -> Result<IndexMap<String, Account>, String> {
        let rows = if task.kind == TaskKind::Energy { self.energies(task)? } else { IndexMap::new() };
        Ok(rows.into_iter().map(|(name, (account, _))| (name, account)).collect())
    }

    pub(super) fn energies(&self, task: &Task) -> Result<IndexMap<String, (Account, Key)>, String> {
        let (model, run) = self.case(task, &[])?;
        let from = task.from.as_ref().map(|time| parse_time(time.text())).transpose()?;
        let stop = run.over(model.simulation()).map_err(|faults| first_error(&faults).unwrap_or_default())?.stop;
        let stop = stop.ok_or("it needs a stop time")?;
        if from.is_some_and(|from| from >= stop) {
            return Err("its interval ends before it starts".into());
        }
        let answer = ask(&model, &Energy { between: from.map(|from| [from, stop]), run, ..Energy::default() })?;
        let (graph, sankey) = (answer.derived.graph(), &answer.sankey);
        let streams = || sankey.takers.iter().map(|it| (it, 1.0)).chain(sankey.givers.iter().map(|it| (it, -1.0)));
        let taken = |name: &str, account: Account| {
            let is_meant = |role, own: &str| {
                if account == Account::Jumps { role == Role::Jumps } else { role != Role::Jumps && own == name }
            };
            streams().filter(|(it, _)| is_meant(it.role, &it.name)).map(|(it, sign)| sign * it.energy).sum::<f64>()
        };
        let elements = answer.audit.accounts.iter().filter(|it| graph[it.element].kind != Kind::Sw).map(|it| {
            let account = match it.part {
                Part::Source => Account::Supplied,
                Part::Store => Account::Stored,
                Part::Resistor => Account::Dissipated,
            };
            (graph[it.element].name.clone(), account)
        });
        let mut all = IndexMap::<_, _>::from_iter(elements);
        if let Some(name) = task.accounts.iter().find(|it| *it.1 != Account::Jumps && !all.contains_key(it.0)) {
            return Err(format!("`{}` is no source, store or resistor", name.0));
        }
        all.extend(
            (!graph.switched.is_empty() || taken("", Account::Jumps).abs() > ENERGY_FLOOR * sankey.total())
                .then(|| ("jumps".into(), Account::Jumps)),
        );
        let asked = if task.accounts.is_empty() { &all } else { &task.accounts };
        let floor = ENERGY_FLOOR * asked.iter().map(|(name, &account)| taken(name, account).abs()).fold(0.0, f64::max);
        let row = |(name, &account): (&String, &Account)| {
            let energy = taken(name, account) * if account == Account::Supplied { -1.0 } else { 1.0 };
            Ok((name.clone(), (account, Key::new(energy + 0.0, "J", task.tolerance.as_ref(), floor)?)))
        };
        asked.iter().map(row).collect()
    }

    /// Each row has an equal share of the credit.
    pub(super) fn mark_energies(&self, task: &Task, answer: &Answer) -> Result<TaskMark, String> {
        let row = |(name, (account, key)): (String, (Account, Key))| {
            let typed = answer.values.get(&name).filter(|text| !text.trim().is_empty());
            let mark = typed.map_or(Mark::new(Verdict::Unfinished, "There is no answer."), |text| key.mark(text));
            Mark { text: format!("{}: {}", account_label(&name, account), mark.text), ..mark }
        };
        let rows = Vec::from_iter(self.energies(task)?.into_iter().map(row));
        let credit = rows.iter().map(|row| row.credit).sum::<f64>() / rows.len().max(1) as f64;
        Ok(TaskMark::of_rows(rows, "row", credit))
    }

    /// Each with the measure's value.
    pub(super) fn requirements(
        &self,
        task: &Task,
        values: &[(String, String)],
    ) -> Result<Vec<(Constraint, Number)>, String> {
        let constraints: Vec<Constraint> = task.require.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
        let (model, run) = self.case(task, values)?;
        let number = |constraint: Constraint| {
            let job = Simulate {
                measures: vec![constraint.measure.name.parse()?],
                skips_rows: true,
                run: run.clone(),
                ..Simulate::default()
            };
            let (value, unit) = measured(&model, &job)?.swap_remove(0);
            Ok((constraint, Key::new(value, &unit.unwrap_or_default(), None, 0.0)?.number))
        };
        constraints.into_iter().map(number).collect()
    }

    /// One that meets only some of the requirements earns half of their share, since any one alone is easy to meet.
    pub(super) fn mark_design(&self, task: &Task, answer: &Answer) -> Result<TaskMark, String> {
        let alone = |mark: Mark| Ok(TaskMark::of(vec![mark], &Graph::default()));
        let mut values = Vec::new();
        for Bounds { factor, low, high } in bounds(task)? {
            let name = factor.name;
            let Some(text) = answer.values.get(&name).filter(|text| !text.trim().is_empty()) else {
                return alone(Mark::new(Verdict::Unfinished, format!("`{name}` has no value yet.")));
            };
            match read_number(text) {
                Err(why) => return alone(Mark::unread(&why, None)),
                Ok(number) if !(low..=high).contains(&number.value) => {
                    return alone(Mark::new(Verdict::Wrong, format!("`{name}` is outside its range.")));
                }
                Ok(Number { value, unit }) => {
                    values.push((name, format!("{value:e} {}", unit.map(|it| it.text()).unwrap_or_default())))
                }
            }
        }
        let found = match self.requirements(task, &values) {
            Ok(found) => found,
            Err(why) => return alone(Mark::new(Verdict::Wrong, format!("The design cannot be run: {why}."))),
        };
        let row = |(Constraint { measure, is_upper, limit, .. }, number): (Constraint, Number)| {
            let is_met = if is_upper { number.value <= limit } else { number.value >= limit };
            let words = if is_met {
                "within its limit"
            } else if is_upper {
                "too high"
            } else {
                "too low"
            };
            Mark::new(if is_met { Verdict::Right } else { Verdict::Wrong }, format!("`{}` is {words}.", measure.name))
        };
        let rows = Vec::from_iter(found.into_iter().map(row));
        let share = rows.iter().map(|row| row.credit).sum::<f64>() / rows.len().max(1) as f64;
        Ok(TaskMark::of_rows(rows, "requirement", if share == 1.0 { 1.0 } else { share / 2.0 }))
    }
}

pub(super) fn bounds(task: &Task) -> Result<Vec<Bounds>, String> {
    task.free.iter().map(|text| text.parse()).collect()
}

/// A lab may ask for a figure of a run that fails its audit.
pub(super) fn first_error(diagnostics: &[Diagnostic]) -> Option<String> {
    diagnostics
        .iter()
        .find(|it| it.is_error() && it.code != Code::EnergyImbalance)
        .map(|it| it.message.without_place().plain())
}

fn ask<J: Job>(model: &Compiled, job: &J) -> Result<J::Answer, String> {
    let outcome = model.ask(job, &|_| true);
    let fault = first_error(&outcome.diagnostics);
    outcome.answer.filter(|_| fault.is_none()).ok_or(fault.unwrap_or_default())
}

/// Each with its unit, where that is known.
fn measured(model: &Compiled, job: &Simulate) -> Result<Vec<(f64, Option<String>)>, String> {
    let record = job::Answer::into_record(ask(model, job)?, Spelling::PLAIN).map_err(|fault| fault.message.plain())?;
    let measure = |(name, value): (String, Option<f64>)| {
        Ok((
            value.ok_or_else(|| format!("{} has no value in this run", listed([&name])))?,
            record.units.get(&name).cloned(),
        ))
    };
    record.measures.clone().unwrap_or_default().into_iter().map(measure).collect()
}
