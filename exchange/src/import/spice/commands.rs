//! The cards that begin with a dot.

use std::collections::HashSet;

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{Code, excerpt};

use super::arguments::Arguments;
use super::cards::Card;
use super::circuit::{Circuit, GROUND, element};
use super::scope::At;
use super::term::Term;
use super::{Fault, is_among};

pub const ANALYSES: &str = "op ac dc tf noise pz sens disto sp pss hb lin";
/// Requests for output, and marks for other programs.
const PASSED_OVER: &str = ".four .fourier .fft .net .print .plot .probe .save .meas .measure \
    .wave .watch .width .backanno .title .csparam .savebias .protect .unprotect .prot .unprot";

/// Options for the solver and for what is printed, and the sizes of transistors.
const PASSED_OVER_OPTIONS: &str = "abstol reltol vntol chgtol trtol pivrel pivtol itl1 itl2 itl3 itl4 itl5 itl6 method maxord xmu \
    gminsteps srcsteps noopiter noopac maxstep minbreak trap trapezoidal gear klu sparse interp keepopinfo convlimit convstep convabsstep \
    stepgmin acct noacct list nolist node nomod nopage noecho noinit norefvalue opts post probe brief ingold numdgt measdgt plotwinsize \
    plotreltol plotvntol plotabstol savecurrents filetype width limpts limtim lvlcod lvltim cptime warn maxwarns seed seedinfo \
    autostop trans fastaccess debuglevel defl defw defad defas scale topologycheck \
    xtrtol noopalter maxopalter maxevtiter autopartial gminfactor oldlimit indverbosity bypass trytocompact copynodesets \
    nodedamping absdv reldv epsmin";

/// The first words of Xyce's options for its solvers and its output.
const PASSED_OVER_PACKAGES: &str = "timeint nonlin linsol output measure sensitivity diagnostic fft hbint restart";

pub struct Settings<'a> {
    pub transient: Option<Transient<'a>>,
    /// Whether an analysis about the operating point is asked for.
    pub has_other_analysis: bool,
    /// In °C: that of the run, and that at which the models were measured.
    pub temperature: Term,
    pub nominal_temperature: Term,
    /// Across every junction.
    pub least_conductance: Term,
    /// From every node to the ground.
    shunts: Vec<(Kind, Term)>,
    pub globals: HashSet<String>,
    /// From `.ic`: the nodes' voltages, and the currents of inductors by their keys.
    pub voltages: Vec<(usize, Term)>,
    pub currents: Vec<(String, Term, &'a Card)>,
    /// From `.nodeset`.
    pub guesses: Vec<(usize, Term)>,
    /// The last of those two commands.
    pub start_card: Option<&'a Card>,
}

pub struct Transient<'a> {
    pub card: &'a Card,
    pub step: Option<Term>,
    pub stop: Term,
    /// Whether the run starts from the given values, and not from the operating point.
    pub is_from_given: bool,
    /// LTspice's `startup`.
    pub ramps_sources: bool,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            transient: None,
            has_other_analysis: false,
            temperature: 27.0.into(),
            nominal_temperature: 27.0.into(),
            least_conductance: 1e-12.into(),
            shunts: vec![],
            globals: HashSet::new(),
            voltages: vec![],
            currents: vec![],
            guesses: vec![],
            start_card: None,
        }
    }
}

