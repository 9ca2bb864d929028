//! Transfer functions as plain values.

use halfarrow_symbolic::Notation;

use super::factors::Product;
use super::quotient::Quotient;
use super::{TransferFunction, TransferMatrix};
use crate::printing::Writer;
use crate::records::{self, Factor, Factors, Figure, Hidden, Pade, PolesAndZeros, Rational, pairs};

impl TransferFunction {
    pub fn record(&self, notation: Notation) -> records::TransferFunction {
        let writer = &mut self.page.exact_writer(notation);
        let [output, input] = self.names().map(String::clone);
        let figures = self.figures.iter().map(|figure| {
            (figure.kind.words()[1].into(), Figure { expression: writer.print(figure.expr), value: figure.value })
        });
        let symbolic = figures.collect();
        let hidden = self.hidden.iter().map(|hidden| Hidden {
            count: hidden.count,
            from: hidden.from,
            states: hidden.states.clone(),
            factors: hidden.factors.as_ref().map(|product| factors(writer, product)),
        });
        let hidden = hidden.collect();
        let sensitivities = self.sensitivities.iter().map(|(name, ratio)| (name.clone(), rational(writer, ratio)));
        let pade = || Pade { order: self.pade_order, delays: self.approximated.clone() };
        records::TransferFunction {
            input,
            output,
            sensitivities: sensitivities.collect(),
            function: rational(writer, &self.function),
            definitions: writer.all_definitions(),
            pade: self.is_approximate().then(pade),
            operating_point: writer.point_record(),
            symbolic,
            hidden_modes: self.hidden_modes,
            hidden,
            routh: self.routh.as_ref().map(|routh| routh.record(writer)),
            numeric: self.numeric.as_ref().map(|numeric| PolesAndZeros {
                poles: pairs(&numeric.poles),
                zeros: pairs(&numeric.zeros),
                dc_gain: numeric.dc_gain,
            }),
        }
    }
}

impl TransferMatrix {
    pub fn record(&self, notation: Notation) -> records::TransferMatrix {
        let matrix = self.rows.iter().map(|row| row.iter().map(|entry| entry.record(notation)).collect()).collect();
        records::TransferMatrix { inputs: self.inputs.clone(), outputs: self.outputs.clone(), matrix }
    }
}

fn rational(writer: &mut Writer, quotient: &Quotient) -> Rational {
    Rational {
        numerator: writer.highest_first(&quotient.ratio.numerator),
        denominator: writer.highest_first(&quotient.ratio.denominator),
        delay: quotient.delay.map(|time| writer.print(time)),
        factors: quotient.factors.as_ref().map(|factored| Factors {
            gain: writer.print(factored.gain),
            numerator: factors(writer, &factored.sides[0]),
            denominator: factors(writer, &factored.sides[1]),
        }),
    }
}

fn factors(writer: &mut Writer, product: &Product) -> Vec<Factor> {
    product.iter().map(|(factor, power)| Factor { coefficients: writer.highest_first(factor), power: *power }).collect()
}
