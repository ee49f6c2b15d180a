//! Both day fields are set, and one match is enough.

use super::{Finding, Subject};
use crate::model::Code;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    let help =
        "if both must match, keep the dates and test the weekday in the job; if not, write two schedules";
    it.warning(Code::EitherDay, help)
}
