//! Cuts a text into tokens.

use std::ops::Range;

use super::lexicon::{Lexicon, SUFFIXES, WORDS};
use super::token::{DayPart, Token, Unit, Vague};
use crate::schedule::cron_fields::{month_named, weekday_named};

/// The longest entry of the lexicon, in bytes.
const LONGEST: usize = 18;

/// Weekdays by their first syllable, from Sunday: `월~금`.
const INITIALS: [&str; 2] = ["일월화수목금토", "日月火水木金土"];

/// The text with single spaces, and with ASCII for the dashes, quotes and wide letters of other keyboards.
pub fn normalise(text: &str) -> String {
    let plain = |letter| match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        '\u{2010}'..='\u{2015}' | '−' => '-',
        '〜' | '∼' => '~',
        '’' => '\'',
        _ => letter,
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(plain).collect()
}

fn is_hangul(letter: char) -> bool {
    ('가'..='힣').contains(&letter)
}

/// Whether it belongs to a script that needn't put spaces between words.
fn is_unspaced(letter: char) -> bool {
    is_hangul(letter) || ('\u{3040}'..='\u{9fff}').contains(&letter) && letter != '・'
}

fn is_letter(letter: char) -> bool {
    letter.is_alphabetic() && !is_unspaced(letter) || letter == '_'
}

/// The length of the run of such characters with which `text` begins.
fn run(text: &str, is: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !is(letter)).unwrap_or(text.len())
}

/// The longest entry with which `text` begins, unless it ends inside a word.
fn longest(lexicon: &Lexicon, text: &str) -> Option<(usize, &'static [Token])> {
    (1..=text.len().min(LONGEST)).rev().find_map(|end| {
        let (word, rest) = text.split_at_checked(end)?;
        let cuts = word.ends_with(is_letter) && rest.starts_with(is_letter);
        Some((end, *lexicon.get(Some(word).filter(|_| !cuts)?)?))
    })
}

/// The tokens of a [normalised](normalise) text, and the bytes that each came from.
pub(super) fn tokens(text: &str) -> (Vec<Token>, Vec<Range<usize>>) {
    let lower = text.to_ascii_lowercase();
    let mut lexer = Lexer { text, lower: &lower, at: 0, tokens: Vec::new(), spans: Vec::new() };
    while let Some(first) = lower[lexer.at..].chars().next() {
        lexer.at += lexer.step(first);
    }
    (lexer.tokens, lexer.spans)
}

struct Lexer<'a> {
    text: &'a str,
    lower: &'a str,
    at: usize,
    tokens: Vec<Token>,
    spans: Vec<Range<usize>>,
}

