use halfarrow_model::{Kind, Value};

/// One node of a graph. A value is a number, a quantity such as `"2 kohm"`, or an expression. An empty one leaves a symbol
/// with the element's name.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Element(pub(crate) halfarrow_model::Element);

impl Element {
    /// Se: e = value.
    pub fn effort_source(value: impl ToString) -> Self {
        Self::new(Kind::Se, value)
    }

    /// Sf: f = value.
    pub fn flow_source(value: impl ToString) -> Self {
        Self::new(Kind::Sf, value)
    }

    /// R: e = value·f.
    pub fn resistor(value: impl ToString) -> Self {
        Self::new(Kind::R, value)
    }

    /// C: e = q/value. For a spring, give its stiffness and call [`Self::inverse`].
    pub fn capacitor(value: impl ToString) -> Self {
        Self::new(Kind::C, value)
    }

    /// I: f = p/value.
    pub fn inertia(value: impl ToString) -> Self {
        Self::new(Kind::I, value)
    }

    /// TF: e1 = value·e2 and f2 = value·f1. Port 1 is the bond that points in.
    pub fn transformer(value: impl ToString) -> Self {
        Self::new(Kind::TF, value)
    }

    /// GY: e1 = value·f2 and e2 = value·f1.
    pub fn gyrator(value: impl ToString) -> Self {
        Self::new(Kind::GY, value)
    }

    /// One effort, and flows that add up.
    pub fn zero_junction() -> Self {
        Self::new(Kind::Zero, "")
    }

    /// One flow, and efforts that add up.
    pub fn one_junction() -> Self {
        Self::new(Kind::One, "")
    }

    /// An instance of a library part, such as `"dc-motor"`. [`Model::set`](crate::Model::set) gives its values.
    pub fn component(name: &str) -> Self {
        Self(halfarrow_model::Element::instance_of(name))
    }

    /// Makes the value the reciprocal of what the law takes: `Element::capacitor("180 kN/m").inverse()` is a spring.
    pub fn inverse(mut self) -> Self {
        self.0.is_inverse = true;
        self
    }

    /// An equation in its own variables, such as `"f = k*sqrt(e)"`, in place of the value.
    pub fn law(mut self, equation: &str) -> Self {
        (self.0.value, self.0.is_inverse, self.0.law) = (None, false, vec![equation.into()]);
        self
    }

    /// The value at the start of one of its variables: `"q"` or `"e"` of a capacitor, `"p"` or `"f"` of an inertia.
    pub fn initial(mut self, variable: &str, value: impl ToString) -> Self {
        self.0.initial.insert(variable.into(), Value::typed(&value.to_string()));
        self
    }

    fn new(kind: Kind, value: impl ToString) -> Self {
        Self(halfarrow_model::Element { value: given(value), ..halfarrow_model::Element::new(kind) })
    }
}

pub fn given(value: impl ToString) -> Option<Value> {
    Some(Value::typed(&value.to_string())).filter(|value| !value.text().is_empty())
}
