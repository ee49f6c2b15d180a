//! Which files hold schedules.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::fs;

const DEEPEST: usize = 6;
/// Folders of other people's code, of build output and of test data.
const PASSED_OVER: [&str; 11] = [
    "node_modules",
    "vendor",
    "venv",
    "site-packages",
    "Pods",
    "target",
    "test",
    "tests",
    "testdata",
    "fixtures",
    "examples",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FileType {
    Crontab,
    #[value(name = "cron.d")]
    CronD,
    Render,
    #[value(alias = "workflow")]
    Github,
    #[value(alias = "systemd")]
    Timer,
    #[value(alias = "launchd")]
    Plist,
}

impl FileType {
    fn by_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let folder = path.parent()?;
        Some(match name.rsplit_once('.').unwrap_or((&name, "")) {
            ("render", "yaml" | "yml") => Self::Render,
            (_, "yaml" | "yml") if folder.ends_with(".github/workflows") => Self::Github,
            (_, "timer") => Self::Timer,
            (_, "plist") => Self::Plist,
            ("crontab", "" | "txt") | (_, "cron" | "crontab") => Self::Crontab,
            (_, "") if folder.ends_with("cron.d") && name != "readme" => Self::Crontab,
            _ => return None,
        })
    }

    /// By its name, else by what it holds. While `searching`, a file with no sign of a schedule has no type,
    /// so that its faults stop nothing.
    pub(super) fn of(path: &Path, bytes: &[u8], searching: bool) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        let has_key =
            |key: &str| text.lines().any(|line| line.trim_start_matches(['"', '\'']).starts_with(key));
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let by_content = || match extension.as_str() {
            _ if text.starts_with("bplist") || text.contains("<plist") => Some(Self::Plist),
            _ if has_key("[Timer]") => Some(Self::Timer),
            _ if has_key("jobs") && has_key("on") => Some(Self::Github),
            _ if ["services:", "projects:", "ungrouped:"].into_iter().any(has_key) => Some(Self::Render),
            "yaml" | "yml" | "json" | "service" => None,
            _ => Some(Self::Crontab),
        };
        Self::by_name(path).or_else(by_content).filter(|file_type| match file_type {
            Self::Crontab => !text.starts_with("#!") || !searching,
            Self::Render | Self::Github => text.contains("cron") || !searching,
            Self::Plist => {
                text.contains("StartCalendarInterval") || text.contains("StartInterval") || !searching
            }
            Self::CronD | Self::Timer => true,
        })
    }
}

/// The files under a folder whose names suggest a schedule, in order. It follows no link to a folder, and
/// enters no other repository.
pub fn files(top: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![(top.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        let entries = if depth == 0 { fs::list(&folder)? } else { fs::list(&folder).unwrap_or_default() };
        for path in entries {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let passed_over = (name.starts_with('.') && name != ".github")
                || name.ends_with(".wants")
                || PASSED_OVER.contains(&&*name);
            if passed_over {
                continue;
            } else if path.is_file() {
                files.extend(FileType::by_name(&path).map(|_| path));
            } else if depth < DEEPEST && !path.is_symlink() && !path.join(".git").exists() {
                folders.push((path, depth + 1));
            }
        }
    }
    files.sort();
    Ok(files)
}
