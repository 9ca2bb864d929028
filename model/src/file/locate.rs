//! Finds each diagnostic's place in the file.

use std::ops::Range;

use halfarrow_symbolic::normal_name;
use rustc_hash::FxHashMap;

use super::json::{Json, tidy};
use crate::diagnostic::{Code, Diagnostic, Span};

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub bytes: Range<usize>,
    pub line: usize,
    pub column: usize,
}

/// By diagnostic. One whose path leads out of the file is placed at the last key that the file has.
pub fn locate(file: &str, diagnostics: &[Diagnostic]) -> Vec<Option<Place>> {
    if diagnostics.iter().all(|fault| fault.span.is_none() && fault.path.is_empty() && fault.elements.is_empty()) {
        return vec![None; diagnostics.len()];
    }
    let tidied = tidy(file);
    let mut index = Index { file: &tidied, root: Json::parse(&tidied).ok(), opened: FxHashMap::default() };
    let mut places: Vec<_> =
        diagnostics.iter().map(|fault| index.bytes(fault).map(|bytes| Place { bytes, line: 0, column: 0 })).collect();
    let mut in_order: Vec<&mut Place> = places.iter_mut().flatten().collect();
    in_order.sort_by_key(|place| place.bytes.start);
    let mut at = 0;
    let mut line = 1;
    let mut column = 1;
    for place in in_order {
        let start = file.floor_char_boundary(place.bytes.start);
        for character in file[at..start].chars() {
            (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        at = start;
        *place = Place { bytes: start..file.ceil_char_boundary(place.bytes.end), line, column };
    }
    places
}

struct Index<'a> {
    file: &'a str,
    root: Option<Json<'a>>,
    /// The entries of each object or list that a path has passed through, by where it starts.
    opened: FxHashMap<usize, FxHashMap<String, Entry<'a>>>,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// An item of a list is its own key.
    key: Json<'a>,
    value: Json<'a>,
}

impl<'a> Index<'a> {
    fn bytes(&mut self, diagnostic: &Diagnostic) -> Option<Range<usize>> {
        if let Some(Span::File(bytes)) = &diagnostic.span {
            return Some(bytes.clone());
        }
        let root = self.root?;
        let Some((first, rest)) = diagnostic.path.split_first() else {
            let name = diagnostic.elements.first()?;
            let entry = ["elements", "signals", "events", "inputs", "parameters"].into_iter().find_map(|table| {
                let table = self.child(root, table)?;
                self.child(table.value, name)
            });
            // What is within an instance is placed at the instance.
            let entry = entry.or_else(|| {
                let elements = self.child(root, "elements")?;
                self.child(elements.value, name.split_once('.')?.0)
            });
            return Some(entry?.key.span(self.file));
        };
        let mut entry = self.child(root, first)?;
        for key in rest {
            let Some(inner) = self.child(entry.value, key) else { break };
            entry = inner;
        }
        if let Some(Span::Text(within)) = &diagnostic.span {
            // A parameter's value may be wrapped in an object, beside its notes.
            let text = self.child(entry.value, "value").unwrap_or(entry).value;
            let is_verbatim = text.0.starts_with('"') && !text.0.contains('\\');
            let Range { start, end } = text.span(self.file);
            let fits = is_verbatim && !within.is_empty() && within.end + 2 <= text.0.len();
            return Some(if fits { start + 1 + within.start..start + 1 + within.end } else { start..end });
        }
        let is_about_key = diagnostic.span == Some(Span::Key)
            || matches!(diagnostic.code, Code::UnknownKey | Code::DuplicateName)
            || rest.len() < 2;
        Some(if is_about_key || entry.value.is_object() { entry.key } else { entry.value }.span(self.file))
    }

    fn child(&mut self, parent: Json<'a>, key: &str) -> Option<Entry<'a>> {
        let entries = self.opened.entry(parent.span(self.file).start).or_insert_with(|| open(parent));
        let key = match key {
            "from" if parent.is_list() => "0",
            "to" if parent.is_list() => "1",
            _ => key,
        };
        entries.get(key).or_else(|| entries.get(&*normal_name(key))).copied()
    }
}

/// Keys are entered as they are written, and also in the spelling that the graph gives to names.
fn open(json: Json<'_>) -> FxHashMap<String, Entry<'_>> {
    let items = json.items().into_iter().flatten().enumerate();
    let mut entries: FxHashMap<_, _> =
        items.map(|(index, value)| (index.to_string(), Entry { key: value, value })).collect();
    for (key, value) in json.entries(usize::MAX).unwrap_or_default() {
        let name = key.string().unwrap_or_default();
        entries.entry(normal_name(&name).into_owned()).or_insert(Entry { key, value });
        entries.insert(name.into_owned(), Entry { key, value });
    }
    entries
}
