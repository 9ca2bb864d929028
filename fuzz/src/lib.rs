//! What the targets share: a limit on symbolic work, and mutations that keep a model well formed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use halfarrow_symbolic::interrupt::interruptible;
use serde_json::Value;

/// `None` if the algebra took too many steps. They are counted and not timed, so that a finding can be repeated.
pub fn limited<T>(work: impl FnOnce() -> T) -> Option<T> {
    const MOST_QUESTIONS: usize = 50;
    let questions = AtomicUsize::new(0);
    interruptible(Arc::new(move || questions.fetch_add(1, Ordering::Relaxed) > MOST_QUESTIONS), work)
}

/// Changes one value of a JSON text, and gives the new size. Few changes of raw bytes would get past the parser.
pub fn mutate_json(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    const TYPES: [&str; 12] = ["R", "C", "I", "Se", "Sf", "TF", "GY", "0", "1", "RS", "Sw", "ideal-diode"];
    const NUMBERS: [&str; 10] = ["0", "-1", "1", "2", "0.5", "1e-12", "1e12", "1e-300", "1e300", "t"];
    const FORMULAS: [&str; 14] = [
        "(@)*#", "(@)+#", "(@)-(@)", "#/(@)", "(@)^#", "#^(@)", "sqrt(@)", "exp(@)", "ln(@)", "abs(@)", "sign(@)",
        "max(@, #)", "if(t < #, @, 0)", "(@)*sin(#*t)",
    ];
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut root: Value = serde_json::from_slice(&bytes[..size]).ok()?;
    let mut pointers = Vec::new();
    list_pointers(&root, String::new(), &mut pointers);
    let pointer = random.choice(&pointers)?;
    // Another value under the same key is likely to make sense here.
    let key = pointer.rsplit('/').next()?;
    let alike = Vec::from_iter(pointers.iter().filter(|other| other.ends_with(key)));
    let donor = root.pointer(random.choice(alike)?)?.clone();
    let number = random.choice(NUMBERS)?;
    match (root.pointer_mut(pointer)?, random.u8(..6)) {
        (Value::Array(items), 0 | 1) if !items.is_empty() => _ = items.remove(random.usize(..items.len())),
        (Value::Array(items), 2) if !items.is_empty() => items.push(items[random.usize(..items.len())].clone()),
        (Value::Array(items), 3) => items.reverse(),
        (Value::Object(entries), 0) => _ = entries.remove(&random.choice(entries.keys())?.clone()),
        (Value::Object(entries), 1..=3) if let Value::Object(more) = &donor => entries.extend(more.clone()),
        (value, 0..=3) if key == "type" => *value = random.choice(TYPES)?.into(),
        (value @ (Value::String(_) | Value::Number(_)), choice @ 0..=3) => {
            let mut text = value.as_str().map_or_else(|| value.to_string(), String::from);
            *value = Value::String(match choice {
                0 => number.into(),
                1 | 2 => random.choice(FORMULAS)?.replace('#', number).replace('@', &text),
                _ => {
                    let length = text.len();
                    text.push_str(&" ".repeat(16));
                    let mut raw = text.into_bytes();
                    let length = libfuzzer_sys::fuzzer_mutate(&mut raw, length, length + 16);
                    String::from_utf8_lossy(&raw[..length]).into()
                }
            });
        }
        (value, 4) => *value = donor,
        _ => return None,
    }
    let text = root.to_string();
    bytes[..most].get_mut(..text.len())?.copy_from_slice(text.as_bytes());
    Some(text.len())
}

/// Leaves out what has no effect on the equations.
fn list_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| list_pointers(item, format!("{pointer}/{index}"), pointers));
        }
        Value::Object(entries) => {
            for (key, entry) in entries.iter().filter(|(key, _)| !matches!(key.as_str(), "layout" | "notes" | "name")) {
                list_pointers(entry, format!("{pointer}/{key}"), pointers);
            }
        }
        _ => {}
    }
    pointers.push(pointer);
}
