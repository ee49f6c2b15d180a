//! A type of backend that this build doesn't have: using it is an error.

use anyhow::{Result, bail};

use super::{Backend, Explanation, Kind, Reach, Work};
use crate::model::{Change, Diagnostic, Diagnostics, Observed, Resource};
use crate::spec::Job;
use crate::sys::Host;

pub const fn kind(name: &'static str) -> Kind {
    Kind {
        name,
        summary: "Not in this build.",
        options: &[],
        job_options: &[],
        override_options: &[],
        profiles: &[],
        usual_places: &[],
        build: |setup, _, found| {
            found.push(
                Diagnostic::error("this build doesn't have this backend", "use another").at(&setup.place),
            );
            Box::new(Unbuilt)
        },
    }
}

struct Unbuilt;

impl Backend for Unbuilt {
    fn location(&self) -> String {
        String::new()
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn desired(&self, _: &Host, _: &mut Diagnostics) -> Vec<Resource> {
        Vec::new()
    }

    fn observe(&self, _: &Host, _: &[Resource]) -> Result<Observed> {
        bail!("not in this build")
    }

    fn apply(&self, _: &Host, _: &Work, _: &mut dyn FnMut(&Change)) -> Result<()> {
        bail!("not in this build")
    }

    fn explain(&self, _: &Host, _: &Job) -> Result<Explanation> {
        bail!("not in this build")
    }
}
