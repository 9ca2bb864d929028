//! A function on an interval, as a short series of Chebyshev polynomials.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// Two more than the solvers' interpolants need, so that the last two show what a series leaves out.
pub const TERMS: usize = 8;

/// By term and node.
static COSINES: LazyLock<[[f64; TERMS]; TERMS]> = LazyLock::new(|| {
    std::array::from_fn(|term| {
        std::array::from_fn(|node| (PI * term as f64 * (node as f64 + 0.5) / TERMS as f64).cos())
    })
});

#[derive(Clone, Copy)]
pub struct Piece {
    pub from: f64,
    pub to: f64,
    terms: [f64; TERMS],
}

impl Piece {
    pub fn constant(from: f64, to: f64, value: f64) -> Self {
        Self { from, to, terms: std::array::from_fn(|term| if term == 0 { value } else { 0.0 }) }
    }

    /// Where the function must be read. The ends, at which it may jump, are not among them.
    pub fn nodes(from: f64, to: f64) -> [f64; TERMS] {
        COSINES[1].map(|along| from + 0.5 * (1.0 + along) * (to - from))
    }

    /// The polynomial through `values` at the nodes.
    pub fn through(from: f64, to: f64, values: [f64; TERMS]) -> Self {
        // Taking one value off first keeps a constant exact.
        let sum = |cosines: [f64; TERMS]| cosines.iter().zip(values).map(|(c, y)| c * (y - values[0])).sum::<f64>();
        let mut terms = COSINES.map(|cosines| 2.0 * sum(cosines) / TERMS as f64);
        terms[0] = values[0] + 0.5 * terms[0];
        Self { from, to, terms }
    }

    /// By Clenshaw's recurrence. Outside the interval it is the value at the nearer end.
    pub fn value(&self, time: f64) -> f64 {
        let x = (2.0 * (time - self.from) / (self.to - self.from) - 1.0).clamp(-1.0, 1.0);
        let (near, far) =
            self.terms[1..].iter().rfold((0.0, 0.0), |(near, far), term| (term + 2.0 * x * near - far, near));
        self.terms[0] + x * near - far
    }

    pub fn rate(&self) -> Self {
        let mut terms = [0.0; TERMS];
        for term in (1..TERMS).rev() {
            let above = terms.get(term + 1).copied().unwrap_or(0.0);
            terms[term - 1] = above + 4.0 * term as f64 * self.terms[term] / (self.to - self.from);
        }
        terms[0] *= 0.5;
        Self { terms, ..*self }
    }

    /// No value is larger.
    pub fn size(&self) -> f64 {
        self.terms.iter().map(|term| term.abs()).sum()
    }

    pub fn error(&self) -> f64 {
        self.terms[TERMS - 2].abs() + self.terms[TERMS - 1].abs()
    }
}
