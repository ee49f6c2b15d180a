//! What a job's variables take from the scheduler's.

use super::Job;

/// In `pass_env`, it stands for every variable.
pub const EVERY_VARIABLE: &str = "*";

impl Job {
    /// Whether the job gets the scheduler's whole environment.
    pub fn passes_all_env(&self) -> bool {
        self.pass_env.iter().any(|name| name == EVERY_VARIABLE)
    }

    /// If `env.PATH` has `$PATH` or `${PATH}` in it, the texts around each.
    pub fn path_around(&self) -> Option<Vec<&str>> {
        let path = self.env.get("PATH")?;
        let (mut texts, mut done) = (Vec::new(), 0);
        for (at, _) in path.match_indices('$') {
            let rest = path.get(at..)?;
            let ends_name =
                |after: &&str| !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
            if let Some(after) = rest.strip_prefix("${PATH}").or(rest.strip_prefix("$PATH").filter(ends_name))
            {
                texts.push(path.get(done..at)?);
                done = path.len() - after.len();
            }
        }
        texts.push(path.get(done..)?);
        (texts.len() > 1).then_some(texts)
    }

    /// The shell line that extends `PATH`, if the job does. `word` quotes a text.
    pub fn path_export(&self, word: impl Fn(&str) -> String) -> Option<String> {
        let words = self
            .path_around()?
            .into_iter()
            .map(|text| if text.is_empty() { String::new() } else { word(text) });
        Some(format!("export PATH={}", words.collect::<Vec<_>>().join("\"$PATH\"")))
    }

    /// The variables of `env` whose values are known before the job runs.
    pub fn fixed_env(&self) -> impl Iterator<Item = (&String, &String)> {
        self.env.iter().filter(|(name, _)| *name != "PATH" || self.path_around().is_none())
    }
}
