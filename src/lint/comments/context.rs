//! What the words around a time or a day show of it: whether it is the run's, or another event's.

use std::ops::Range;

use super::claims::{BLANK, Claim, Comment, LINE_END};
use super::cues;
use crate::schedule::words::Term;

fn words_of(text: &str) -> Vec<&str> {
    text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).collect()
}

impl Comment {
    /// The words in `range` that are no part of a schedule.
    pub fn other_words(&self, range: Range<usize>) -> String {
        let mut text = self.text.get(range.clone()).unwrap_or_default().to_owned();
        for (_, span) in
            self.terms.iter().filter(|(term, _)| !matches!(term, Term::Unknown | Term::Faulty(_)))
        {
            if range.start <= span.start && span.end <= range.end {
                text.replace_range(span.start - range.start..span.end - range.start, &" ".repeat(span.len()));
            }
        }
        text
    }

    pub fn only_filler(&self, range: Range<usize>) -> bool {
        cues::BETWEEN.make_up(&self.other_words(range))
    }

    /// Whether the comment opens with it as a schedule: `weekdays at 7am, so that…`.
    pub fn opens_with(&self, claim: &Claim) -> bool {
        let before = self.other_words(0..claim.span.start);
        let repeats = |(term, span): &(Term, Range<usize>)| {
            matches!(term, Term::Every(..)) && span.start < claim.span.end
        };
        cues::THE_JOB.make_up(&before) && (claim.days.is_some() || self.terms.iter().any(repeats))
    }

    /// Whether it is marked as near enough: `~9am`.
    pub fn is_rough(&self, claim: &Claim) -> bool {
        self.text[..claim.span.start].trim_end().ends_with('~')
            || self.text[claim.span.clone()].contains("^ ~")
    }

    /// Whether the two are written as one time on two clocks: `09:00 KST (00:00 UTC)`.
    pub fn equates(&self, a: &Claim, b: &Claim) -> bool {
        let between = a.span.end.min(b.span.end)..a.span.start.max(b.span.start);
        let text = self.text.get(between.clone()).unwrap_or_default();
        self.only_filler(between) && !cues::AND.are_in(text)
    }

    /// The word that ends where `at` begins, in lower case.
    pub fn word_before(&self, at: usize) -> String {
        let before = self.text[..at].trim_end_matches([' ', ':']);
        before.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default().to_lowercase()
    }

    /// Whether days with no time are given as a schedule, and not as what the job is about: `every monday`
    /// or `runs on mondays`, but not `weekend backlog`.
    pub fn schedules_days(&self, claim: &Claim) -> bool {
        let before = &self.text[..claim.span.start];
        let stands_alone = words_of(&self.other_words(claim.span.end..self.clause_end(claim.span.end)))
            .into_iter()
            .all(|word| cues::THE_JOB.make_up(word));
        cues::EVERY.are_in(&self.word_before(claim.span.start))
            || self.terms.iter().any(|(term, span)| {
                matches!(term, Term::Every(..))
                    && cues::EVERY.are_in(&self.text[span.clone()])
                    && span.end <= claim.span.start
                    && self.only_filler(span.end..claim.span.start)
            })
            || stands_alone && (self.opens_with(claim) || before.to_lowercase().starts_with("run"))
    }

    /// Whether a time with a dot follows a name, as a version does: `Ubuntu 22.04`.
    pub fn may_be_version(&self, time: &Range<usize>) -> bool {
        let digits = &self.text[time.clone()];
        let is_dotted = digits.contains('.') && digits.chars().all(|c| c.is_ascii_digit() || c == '.');
        let before = self.other_words(0..time.start);
        let name = before.strip_suffix([' ', '-']).unwrap_or(&before).rsplit(' ').next().unwrap_or_default();
        is_dotted
            && !digits.starts_with('0')
            && name.ends_with(char::is_alphabetic)
            && ![cues::BETWEEN, cues::OF_THE_CLOCK, cues::THE_JOB].iter().any(|cues| cues.make_up(name))
    }

    fn clause_end(&self, from: usize) -> usize {
        let marks = ['(', ',', ';', '.', '。', '、', '=', '-', ':', LINE_END];
        self.text[from..].find(marks).map_or(self.text.len(), |length| from + length)
    }

    /// Whether the words around `span` show that it may be about something else.
    pub fn is_aside(&self, span: &Range<usize>) -> bool {
        let ends_sentence = |(at, mark): &(usize, &str)| {
            *mark != "." || self.text[*at..].starts_with(". ") && !self.text[..*at].ends_with("e.g")
        };
        let sentence = self.text[..span.start].rmatch_indices(['.', ';', '。']).find(ends_sentence);
        let before = self.other_words(sentence.map_or(0, |(at, _)| at)..span.start).to_lowercase();
        let after = self.other_words(span.end..self.clause_end(span.end));
        let next_word = words_of(&after).first().copied().unwrap_or_default().trim_start_matches([')', '^']);
        // In `23:00 UTC is 08:00 KST`, both are the run's.
        let converts = next_word == "is" && after.contains(BLANK);
        let is_owned = next_word.strip_prefix('の').is_some_and(|noun| !noun.is_empty())
            && !cues::THE_JOB.are_in(next_word);
        let leading = before.replace("which is", "").replace("that is", "");
        let leading = leading.trim_start().trim_start_matches("close ").trim_start_matches("open ");
        has_subject(&before)
            || cues::LEADS_ASIDE.are_in(leading)
            || cues::FOLLOWS_ASIDE.are_in(next_word) && !converts
            || is_owned
            || cues::ASIDE.are_in(&before)
            || cues::ASIDE.are_in(&format!("{after} "))
    }
}

/// Whether the last clause of `text` says what something other than the job does: `the feed updates`.
fn has_subject(text: &str) -> bool {
    let clause = text.rsplit([':', ',', '-', LINE_END]).find(|clause| clause.contains(char::is_alphabetic));
    let words = words_of(clause.unwrap_or_default());
    let is_verb = |word: &&str| cues::OTHERS_VERBS.are_in(word) || cues::RUNS.are_in(word);
    let is_participle =
        |word: &&str| word.ends_with("ed") && !word.ends_with("eed") && !cues::THE_JOB.make_up(word);
    words.iter().position(is_verb).is_some_and(|verb| !cues::THE_JOB.make_up(&words[..verb].join(" ")))
        || words.iter().rfind(|word| !cues::BETWEEN.make_up(word)).is_some_and(is_participle)
}
