//! A Wrangler configuration: its triggers, and edits to them that leave every other byte as it is.

use std::fmt;
use std::sync::Arc;

use serde_json::json;

use super::brackets::{Addition, Brackets, newline};
use super::owner::Owner;
use super::tree::{self, Format};
use crate::model::{Diagnostic, Source, Span};
use crate::sys::fs::split_mark;
use crate::yaml::{Entry, Map, Node};

pub(super) const CRONS: [&str; 2] = ["triggers", "crons"];

/// The name under `env`, or None for the top level. Each is a Worker of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Environment(pub Option<String>);

impl Environment {
    /// The keys that lead to these from the top of the file.
    fn route<'a>(&'a self, keys: &[&'a str]) -> Vec<&'a str> {
        self.0.iter().flat_map(|name| ["env", name.as_str()]).chain(keys.iter().copied()).collect()
    }

    /// `env.staging.triggers`, as TOML spells it.
    pub fn table(&self) -> String {
        let keys = self.route(&["triggers"]).into_iter().map(|key| toml_edit::Key::new(key).to_string());
        keys.collect::<Vec<_>>().join(".")
    }
}

/// It displays as the key of its list: `env.staging.triggers.crons`.
impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.crons", self.table())
    }
}

#[derive(Clone)]
pub(super) struct Trigger {
    pub environment: Environment,
    pub expression: String,
    /// None of them, if it is hand-written.
    pub owners: Vec<Owner>,
    /// Its place in its list, unless only the record has it.
    pub index: Option<usize>,
    pub span: Span,
}

pub(super) struct Wrangler {
    pub format: Format,
    root: Node,
    /// Without a BOM.
    source: Arc<Source>,
    bom: &'static str,
}

impl Wrangler {
    /// `name` is for messages.
    pub fn parse(name: &str, text: &str, format: Format) -> Result<Self, Diagnostic> {
        let (bom, body) = split_mark(text);
        let source = Source::new(name, body);
        if let Some((at, _)) = body.match_indices('\r').find(|(at, _)| !body[*at..].starts_with("\r\n")) {
            let error =
                Diagnostic::error("a line ends with a lone CR", "save the file with LF or CRLF line ends");
            return Err(error.at(&Span::new(&source, at..at)).unquoted());
        }
        let file = Self { format, root: tree::parse(&source, format)?, source, bom };
        file.environments().try_for_each(|environment| file.check(&environment))?;
        Ok(file)
    }

    fn check(&self, environment: &Environment) -> Result<(), Diagnostic> {
        let is_sound =
            |crons: &Node| crons.as_list().is_some_and(|all| all.iter().all(|it| it.text().is_some()));
        let triggers = self.entry(environment, &["triggers"]).filter(|it| it.value.as_map().is_none());
        let faulty = triggers.or(self.entry(environment, &CRONS).filter(|it| !is_sound(&it.value)));
        faulty.map_or(Ok(()), |faulty| {
            let help = "give it as a list of expressions in quotes, such as `[\"0 9 * * MON\"]`";
            let error = Diagnostic::error(format!("Wrangler can't read `{environment}` in this form"), help);
            Err(error.at(&faulty.key.span).unquoted())
        })
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn text(&self) -> String {
        [self.bom, &self.source.text].concat()
    }

    /// The entry to which some keys lead in an environment.
    pub fn entry(&self, environment: &Environment, keys: &[&str]) -> Option<&Entry> {
        tree::entry(&self.root, &environment.route(keys))
    }

    /// The top level comes first.
    pub fn environments(&self) -> impl Iterator<Item = Environment> {
        let named = tree::entry(&self.root, &["env"]).and_then(|env| env.value.as_map());
        let named = named.into_iter().flat_map(Map::iter).map(|it| Some(it.name().to_owned()));
        [None].into_iter().chain(named).map(Environment)
    }

    /// Whether it runs the top level's triggers, for want of a `triggers` of its own.
    pub fn inherits(&self, environment: &Environment) -> bool {
        environment.0.is_some() && self.entry(environment, &["triggers"]).is_none()
    }

    pub fn list(&self, environment: &Environment) -> Option<&Node> {
        Some(&self.entry(environment, &CRONS)?.value)
    }

    fn brackets(&self, value: &Node) -> Option<Brackets<'_>> {
        Brackets::of(&self.source.text, self.format, value)
    }

