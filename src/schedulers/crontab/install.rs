//! Writing the tables.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::{Crontab, store};
use crate::model::{Change, Fault};
use crate::scheduler::{Backend, Work};
use crate::sys::Host;

impl Crontab {
    pub(super) fn write_tables(
        &self,
        host: &Host,
        work: &Work,
        changes: &[&Change],
        done: &mut dyn FnMut(&Change),
    ) -> Result<()> {
        let stale = || {
            let message = format!("{} changed while the job files were being written", self.location());
            Fault::new(message, "run the command again for a fresh plan")
        };
        // Job files took a while, and nothing locks out `crontab -e`.
        let (own, neighbours) = (self.store.read(host)?, self.store.neighbours(host)?);
        ensure!(work.observed.shared.as_ref() == Some(&own), stale());
        let documents = self.documents(&own, &neighbours)?;
        let going: HashMap<_, _> =
            changes.iter().filter_map(|it| it.before.as_ref()).map(|it| (&it.id, it)).collect();
        let touched: HashSet<_> = changes.iter().map(|change| change.file()).collect();

        for (document, duplicates) in documents.iter().zip(self.duplicates(&documents)?) {
            if !touched.contains(&document.file) {
                continue;
            }
            let adopted = duplicates
                .iter()
                .filter(|duplicate| going.get(&duplicate.resource.id) == Some(&&duplicate.resource));
            let dropped: Vec<_> = adopted.clone().flat_map(|duplicate| duplicate.numbers.clone()).collect();
            let here = || changes.iter().filter(|change| change.file() == document.file);
            ensure!(adopted.count() == here().filter(|change| change.adopts).count(), stale());
            let with = |blocks: &[_]| {
                document.table.with_blocks(&self.owner, blocks, &dropped, !self.local.installs())
            };
            match document.file.filter(|_| document.neighbour.is_some()) {
                Some(path) => store::write_file(path, &with(&[]))?,
                None => {
                    let blocks = self
                        .layout(host, &document.table)
                        .without(&dropped)
                        .blocks(&self.pieces(work.desired));
                    self.store.write(host, &with(&blocks))?;
                }
            }
            here().for_each(|change| done(change));
        }
        Ok(())
    }
}
