//! A command's process groups: its own, and those that its descendants made, as `timeout(1)` does.

use std::collections::HashSet;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, getpgrp, kill_process_group, test_kill_process_group};

pub(super) struct Family {
    groups: HashSet<Pid>,
}

impl Family {
    pub fn of(group: Pid) -> Self {
        Self { groups: HashSet::from([group]) }
    }

    /// Signals every group. They are looked up first, since a parent's end hides whose its children were.
    pub fn signal(&mut self, signal: Signal) {
        self.find();
        for group in &self.groups {
            // A job that tried to read the terminal is suspended, and wouldn't hear.
            let _ =
                kill_process_group(*group, signal).and_then(|()| kill_process_group(*group, Signal::CONT));
        }
    }

    /// Forgets the groups that have ended, whose numbers may be given to others.
    pub fn lives(&mut self) -> bool {
        self.groups.retain(|group| test_kill_process_group(*group).is_ok());
        !self.groups.is_empty()
    }

    fn find(&mut self) {
        let (mut others, mut members) = (if self.lives() { processes() } else { Vec::new() }, HashSet::new());
        others.retain(|process| process.group != getpgrp());
        while let Some(at) =
            others.iter().position(|it| self.groups.contains(&it.group) || members.contains(&it.parent))
        {
            let process = others.swap_remove(at);
            members.insert(process.id);
            self.groups.insert(process.group);
        }
    }
}

struct Process {
    id: Pid,
    parent: Pid,
    group: Pid,
}

impl Process {
    fn read<'a>(mut numbers: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || Pid::from_raw(numbers.next()?.parse().ok().filter(|number| *number > 0)?);
        Some(Self { id: next()?, parent: next()?, group: next()? })
    }
}

/// macOS has no `/proc`, and many containers have no `ps`.
fn processes() -> Vec<Process> {
    if !cfg!(target_os = "linux") {
        let listed = Command::new("/bin/ps").args(["-Ao", "pid=,ppid=,pgid="]).stdin(Stdio::null()).output();
        let text = listed.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
        return text.lines().filter_map(|line| Process::read(line.split_whitespace())).collect();
    }
    let read = |entry: std::fs::DirEntry| {
        let bytes = std::fs::read(entry.path().join("stat")).ok()?;
        // `PID (NAME) STATE PARENT GROUP …`, where the name may hold anything.
        let line = String::from_utf8_lossy(&bytes);
        let after_name = line.rsplit_once(')')?.1.split_whitespace().skip(1);
        Process::read(line.split(' ').take(1).chain(after_name))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}
