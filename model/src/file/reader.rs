//! Reads JSON of an expected shape, and says where and how it has another.

use indexmap::IndexMap;

use super::json::Json;
use super::{RawJson, Value};
use crate::diagnostic::{Code, Diagnostic, MAX_DIAGNOSTICS, did_you_mean, excerpt, listed, nearest};

pub(super) struct Reader<'a> {
    pub file: &'a str,
    pub diagnostics: Vec<Diagnostic>,
    /// The element being read, which its diagnostics name.
    pub element: Option<String>,
    /// The names of the components of each model that is being read, the outermost first.
    pub components: Vec<Vec<String>>,
}

/// The known keys of one object.
pub(super) struct Fields<'a>(pub Vec<(&'static str, Json<'a>)>);

impl<'a> Fields<'a> {
    /// A key whose value is `null` is as good as left out.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().find(|(known, json)| *known == key && !json.is_null()).map(|&(_, json)| json)
    }
}

impl<'a> Reader<'a> {
    pub fn report(&mut self, at: Json, diagnostic: Diagnostic) {
        // Past the cap, a fault that stops the reading is still recorded once.
        let is_first_fatal = || {
            diagnostic.code != Code::UnknownKey
                && self.diagnostics.last().is_some_and(|last| last.code == Code::UnknownKey)
        };
        if self.diagnostics.len() < MAX_DIAGNOSTICS || is_first_fatal() {
            self.diagnostics.push(diagnostic.naming(self.element.clone()).in_file(at.span(self.file)));
        }
    }

    /// `found`, after reporting that `json` should be `shape` if there is none.
    pub fn expect<T>(&mut self, found: Option<T>, json: Json, what: &str, shape: &str) -> Option<T> {
        if found.is_none() {
            let message = format!("{what} must be {shape}, but it is `{}`", excerpt(json.0));
            self.report(json, Diagnostic::error(Code::Syntax, message));
        }
        found
    }

