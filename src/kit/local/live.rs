//! `status` and `trigger` for jobs that are installed here.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Local;
use super::job_files::account;
use crate::model::{Diagnostics, Fault, Resource};
use crate::runner::JobFile;
use crate::scheduler::{Answer, Machine, Status, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Local {
    /// Whether each job is installed as the spec has it. `deployed` reads the schedule in a resource.
    pub fn status(
        &self,
        host: &Host,
        backend: &dyn Machine,
        deployed: impl Fn(&Resource) -> Vec<String>,
    ) -> Result<Answer> {
        if let Some(why) = backend.absent(host) {
            return Ok(Answer::Unknown(why));
        }
        // A machine that only writes the export needn't let its scheduler be read.
        let mut held = backend.deployed(host).unwrap_or_default();
        if !self.installs() && held.is_empty() {
            return Ok(Answer::Unknown("it exports files, so ask on the machine that runs them".to_owned()));
        }
        let desired = backend.desired(host, &mut Diagnostics::default());
        if self.installs() {
            held = backend.observe(host, &desired)?.owned;
        }
        let there: HashMap<_, _> = held.iter().map(|resource| (&resource.id, resource)).collect();
        let mut wanted = HashMap::<_, Vec<_>>::new();
        desired.iter().for_each(|resource| wanted.entry(resource.job.as_ref()).or_default().push(resource));

        let whose = if self.installs() { "" } else { "this machine's copy of " };
        let status = |job: &Job| {
            let wanted = wanted.get(&Some(&job.name)).map_or(&[][..], Vec::as_slice);
            let installed: Vec<_> = wanted.iter().filter_map(|resource| there.get(&resource.id)).collect();
            let flaw = wanted.iter().find_map(|Resource { id, text, .. }| match there.get(id) {
                None if installed.is_empty() => Some("it isn't installed".to_owned()),
                None => Some(format!("{whose}{id} is missing")),
                Some(Resource { defect: Some(defect), .. }) => Some(format!("{whose}{id} {defect}")),
                Some(it) => (it.text != *text).then(|| format!("{whose}{id} differs from the spec")),
            });
            let mut problems = Vec::from_iter(flaw.map(|flaw| Fault::new(flaw, self.apply_help())));
            problems.extend(
                installed.iter().find_map(|it| JobFile::parse(&it.text).ok()?.clock?.fault(host, job)),
            );
            let schedule: Vec<_> = installed.iter().flat_map(|resource| deployed(resource)).collect();
            let deployed = (!schedule.is_empty()).then(|| schedule.join("; "));
            Status { deployed, problems, ..Status::new(&job.name) }
        };
        let mut statuses: Vec<_> = self.config.jobs.iter().map(|job| status(job)).collect();
        let unwanted = held.iter().filter(|it| !self.installs() && !wanted.contains_key(&it.job.as_ref()));
        for job in BTreeSet::from_iter(unwanted.flat_map(|it| &it.job)) {
            let fault =
                Fault::new("it is still deployed here, and the spec doesn't have it", self.apply_help());
            statuses.push(Status { problems: vec![fault], ..Status::new(job) });
        }
        Ok(Answer::Known(statuses))
    }

    fn apply_help(&self) -> String {
        let then = if self.installs() { "" } else { ", and deploy the export again" };
        format!("run `schedplan apply --backend {}`{then}", self.config.name)
    }

    pub fn not_installed(&self, job: &Job) -> Fault {
        let (name, backend) = (&job.name, &self.config.name);
        if self.installs() {
            return Fault::new(format!("job `{name}` isn't installed on `{backend}`"), self.apply_help());
        }
        let message = format!("backend `{backend}` exports files, so there is no scheduler here to ask");
        Fault::new(message, format!("run the job here with `schedplan run {name}`"))
    }

    /// Runs a command to its end as the job's user, with schedplan's own output. Gives its exit code.
    pub fn run_as_user(&self, host: &Host, job: &Job, command: &mut Command) -> Result<u8> {
        let is_another = |user: &&str| !account(user).is_ok_and(|(uid, _)| uid == host.uid());
        if let Some(user) = self.user(job).filter(is_another) {
            let message = format!("job `{}` runs as {user}", job.name);
            ensure!(host.uid() == 0, Fault::new(message, "trigger it as that user, or with sudo"));
            let (uid, gid) = account(user)?;
            // Without HOME, the runner takes the account's.
            command.uid(uid).gid(gid).env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
        }
        let program = command.get_program().display().to_string();
        let status = command.stdin(Stdio::null()).status().with_context(|| format!("can't run {program}"))?;
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX))
    }

    /// Starts the runner on the installed job file, as the scheduler would, with one more flag.
    pub fn exec(&self, host: &Host, job: &Job, flag: &str) -> Result<u8> {
        let paths = self.paths(host)?;
        let path = paths.job_path(job);
        ensure!(self.installs() && path.exists(), self.not_installed(job));
        self.run_as_user(host, job, Command::new(paths.binary).args(["exec", flag]).arg(path))
    }

    /// Has the next wake-up run the job, due or not.
    pub fn request_run(&self, host: &Host, job: &Job) -> Result<()> {
        let message = format!("can't leave word for job `{}` to run", job.name);
        ensure!(self.exec(host, job, "--request")? == 0, Fault::new(message, "see `schedplan doctor`"));
        Ok(())
    }

    /// What `trigger` says once the scheduler has started the runner.
    pub fn started(&self, job: &Job, by: &str) -> Triggered {
        Triggered::Started(format!("{by}. Follow it with `schedplan logs {} --follow`.", job.name))
    }
}
