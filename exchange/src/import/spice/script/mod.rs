//! ngspice's `.control` scripts. A script is followed up to its first transient run, or else its first analysis, and the
//! model is the circuit as it then stands.
//!
//! No analysis is run, so some values are unknown. Where one steers the script, every way is followed, and none may change
//! the circuit.

mod alter;
mod variables;

use halfarrow_model::diagnostic::Code;

use self::variables::Variables;
use super::cards::Card;
use super::circuit::Circuit;
use super::commands::ANALYSES;
use super::deck::{Body, Deck};
use super::scope::TOP;
use super::{DEEPEST, Dialect, Fault, is_among};

/// These only show or store results, advise the solver, or load devices that are refused on their own lines.
const PASSED_OVER: &str = "echo print plot gnuplot asciiplot hardcopy save write wrdata fourier setscale settype display show \
    showmod listing rusage version define undefine delete cd shell setseed stop trace status help iplot remzerovec optran inventory \
    osdi pre_osdi codemodel pre_codemodel pre_set";
const BLOCKS: &str = "if while dowhile repeat foreach";
/// The variables that are options of the circuit too.
const OPTIONS: &str = "temp tnom gmin rshunt";
const MAX_COMMANDS: usize = 100_000;

/// The circuit's cards, and the script's.
pub fn separate(cards: Vec<Card>, dialect: Dialect) -> (Vec<Card>, Vec<Card>) {
    let mut circuit = Vec::new();
    let mut script = Vec::new();
    let mut is_script = false;
    for card in cards {
        match &*card.keyword() {
            keyword @ (".control" | ".endc") => is_script = keyword == ".control",
            "*#" if dialect == Dialect::Ngspice => script.push(card.with_text(card.rest())),
            "*#" => {}
            _ if is_script => script.push(card),
            _ => circuit.push(card),
        }
    }
    (circuit, script)
}

/// Leaves the deck as the script has it at its run, with that run as a command.
pub fn follow(deck: &mut Deck, cards: &[Card]) -> Result<(), Fault> {
    if cards.is_empty() {
        return Ok(());
    }
    let run_is_transient = deck.body.cards.iter().any(|card| card.keyword() == ".tran");
    let is_transient = |card: &Card| card.keyword() == "tran" || (run_is_transient && card.keyword() == "run");
    let mut script = Script {
        source: deck.body.clone(),
        deck,
        variables: Variables::default(),
        has_transient: cards.iter().any(is_transient),
        run_is_transient,
        is_sure: true,
        commands_run: 0,
    };
    script.read_constants()?;
    script.run(cards, 0).map(|_| ())
}

struct Script<'a> {
    deck: &'a mut Deck,
    /// What `reset` loads again.
    source: Body,
    variables: Variables,
    has_transient: bool,
    run_is_transient: bool,
    /// Whether ngspice is known to come to the command at hand.
    is_sure: bool,
    commands_run: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Finished,
}

/// The cards from an `if` or a loop to its `end`.
struct Block<'a> {
    head: &'a Card,
    body: &'a [Card],
    /// What follows `else`.
    otherwise: &'a [Card],
}

impl<'a> Block<'a> {
    /// With the cards after it.
    fn read(head: &'a Card, cards: &'a [Card]) -> Result<(Self, &'a [Card]), Fault> {
        let mut open = 0;
        let mut middle = None;
        for (place, card) in cards.iter().enumerate() {
            match &*card.keyword() {
                "else" if open == 0 => middle = Some(place),
                "end" if open == 0 => {
                    let otherwise = middle.map_or(&[][..], |middle| &cards[middle + 1..place]);
                    return Ok((
                        Self { head, body: &cards[..middle.unwrap_or(place)], otherwise },
                        &cards[place + 1..],
                    ));
                }
                "end" => open -= 1,
                keyword => open += usize::from(is_among(BLOCKS, keyword)),
            }
        }
        Err(head.error(Code::Syntax, "this has no `end`"))
    }
}

