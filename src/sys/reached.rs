//! Paths as the user reached them. A link such as `current`, or a package manager's, outlasts its target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Host, fs};

/// Where package managers link their programs, under `bin`.
const PREFIXES: [&str; 4] =
    ["/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew", "/run/current-system/sw"];

impl Host {
    /// A path whose links are resolved, with those put back that `--file` or `cd` went through.
    pub fn as_reached(&self, real: &Path) -> PathBuf {
        let here = self.shells_folder();
        let named = self.named.as_ref().zip(here.as_ref()).map(|(path, here)| fs::join(here, path));
        let through = |way: &Path| {
            let rest = real.strip_prefix(way.canonicalize().ok()?).ok()?;
            Some(fs::join(way, rest))
        };
        // A way that was named stands, even if it has no link.
        named.or(here).and_then(|way| way.ancestors().find_map(through)).unwrap_or_else(|| real.to_owned())
    }

    /// Where this program is: by the link that started it, else by a package manager's.
    pub fn this_program(&self) -> Result<PathBuf> {
        let real = std::env::current_exe().and_then(|path| path.canonicalize());
        let real = real.context("can't tell where this program is")?;
        let started_by = || {
            let word = PathBuf::from(std::env::args_os().next()?);
            let path = if word.components().count() > 1 { word } else { self.which(word.to_str()?)? };
            Some(fs::join(&self.shells_folder()?, path))
        };
        let own = self.home().into_iter().flat_map(|home| [home.join(".local"), home.join(".nix-profile")]);
        let usual = PREFIXES.map(PathBuf::from).into_iter().chain(own).map(|top| top.join("bin/schedplan"));
        let mut links = started_by().into_iter().chain(usual).filter(|link| *link != real);
        Ok(links.find(|link| link.canonicalize().is_ok_and(|target| target == real)).unwrap_or(real))
    }

    /// The current folder as `pwd` prints it. A program that changes folder may leave `PWD` behind.
    fn shells_folder(&self) -> Option<PathBuf> {
        let real = std::env::current_dir().ok();
        let told = self.folder_in("PWD").map(|folder| fs::join(&folder, ""));
        told.filter(|folder| folder.canonicalize().ok() == real).or(real)
    }
}
