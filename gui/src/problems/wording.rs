//! Messages name the command line's flags and the file's keys. These are the same things in the editor.

/// A phrase comes before any shorter one that it contains.
const NAMES: &[(&str, &str)] = &[
    ("; `--json` gives the matrices", ", too many to show the matrices"),
    (", which `--json` gives", ""),
    ("with `--set NAME=VALUE`", "in the panel on the right"),
    ("write `inverse` in place of `value`", "tick Inverse"),
    ("write `value` in place of `inverse`", "untick Inverse"),
    ("with `--dialect`", "as the dialect of the command `halfarrow import`"),
    ("`--set`", "a parameter"),
    ("with `--numbers` or `--keep`", "with `Keep as symbols`"),
    ("`--keep NAME`", "`Keep as symbols`"),
    ("`--keep`", "`Keep as symbols`"),
    ("`--budget`", "`Budget`"),
    ("`--pade`", "`Padé order`"),
    ("`--pade ", "the Padé order `"),
    ("`--at steady`", "`Operating point: Steady state`"),
    ("`--at initial`", "`Operating point: Initial values`"),
    ("`--at`", "`Operating point`"),
    ("`--states energy`", "`Kind of states: Displacements and momenta`"),
    ("`--input` and `--output`", "the input and output"),
    ("with `--output`", "as the output"),
    ("`--max-steps`", "`Most steps`"),
    ("`--max-events`", "`Most events`"),
    ("`--max-step`", "`Longest step`"),
    ("`--tolerance`", "`Audit tolerance`"),
    ("`--rtol` and `--atol`", "the tolerances on the `Run` page"),
    ("with `--step`", "on the `Run` page"),
    ("`--step`", "step"),
    ("`--solver ", "the solver `"),
    ("`--step ", "the step `"),
    ("`--stop` leaves", "an earlier stop time leaves"),
    ("`--stop`", "stop time"),
    ("`--chart poles`", "the chart of poles"),
    ("give `--start ", "set `Start` to `"),
    ("`--ignore COLUMN`", "`Ignore`"),
    ("with `--ignore ", "under `Ignore`, as `"),
    ("`--ignore`", "`Ignore`"),
    ("`--column NAME=COLUMN`", "`NAME=COLUMN` under `Columns`"),
    ("`--column ", "the `Columns` entry `"),
    ("`--free ", "the `Free` entry `"),
    ("a guess with `--set ", "it a value, `"),
    (", or with `--set ", ", as `"),
    (r#""when": "height < 0""#, "`height < 0`"),
    (r#"add "kind": "prbs""#, "choose the kind `prbs`"),
    (r#"as "points": [[0, 0], [1, 2.5]]"#, "one point to a line"),
    (r#"`"initial": {"e": "20 °C"}`"#, "an initial `e` of `20 °C`"),
    (r#"`"domain": "pseudo"`"#, "the domain `pseudo`"),
];

/// From these phrases on, a text is of no help here, and takes another ending.
const ENDINGS: &[(&str, &str)] =
    &[(", or for one run with `--set ", ""), ("; \"", ""), ("a number with `--set ", "it a number")];

pub fn reworded(text: &str) -> String {
    if !text.contains("`--") && !text.contains('"') && !text.contains("`inverse`") {
        return text.into();
    }
    let text = NAMES.iter().fold(text.to_owned(), |text, (phrase, words)| text.replace(phrase, words));
    let ended = ENDINGS.iter().find_map(|(phrase, ending)| Some(format!("{}{ending}", text.split_once(phrase)?.0)));
    ended.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use halfarrow_core::analyse;
    use halfarrow_model::parse_model;

    use super::reworded;

    #[test]
    fn no_hint_on_a_model_that_opens_speaks_of_flags_or_json() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/broken");
        let texts = folder.read_dir().unwrap().filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
        let faults = texts.filter_map(|text| parse_model(&text).0).flat_map(|model| analyse(&model, &[]).diagnostics);
        let hints: Vec<String> = faults.filter_map(|fault| fault.hint).collect();
        let is_foreign = |hint: &String| hint.contains("`--") || hint.contains("\":");
        assert!(hints.iter().any(is_foreign));
        assert_eq!(Vec::from_iter(hints.iter().map(|hint| reworded(hint)).filter(is_foreign)), [""; 0]);
    }

    /// Most come only from a run or a fit that goes wrong in its own way, so they are taken from the source.
    #[test]
    fn every_flag_that_a_message_names_has_its_words() {
        let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let mut unread = Vec::from(
            ["core/src", "analysis/src", "sim/src", "draw/src", "exchange/src"].map(|folder| top.join(folder)),
        );
        let mut lines = vec![];
        while let Some(path) = unread.pop() {
            match path.read_dir() {
                // The editor has no `compare`.
                Ok(entries) => {
                    unread.extend(entries.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("compare")))
                }
                Err(_) => lines.extend(std::fs::read_to_string(path).unwrap_or_default().lines().map(String::from)),
            }
        }
        // Nor does it write JSON.
        lines.retain(|line| {
            line.contains("`--") && !line.contains("without `--json`") && !line.trim_start().starts_with("//")
        });
        assert!(lines.len() > 30);
        assert_eq!(
            Vec::from_iter(lines.iter().map(|line| reworded(line)).filter(|line| line.contains("`--"))),
            [""; 0]
        );
    }
}
