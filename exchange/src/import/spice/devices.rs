//! Which device a card is, and couplings.

use halfarrow_model::diagnostic::{Code, excerpt};

use super::arguments::Arguments;
use super::circuit::{Circuit, Coupling};
use super::scope::At;
use super::{Dialect, Fault};

impl<'a> Circuit<'a> {
    pub fn add_device(&mut self, at @ At { card, .. }: At<'a>) -> Result<(), Fault> {
        let is_lcapy = self.deck.dialect == Dialect::Lcapy;
        // Lcapy numbers the parts that have no name of their own.
        let is_nameless = is_lcapy
            && (card.words[0].len() == 1 || card.words[0].ends_with('?') || card.words[0].starts_with(['W', 'O']));
        if !self.devices.insert(self.device_key(at)) && !is_nameless {
            return Err(card.error(Code::DuplicateName, "another device has this name"));
        }
        let is_inner = |word: &&String| word.starts_with(['x', 'X']) && word.contains(':');
        if let Some(node) = card.words[1..].iter().find(is_inner).filter(|_| self.deck.dialect == Dialect::Ngspice) {
            let cause = format!(
                "`{}` is a node inside an instance to LTspice, and a node of its own to ngspice",
                excerpt(node)
            );
            return Err(card.error(Code::Syntax, &cause).with_hint("write a `.` for the `:`").into());
        }
        let mut arguments = Arguments::new(at, 1);
        let refuse = |what| {
            Err(card
                .unsupported(what)
                .with_hint("the devices are R, L, C, K, V, I, E, F, G, H, B, D, S, W, T, Q, J, A and X")
                .into())
        };
        match card.keyword().chars().next().unwrap_or_default() {
            _ if is_lcapy => self.add_lcapy_part(&mut arguments)?,
            'x' => return self.add_instance(at),
            letter @ ('r' | 'l' | 'c') => self.add_passive(letter, &mut arguments)?,
            'k' => self.add_coupling(&mut arguments)?,
            letter @ ('v' | 'i') => self.add_source(letter, &mut arguments)?,
            letter @ ('e' | 'f' | 'g' | 'h' | 'b') => self.add_controlled(letter, &mut arguments)?,
            'd' => self.add_diode(&mut arguments)?,
            letter @ ('s' | 'w') => self.add_switch(letter, &mut arguments)?,
            letter @ ('q' | 'j') => self.add_transistor(letter, &mut arguments)?,
            'm' => self.add_mosfet(&mut arguments)?,
            'z' => return refuse("a MESFET"),
            letter @ ('t' | 'o') => self.add_line(letter, &mut arguments)?,
            'a' if !self.deck.is_surely_ltspice() => self.add_code_model(&mut arguments)?,
            'y' | 'p' => return refuse("a transmission line with losses or with several conductors"),
            _ => return refuse("a device of this kind"),
        }
        arguments.finish()
    }

    pub fn add_coupling(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        at.card.word(2, "two inductors")?;
        let word =
            arguments.take("k").or_else(|| if arguments.words.len() > 2 { arguments.words.pop_back() } else { None });
        let factor = match word.map(|word| self.constant(word, at)).transpose()? {
            Some(term) if term.value.is_some_and(|value| value.abs() > 1.0) => {
                return Err(at.card.error(Code::OutOfRange, "a coupling lies between −1 and 1"));
            }
            // With no leakage there is one store fewer.
            Some(term) if self.rely_on(&term, 1.0) => 1.0.into(),
            Some(term) if self.rely_on(&term, -1.0) => (-1.0).into(),
            term => self.device_parameter(at, "", term),
        };
        let inductors = arguments.words.drain(..).map(|name| self.key(name, at.scope)).collect();
        self.couplings.push(Coupling { card: at.card, inductors, factor });
        Ok(())
    }
}
