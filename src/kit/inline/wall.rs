//! The job's wall clock, as shell that needs no time-zone database.

use super::days;
use super::glob::Globs;
use super::text::Lines;
use crate::model::Fault;
use crate::schedule::Timing;
use crate::sys::shell::quote;

pub(super) const UTC_DATE: &str = "date -u";

pub(super) struct Wall<'a> {
    timing: &'a Timing,
    /// The command that stands for `date` in the job's zone.
    pub date: String,
    /// The zone's lower offset, in seconds ahead of UTC.
    pub low: i32,
    pub high: i32,
}

impl<'a> Wall<'a> {
    /// Adds the definition of `date` to `lines`, if it needs one.
    pub fn define(timing: &'a Timing, lines: &mut Lines) -> Result<Self, Fault> {
        let offsets = timing.zone.offsets()?;
        let wall =
            |date: &str| Self { timing, date: date.to_owned(), low: offsets.range.0, high: offsets.range.1 };
        if timing.zone.is_utc() {
            return Ok(wall(UTC_DATE));
        }
        let by_rule = format!("TZ={} date", quote(offsets.rule));
        if offsets.early.is_empty() {
            return Ok(wall(&by_rule));
        }
        let mut body = Lines::default();
        for (index, (end, offset)) in offsets.early.iter().enumerate() {
            let (keyword, sign) =
                (if index == 0 { "if" } else { "elif" }, if *offset > 0 { "-" } else { "" });
            let fixed = format!("LOC{sign}{}:{:02}", offset.abs() / 3600, offset.abs() / 60 % 60);
            body.add(format!("{keyword} [ \"${{2#@}}\" -lt {end} ]; then TZ={fixed} date \"$@\""));
        }
        body.add(format!("else {by_rule} \"$@\"; fi"));
        lines.add(format!("# {} follows its regular rule only from the Unix time below.", timing.zone));
        lines.block("sp_date() {", &body, "}");
        Ok(wall("sp_date"))
    }

    /// Defines `sp_offset`.
    pub fn offset_function(&self, lines: &mut Lines) {
        let Self { timing, date, low, high } = self;
        let sign = if *high < 0 { '-' } else { '+' };
        let printed = format!("{sign}{:02}{:02}", high.abs() / 3600, high.abs() / 60 % 60);
        lines.add(format!("# The seconds by which {} is ahead of UTC at a Unix time.", timing.zone));
        lines.add(format!(
            "sp_offset() {{ case $({date} -d \"@$1\" +%z) in {printed}) echo {high} ;; *) echo {low} ;; esac; }}"
        ));
    }

    /// Defines `sp_due`, which succeeds if the job is due at a time on the wall clock, in seconds since 1970.
    pub fn due_function(&self, lines: &mut Lines) {
        if self.timing.picks_days() {
            return days::function(self.timing, lines);
        }
        let due = self.due_globs(lines);
        lines.block("sp_due() {", &Lines::choice(&due.subject(UTC_DATE, "1"), &due.all(), "false"), "}");
    }

    /// The patterns of the times that are due. The comments that explain them go into `lines`.
    pub fn due_globs(&self, lines: &mut Lines) -> Globs {
        let due = Globs::of_parts(self.timing.pattern.parts());
        lines.add(format!("# Go on if it is due, by {} in {}.", due.legend(), self.timing.zone));
        due.ahead_legend().for_each(|note| lines.add(format!("# {note}")));
        due
    }

    /// The Unix time for the wall clock's time in a variable: the first of two, or at the old offset if it is
    /// skipped. It needs `sp_offset`.
    pub fn instant(&self, variable: &str) -> String {
        format!("$(({variable} - $(sp_offset $(({})))))", plus(variable, -self.high))
    }
}

/// A sum, for `$((…))`.
pub(super) fn plus(term: &str, seconds: i32) -> String {
    match seconds {
        0 => term.to_owned(),
        _ => format!("{term} {} {}", if seconds < 0 { '-' } else { '+' }, seconds.abs()),
    }
}