impl Lexer<'_> {
    /// Reads the next word, and gives its length.
    fn step(&mut self, first: char) -> usize {
        let rest = &self.lower[self.at..];
        if first == ' ' {
            return 1;
        }
        if let Some((length, token)) = digits(rest) {
            return self.push(length, &[token]);
        }
        if let Some((length, token)) = compound(rest) {
            return self.push(length, &[token]);
        }
        let word = longest(&WORDS, rest);
        if let Some((length, tokens)) = self.suffix(rest).filter(|it| word.is_none_or(|word| word.0 <= it.0))
        {
            return self.push(length, tokens);
        }
        if let Some((length, tokens)) = word.filter(|(length, _)| !self.is_start_of_longer_word(*length)) {
            return self.push(length, tokens);
        }
        if let Some((length, tokens)) = self.initials(rest, first) {
            return self.push(length, &tokens);
        }
        if let Some((length, number)) = han_number(rest) {
            return self.push(length, &[Token::Number(number)]);
        }
        let length = match first {
            // A full stop ends an abbreviation, or the text.
            '.' | '。' if self.ends_name() || rest.len() == first.len_utf8() => return first.len_utf8(),
            _ if is_hangul(first) => run(rest, is_hangul),
            _ if is_letter(first) => run(rest, is_letter),
            _ => first.len_utf8(),
        };
        let name = weekday_named(&rest[..length]).map(Token::Weekday);
        let name = name.or_else(|| month_named(&rest[..length]).map(Token::Month));
        self.push(length, &[name.unwrap_or(Token::Unknown)])
    }

    fn push(&mut self, length: usize, tokens: &[Token]) -> usize {
        for &token in tokens {
            let Self { tokens, spans, at, .. } = self;
            let (token, joins) = match (tokens.last(), token) {
                (Some(&Token::Number(n)), Token::OrdinalSuffix)
                | (Some(Token::OrdinalPrefix), Token::Number(n)) => (Token::Ordinal(n), true),
                (Some(Token::Unknown), Token::Unknown) => {
                    (token, spans.last().is_some_and(|it| it.end == *at))
                }
                // Only `of` makes it a date: `first of the quarter`, but not `first quarter`.
                (Some(Token::Ordinal(_)), Token::Unit(Unit::Month | Unit::Quarter | Unit::Year))
                    if !tokens.contains(&Token::Every)
                        && spans.last().is_some_and(|it| it.end + 1 >= *at) =>
                {
                    (Token::Unknown, true)
                }
                _ => (token, false),
            };
            let start = joins.then(|| tokens.pop().and(spans.pop())).flatten().map_or(*at, |it| it.start);
            tokens.push(token);
            spans.push(start..*at + length);
        }
        length
    }

    /// The token that ends where this one begins.
    fn touching(&self) -> Option<Token> {
        self.tokens.last().copied().filter(|_| self.spans.last().is_some_and(|it| it.end == self.at))
    }

    fn ends_name(&self) -> bool {
        matches!(self.touching(), Some(Token::Weekday(_) | Token::Month(_) | Token::Unit(_)))
            && self.spans.last().is_some_and(|span| span.len() <= 5)
    }

    fn suffix(&self, rest: &str) -> Option<(usize, &'static [Token])> {
        let touches = self.touching().is_some();
        match (&self.tokens[..], &rest[..run(rest, is_letter)]) {
            ([.., Token::Number(_) | Token::Clock(..)], "a") if touches => {
                Some((1, &[Token::Part(DayPart::Am)]))
            }
            ([.., Token::Number(_) | Token::Clock(..)], "p") if touches => {
                Some((1, &[Token::Part(DayPart::Pm)]))
            }
            ([.., Token::Clock(..)], "h" | "hs") => longest(&SUFFIXES, rest),
            ([.., Token::H | Token::Unit(Unit::Hour), Token::Number(_)], _) => longest(&SUFFIXES, rest),
            ([.., Token::Number(_)], "m") if self.text[self.at..].starts_with('M') => {
                Some((1, &[Token::Vague(Vague::CapitalM)]))
            }
            // The `월` of `9 월~금` is no month.
            ([.., Token::Number(_)], _) if touches || !rest.starts_with(['일', '월', '日', '月']) => {
                longest(&SUFFIXES, rest)
            }
            ([.., Token::Number(_)], _) => longest(&SUFFIXES, rest).filter(|_| !rest.contains(['~', '-'])),
            _ => None,
        }
    }

    /// A Korean syllable is a word of ours only if the rest of its word is too: `주문` has no `주`.
    fn is_start_of_longer_word(&self, length: usize) -> bool {
        let (word, rest) = self.lower[self.at..].split_at(length);
        let known = || longest(&WORDS, rest).or_else(|| longest(&SUFFIXES, rest)).is_some();
        length == 3 && word.starts_with(is_hangul) && rest.starts_with(is_hangul) && !known()
    }

    fn initials(&self, rest: &str, first: char) -> Option<(usize, Vec<Token>)> {
        let place = |letters: &str, letter| letters.chars().position(|it| it == letter).map(|day| day as u8);
        // Chinese lists weekdays by their numbers: `周一、三、五`.
        let earlier =
            self.tokens.iter().rev().take(2).find(|it| !matches!(it, Token::Comma | Token::To | Token::And));
        if let (Some(Token::Weekday(_)), Some(day)) = (earlier, place("日一二三四五六", first))
            && !rest[3..].starts_with(['点', '點', '时', '時', '十', '次'])
        {
            return Some((3, vec![Token::Weekday(day)]));
        }
        let day = |letter| INITIALS.iter().find_map(|letters| place(letters, letter));
        day(first).filter(|_| self.touching() != Some(Token::Unknown))?;
        let (initials, after) =
            rest.split_at(run(&rest[..rest.floor_char_boundary(21)], |letter| day(letter).is_some()));
        // In `월 1회`, once a month, it is a unit.
        let counted = after.trim_start().trim_start_matches(|it: char| it.is_ascii_digit());
        if initials.len() == 3 && counted.starts_with(['회', '번', '回']) {
            return Some((3, vec![Token::Unit(if day(first) == Some(0) { Unit::Day } else { Unit::Month })]));
        }
        let whole = !after.starts_with(is_unspaced) || longest(&WORDS, after).is_some();
        whole.then(|| (initials.len(), initials.chars().filter_map(day).map(Token::Weekday).collect()))
    }
}

