//! Text for the user that names options by id, so that each front end can spell them its own way.

mod edit;
mod option;

use std::borrow::Cow;

pub use edit::Edit;
pub use option::{Argument, Choice, OptionId};
use serde::{Deserialize, Serialize};

/// Words, with typed references among them. Names and expressions in the words stand between backticks.
///
/// It has no `Display`, since `format!` would drop the references: quote one within another by [`text!`](crate::text!).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Words(String),
    Place(String),
    Option(OptionId, Argument),
    Edit(Edit),
    Either { option: OptionId, offered: Text, otherwise: Text },
}

/// Joins strings, options, edits and other texts: `text!["use a shorter ", OptionId::Step]`.
#[macro_export]
macro_rules! text {
    ($($part:expr),* $(,)?) => {
        <$crate::text::Text as ::std::iter::FromIterator<_>>::from_iter([$($crate::text::Text::from($part)),*])
    };
}

/// How a front end names things. Each front end has one constant.
#[derive(Clone, Copy)]
pub struct Spelling {
    /// `None` if the front end does not offer the option.
    pub option: fn(OptionId, &Argument) -> Option<String>,
    pub edit: fn(&Edit) -> String,
}

impl Spelling {
    /// For a reader who has no options at hand, as in a report or a saved file.
    pub const PLAIN: Self = Self { option: |_, _| None, edit: Edit::in_file };
}

impl Text {
    /// Words that say where a fault is, such as "in the `law` of `valve`, ". The text must read well without them.
    pub fn place(words: impl Into<String>) -> Self {
        Self(vec![Part::Place(words.into())])
    }

    /// For showing the text at the place that it is about.
    pub fn without_place(&self) -> Self {
        let mut parts = self.0.clone();
        if let Some(first) = parts.iter().position(|part| matches!(part, Part::Place(_))) {
            parts.remove(first);
        }
        Self(parts)
    }

    pub fn push(&mut self, more: impl Into<Self>) {
        for part in more.into().0 {
            // Adjacent words are merged, so that equality does not depend on how a text was put together.
            match (self.0.last_mut(), part) {
                (Some(Part::Words(last)), Part::Words(words)) => last.push_str(&words),
                (_, part) => self.0.push(part),
            }
        }
    }

    /// An option that the front end does not offer goes by its id, as in `max_steps` or `solver = auto`.
    pub fn spelt(&self, spelling: Spelling) -> String {
        let spell = |part: &Part| match part {
            Part::Words(words) | Part::Place(words) => words.clone(),
            Part::Option(option, argument) => (spelling.option)(*option, argument).unwrap_or_else(|| match argument {
                Argument::None | Argument::Placeholder(_) => format!("`{}`", option.name()),
                Argument::Value(value) => format!("`{} = {value}`", option.name()),
                Argument::Choice(choice) => format!("`{} = {}`", option.name(), choice.name()),
            }),
            Part::Edit(edit) => (spelling.edit)(edit),
            Part::Either { option, offered, otherwise } => match (spelling.option)(*option, &Argument::None) {
                Some(_) => offered.spelt(spelling),
                None => otherwise.spelt(spelling),
            },
        };
        self.0.iter().map(spell).collect()
    }

    /// As [`Spelling::PLAIN`] has it.
    pub fn plain(&self) -> String {
        self.spelt(Spelling::PLAIN)
    }
}

impl OptionId {
    /// With a value as the user would type it.
    pub fn with(self, value: impl ToString) -> Text {
        Text(vec![Part::Option(self, Argument::Value(value.to_string()))])
    }

    /// With the form of its value, such as `NAME`, which a front end with a control for it need not show.
    pub fn with_placeholder(self, form: impl Into<String>) -> Text {
        Text(vec![Part::Option(self, Argument::Placeholder(form.into()))])
    }

    /// One text where the front end offers this option, and another where it does not.
    pub fn either(self, offered: impl Into<Text>, otherwise: impl Into<Text>) -> Text {
        Text(vec![Part::Either { option: self, offered: offered.into(), otherwise: otherwise.into() }])
    }

    /// A clause that is left out where the front end does not offer this option.
    pub fn if_offered(self, clause: impl Into<Text>) -> Text {
        self.either(clause, Text::default())
    }
}

/// How `name` gets a value, to follow "give it a value ".
pub fn by_setting(name: &str) -> Text {
    OptionId::Set.either(text!["with ", set_value(name)], "in the model")
}

/// The option that gives `name` a value for one job.
pub fn set_value(name: &str) -> Text {
    OptionId::Set.with_placeholder(format!("{name}=VALUE"))
}

impl<T: Into<Text>> FromIterator<T> for Text {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        let mut text = Self::default();
        parts.into_iter().for_each(|part| text.push(part));
        text
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        if words.is_empty() { Self::default() } else { Self(vec![Part::Words(words)]) }
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<&String> for Text {
    fn from(words: &String) -> Self {
        words.clone().into()
    }
}

impl From<Cow<'_, str>> for Text {
    fn from(words: Cow<'_, str>) -> Self {
        words.into_owned().into()
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl From<OptionId> for Text {
    fn from(option: OptionId) -> Self {
        Self(vec![Part::Option(option, Argument::None)])
    }
}

impl From<Choice> for Text {
    fn from(choice: Choice) -> Self {
        Self(vec![Part::Option(choice.option(), Argument::Choice(choice))])
    }
}

impl From<Edit> for Text {
    fn from(edit: Edit) -> Self {
        Self(vec![Part::Edit(edit)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{Code, Diagnostic};

    const ONLY_STOP: Spelling =
        Spelling { option: |option, _| (option == OptionId::Stop).then(|| "STOP".into()), ..Spelling::PLAIN };

    #[test]
    fn a_quoted_text_keeps_its_references_and_a_users_words_never_become_one() {
        let inner = text!["use a later ", OptionId::Stop, " or ", OptionId::Solver.with("auto")];
        let outer = text![Text::place("in `stop`, "), &inner, OptionId::Stop.if_offered(", twice")];
        assert_eq!(outer.spelt(ONLY_STOP), "in `stop`, use a later STOP or `solver = auto`, twice");
        assert_eq!(outer.without_place().plain(), "use a later `stop` or `solver = auto`");
        assert_eq!(text!["a", "", "b"], Text::from("ab"));
    }

    #[test]
    fn a_diagnostic_comes_back_whole_from_json() {
        let hint = text![Choice::SteadyPoint, by_setting("k"), Edit::DeclareSymbol("k".into())];
        let fault = Diagnostic::warning(Code::OutOfRange, text![Text::place("in `R`, "), "too low"]);
        let fault = fault.naming(["R"]).at(["elements", "R"]).in_text(2..5).with_hint(hint);
        for fault in [fault, Diagnostic::error(Code::File, "gone")] {
            assert_eq!(serde_json::from_str::<Diagnostic>(&serde_json::to_string(&fault).unwrap()).unwrap(), fault);
        }
    }
}
