//! From the text of an expression to a [`Formula`].

use std::borrow::Cow;
use std::ops::Range;

use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::names::{is_own_variable, within};
use halfarrow_model::text::{Edit, Text};
use halfarrow_model::units::{Quantity, TOO_MANY_DIGITS, quantity};
use halfarrow_model::{Memory, Value};
use halfarrow_symbolic::{Atom, ParseError, ParseErrorKind, Tree, function_names};

use super::build::{Builder, Owner};
use super::parsed::Parsed;
use super::site::Site;
use super::variables::split_member;
use super::*;

/// What an expression may read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// Parameters.
    Constant,
    /// Parameters and time.
    Waveform,
    /// Parameters and `s`.
    Transfer,
    /// Parameters and `z`.
    Sampled,
    Anything,
    /// Anything, and the element's own variables by their bare names.
    Law(ElementId),
}

/// Why a name has no term. `None` is a fault that is reported elsewhere.
type Unresolved = Option<(String, Text)>;

impl Builder<'_> {
    /// `None` means that there is an error among the diagnostics.
    pub(super) fn formula(&mut self, text: &str, site: Site, scope: Scope) -> Option<Formula> {
        let fault = match &*self.parsed.expression(text) {
            Parsed::Quantity(quantity) => return Some(Tree::Leaf(Term::Quantity(quantity.clone()))),
            Parsed::Expression(tree) => return self.resolve(tree, site, scope),
            Parsed::FaultyUnit(cause) => unit_error(cause, site).in_text(0..text.len()),
            Parsed::Faulty(error) => parse_error(error, text, site),
        };
        self.report(fault);
        None
    }

    /// The full names that an expression reads, with their bytes. `None` if it has a fault, which is not reported here.
    pub(super) fn names_read(&mut self, text: &str, site: Site) -> Option<Vec<(String, Range<usize>)>> {
        let parsed = self.parsed.expression(text);
        Some(parsed.names()?.map(|(name, span)| (self.full_name(name, site).into_owned(), span)).collect())
    }

    fn full_name<'n>(&self, name: &'n str, site: Site) -> Cow<'n, str> {
        match self.expansion.zip(site.slot()) {
            Some((expansion, _)) if let Some(key) = site.block_key() => {
                expansion.key_namespace(site.name, key).full_name(name)
            }
            Some((expansion, slot)) => expansion.namespace(site.name, slot).full_name(name),
            None => name.into(),
        }
    }

    pub(super) fn optional(&mut self, value: Option<&Value>, site: Site, scope: Scope) -> Option<Formula> {
        self.formula(value?.text(), site, scope)
    }

    pub(super) fn equation(&mut self, text: &str, site: Site, element: ElementId) -> Option<[Formula; 2]> {
        let parsed = self.parsed.equation(text);
        let sides = Result::as_ref(&parsed).map_err(|error| self.report(parse_error(error, text, site))).ok()?;
        let [left, right] = sides.each_ref().map(|side| self.resolve(side, site, Scope::Law(element)));
        Some([left?, right?])
    }

    /// Goes on past a fault, so that each unknown name is reported.
    fn resolve(&mut self, tree: &Tree<Atom>, site: Site, scope: Scope) -> Option<Formula> {
        Some(match tree {
            Tree::Leaf(atom) => Tree::Leaf(self.atom(atom, site, scope)?),
            Tree::Sum(terms) => Tree::Sum(self.resolve_all(terms, site, scope)?),
            Tree::Product(factors) => Tree::Product(self.resolve_all(factors, site, scope)?),
            Tree::Call(function, arguments) => Tree::Call(*function, self.resolve_all(arguments, site, scope)?),
            Tree::Power(pair) => Tree::Power(self.resolve_all(&pair[..], site, scope)?.try_into().ok()?),
            Tree::Negate(inner) => Tree::Negate(self.resolve_boxed(inner, site, scope)?),
            Tree::Reciprocal(inner) => Tree::Reciprocal(self.resolve_boxed(inner, site, scope)?),
            Tree::Rate(_) if matches!(scope, Scope::Constant | Scope::Transfer | Scope::Sampled) => {
                return self.misplaced_rate(site);
            }
            Tree::Rate(inner) => Tree::Rate(self.resolve_boxed(inner, site, scope)?),
        })
    }

    fn resolve_boxed(&mut self, tree: &Tree<Atom>, site: Site, scope: Scope) -> Option<Box<Formula>> {
        self.resolve(tree, site, scope).map(Box::new)
    }

    fn resolve_all(&mut self, trees: &[Tree<Atom>], site: Site, scope: Scope) -> Option<Vec<Formula>> {
        let count = trees.len();
        let mut formulas = Vec::with_capacity(count);
        for tree in trees {
            formulas.extend(self.resolve(tree, site, scope));
        }
        (formulas.len() == count).then_some(formulas)
    }

    fn misplaced_rate(&mut self, site: Site) -> Option<Formula> {
        let diagnostic = site.error_within(Code::Syntax, "`der` has no meaning, since nothing here changes with time");
        self.report(diagnostic.with_hint("take the rate in a signal, or in an element's value"));
        None
    }

    fn atom(&mut self, atom: &Atom, site: Site, scope: Scope) -> Option<Term> {
        match atom {
            Atom::Number { value, unit: None, .. } => {
                Some(Term::Quantity(Quantity { value: value.clone(), pi_power: 0, unit: None }))
            }
            Atom::Number { value, unit: Some(unit), span } => quantity(value.clone(), unit)
                .map(Term::Quantity)
                .map_err(|cause| self.report(unit_error(&cause, site).in_text(span.clone())))
                .ok(),
            Atom::Name { name, .. } if scope == Scope::Sampled && name == "z" => Some(Term::Laplace),
            Atom::Name { name, span } => self.name(&self.full_name(name, site), span.clone(), site, scope),
        }
    }

    fn name(&mut self, name: &str, span: Range<usize>, site: Site, scope: Scope) -> Option<Term> {
        let term = self.look_up(name, site, scope).and_then(|term| self.admit(term, name, scope));
        let (cause, hint) = match term {
            Ok(term) => return Some(term),
            Err(unresolved) => unresolved?,
        };
        let diagnostic = site.error_within(Code::UnknownName, cause).in_text(span).with_hint(hint);
        let is_same = |earlier: &Diagnostic| earlier.message == diagnostic.message && earlier.path == diagnostic.path;
        if !self.diagnostics.iter().rev().take(20).any(is_same) {
            self.report(diagnostic);
        }
        None
    }

    fn look_up(&self, name: &str, site: Site, scope: Scope) -> Result<Term, Unresolved> {
        if let Some((owner, member)) = name.rsplit_once('.').filter(|_| !self.names.values.contains_key(name)) {
            return match self.expansion {
                Some(expansion) if expansion.is_lost(name) => Err(None),
                Some(expansion) if expansion.instances.contains_key(owner) => {
                    Err(Some(self.unknown_within(name, owner, site)))
                }
                _ => self.look_up_member(name, owner, member),
            };
        }
        if let (Scope::Law(element), true) = (scope, is_own_variable(name)) {
            if let Some(variable) = self.variable(element, name) {
                return Ok(Term::Variable(variable));
            }
            // Only here is it known that the name is no variable, and so is one of the instance's.
            if let Some((instance, _)) = self.expansion.and(self.graph[element].name.rsplit_once('.')) {
                return self.look_up(&format!("{instance}.{name}"), site, scope);
            }
        }
        match (name, self.names.values.get(name)) {
            (_, Some(term)) => Ok(term.clone()),
            ("t", _) => Ok(Term::Time),
            ("s", _) => Ok(Term::Laplace),
            ("pi" | "π", _) => Ok(Term::Pi),
            _ => Err(Some(self.unknown(name, site, scope))),
        }
    }

    fn look_up_member(&self, name: &str, owner: &str, member: &str) -> Result<Term, Unresolved> {
        let name = excerpt(name);
        let owner_name = excerpt(owner);
        let lacking = |what: String, list: String| {
            Some((format!("`{name}` is not a variable"), format!("{what} has {list}").into()))
        };
        let number = member.strip_prefix('x').and_then(|digits| digits.parse().ok());
        if let (Some(&Term::Signal(id)), Some(number)) = (self.names.values.get(owner), number)
            && matches!(self.names.memories[id.0], Memory::NumberedStates { .. })
        {
            return Ok(Term::Memory(id, number));
        }
        match self.names.owners.get(owner) {
            Some(&Owner::Element(id)) => self.variable(id, member).map(Term::Variable).ok_or_else(|| {
                lacking(
                    format!("`{owner_name}` is {}, and", self.graph[id].kind.with_article()),
                    self.variable_list(id),
                )
            }),
            Some(&Owner::Bond(id)) => match split_member(member) {
                Some((role @ (Role::Effort | Role::Flow | Role::Power), None)) => Ok(Term::Bond(id, role)),
                _ => Err(lacking("a bond".into(), "`e`, `f`, `power`".into())),
            },
            Some(Owner::LostBond) => Err(None),
            None => {
                let meant =
                    self.suggest(owner, self.names.owners.keys()).map(|meant| format!("{meant}.{}", excerpt(member)));
                let cause = format!("`{name}` names no element or bond{}", did_you_mean(meant.as_deref()));
                let hint = match self.names.values.get(owner) {
                    Some(term) => format!("`{owner_name}` is {}, which is read with no dot", self.describe(term).0),
                    None => "a variable is written `element.variable`, as in `J.p`".into(),
                };
                Err(Some((cause, hint.into())))
            }
        }
    }

    fn unknown_within(&self, name: &str, instance: &str, site: Site) -> (String, Text) {
        let (cause, hint) = self.unknown(name, site, Scope::Constant);
        let local_names = self
            .names
            .values
            .keys()
            .filter_map(|known| within(known, instance))
            .filter(|local_name| !local_name.contains('.'));
        let hint = match local_names.clone().next() {
            _ if self.names.owners.contains_key(name) => return (cause, hint),
            _ if within(site.name, instance).is_some() => {
                "a component reads only its own names: declare it there, and give it a value in the instance's `set`"
                    .into()
            }
            Some(_) => {
                format!("`{instance}` has {}, and its elements' variables after another dot", listed(local_names))
            }
            None => format!("a variable within an instance is written `{instance}.element.variable`"),
        };
        (cause, hint.into())
    }

    /// The cause and the hint for a bare name that means nothing.
    fn unknown(&self, name: &str, site: Site, scope: Scope) -> (String, Text) {
        let shown = excerpt(name);
        let undefined = format!("`{shown}` is not defined");
        let is_like_variable = split_member(name).is_some_and(|(role, _)| !matches!(role, Role::Power | Role::Energy));
        if let Some(&Owner::Element(id)) = self.names.owners.get(name) {
            let variables = self.variable_list(id);
            // In a component it is written without its instance.
            let local_name = excerpt(name.rsplit('.').next().unwrap_or(name));
            let hint =
                format!("declare `{local_name}` under `parameters`, or read a variable after a dot: {variables}");
            return (format!("`{shown}` is an element, and names no value"), hint.into());
        }
        match scope {
            Scope::Law(id) if is_like_variable => {
                return (undefined, format!("the element's own variables are {}", self.law_variable_list(id)).into());
            }
            Scope::Anything | Scope::Waveform if is_like_variable && site.is_element() => {
                let hint =
                    format!("a bare `{name}` is known only in a `law` or `energy`; elsewhere write `element.{name}`");
                return (
                    undefined,
                    if name == "e" { hint + ", or `exp(x)` for a power of Euler's number" } else { hint }.into(),
                );
            }
            _ => {}
        }
        let meant =
            if name.eq_ignore_ascii_case("pi") { Some("pi") } else { self.suggest(name, self.names.values.keys()) };
        let hint = match name {
            "e" => "write `exp(x)` for a power of Euler's number".into(),
            "z" if scope == Scope::Transfer => "a function of z needs a `period`".into(),
            "time" => "time is `t`".into(),
            _ if function_names().any(|function| function == name) => format!("it is a function: write `{name}(…)`"),
            "K" | "kg" | "Hz" | "ms" | "mm" | "rad" => {
                format!(
                    "declare it under `parameters`, or for the unit write it in brackets: `2[{name}]`, `2[1/{name}]`"
                )
            }
            _ => return (undefined + &did_you_mean(meant), Edit::DeclareSymbol(shown.into()).into()),
        };
        (undefined + &did_you_mean(meant), hint.into())
    }

    fn admit(&self, term: Term, name: &str, scope: Scope) -> Result<Term, Unresolved> {
        let (allowed, hint) = match (&term, scope) {
            (Term::Pi | Term::Parameter(_), _) | (Term::Time, Scope::Waveform) | (Term::Laplace, Scope::Transfer) => {
                return Ok(term);
            }
            (Term::Laplace, Scope::Sampled) => {
                let hint = "write it in `z`, or take the `period` out";
                return Err(Some(("`s` has no meaning, since the block has a `period`".into(), hint.into())));
            }
            (Term::Laplace, _) => {
                let hint = "use a `transfer` block or `der(x)`; the unit second goes in brackets, as in `2[s]`";
                return Err(Some((
                    "`s` is the Laplace variable, which only a `transfer` block may read".into(),
                    hint.into(),
                )));
            }
            (Term::Variable(variable), Scope::Anything | Scope::Law(_)) if !self.names.is_wired[variable.element.0] => {
                return Err(None);
            }
            (_, Scope::Anything | Scope::Law(_)) => return Ok(term),
            (_, Scope::Constant) => ("parameters", "this is fixed before a run; what varies belongs under `signals`"),
            (_, Scope::Waveform) => ("`t` and parameters", "what reads the model belongs under `signals`"),
            (_, Scope::Sampled) => ("`z` and parameters", "what varies belongs in the block's `input`"),
            (_, Scope::Transfer) => ("`s` and parameters", "what varies belongs in the block's `input`"),
        };
        Err(Some((
            format!("`{}` is {}, but only {allowed} may be read", excerpt(name), self.describe(&term).0),
            hint.into(),
        )))
    }
}

fn parse_error(error: &ParseError, text: &str, site: Site) -> Diagnostic {
    let (code, meant) = match error.kind {
        ParseErrorKind::Syntax => (Code::Syntax, None),
        ParseErrorKind::Limit => (Code::Limit, None),
        ParseErrorKind::UnknownFunction => (Code::UnknownName, nearest(&text[error.span.clone()], function_names())),
    };
    let diagnostic = site.error_within(code, error.message.clone() + &did_you_mean(meant));
    Diagnostic {
        hint: error.hint.clone().filter(|_| meant.is_none()).map(Text::from),
        ..diagnostic.in_text(error.span.clone())
    }
}

fn unit_error(cause: &str, site: Site) -> Diagnostic {
    site.error_within(if cause == TOO_MANY_DIGITS { Code::Limit } else { Code::Syntax }, cause)
}
