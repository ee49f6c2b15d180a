//! What a comment says of when its job runs.

use std::ops::Range;

use super::cues;
use super::zones::{self, Named};
use crate::schedule::words::{self, Clock, Day, Term, Unit};
use crate::schedule::{Days, Pick, Zone};

/// Times of day.
#[derive(Clone, Debug)]
pub enum Hours {
    At(Vec<Clock>),
    Window(Clock, Clock),
}

/// The clock that a claim is made on.
#[derive(Clone, Debug)]
pub struct Place {
    /// As the comment writes it.
    pub label: String,
    pub zones: Vec<Zone>,
    pub stretches: Vec<Zone>,
}

/// Times, days or both, on one clock.
#[derive(Clone, Debug)]
pub struct Claim {
    pub span: Range<usize>,
    pub hours: Option<Hours>,
    /// Whether the times give their minutes, as `9:00` does and `9am` doesn't.
    pub has_minutes: bool,
    pub days: Option<Vec<Days>>,
    pub place: Option<Place>,
    /// Whether it may be about something other than the run.
    pub is_aside: bool,
}

/// How often a job runs.
pub struct Pace {
    pub minutes: i64,
    /// As the comment writes it.
    pub words: String,
    pub is_aside: bool,
}

pub struct Comment {
    /// The text, with its zones blanked out.
    pub text: String,
    pub claims: Vec<Claim>,
    pub paces: Vec<Pace>,
    /// Every zone that it names, wherever it does.
    pub zones: Vec<Zone>,
    pub terms: Vec<(Term, Range<usize>)>,
}

/// Stands for the end of a line.
pub const LINE_END: char = '¦';
/// Stands for each byte of a zone's name.
pub const BLANK: &str = "^";

/// The part of a comment between two marks of punctuation.
#[derive(Default)]
struct Segment {
    times: Vec<usize>,
    days: Vec<usize>,
    zones: Vec<Named>,
    span: Range<usize>,
}

impl Comment {
    pub fn read(comment: &str) -> Self {
        let original =
            with_colons(&words::normalise(&comment.trim().replace('\n', &format!(" {LINE_END} "))));
        let (mut text, zones) = (original.clone(), zones::find(&original));
        for zone in &zones {
            text.replace_range(zone.span.clone(), &BLANK.repeat(zone.span.len()));
        }
        // The lexer passes over brackets, and here they part one claim from the next.
        let terms = words::terms(&text.replace(['(', ')'], "|"));
        let all = zones.iter().flat_map(|named| named.zones.clone()).collect();
        let mut comment = Self { text, claims: Vec::new(), paces: Vec::new(), zones: all, terms };
        let mut loose = Vec::new();
        for segment in comment.segments(zones) {
            let mut claims = comment.timed(&segment, &original);
            let days = comment.days(&segment);
            match (&mut claims[..], days) {
                (_, None) => {}
                ([only], Some(days)) if !days.is_aside => {
                    only.span = only.span.start.min(days.span.start)..only.span.end.max(days.span.end);
                    only.days = days.days;
                }
                ([], Some(days)) => loose.push(Claim { place: place(&segment.zones, &original), ..days }),
                (_, Some(days)) => loose.push(days),
            }
            comment.claims.extend(claims);
        }
        comment.claims.extend(loose);
        comment.claims.sort_by_key(|claim| claim.span.start);
        for index in 0..comment.claims.len() {
            comment.claims[index].is_aside |= comment.is_aside(&comment.claims[index].span);
        }
        comment.paces = comment.read_paces();
        comment
    }

    fn segments(&self, zones: Vec<Named>) -> Vec<Segment> {
        let in_term = |at: usize| {
            let is_phrase =
                |term: &Term| !matches!(term, Term::Unknown | Term::Comma | Term::Stop | Term::And);
            self.terms.iter().any(|(term, span)| is_phrase(term) && span.contains(&at))
        };
        let is_mark = |&(at, letter): &(usize, char)| match letter {
            '.' | '-' => self.text[at + 1..].starts_with([' ', '>']),
            _ => "()[]=,;/|→⇒。、".contains(letter) || letter == LINE_END,
        };
        let marks = self.text.char_indices().filter(is_mark).map(|(at, _)| at).filter(|at| !in_term(*at));
        let (mut segments, mut start, mut waiting) = (Vec::<Segment>::new(), 0, Vec::new());
        for end in marks.chain([self.text.len()]) {
            let span = std::mem::replace(&mut start, end)..end;
            let within = |is: fn(&Term) -> bool| -> Vec<usize> {
                (0..self.terms.len())
                    .filter(|&at| is(&self.terms[at].0) && span.contains(&self.terms[at].1.start))
                    .collect()
            };
            let times = within(|term| matches!(term, Term::At(_) | Term::Window(..)));
            let days = within(|term| matches!(term, Term::Days(_) | Term::Months(_)));
            let mut zones: Vec<_> =
                zones.iter().filter(|zone| span.contains(&zone.span.start)).cloned().collect();
            let words = &self.text[span.clone()];
            // A zone that stands alone belongs to the time before it, or else to the one after.
            if times.is_empty() && days.is_empty() {
                // `(UTC 기준)` is also said of the expression.
                let of_expression = cues::AS_RECKONED.are_in(words)
                    && zones.iter().all(|it| it.zones.iter().all(Zone::is_utc));
                let is_alone = cues::BETWEEN.make_up(words) && !of_expression && !words.starts_with(LINE_END);
                let before = segments.last_mut().filter(|it| self.only_filler(it.span.end..span.start));
                if is_alone {
                    before.map_or(&mut waiting, |before| &mut before.zones).append(&mut zones);
                }
                continue;
            }
            zones.splice(..0, waiting.drain(..));
            segments.push(Segment { times, days, zones, span });
        }
        segments
    }

