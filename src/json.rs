//! JSON objects that are written with no copy of their values.

use halfarrow_sim::study::Label;
use serde::{Serialize, Serializer};

/// Pairs, in their own order.
pub struct Object<'a, T>(pub &'a [(&'a str, T)]);

impl<T: Serialize> Serialize for Object<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// Values by the names of their labels.
pub struct Labelled<'a, T>(pub &'a [Label], pub &'a [T]);

impl<T: Serialize> Serialize for Labelled<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|label| &label.name).zip(self.1))
    }
}
