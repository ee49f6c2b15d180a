//! Rows of cells, aligned for a terminal or written as Markdown.

use unicode_width::UnicodeWidthStr;

use super::Format;
use super::style::{BOLD, paint};

/// The columns that a text takes on a terminal, less its colours.
pub fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// A text, filled with spaces to so many columns.
pub fn padded(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Cells may be coloured. With no `header`, text has no such line.
pub struct Table<'a> {
    header: Vec<&'a str>,
    rows: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    pub fn new(header: &[&'a str], rows: impl IntoIterator<Item: Into<Vec<String>>>) -> Self {
        Self { header: header.to_vec(), rows: rows.into_iter().map(Into::into).collect() }
    }

    /// Leaves out the column of this title if nothing is in it.
    pub fn optional(mut self, title: &str) -> Self {
        let is_empty = |at: &usize| self.rows.iter().all(|row| row[*at].is_empty());
        if let Some(at) = self.header.iter().position(|it| *it == title).filter(is_empty) {
            self.header.remove(at);
            self.rows.iter_mut().for_each(|row| _ = row.remove(at));
        }
        self
    }

    /// The table, or this line if it has no rows.
    pub fn drawn_or(&self, format: Format, nothing: &str) -> String {
        match format {
            _ if self.rows.is_empty() => nothing.to_owned(),
            Format::Markdown => self.markdown(),
            _ => self.text(),
        }
    }

    /// Columns two spaces apart. A cell of several lines belongs in the last.
    pub fn text(&self) -> String {
        let header: Vec<String> = self.header.iter().map(|title| paint(BOLD, title.to_uppercase())).collect();
        let all = || std::iter::once(&header).filter(|header| !header.is_empty()).chain(&self.rows);
        let widest = |at: usize| all().filter_map(|row| row.get(at)).map(|cell| width(cell)).max();
        let widths: Vec<_> = (0..).map_while(widest).collect();
        let line = |row: &Vec<String>| {
            row.iter().zip(&widths).fold(String::new(), |line, (cell, columns)| {
                let indented = cell.replace('\n', &format!("\n{}", " ".repeat(width(&line))));
                line + &padded(&indented, columns + 2)
            })
        };
        all().map(|row| format!("{}\n", line(row).trim_end())).collect()
    }

    /// Its cells are text, whatever they hold.
    pub fn markdown(&self) -> String {
        self.markdown_by(escaped)
    }

    /// With [`prose`], for cells that are messages.
    pub fn markdown_by(&self, escape: fn(&str) -> String) -> String {
        let cell = |text: &String| escape(&anstream::adapter::strip_str(text).to_string());
        let line =
            |row: &Vec<String>| format!("| {} |\n", row.iter().map(cell).collect::<Vec<_>>().join(" | "));
        let rows: String = self.rows.iter().map(line).collect();
        format!("| {} |\n{}|\n{rows}", self.header.join(" | "), "|---".repeat(self.header.len()))
    }
}

/// Text that Markdown shows as it is, on one line, and that mentions nobody.
pub fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => out.push_str("<br>"),
            '@' => out.push_str("@<!---->"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '#' => {
                out.extend(['\\', c])
            }
            c => out.push(c),
        }
    }
    out
}

/// As [`escaped`], for a message: what it quotes in backticks is shown as code.
pub fn prose(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    // Code can't hold a line break, nor in a table a bar.
    let is_code = |at: usize, part: &str| at % 2 == 1 && !part.is_empty() && !part.contains(['\n', '|']);
    // A backtick in users' text leaves one unpaired, or two together.
    if parts.len() % 2 == 0 || text.contains("``") {
        return escaped(text);
    }
    let shown =
        |(at, part): (usize, &&str)| if is_code(at, part) { format!("`{part}`") } else { escaped(part) };
    parts.iter().enumerate().map(shown).collect()
}

/// A fenced block that no text inside it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_coloured_cells_line_up() {
        let rows = [vec![paint(BOLD, "한글"), "a".into()], vec!["abcde".into(), "b".into()]];
        assert_eq!(
            anstream::adapter::strip_str(&Table::new(&[], rows).text()).to_string(),
            "한글   a\nabcde  b\n"
        );
    }

    #[test]
    fn no_text_breaks_out_of_a_cell_or_a_fence() {
        assert_eq!(
            Table::new(&["A"], [["x|y\n<b>".into()]]).markdown(),
            "| A |\n|---|\n| x\\|y<br>\\<b\\> |\n"
        );
        assert_eq!(prose("run `a_b <c>`, @me"), "run `a_b <c>`, @<!---->me");
        assert_eq!(prose("`a|b`"), "a\\|b");
        assert_eq!(prose("`a`<b>` or ``"), escaped("`a`<b>` or ``"));
        assert_eq!(fenced("diff", "a\n```\n"), "````diff\na\n```\n````\n");
    }
}
