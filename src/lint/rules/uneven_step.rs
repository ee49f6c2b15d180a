//! A step doesn't divide its field.

use super::{Finding, Subject};
use crate::model::Code;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    let help = "use a step that divides the field; if you mean these values, list them or close the range";
    it.warning(Code::UnevenStep, help)
}
