//! Root leaves nothing among another user's files, where it would lock that user out.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use uzers::os::unix::UserExt;

use super::Host;
use crate::model::Fault;

impl Host {
    /// Fails if root would write to, or make, a folder that is another user's, as under `sudo -E`.
    pub fn check_own(&self, folder: &Path) -> Result<(), Fault> {
        if self.uid() != 0 {
            return Ok(());
        }
        let nearest = folder.ancestors().find_map(|above| Some((above, above.metadata().ok()?.uid())));
        let Some((theirs, uid)) = nearest.filter(|(_, uid)| *uid != 0) else { return Ok(()) };
        // A container may mount root's own home from a user of its host.
        if uzers::get_user_by_uid(0).is_some_and(|root| root.home_dir() == theirs) {
            return Ok(());
        }
        let owner = uzers::get_user_by_uid(uid)
            .map_or_else(|| format!("user {uid}"), |user| user.name().to_string_lossy().into_owned());
        Err(Fault::new(
            format!(
                "root won't leave files in {}, since they would lock out its owner, {owner}",
                theirs.display()
            ),
            "run this as that user, or give root its own HOME and XDG variables, as `sudo -i` does",
        ))
    }

    /// As [`Host::check_own`], for the home folder and the XDG folders that schedplan writes to.
    pub fn check_home(&self) -> Result<(), Fault> {
        let folders = ["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"].map(|name| self.folder_in(name));
        folders.iter().flatten().try_for_each(|folder| self.check_own(folder))
    }
}
