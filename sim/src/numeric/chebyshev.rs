//! A function on an interval, as a short series of Chebyshev polynomials.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// Two more terms than the solvers' interpolants need, so that the last two estimate the truncation error.
pub const TERMS: usize = 8;

/// The Chebyshev polynomials at the Chebyshev nodes, indexed by term and then by node.
static COSINES: LazyLock<[[f64; TERMS]; TERMS]> = LazyLock::new(|| {
    std::array::from_fn(|term| {
        std::array::from_fn(|node| (PI * term as f64 * (node as f64 + 0.5) / TERMS as f64).cos())
    })
});

/// The mean over the interval of the product of two Chebyshev polynomials.
static MEAN_PRODUCTS: LazyLock<[[f64; TERMS]; TERMS]> = LazyLock::new(|| {
    std::array::from_fn(|a| std::array::from_fn(|b| mean_of_term(a + b).midpoint(mean_of_term(a.abs_diff(b)))))
});

fn mean_of_term(term: usize) -> f64 {
    if term.is_multiple_of(2) { 1.0 / (1.0 - (term * term) as f64) } else { 0.0 }
}

#[derive(Clone, Copy)]
pub struct ChebyshevPiece {
    pub from: f64,
    pub to: f64,
    terms: [f64; TERMS],
}

impl ChebyshevPiece {
    pub fn constant(from: f64, to: f64, value: f64) -> Self {
        Self { from, to, terms: std::array::from_fn(|term| if term == 0 { value } else { 0.0 }) }
    }

    /// The Chebyshev nodes, at which the function must be sampled. They exclude the ends, where it may jump.
    pub fn nodes(from: f64, to: f64) -> [f64; TERMS] {
        COSINES[1].map(|along| from + 0.5 * (1.0 + along) * (to - from))
    }

    /// The polynomial through `values` at the nodes.
    pub fn through(from: f64, to: f64, values: [f64; TERMS]) -> Self {
        // Subtracting the first value keeps a constant function exact.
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

    pub fn integral(&self) -> f64 {
        (self.to - self.from) * (0..TERMS).map(|term| self.terms[term] * mean_of_term(term)).sum::<f64>()
    }

    pub fn integral_of_square(&self) -> f64 {
        let with = |one: usize| (0..TERMS).map(|other| self.terms[other] * MEAN_PRODUCTS[one][other]).sum::<f64>();
        (self.to - self.from) * (0..TERMS).map(|one| self.terms[one] * with(one)).sum::<f64>()
    }

    /// The ends, and the turning points between them, in order.
    pub fn monotone_stretches(&self) -> impl DoubleEndedIterator<Item = f64> + use<> {
        std::iter::once(self.from).chain(self.rate().zeros(TERMS - 2)).chain([self.to])
    }

    /// The sign changes of a series of at most this degree. There is at most one between two zeros of its derivative.
    fn zeros(&self, degree: usize) -> Vec<f64> {
        /// Few are needed, since the error in an extreme value is the square of the error in its position.
        const HALVINGS: usize = 20;
        if degree == 0 || 2.0 * self.terms[0].abs() >= self.size() {
            return vec![];
        }
        // Differentiate on the unit interval, so that the derivatives of a very short piece do not overflow.
        let turns = Self { from: 0.0, to: 1.0, ..*self }.rate();
        let turns = Self { from: self.from, to: self.to, ..turns }.zeros(degree - 1);
        let ends = Vec::from_iter(std::iter::once(self.from).chain(turns).chain([self.to]));
        let crossing = |pair: &[f64]| {
            let [before, after] = [pair[0], pair[1]].map(|time| self.value(time) > 0.0);
            (before != after).then(|| self.halve([pair[0], pair[1]], HALVINGS, |value| (value > 0.0) == after))
        };
        ends.windows(2).filter_map(crossing).collect()
    }

    /// Bisects for the time at which `test` of the value turns true, between a time where it fails and one where it
    /// holds.
    pub fn bisect(&self, fails: f64, holds: f64, test: impl Fn(f64) -> bool) -> f64 {
        self.halve([fails, holds], 48, test)
    }

    fn halve(&self, [mut fails, mut holds]: [f64; 2], count: usize, test: impl Fn(f64) -> bool) -> f64 {
        for _ in 0..count {
            let middle = fails.midpoint(holds);
            *(if test(self.value(middle)) { &mut holds } else { &mut fails }) = middle;
        }
        holds
    }

    /// A lower and an upper bound on the values.
    pub fn bounds(&self) -> [f64; 2] {
        let swing: f64 = self.terms[1..].iter().map(|term| term.abs()).sum();
        [self.terms[0] - swing, self.terms[0] + swing]
    }

    /// An upper bound on the magnitude of the values.
    pub fn size(&self) -> f64 {
        self.terms.iter().map(|term| term.abs()).sum()
    }

    /// An estimate of the truncation error.
    pub fn error(&self) -> f64 {
        self.terms[TERMS - 2].abs() + self.terms[TERMS - 1].abs()
    }
}