/// A number, or a time in digits.
fn digits(text: &str) -> Option<(usize, Token)> {
    let digit = |letter: char| letter.is_ascii_digit();
    let mut length = run(text, digit);
    while text[length..].strip_prefix([':', '.']).is_some_and(|rest| rest.starts_with(digit)) {
        length += 1 + run(&text[length + 1..], digit);
    }
    let word = Some(&text[..length]).filter(|word| !word.is_empty())?;
    let minutes = |text: &str| text.parse().ok().filter(|_| text.len() == 2);
    let read = || {
        Some(match word.split(':').collect::<Vec<_>>()[..] {
            ["", minute] => Token::PastHour(minutes(minute)?),
            [hour, minute] | [hour, minute, "00"] => {
                Token::Clock(hour.parse().ok()?, minutes(minute)?, hour.starts_with('0'))
            }
            [number] => match number.split_once('.') {
                Some((hour, minute)) => Token::Dotted(hour.parse().ok()?, minutes(minute)?),
                None => Token::Number(number.parse().ok()?),
            },
            _ => return None,
        })
    };
    // After a word, a colon is punctuation: `KST:09:00`.
    let stray = word.starts_with('.') || word.starts_with(':') && word.len() != 3;
    (!stray).then(|| (length, read().unwrap_or(Token::Unknown)))
}

/// `forty-five` or `twenty first`, whose dash makes no range.
fn compound(text: &str) -> Option<(usize, Token)> {
    let (tens, rest) = ["twenty", "thirty", "forty", "fifty"]
        .iter()
        .zip(2..)
        .find_map(|(word, tens)| Some((tens * 10, text.strip_prefix(word)?.strip_prefix(['-', ' '])?)))?;
    let (length, token) = match longest(&WORDS, rest)? {
        (length, [Token::Number(ones @ 1..10)]) => (length, Token::Number(tens + ones)),
        (length, [Token::Ordinal(ones @ 1..10)]) => (length, Token::Ordinal(tens + ones)),
        _ => return None,
    };
    Some((text.len() - rest.len() + length, token))
}

/// A number below 100 in Chinese characters.
fn han_number(text: &str) -> Option<(usize, u32)> {
    let value = |letter| match letter {
        '两' | '兩' => Some(2),
        _ => "零一二三四五六七八九十".chars().position(|it| it == letter).map(|value| value as u32),
    };
    let values: Vec<u32> = text.chars().map_while(value).take(3).collect();
    Some(match values[..] {
        [tens @ 2..10, 10, ones @ 1..10] => (9, tens * 10 + ones),
        [tens @ 2..10, 10, ..] => (6, tens * 10),
        [10, ones @ 1..10, ..] => (6, 10 + ones),
        [only, ..] => (3, only),
        [] => return None,
    })
}
