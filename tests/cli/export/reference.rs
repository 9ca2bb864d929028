//! The run of `simulate`, by which the run of exported code is judged.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::product::{Verdict, items, require, succeed};

/// A value is right to within this part of its output's greatest size.
const TOLERANCE: f64 = 1e-4;
/// An event or a jump is on time to within this part of the run.
const TIME_TOLERANCE: f64 = 1e-5;
/// So many that straight lines between them are right to well within the tolerance.
const ROWS: &str = "20001";

pub struct Reference {
    /// As planned: an event may end the run sooner.
    pub stop: f64,
    times: Vec<f64>,
    pub outputs: Vec<(String, Vec<f64>)>,
    /// Of all the model's events, in order.
    pub event_names: Vec<String>,
    pub firings: Vec<(String, f64)>,
}

/// A run of exported code, at times of its own choice.
#[derive(Default)]
pub struct Trajectory {
    pub rows: Vec<(f64, Vec<f64>)>,
    pub firings: Vec<(String, f64)>,
}

impl Trajectory {
    /// From the lines `row TIME VALUES…` and `event TIME NAME`.
    pub fn read(printed: &str) -> Self {
        let mut found = Self::default();
        for line in printed.lines() {
            match &Vec::from_iter(line.split_whitespace())[..] {
                ["row", time, values @ ..] => {
                    found
                        .rows
                        .push((time.parse().unwrap(), values.iter().map(|value| value.parse().unwrap()).collect()));
                }
                ["event", time, name] => found.firings.push((name.to_string(), time.parse().unwrap())),
                _ => {}
            }
        }
        found
    }
}

impl Reference {
    pub fn of(path: &Path) -> Verdict<Self> {
        let reply = succeed(path, &["simulate", "--points", ROWS])?;
        let numbers = |list: &Value| Vec::from_iter(items(list).iter().map(|value| value.as_f64().unwrap()));
        let firing = |event: &Value| (event["name"].as_str().unwrap().to_owned(), event["time"].as_f64().unwrap());
        let model = halfarrow_model::parse_model(&std::fs::read_to_string(path).unwrap()).0.unwrap();
        let times = numbers(&reply["time"]);
        Ok(Self {
            stop: halfarrow_sim::Settings::from_model(&model.simulation)
                .unwrap()
                .stop
                .unwrap_or(times[times.len() - 1]),
            times,
            outputs: reply["values"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, list)| (name.clone(), numbers(list)))
                .collect(),
            event_names: halfarrow_core::graph::build_graph(&model, &[])
                .0
                .events
                .iter()
                .map(|event| event.name.clone())
                .collect(),
            firings: items(&reply["events"]).iter().map(firing).collect(),
        })
    }

    /// Every row and every firing.
    pub fn judge(&self, found: &Trajectory) -> Verdict {
        let slack = TIME_TOLERANCE * self.stop;
        for name in &self.event_names {
            let [fired, expected] = [&found.firings, &self.firings].map(|firings| {
                Vec::from_iter(firings.iter().filter(|firing| firing.0 == *name).map(|firing| firing.1))
            });
            let agree =
                fired.len() == expected.len() && fired.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= slack);
            require!(agree, "`{name}` fires at {fired:?}, not {expected:?}");
        }
        let times = Vec::from_iter([0.0].into_iter().chain(found.rows.iter().map(|row| row.0)));
        require!(times.windows(2).all(|pair| pair[1] - pair[0] <= self.stop / 100.0), "its rows leave a gap");
        let end = times[times.len() - 1];
        let due_end = self.times[self.times.len() - 1];
        require!(!found.rows.is_empty() && (end - due_end).abs() <= slack, "it ends at {end}, not {due_end}");
        // Where an event ends the run, there is no row from just before it to compare with.
        let last = found.rows.len() - 1;
        let rows = found.rows.iter().enumerate().filter(|(index, row)| *index == last || row.0 < due_end - slack);
        for (column, (name, values)) in self.outputs.iter().enumerate() {
            let margin = TOLERANCE * size(values);
            for (_, (time, row)) in rows.clone() {
                let [low, high] = self.bounds(values, *time);
                let value = row[column];
                require!(
                    (low - margin..=high + margin).contains(&value),
                    "`{name}` at {time} is {value}, not {low} to {high}"
                );
            }
        }
        Ok(())
    }

    /// A curve lies between its chord and the continuations of the two chords beside it. Where it is smooth they all
    /// but coincide, and at a corner or a jump they take in both sides.
    fn bounds(&self, values: &[f64], time: f64) -> [f64; 2] {
        let last = self.times.len() - 1;
        if last == 0 || time >= self.times[last] {
            return [values[last]; 2];
        }
        let slack = TIME_TOLERANCE * self.stop;
        let [first, end] = [time - slack, time + slack].map(|time| self.times.partition_point(|&row| row <= time));
        let chords =
            (first.saturating_sub(2)..(end + 1).min(last)).filter(|&row| self.times[row] < self.times[row + 1]);
        let estimates = chords.map(|row| {
            let along = (time - self.times[row]) / (self.times[row + 1] - self.times[row]);
            values[row] + along * (values[row + 1] - values[row])
        });
        estimates.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
    }

    /// What the code prints when it is run alone: the final values, and when each event last fired.
    pub fn judge_summary(&self, printed: &str) -> Verdict {
        let numbers = |between: &str| -> HashMap<&str, f64> {
            let pairs = printed.lines().filter_map(|line| line.rsplit_once(between));
            pairs.filter_map(|(name, number)| Some((name, number.parse().ok()?))).collect()
        };
        let finals = numbers(" = ");
        let lasts = numbers(" last fired at ");
        for (name, values) in &self.outputs {
            let found = finals.get(&name[..]);
            let expected = values[values.len() - 1];
            let agrees = found.is_some_and(|value| (value - expected).abs() <= TOLERANCE * size(values));
            require!(agrees, "it prints `{name}` as {found:?}, not {expected}");
        }
        let expected = HashMap::<&str, f64>::from_iter(self.firings.iter().map(|(name, time)| (&name[..], *time)));
        let is_on_time = |(name, time): (&&str, &f64)| {
            lasts.get(name).is_some_and(|found| (found - time).abs() <= TIME_TOLERANCE * self.stop)
        };
        require!(
            lasts.len() == expected.len() && expected.iter().all(is_on_time),
            "it prints the events {lasts:?}, not {expected:?}"
        );
        Ok(())
    }
}

fn size(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most: f64, value| most.max(value.abs()))
}

#[test]
fn a_run_that_strays_and_returns_or_fires_late_is_caught() {
    let reference =
        Reference::of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bouncing-ball.bg.json")).unwrap();
    let copy = || Trajectory {
        rows: reference
            .times
            .iter()
            .zip(&reference.outputs[0].1)
            .map(|(&time, &height)| (time, vec![height]))
            .collect(),
        firings: reference.firings.clone(),
    };
    assert_eq!(reference.judge(&copy()), Ok(()));
    let mut strays = copy();
    let mut late = copy();
    let mut short = copy();
    strays.rows[1000].1[0] += 1.1 * TOLERANCE * size(&reference.outputs[0].1);
    late.firings[2].1 += 1.1 * TIME_TOLERANCE * reference.stop;
    short.rows.truncate(19_000);
    for (found, complaint) in [(strays, "`height` at"), (late, "`bounce` fires at"), (short, "it ends at")] {
        assert!(reference.judge(&found).unwrap_err().contains(complaint));
    }
}