impl Script<'_> {
    fn run(&mut self, mut cards: &[Card], depth: usize) -> Result<Flow, Fault> {
        while let [card, rest @ ..] = cards {
            cards = rest;
            self.count(card, 1)?;
            let flow = if is_among(BLOCKS, &card.keyword()) {
                if depth >= DEEPEST {
                    return Err(card.error(Code::Limit, "it lies over 32 deep"));
                }
                let block;
                (block, cards) = Block::read(card, rest)?;
                if card.keyword() == "if" { self.branch(&block, depth + 1)? } else { self.repeat(&block, depth + 1)? }
            } else {
                self.obey(card)?
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn count(&mut self, card: &Card, commands: usize) -> Result<(), Fault> {
        self.commands_run += commands;
        if self.commands_run > MAX_COMMANDS {
            return Err(card.error(Code::Limit, "the script takes over 100,000 steps before its run"));
        }
        Ok(())
    }

    /// The value of all that follows the card's first word.
    fn value(&self, card: &Card) -> Option<f64> {
        self.variables.evaluate(&self.variables.substitute(card.rest())?).filter(|_| self.is_sure)
    }

    fn branch(&mut self, block: &Block, depth: usize) -> Result<Flow, Fault> {
        if let Some(condition) = self.value(block.head) {
            return self.run(if condition != 0.0 { block.body } else { block.otherwise }, depth);
        }
        let was_sure = std::mem::replace(&mut self.is_sure, false);
        for cards in [block.body, block.otherwise] {
            if self.run(cards, depth)? == Flow::Finished {
                return Ok(Flow::Finished);
            }
        }
        let may_jump = block.body.iter().chain(block.otherwise).any(|card| is_among("break continue", &card.keyword()));
        self.is_sure = was_sure && !may_jump;
        Ok(Flow::Next)
    }

    fn repeat(&mut self, block: &Block, depth: usize) -> Result<Flow, Fault> {
        let Block { head, body, .. } = *block;
        let keyword = head.keyword();
        let was_sure = self.is_sure;
        let words =
            self.variables.substitute(head.rest()).map(|text| head.rewritten(format!("{keyword} {text}")).words);
        let turns = if head.rest().is_empty() { Some(f64::INFINITY) } else { self.value(head) };
        for turn in 0.. {
            self.count(head, 1)?;
            let goes_on = match &*keyword {
                "foreach" => {
                    let word = words.as_ref().filter(|_| self.is_sure).map(|words| words.get(turn + 2));
                    if word != Some(None) {
                        self.variables.set(head.word(1, "a variable")?, word.flatten().map(String::as_str));
                    }
                    word.map(|word| word.is_some())
                }
                "repeat" => turns.map(|turns| (turn as f64) < turns.floor()),
                "dowhile" if turn == 0 => Some(true),
                _ => self.value(head).map(|condition| condition != 0.0),
            };
            self.is_sure &= goes_on.is_some();
            if self.is_sure && goes_on == Some(false) {
                break;
            }
            // One turn in doubt comes to every command, and so stands for any number of them.
            let is_last = !self.is_sure;
            match self.run(body, depth)? {
                Flow::Finished => return Ok(Flow::Finished),
                Flow::Break if self.is_sure => break,
                _ if is_last => break,
                _ => {}
            }
        }
        self.is_sure = was_sure;
        Ok(Flow::Next)
    }

    fn obey(&mut self, card: &Card) -> Result<Flow, Fault> {
        match &*card.keyword() {
            "break" | "continue" if card.words.len() > 1 => return Err(card.unsupported("a jump out of several loops")),
            "break" | "continue" | "quit" | "exit" if !self.is_sure => {}
            "break" => return Ok(Flow::Break),
            "continue" => return Ok(Flow::Continue),
            "quit" | "exit" => return Ok(Flow::Finished),
            "tran" => {
                let text = self.variables.substitute(&card.text).ok_or_else(|| unknown_value(card))?;
                self.deck.body.cards.insert(0, card.rewritten(format!(".{text}")));
                return Ok(Flow::Finished);
            }
            keyword if keyword == "run" || is_among(ANALYSES, keyword) => {
                if !self.has_transient || (keyword == "run" && self.run_is_transient) {
                    self.deck.body.cards.extend((keyword != "run").then(|| card.rewritten(".op".into())));
                    return Ok(Flow::Finished);
                }
                self.variables.change_plot();
            }
            "alter" | "altermod" => {
                let text = self.change(card)?;
                self.count(card, self.deck.body.cards.len() / 100)?;
                alter::device_or_model(&mut self.deck.body, card, &text, &self.variables)?;
            }
            "alterparam" => {
                let text = self.change(card)?;
                alter::parameter(&mut self.source, &card.rewritten(format!("alterparam {text}")))?;
            }
            "option" | "options" => {
                let text = self.change(card)?;
                self.deck.body.cards.push(card.rewritten(format!(".options {text}")));
            }
            "reset" | "mc_source" => {
                if self.deck.body != self.source {
                    self.change(card)?;
                }
                self.count(card, self.source.cards.len())?;
                self.deck.body = self.source.clone();
                self.read_constants()?;
            }
            "set" | "setcs" if card.keyed.iter().any(|pair| is_among(OPTIONS, &pair.0)) => {
                let settings = card.rewritten(format!("set {}", self.change(card)?));
                let options = settings.keyed.iter().filter(|pair| is_among(OPTIONS, &pair.0));
                self.deck
                    .body
                    .cards
                    .extend(options.map(|(key, value)| card.rewritten(format!(".options {key}={value}"))));
                self.variables.obey(card, true);
            }
            "unset" if card.words.iter().any(|word| is_among(OPTIONS, word)) => {
                return Err(card.unsupported("unsetting an option of the circuit"));
            }
            // ngspice goes on past an `end` too many.
            keyword if keyword == "end" || is_among(PASSED_OVER, keyword) => {}
            _ if self.variables.obey(card, self.is_sure) => {}
            _ => return Err(card.unsupported("a script with this command before its run")),
        }
        Ok(Flow::Next)
    }

    /// What follows the first word of a command that changes the circuit, with its variables put in.
    fn change(&self, card: &Card) -> Result<String, Fault> {
        if !self.is_sure {
            return Err(card.unsupported("a change that hangs on a result, a random number or an unknown variable"));
        }
        self.variables.substitute(card.rest()).ok_or_else(|| unknown_value(card))
    }

    /// Those that `.csparam` gives to the script.
    fn read_constants(&mut self) -> Result<(), Fault> {
        let mut warnings = Vec::new();
        let mut circuit = Circuit::empty(self.deck, &mut warnings);
        for at in circuit.read_definitions(TOP)?.into_iter().filter(|at| at.card.keyword() == ".csparam") {
            for (name, formula) in &at.card.keyed {
                let value = circuit.constant(formula, at).ok().and_then(|term| term.value);
                self.variables.define_constant(name, value);
            }
        }
        Ok(())
    }
}

fn unknown_value(card: &Card) -> Fault {
    card.unsupported("a value that hangs on a result, a random number or an unknown variable")
}
