//! `schedules.yaml`, read into validated jobs. Backends' options stay raw.

pub mod alert;
mod calendars;
mod heartbeat;
mod include;
mod job;
mod keys;
mod list_command;
mod load;
mod mail;
mod naming;
mod neighbours;
mod quantity;
mod read_job;
mod read_timing;
mod request;
mod shape;
mod shell;
mod slot;
mod synonyms;
mod variables;
mod whole;

pub use include::Files;
pub use job::{Action, Backoff, CatchUp, Enqueue, Job, Lock, Log, Notify, Origin, Overlap, Pings, Retry};
pub use keys::{BACKEND_KEYS, CALENDAR_KEYS, INCLUDED_KEYS, JOB_KEYS, NAME_KEY, SPEC_KEYS};
pub use load::FILE_NAME;
pub use mail::{Mail, MailOn};
pub use neighbours::{find_spec_of, project_of};
pub use quantity::Period;
pub use request::{Http, Part};
pub use shape::{Key, Shape, check_keys};
pub use shell::{PIPE_HELP, PipeShell, has_pipe, piped_command};
pub use whole::{BackendSpec, Spec};