impl<'a> Circuit<'a> {
    /// Notes a scope's definitions, and returns those of its other cards that no `.if` leaves out.
    pub fn read_definitions(&mut self, scope: usize) -> Result<Vec<At<'a>>, Fault> {
        let mut others = Vec::new();
        let mut depth = 0;
        // A condition may read a parameter that is given below it.
        for card in &self.scopes[scope].body.cards {
            depth += i32::from(card.keyword() == ".if") - i32::from(card.keyword() == ".endif");
            if depth > 0 || !self.define(At { card, scope })? {
                others.push(At { card, scope });
            }
        }
        // For each open `.if`: its card, whether the lines count, and whether a branch has been taken.
        let mut open = Vec::<(&Card, bool, bool)>::new();
        let mut kept = Vec::new();
        for at in others {
            let keyword = at.card.keyword();
            let is_live = open.last().is_none_or(|branch| branch.1);
            if !is_among(".if .elseif .else .endif", &keyword) {
                if is_live && !self.define(at)? {
                    kept.push(at);
                }
                continue;
            }
            let is_done = match &*keyword {
                ".if" => !is_live,
                _ => open.pop().ok_or_else(|| at.card.error(Code::Syntax, "no `.if` is open"))?.2,
            };
            if keyword != ".endif" {
                let is_taken = !is_done && (keyword == ".else" || self.holds(at)?);
                open.push((at.card, is_taken, is_done || is_taken));
            }
        }
        open.pop().map_or(Ok(kept), |branch| Err(branch.0.error(Code::Syntax, "this has no `.endif`")))
    }

    fn holds(&mut self, at: At<'a>) -> Result<bool, Fault> {
        let condition = self.constant(at.card.rest(), at)?;
        let value = condition.value.ok_or_else(|| at.card.error(Code::MissingValue, "its condition has no value"))?;
        Ok(self.rely_on(&condition, value) && value != 0.0)
    }

    pub fn read_command(&mut self, at: At<'a>) -> Result<(), Fault> {
        let mut arguments = Arguments::new(at, 1);
        match &*at.card.keyword() {
            ".tran" if self.settings.transient.is_none() => self.read_transient(&mut arguments)?,
            // The model has one stop time and one start, which are those of the first.
            ".tran" => return Ok(()),
            ".global" => self.settings.globals.extend(arguments.words.drain(..).map(str::to_lowercase)),
            ".temp" => {
                let text = at.card.rest().trim_start_matches('=');
                if arguments.words.len() > 1 {
                    return Err(several_runs(at.card));
                }
                self.settings.temperature = self.constant(text, at)?;
                return Ok(());
            }
            ".option" | ".options" | ".opt" => self.read_options(&mut arguments)?,
            ".step" => return Err(several_runs(at.card)),
            keyword if is_among(ANALYSES, &keyword[1..]) => {
                self.settings.has_other_analysis = true;
                return Ok(());
            }
            keyword if is_among(PASSED_OVER, keyword) => return Ok(()),
            _ => return Err(at.card.unsupported("this command")),
        }
        arguments.finish()
    }

    fn read_options(&mut self, options: &mut Arguments<'a>) -> Result<(), Fault> {
        if options
            .words
            .front()
            .is_some_and(|word| word.split('-').next().is_some_and(|package| is_among(PASSED_OVER_PACKAGES, package)))
        {
            options.words.clear();
            options.keyed.clear();
        }
        options.flag("device");
        self.settings.temperature = self.take_or(options, "temp", self.settings.temperature.clone())?;
        self.settings.nominal_temperature = self.take_or(options, "tnom", self.settings.nominal_temperature.clone())?;
        self.settings.least_conductance = self.take_or(options, "gmin", self.settings.least_conductance.clone())?;
        let resistance = self.take_nonzero(options, "rshunt")?.map(|value| (Kind::R, value));
        let conductance = self.take_nonzero(options, "gshunt")?.map(|value| (Kind::R, 1.0 / value));
        let capacitance = self.take_nonzero(options, "cshunt")?.map(|value| (Kind::C, value));
        self.settings.shunts.extend([resistance, conductance, capacitance].into_iter().flatten());
        options.take(PASSED_OVER_OPTIONS);
        options.flag(PASSED_OVER_OPTIONS);
        Ok(())
    }

    pub fn add_shunts(&mut self) {
        for (kind, value) in std::mem::take(&mut self.settings.shunts) {
            for node in 1..self.nodes.len() {
                if self.nodes[node].terminal.is_none() {
                    let wish = format!("shunt_{}", self.nodes[node].name);
                    self.add_branch(&wish, String::new(), [node, GROUND], element(kind, Some(&value)));
                }
            }
        }
    }

    /// The times after the stop time are the first row to keep, and the longest step.
    fn read_transient(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let card = arguments.at.card;
        let is_from_given = arguments.flag("uic skipbp");
        let ramps_sources = arguments.flag("startup");
        arguments.flag("steady nodiscard");
        let first = self.next(arguments)?.ok_or_else(|| card.error(Code::Syntax, "`.tran` lacks a stop time"))?;
        // LTspice lets the stop time stand alone.
        let (step, stop) = match self.next(arguments)? {
            Some(stop) => (Some(first).filter(|step| step.value != Some(0.0)), stop),
            None => (None, first),
        };
        for _ in 0..2 {
            self.next(arguments)?;
        }
        self.settings.transient = Some(Transient { card, step, stop, is_from_given, ramps_sources });
        Ok(())
    }

    /// `.ic` and `.nodeset`, whose words come in threes: `v`, a node and its value, or for LTspice `i` and an inductor.
    pub fn read_starts(&mut self, at @ At { card, scope }: At<'a>) -> Result<(), Fault> {
        let is_guess = card.keyword() == ".nodeset";
        let malformed = || card.error(Code::Syntax, &format!("write `{} V(node)=value`", excerpt(&card.words[0])));
        if !card.keyed.is_empty() {
            return Err(malformed());
        }
        for words in card.words[1..].chunks(3) {
            let [kind, name, value] = words else { return Err(malformed()) };
            let value = self.constant(value, at)?;
            match &*kind.to_lowercase() {
                "v" => {
                    let node = self.read_node(name, at);
                    if is_guess { &mut self.settings.guesses } else { &mut self.settings.voltages }.push((node, value));
                }
                "i" if !is_guess => self.settings.currents.push((self.key(name, scope), value, card)),
                _ => return Err(malformed()),
            }
        }
        self.settings.start_card = Some(card);
        Ok(())
    }
}

fn several_runs(card: &Card) -> Fault {
    let hint = "give one value, and make the runs with `halfarrow sweep`";
    card.error(Code::Unsupported, "this asks for several circuits, and a model is one").with_hint(hint).into()
}
