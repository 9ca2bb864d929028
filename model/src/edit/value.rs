//! Whether what is typed as an element's value is its inverse, as a spring's stiffness is.

use crate::file::{Element, Value};
use crate::kind::{Kind, ValueUnit};
use crate::units::vocabulary::Aspect;
use crate::units::{Dimension, Domain, parse_quantity};

impl Element {
    /// Takes what a user typed in the field of the element `name`, whose bonds have these domains. `180 kN/m` and `1/4`
    /// become an `inverse`, and so keep their symbol. What shows nothing either way leaves the element as it was.
    pub fn type_value(&mut self, name: &str, text: &str, domains: &[Option<Domain>]) {
        let text = text.trim();
        self.value = (!text.is_empty()).then(|| Value::typed(text));
        let divisor = text.strip_prefix('1').and_then(|rest| rest.trim_start().strip_prefix('/')).map(str::trim);
        let divisor =
            divisor.map(|rest| rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(rest));
        match (divisor, parse_quantity(text)) {
            _ if !self.kind.takes_inverse() => {}
            (Some(divisor), _) if divisor == name => (self.value, self.is_inverse) = (None, true),
            (Some(divisor), _) if matches!(parse_quantity(divisor), Some(Ok(_))) => {
                (self.value, self.is_inverse) = (Some(Value::typed(divisor)), true);
            }
            (Some(_), _) => self.is_inverse = false,
            (None, Some(Ok(quantity))) => {
                let shown = quantity.unit.and_then(|unit| is_inverse(self.kind, unit.dimension, domains));
                self.is_inverse = shown.unwrap_or(self.is_inverse);
            }
            (None, _) => {}
        }
    }
}

fn is_inverse(kind: Kind, found: Dimension, domains: &[Option<Domain>]) -> Option<bool> {
    let judge = |needed: Option<Dimension>| match needed.filter(|&needed| needed != Dimension::NONE)? {
        needed if needed == found => Some(false),
        needed => (needed.pow(-1.0) == found).then_some(true),
    };
    match kind.description().value? {
        ValueUnit::Of(aspect) => {
            let mut likely = domains.iter().take(1).flatten().copied().chain(Domain::ALL);
            likely.find_map(|domain| judge(aspect.dimension(domain)))
        }
        ValueUnit::Ratio { per, .. } => {
            let &[Some(first), Some(second)] = domains else { return None };
            judge(Some(Aspect::Effort.dimension(first)? / per.dimension(second)?))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_or_a_leading_one_shows_an_inverse() {
        let none = &[][..];
        let wheel = &[Some(Domain::Translation), Some(Domain::Rotation)][..];
        for (kind, domains, was_inverse, typed, wanted) in [
            (Kind::C, none, false, "180 kN/m", (Some("180 kN/m"), true)),
            (Kind::C, none, false, "20 N*m/rad", (Some("20 N*m/rad"), true)),
            (Kind::C, none, true, "2 uF", (Some("2 uF"), false)),
            (Kind::C, none, true, "5", (Some("5"), true)),
            (Kind::C, none, false, "1/k", (None, true)),
            (Kind::C, none, true, "1/(k + 2)", (Some("1/(k + 2)"), false)),
            (Kind::R, none, false, "5 mS", (Some("5 mS"), true)),
            (Kind::R, &[Some(Domain::Magnetic)], false, "5 mS", (Some("5 mS"), false)),
            (Kind::R, none, false, "2 W/K", (Some("2 W/K"), true)),
            (Kind::TF, none, false, "1/4", (Some("4"), true)),
            (Kind::TF, wheel, false, "0.3 m", (Some("0.3 m"), true)),
            (Kind::Se, none, false, "1/4", (Some("1/4"), false)),
        ] {
            let mut element = Element { is_inverse: was_inverse, ..Element::new(kind) };
            element.type_value("k", typed, domains);
            assert_eq!((element.value.as_ref().map(Value::text), element.is_inverse), wanted, "{typed}");
        }
    }
}
