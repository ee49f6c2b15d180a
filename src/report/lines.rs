//! The lines of one change that are worth showing.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::style::printable;
use crate::model::{Change, Resource};
use crate::secrets::{Hide, Known, Redactor, mask};
use crate::spec::Job;

const CONTEXT: usize = 1;

/// A line with its sign: `+`, `-`, a space for context, or `@` for lines left out.
pub type Line = (char, String);

/// What was there is masked, since people wrote or may have edited it. What comes is the spec's.
pub fn of(change: &Change, jobs: &[&Job]) -> Vec<Line> {
    lines(change, jobs, None)
}

/// For all to read: both sides are masked, and hold nothing that `doubtful` knows. It knows the secrets of
/// what goes only if that comes from a spec too. The words of the former `caption` are no secret.
pub fn public(
    change: &Change,
    jobs: &[&Job],
    doubtful: &Redactor,
    compares_specs: bool,
    caption: &str,
) -> Vec<Line> {
    let known = format!("{}\n{caption}", change.after.as_ref().map_or("", |after| &after.text));
    let known = Known::of(&known);
    let hide = |(sign, text): Line| {
        (sign, if sign == '-' && !compares_specs { known.hide_others(&text) } else { text })
    };
    lines(change, jobs, Some(doubtful)).into_iter().map(hide).collect()
}

/// What the spec kept of a hand-written job that the change's job `replaces`.
fn imported_words(change: &Change, jobs: &[&Job]) -> Option<String> {
    let name = change.job.as_ref().filter(|_| change.adopts)?;
    let mut namesakes = jobs.iter().filter(|job| job.name == *name);
    let (job, replaces) = namesakes.find_map(|job| Some((job, job.origin.options.get("replaces")?)))?;
    let kept = [job.command(), job.description.as_deref(), job.workdir.as_deref()].into_iter();
    Some(kept.chain(replaces.items().iter().map(|it| it.text())).flatten().collect::<Vec<_>>().join(" "))
}

fn lines(change: &Change, jobs: &[&Job], doubtful: Option<&Redactor>) -> Vec<Line> {
    let [before, after] =
        [&change.before, &change.after].map(|side| side.as_ref().map_or("", |it: &Resource| &it.text));
    let mut masked = mask(before, if change.adopts { Hide::EveryValue } else { Hide::LikelySecrets });
    if let Some(words) = imported_words(change, jobs) {
        masked = Known::of(&words).hide_left_out(&masked);
    }
    let masked: Vec<&str> = masked.split('\n').collect();
    let coming = if doubtful.is_some() { mask(after, Hide::LikelySecrets) } else { after.to_owned() };
    let coming: Vec<&str> = coming.split('\n').collect();
    let [old, new] = [before, after].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT) {
        if !lines.is_empty() {
            lines.push(('@', String::new()));
        }
        for line in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let (sign, side, index) = match line.tag() {
                ChangeTag::Delete => ('-', &masked, line.old_index()),
                ChangeTag::Insert => ('+', &coming, line.new_index()),
                ChangeTag::Equal if change.adopts => (' ', &masked, line.old_index()),
                ChangeTag::Equal => (' ', &coming, line.new_index()),
            };
            let text = index.and_then(|at| side.get(at).copied()).unwrap_or("");
            let text = doubtful.map_or_else(|| text.to_owned(), |it| it.clean(text));
            lines.push((sign, printable(&text).into_owned()));
        }
    }
    lines
}

/// As in a patch.
pub fn plain(lines: &[Line]) -> String {
    lines
        .iter()
        .map(|(sign, text)| if *sign == '@' { "@@\n".to_owned() } else { format!("{sign}{text}\n") })
        .collect()
}
