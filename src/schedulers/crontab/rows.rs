//! The hand-written lines of a table, each with what the lines above it mean for it.

use std::borrow::Cow;
use std::rc::Rc;

use super::line::Line;
use super::managers::Managers;
use super::table::Table;
use crate::model::Marker;
use crate::schedule::Schedule;
use crate::yaml::Map;

pub struct Row<'a> {
    /// From 1.
    pub number: usize,
    pub text: Cow<'a, str>,
    pub line: Line,
    /// Those that are set above it.
    pub variables: Rc<Map>,
    /// For an entry, the comment lines just above it, without their `#`.
    pub comments: Vec<String>,
    /// Whether it is a comment that would run without its `#`.
    pub commented_out: bool,
    /// The tool that wrote it, and would write it again.
    pub manager: Option<&'static str>,
}

impl<'a> Table<'a> {
    /// The lines outside schedplan's blocks. `has_user` is for /etc/crontab and cron.d.
    pub fn read(&self, has_user: bool) -> impl Iterator<Item = Row<'a>> {
        let (mut variables, mut comments) = (Rc::new(Map::new()), Vec::new());
        let (mut managers, mut assigned) = (Managers::default(), None::<(String, String)>);
        self.hand_written().map(move |(number, text)| {
            if let Some((name, value)) = assigned.take() {
                Rc::make_mut(&mut variables).set(name, value);
            }
            let (line, mut above) = (Line::parse(&text, has_user), std::mem::take(&mut comments));
            let words = text.trim().trim_start_matches('#').trim();
            let commented_out = line == Line::Comment && would_run(words, has_user);
            match &line {
                Line::Comment if commented_out => managers.end_entry(),
                Line::Comment if Marker::parse(&text).is_some() => {}
                Line::Comment if managers.read_comment(words) => {}
                Line::Comment => {
                    above.push(words.to_owned());
                    comments = std::mem::take(&mut above);
                }
                Line::Variable { name, value } => assigned = Some((name.clone(), value.clone())),
                Line::Blank | Line::Entry(_) | Line::Unknown => {}
            }
            let manager = managers.of(&text);
            if matches!(line, Line::Entry(_)) {
                managers.end_entry();
            }
            Row { number, text, line, variables: variables.clone(), comments: above, commented_out, manager }
        })
    }
}

fn would_run(text: &str, has_user: bool) -> bool {
    let Line::Entry(entry) = Line::parse(text, has_user) else { return false };
    entry.is_at_boot() || Schedule::parse(&[entry.schedule]).is_ok()
}
