//! A home, a project and a system root in a temporary folder.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Outcome;

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Commands run here see none of the test's own environment. Every program in `tests/stand-ins` hides
/// the real one, and keeps its state under `$STAND_IN_STATE`. No API has an address until a test gives it one.
pub struct Sandbox {
    _guard: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The project's folder, where commands run and relative paths start.
    pub dir: PathBuf,
    /// `$SCHEDPLAN_SYSROOT`.
    pub system: PathBuf,
    /// `$STAND_IN_STATE`.
    pub state: PathBuf,
    /// First on `PATH`.
    pub bin: PathBuf,
    vars: BTreeMap<String, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let [home, dir, system, state, bin, tmp] = ["home", "project", "system", "stand-ins", "bin", "tmp"]
            .map(|name| {
                fs::create_dir(root.join(name)).unwrap();
                root.join(name)
            });
        for program in fs::read_dir(repository("tests/stand-ins")).unwrap().map(Result::unwrap) {
            std::os::unix::fs::symlink(program.path(), bin.join(program.file_name())).unwrap();
        }
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display());
        let folders =
            [("HOME", &home), ("SCHEDPLAN_SYSROOT", &system), ("STAND_IN_STATE", &state), ("TMPDIR", &tmp)];
        let mut vars: BTreeMap<_, OsString> =
            folders.map(|(name, folder)| (name.to_owned(), folder.into())).into();
        vars.insert("PATH".to_owned(), path.into());
        for api in ["SCHEDPLAN_RENDER_API", "GITHUB_API_URL", "SCHEDPLAN_CLOUD_SCHEDULER_API"] {
            vars.insert(api.to_owned(), "unset".into());
        }
        Self { _guard: guard, root, home, dir, system, state, bin, vars }
    }

    /// A sandbox that holds this `schedules.yaml`.
    pub fn with_spec(spec: &str) -> Self {
        let sandbox = Self::new();
        sandbox.spec(spec);
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.vars.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// Sets the clock of every later command: `2027-01-04T09:00:00Z`.
    pub fn at(&mut self, now: &str) -> &mut Self {
        self.set("SCHEDPLAN_NOW", now)
    }

    /// Sets the machine's zone, which is UTC to begin with.
    pub fn host_zone(&self, zone: &str) {
        let link = self.system.join("etc/localtime");
        fs::create_dir_all(self.system.join("etc")).unwrap();
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(format!("/usr/share/zoneinfo/{zone}"), link).unwrap();
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn spec(&self, text: &str) {
        self.write("schedules.yaml", text);
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Replaces text that must be in a file.
    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, from: &str, to: &str) {
        let text = self.read(&path);
        assert!(text.contains(from), "{from:?} isn't in:\n{text}");
        self.write(path, text.replace(from, to));
    }

    /// Copies a folder of this repository into the project's.
    pub fn copy(&self, folder: &str) {
        self.sh(&format!("cp -R {}/. .", super::quote(repository(folder).to_str().unwrap()))).ok();
    }

    /// Puts a shell script on `PATH`, in place of any stand-in. A child process writes it, since a file
    /// that any thread here has open for writing can't be run.
    pub fn program(&self, name: &str, script: &str) {
        let mut writer = self.tool("sh");
        writer.args(["-ec", r#"rm -f "$1"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1""#, "sh"]);
        assert!(writer.arg(self.bin.join(name)).arg(script).status().unwrap().success());
    }

    /// Any program, to run in the sandbox.
    pub fn tool(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().envs(&self.vars).stdin(Stdio::null());
        command
    }

    /// schedplan, with these shell-like words.
    pub fn command(&self, words: &str) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_schedplan"));
        command.args(shlex::split(words).unwrap());
        command
    }

    pub fn run(&self, words: &str) -> Outcome {
        Outcome { command: format!("schedplan {words}"), ..self.command(words).output().unwrap().into() }
    }

    pub fn sh(&self, script: &str) -> Outcome {
        Outcome {
            command: script.to_owned(),
            ..self.tool("sh").args(["-c", script]).output().unwrap().into()
        }
    }

    /// Makes the project's folder a repository with no commit, so that git knows that nothing was deployed.
    pub fn init_git(&self) {
        self.sh("git init -q --template=").ok();
    }

    /// Commits the project's folder, which becomes a repository if it isn't one.
    pub fn commit(&self) {
        self.sh("git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm commit").ok();
    }

    /// Every file under a folder, by its path from there.
    pub fn files(&self, folder: impl AsRef<Path>) -> BTreeMap<String, String> {
        let top = self.path(folder);
        let (mut files, mut folders) = (BTreeMap::new(), vec![top.clone()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if let Ok(bytes) = fs::read(&path) {
                    let name = path.strip_prefix(&top).unwrap().to_string_lossy().into_owned();
                    files.insert(name, String::from_utf8_lossy(&bytes).into_owned());
                }
            }
        }
        files
    }
}
