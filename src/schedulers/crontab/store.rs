//! Where a backend's table is kept: with the `crontab` command, in cron.d, or in an exported file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::kit::local::folder;
use crate::model::Fault;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, process};

pub(super) enum Store {
    User,
    /// The project's file in cron.d.
    System(PathBuf),
    Exported(PathBuf),
}

fn crontab(argument: &str) -> Command {
    let mut command = Command::new("crontab");
    command.arg(argument).env_remove("CRONTAB_NOHEADER");
    command
}

/// This user's crontab. It is empty only if `crontab` says that there is none.
pub fn read_installed(host: &Host) -> Result<Vec<u8>> {
    let mut command = crontab("-l");
    let output = host.run(&mut command, b"")?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let as_busybox = said.contains("can't open") && said.contains("No such file or directory");
    if output.status.code() == Some(1)
        && output.stdout.is_empty()
        && (said.contains("no crontab for") || as_busybox)
    {
        return Ok(Vec::new());
    }
    let help = "make `crontab -l` work for this user; /etc/cron.allow and /etc/cron.deny say who may use it";
    Err(Fault::new(process::failure(&command, &output).to_string(), help).into())
}

impl Store {
    pub fn file(&self) -> Option<&PathBuf> {
        match self {
            Self::User => None,
            Self::System(path) | Self::Exported(path) => Some(path),
        }
    }

    pub fn read(&self, host: &Host) -> Result<Vec<u8>> {
        self.file().map_or_else(|| read_installed(host), |path| Ok(fs::read(path)?.unwrap_or_default()))
    }

    /// The system's other tables, which cron runs as well.
    pub fn neighbours(&self, host: &Host) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let Self::System(own) = self else { return Ok(Vec::new()) };
        // Debian's cron passes over names with a dot, which are mostly editors' and packages' leftovers.
        let is_run =
            |name: &str| !name.trim_end_matches(".cron").contains(['.', '~']) && name != folder::name(own);
        let mut tables = folder::scan(own.parent().unwrap_or(own), is_run, |_| false)?;
        tables.extend(folder::scan(&host.system_path("etc"), |name| name == "crontab", |_| false)?);
        Ok(tables)
    }

    /// Replaces the table. One with nothing left in it is removed.
    pub fn write(&self, host: &Host, bytes: &[u8]) -> Result<()> {
        match self {
            Self::System(path) if !bytes.is_empty() && path.exists() => folder::write_public(path, bytes),
            Self::System(path) if !bytes.is_empty() => {
                folder::write_public(path, bytes).inspect(|()| announce(path.parent().unwrap_or(path)))
            }
            Self::System(path) | Self::Exported(path) => write_file(path, bytes),
            Self::User => {
                let mut command = crontab(if bytes.is_empty() { "-r" } else { "-" });
                let output = host.run(&mut command, bytes)?;
                if output.status.success() {
                    return Ok(());
                }
                let help = "cron keeps the table that it had; if it names a line that isn't schedplan's, mend that with `crontab -e`";
                Err(Fault::new(process::failure(&command, &output).to_string(), help).into())
            }
        }
    }
}

/// Debian's cron knows a new file by its folder's time, to the second. If it looked in while the file was being
/// written, it has that second already, so the folder gets the next.
fn announce(folder: &Path) {
    let into_second = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(into_second.into()));
    let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

pub(super) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() && !path.is_symlink() {
        fs::remove(path)
    } else {
        fs::write(path, bytes, Access::Shared)
    }
}
