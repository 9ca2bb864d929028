//! Long division and Euclid's algorithm, for polynomials in one variable over any field. Coefficients go from the lowest
//! power up, and the last is not zero.

/// The arithmetic of the coefficients. It is a value of its own, since expressions need their arena.
pub(crate) trait Field<T: Clone> {
    fn reciprocal(&mut self, value: &T) -> T;
    fn times(&mut self, a: &T, b: &T) -> T;
    /// `from − a·b`.
    fn less_product(&mut self, from: &T, a: &T, b: &T) -> T;
    /// Drops the leading coefficients that are zero.
    fn trim(&mut self, coefficients: &mut Vec<T>);

    /// The quotient and the remainder. The divisor is not zero.
    fn divide(&mut self, dividend: &[T], divisor: &[T]) -> (Vec<T>, Vec<T>) {
        let (leading, lower) = divisor.split_last().expect("the divisor is not zero");
        let mut quotient = Vec::new();
        let mut remainder = dividend.to_vec();
        let mut inverse = None;
        while remainder.len() > lower.len()
            && let Some(highest) = remainder.pop()
        {
            let inverse = inverse.get_or_insert_with(|| self.reciprocal(leading));
            let factor = self.times(&highest, inverse);
            let shift = remainder.len() - lower.len();
            for (entry, other) in remainder[shift..].iter_mut().zip(lower) {
                *entry = self.less_product(entry, &factor, other);
            }
            quotient.push(factor);
        }
        quotient.reverse();
        self.trim(&mut quotient);
        self.trim(&mut remainder);
        (quotient, remainder)
    }

    /// The greatest common divisor, up to a constant factor.
    fn gcd(&mut self, a: &[T], b: &[T]) -> Vec<T> {
        let mut common = a.to_vec();
        let mut next = b.to_vec();
        while !next.is_empty() {
            let remainder = self.divide(&common, &next).1;
            common = std::mem::replace(&mut next, remainder);
        }
        common
    }
}