    /// A claim for each list or window of times, with the zones on the side where this segment puts them.
    fn timed(&self, segment: &Segment, original: &str) -> Vec<Claim> {
        let span_of = |index: &usize| self.terms[*index].1.clone();
        let spans: Vec<_> = segment.times.iter().map(span_of).collect();
        let zone_first =
            segment.zones.first().zip(spans.first()).is_some_and(|(zone, time)| zone.span.start < time.start);
        let mut claims = Vec::new();
        for (nth, (index, time)) in segment.times.iter().zip(&spans).enumerate() {
            let after = time.end..spans.get(nth + 1).map_or(usize::MAX, |next| next.start);
            let before = nth.checked_sub(1).map_or(0, |previous| spans[previous].end)..time.start;
            let is_own = |zone: &&Named| match zone.span.start {
                // In `cron is UTC: 9am`, the zone is the expression's.
                at if before.contains(&at) => {
                    zone_first
                        && self.only_filler(zone.span.end..time.start)
                        && !cues::IS_IN.are_in(&self.word_before(at))
                }
                at => {
                    after.contains(&at) && (!zone_first || spans.len() == 1) && self.only_filler(time.end..at)
                }
            };
            let zones: Vec<_> = segment.zones.iter().filter(is_own).cloned().collect();
            let words = &self.text[time.clone()];
            let neighbours = [
                self.text[..time.start].split_whitespace().next_back(),
                self.text[time.end..].split_whitespace().next(),
            ];
            let is_hour = words.contains(['h', '.'])
                || neighbours.iter().flatten().any(|word| cues::OF_THE_CLOCK.are_in(word))
                    && !self.text[segment.span.clone()].contains("giờ ");
            // `9h` may be followed by `du soir`.
            let open = |clock: &Clock| Clock {
                fixed: clock.fixed
                    && (!words.contains('h') || words.contains("night") || words.starts_with('0')),
                ..*clock
            };
            let hours = match &self.terms[*index].0 {
                Term::At(clocks) if is_hour || !clocks[0].bare => {
                    Hours::At(clocks.iter().map(open).collect())
                }
                Term::Window(first, last) if is_hour || !first.bare => Hours::Window(open(first), open(last)),
                _ => continue,
            };
            let widen =
                |all: Range<usize>, it: &Named| all.start.min(it.span.start)..all.end.max(it.span.end);
            let (span, place) = (zones.iter().fold(time.clone(), widen), place(&zones, original));
            let has_minutes = words.contains([':', '분', '分']);
            let is_aside = cues::ARTICLES.are_in(&self.word_before(span.start)) || self.may_be_version(time);
            claims.push(Claim { span, hours: Some(hours), has_minutes, days: None, place, is_aside });
        }
        claims
    }

    /// The days that a segment names, if they are plainly days.
    fn days(&self, segment: &Segment) -> Option<Claim> {
        let has = |is: fn(&Term) -> bool| self.terms.iter().any(|(term, _)| is(term));
        let names_month =
            has(|term| matches!(term, Term::Every(1, Unit::Month | Unit::Quarter | Unit::Year)))
                || segment.days.iter().any(|&at| matches!(self.terms[at].0, Term::Months(_)));
        let is_plain = |&&at: &&usize| match (&self.terms[at].0, &self.text[self.terms[at].1.clone()]) {
            (Term::Days(days), _) if matches!(days[0], Day::Dates(_) | Day::LastDate) => names_month,
            // One syllable, or two that are also a word, is a weekday only beside a time.
            (_, words) if words.chars().count() == 1 || ["금일", "수일", "월일", "日月"].contains(&words) =>
            {
                let rest = self.text[self.terms[at].1.end..].trim_start();
                words.len() == 3
                    && segment.times.iter().any(|&time| self.text[self.terms[time].1.start..] == *rest)
            }
            _ => true,
        };
        let plain: Vec<usize> = segment.days.iter().filter(is_plain).copied().collect();
        plain.iter().find(|&&at| matches!(self.terms[at].0, Term::Days(_)))?;
        let (first, last) = (*plain.first()?, *plain.last()?);
        let span = self.terms[first].1.start..self.terms[last].1.end;
        let own = self.terms[first..=last].iter().filter(|(term, _)| !matches!(term, Term::Every(..)));
        let wide = self.terms.iter().find(|(term, _)| matches!(term, Term::Every(1, Unit::Quarter)));
        let terms: Vec<_> = own.chain(wide).map(|(term, _)| term.clone()).collect();
        let is_aside = has(|term| matches!(term, Term::Except { .. }))
            || cues::OTHER_DAY.are_in(&self.text[segment.span.clone()])
            || !self.only_filler(span.clone())
            || self.is_aside(&span)
            || !names_month && cues::ARTICLES.are_in(&self.word_before(span.start));
        // People say `workdays` of Monday to Friday.
        let plain = |days: Days| match days.pick {
            Pick::Workdays => Days { pick: Pick::All, weekdays: days.weekdays & words::WEEKDAYS, ..days },
            _ => days,
        };
        let days = Some(words::which(&terms).ok()?.into_iter().map(plain).collect());
        Some(Claim { span, hours: None, has_minutes: false, days, place: None, is_aside })
    }