    /// Every trigger, with the owners that its comment names.
    pub fn triggers(&self) -> Vec<Trigger> {
        let mut triggers = Vec::new();
        for environment in self.environments() {
            let Some(list) = self.list(&environment) else { continue };
            let brackets = self.brackets(list);
            triggers.extend(list.items().iter().enumerate().map(|(index, item)| Trigger {
                environment: environment.clone(),
                expression: item.text().unwrap_or_default().to_owned(),
                owners: Owner::parse_all(brackets.as_ref().map_or("", |it| it.comment_beside(index))),
                index: Some(index),
                span: item.span.clone(),
            }));
        }
        triggers
    }

    /// With some triggers taken from a list, and others put at its end. The result is read again, so a layout
    /// that the edit doesn't foresee can stop it, but can't spoil the file.
    pub fn edited(
        &self,
        environment: &Environment,
        removed: &[&Trigger],
        added: &[&Trigger],
    ) -> Result<Self, Diagnostic> {
        let expressions = |file: &Self| -> Vec<String> {
            let items = file.list(environment).map_or(&[][..], Node::items);
            items.iter().filter_map(Node::text).map(str::to_owned).collect()
        };
        let places: Vec<_> =
            removed.iter().filter_map(|it| Some((it.index?, it.owners.is_empty()))).collect();
        let mut wanted: Vec<_> = expressions(self).into_iter().map(Some).collect();
        places.iter().for_each(|(index, _)| wanted.get_mut(*index).into_iter().for_each(|it| *it = None));
        let wanted = wanted.into_iter().flatten().chain(added.iter().map(|it| it.expression.clone()));

        let addition = |trigger: &&Trigger| -> Addition {
            let comment = (self.format != Format::Json).then(|| Owner::comment(&trigger.owners));
            (json!(trigger.expression).to_string(), comment)
        };
        let edit = || {
            let file = self.with_list(environment)?;
            let file = file.again(&file.brackets(file.list(environment)?)?.without(&places))?;
            let additions: Vec<_> = added.iter().map(addition).collect();
            file.again(&file.brackets(file.list(environment)?)?.with(&additions))
        };
        edit().filter(|file| wanted.eq(expressions(file))).ok_or_else(|| {
            let help =
                format!("write `{environment}` out as a list, empty if need be, with a trigger on each line");
            Diagnostic::error(
                format!("schedplan can't edit the triggers of {} in this layout", self.name()),
                help,
            )
        })
    }

    fn again(&self, text: &str) -> Option<Self> {
        Some(Self { bom: self.bom, ..Self::parse(self.name(), text, self.format).ok()? })
    }

    /// With an empty list, if the environment has none.
    fn with_list(&self, environment: &Environment) -> Option<Self> {
        let (text, route) = (self.source.text.as_str(), environment.route(&CRONS));
        let mut splits = (1..=route.len()).rev().map(|depth| route.split_at(depth));
        let deepest = splits.find_map(|(there, missing)| Some((tree::entry(&self.root, there)?, missing)));
        let (table, missing) = deepest.map_or((&self.root, &route[..]), |(it, missing)| (&it.value, missing));
        if missing.is_empty() {
            return self.again(text);
        }
        let newline = newline(text);
        let in_brackets = self.brackets(table).map(|it| it.with(&[(self.member(missing, &it), None)]));
        let below_heading = deepest.and_then(|(Entry { key, .. }, _)| {
            let end = key.span.range().end;
            let (before, after) =
                text.split_at_checked(end + text.get(end..)?.find(newline).unwrap_or(text.len() - end))?;
            Some(format!("{before}{newline}crons = []{after}"))
        });
        let breaks = if text.is_empty() { 0 } else { 2 - usize::from(text.ends_with('\n')) };
        let (space, heading) = (newline.repeat(breaks), environment.table());
        let at_the_end = format!("{text}{space}[{heading}]{newline}crons = []{newline}");
        let tries = in_brackets.into_iter().chain(below_heading).chain([at_the_end]);
        tries.filter_map(|text| self.again(&text)).find(|file| file.list(environment).is_some())
    }

    /// The keys that lead to an empty list, as a member of `table`.
    fn member(&self, keys: &[&str], table: &Brackets) -> String {
        let pair = |key: &str, value: &str| match self.format {
            Format::Toml => format!("{key} = {value}"),
            Format::Json | Format::Jsonc => format!("\"{key}\": {value}"),
        };
        let crons = pair("crons", "[]");
        match keys {
            [_] => crons,
            _ if table.is_spread() => pair("triggers", &format!("{{\n{}{crons}\n}}", table.step())),
            _ => pair("triggers", &format!("{{ {crons} }}")),
        }
    }
}
