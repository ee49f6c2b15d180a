//! What one text of a schedule says.

use super::rule::Rule;
use super::sets::Values;
use crate::model::{Code, Fault};

#[derive(Default)]
pub(super) struct Reading {
    pub rules: Vec<Rule>,
    pub years: Option<Vec<i16>>,
    /// The warnings that it earns, each with its code.
    pub warnings: Vec<(Code, Fault)>,
    /// Set if the text has a second reading, so that `rules` are a guess.
    pub doubt: Option<Fault>,
    pub assumptions: Vec<Assumption>,
}

/// What a text takes for granted of its job's other keys.
#[derive(Clone, Debug)]
pub(super) enum Assumption {
    /// It ends in these words, which must name the job's zone.
    Zone(String),
    /// It counts months from January, and so `start` must be in one of these.
    Months(Values),
}