    fn read_paces(&self) -> Vec<Pace> {
        const DAY: i64 = 24 * 60;
        let pace = |(index, (term, span)): (usize, &(Term, Range<usize>))| {
            let minutes = match *term {
                Term::Interval(seconds) => seconds / 60,
                Term::Every(count, Unit::Day) => i64::from(count) * DAY,
                Term::Every(count, Unit::Week) => i64::from(count) * 7 * DAY,
                Term::Every(count, Unit::Month) => i64::from(count) * 30 * DAY,
                Term::Every(count, Unit::Quarter) => i64::from(count) * 91 * DAY,
                Term::Every(count, Unit::Year) => i64::from(count) * 365 * DAY,
                _ => return None,
            };
            let words = self.text[span.clone()].to_lowercase();
            // `weekly` may describe the noun after it, and `month` says nothing of how often.
            let next = self.terms.get(index + 1).filter(|(term, _)| *term == Term::Unknown);
            let before_noun =
                next.is_some_and(|(_, next)| self.text[next.clone()].starts_with(char::is_alphabetic));
            // `nightly` is also a kind of release: `against Rust nightly`, `the nightly image`.
            let before = self.word_before(span.start);
            let is_release = words == "nightly"
                && (cues::ARTICLES.are_in(&before) || before == "latest" || !cues::THE_JOB.make_up(&before));
            let is_adverb = words.ends_with("ly") && !before_noun && !is_release;
            // In Korean, so does a verb that ends in one of these: `매일 쌓인 로그`.
            let describes = next.is_some_and(|(_, next)| {
                self.text[next.clone()].ends_with(['는', '인', '된', '한', '은', '던'])
            });
            let is_aside = !(is_adverb || cues::EVERY.are_in(&words))
                || describes
                || self.is_aside(span)
                || cues::LIMITS.are_in(&self.text);
            (minutes > 0).then_some(Pace { minutes, words, is_aside })
        };
        let says_count = self.terms.iter().any(|(term, _)| matches!(term, Term::TimesPer(..)));
        self.terms.iter().enumerate().filter_map(pace).filter(|_| !says_count).collect()
    }
}

/// The text with `0600 UTC` and `06:00Z` written as `06:00 UTC`.
fn with_colons(text: &str) -> String {
    let words: Vec<_> = text.split(' ').collect();
    let plain = |(index, word): (usize, &&str)| {
        let zulu = word
            .strip_suffix('Z')
            .filter(|time| time.len() >= 4 && time.chars().all(|it| it.is_ascii_digit() || it == ':'));
        let time = zulu.unwrap_or(word);
        let in_utc = zulu.is_some() || words.get(index + 1).is_some_and(|next| next.starts_with("UTC"));
        let is_digits = time.len() == 4 && time.bytes().all(|byte| byte.is_ascii_digit());
        let is_time = in_utc && is_digits && (time.starts_with('0') || time.ends_with("00"));
        let time = if is_time { format!("{}:{}", &time[..2], &time[2..]) } else { time.to_owned() };
        if zulu.is_some() { time + " UTC" } else { time }
    };
    words.iter().enumerate().map(plain).collect::<Vec<_>>().join(" ")
}

/// The zones beside one time. A place says which of an abbreviation's meanings is meant.
fn place(named: &[Named], original: &str) -> Option<Place> {
    let first = named.first()?;
    let has_place = named.iter().any(|it| it.is_place);
    let is_settled = |it: &&Named| has_place && !it.is_place && it.zones.len() + it.stretches.len() > 1;
    let kept = || named.iter().filter(|it| !is_settled(it));
    let zones: Vec<_> = kept().flat_map(|it| it.zones.clone()).collect();
    let stretches = kept().flat_map(|it| it.stretches.clone()).collect();
    let is_known = named.iter().all(|it| !it.zones.is_empty());
    is_known.then(|| Place { label: original[first.span.clone()].to_owned(), zones, stretches })
}