    /// An object with fixed keys. A misspelt key is reported and then read as the key that was meant.
    pub fn fields(&mut self, json: Json<'a>, what: &str, keys: &[&'static str]) -> Option<Fields<'a>> {
        let entries = self.expect(json.entries(usize::MAX), json, what, "an object, {…}")?;
        let mut fields = Fields(Vec::with_capacity(entries.len().min(keys.len())));
        let mut guesses = Vec::new();
        for (key, value) in entries {
            let written = key.string().unwrap_or(key.0.into());
            match keys.iter().find(|&&known| known == written.trim()) {
                Some(known) if fields.0.iter().any(|(seen, _)| seen == known) => self.repeated(key, known, what),
                Some(known) => fields.0.push((known, value)),
                None if self.diagnostics.len() >= MAX_DIAGNOSTICS => {}
                None => {
                    let meant = nearest(&written, keys.iter().copied());
                    let guess = did_you_mean(meant);
                    let message = format!("{what} has an unknown key `{}`{guess}", excerpt(&written));
                    let hint = format!("its keys are `{}`", keys.join("`, `"));
                    self.report(key, Diagnostic::error(Code::UnknownKey, message).with_hint(hint));
                    guesses.extend(meant.map(|meant| (meant, value)));
                }
            }
        }
        for (meant, value) in guesses {
            if fields.0.iter().all(|&(seen, _)| seen != meant) {
                fields.0.push((meant, value));
            }
        }
        Some(fields)
    }

    pub fn required(
        &mut self,
        fields: &Fields<'a>,
        key: &str,
        owner: Json,
        what: &str,
        example: &str,
    ) -> Option<Json<'a>> {
        let found = fields.get(key);
        if found.is_none() {
            let diagnostic = Diagnostic::error(Code::Syntax, format!("{what} has no `{key}`"));
            self.report(Json(&owner.0[..1]), diagnostic.with_hint(format!("add \"{key}\": {example}")));
        }
        found
    }

    /// An object whose keys are the user's names.
    pub fn map<T>(
        &mut self,
        json: Option<Json<'a>>,
        what: &str,
        mut read: impl FnMut(&mut Self, &str, Json<'a>) -> Option<T>,
    ) -> IndexMap<String, T> {
        let shape = "an object, {\"name\": …}";
        let entries = json.and_then(|json| self.expect(json.entries(usize::MAX), json, what, shape));
        let mut map = IndexMap::new();
        for (key, value) in entries.unwrap_or_default() {
            let Some(name) = self.text(key, "a name") else { continue };
            if map.contains_key(&name) {
                self.repeated(key, &name, what);
            } else if let Some(item) = read(self, &name, value) {
                map.insert(name, item);
            }
        }
        map
    }

    pub fn list<T>(
        &mut self,
        json: Option<Json<'a>>,
        what: &str,
        mut read: impl FnMut(&mut Self, usize, Json<'a>) -> Option<T>,
    ) -> Vec<T> {
        let items = json.and_then(|json| self.expect(json.items(), json, what, "a list, […]")).unwrap_or_default();
        items.into_iter().zip(1..).filter_map(|(item, number)| read(self, number, item)).collect()
    }

    /// One text, or a list of them.
    pub fn texts(&mut self, json: Option<Json<'a>>, what: &str) -> Vec<String> {
        match json {
            Some(one) if !one.is_list() => self.text(one, what).into_iter().collect(),
            _ => self.list(json, what, |reader, _, item| reader.text(item, what)),
        }
    }

    pub fn text(&mut self, json: Json, what: &str) -> Option<String> {
        self.expect(json.string().map(String::from), json, what, "text in quotes")
    }

    pub fn value(&mut self, json: Json, what: &str) -> Option<Value> {
        let quoted = || json.string().map(|text| Value::quoted(text.into()));
        let value = if json.is_number() { Some(Value::typed(json.0)) } else { quoted() };
        self.expect(value, json, what, "a number, or a quantity or expression in quotes")
    }

    /// A value whose type says how it is read.
    pub fn plain<T: serde::de::DeserializeOwned>(&mut self, json: Json, what: &str) -> Option<T> {
        let report = |error: serde_json::Error| {
            let cause = error.to_string();
            let message = format!("{what} cannot be read: {}", cause.split(" at line ").next().unwrap_or_default());
            self.report(Json(&json.0[..1]), Diagnostic::error(Code::Syntax, message));
        };
        serde_json::from_str(json.0).map_err(report).ok()
    }

    pub fn text_at(&mut self, fields: &Fields, key: &str, what: &str) -> Option<String> {
        self.text(fields.get(key)?, &format!("the `{key}` of {what}"))
    }

    pub fn value_at(&mut self, fields: &Fields, key: &str, what: &str) -> Option<Value> {
        self.value(fields.get(key)?, &format!("the `{key}` of {what}"))
    }

    pub fn flag_at(&mut self, fields: &Fields, key: &str, what: &str) -> Option<bool> {
        let json = fields.get(key)?;
        self.expect(json.0.parse().ok(), json, &format!("the `{key}` of {what}"), "true or false, without quotes")
    }

    pub fn count_at(&mut self, fields: &Fields, key: &str, what: &str) -> Option<u64> {
        let json = fields.get(key)?;
        self.expect(whole_number(json), json, &format!("the `{key}` of {what}"), "a whole number")
    }

    /// The one of `words` that is written, in any letter case.
    pub fn word(&mut self, json: Json, noun: &str, what: &str, words: &[&'static str]) -> Option<&'static str> {
        let written = self.value(json, &format!("the {noun} of {what}"))?;
        // Some programs write every number with a point, the types 0 and 1 too.
        let written = written.text().trim();
        let written = written.strip_suffix(".0").filter(|_| json.is_number()).unwrap_or(written);
        let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(written));
        if word.is_none() && self.diagnostics.len() <= MAX_DIAGNOSTICS {
            let guess = did_you_mean(nearest(written, words.iter().copied()));
            let message = format!("{what} has an unknown {noun} `{}`{guess}", excerpt(written));
            let hint = if words.len() > 2 { format!("`{}`", words.join("`, `")) } else { listed(words) };
            self.report(
                json,
                Diagnostic::error(Code::UnknownName, message).with_hint(format!("the choices are {hint}")),
            );
        }
        word
    }

    fn repeated(&mut self, key: Json, name: &str, what: &str) {
        let diagnostic =
            Diagnostic::error(Code::DuplicateName, format!("`{}` is written twice in {what}", excerpt(name)));
        let named = (what == "`elements`").then_some(name);
        self.report(key, diagnostic.naming(named).with_hint("rename or remove one of the two"));
    }
}

/// Also `1.0`, `1e3` and `"1"`, which other programs and people write for a whole number.
pub(super) fn whole_number(json: Json) -> Option<u64> {
    let number: f64 = json.0.trim_matches('"').trim().parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

pub(super) fn raw(json: Json) -> RawJson {
    RawJson(json.0.replace('\r', ""))
}
