//! Rows of cells, aligned for a terminal or written as Markdown.

use unicode_width::UnicodeWidthStr;

use super::style::{BOLD, paint};

/// The columns that a text takes on a terminal, less its colours.
pub fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// A text, filled with spaces to so many columns.
pub fn padded(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Columns two spaces apart. Cells may be coloured; with no `header`, there is no such line.
pub fn text(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|title| paint(BOLD, title.to_uppercase())).collect();
    let all = || std::iter::once(&header).filter(|header| !header.is_empty()).chain(rows);
    let columns = 0..all().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> = columns
        .map(|at| all().filter_map(|row| row.get(at)).map(|cell| width(cell)).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| padded(cell, width + 2)).collect::<String>()
    };
    all().map(|row| format!("{}\n", line(row).trim_end())).collect()
}

/// A table whose cells are text, whatever they hold.
pub fn markdown(header: &[&str], rows: &[Vec<String>]) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let cell = |text: &String| escaped(&anstream::adapter::strip_str(text).to_string());
    let top =
        line(header.iter().map(|title| (*title).to_owned()).collect()) + &"|---".repeat(header.len()) + "|\n";
    top + &rows.iter().map(|row| line(row.iter().map(cell).collect())).collect::<String>()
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
    let is_code = |at: usize, part: &str| at % 2 == 1 && !part.is_empty() && !part.contains('\n');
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
        assert_eq!(anstream::adapter::strip_str(&text(&[], &rows)).to_string(), "한글   a\nabcde  b\n");
    }

    #[test]
    fn no_text_breaks_out_of_a_cell_or_a_fence() {
        assert_eq!(markdown(&["A"], &[vec!["x|y\n<b>".into()]]), "| A |\n|---|\n| x\\|y<br>\\<b\\> |\n");
        assert_eq!(prose("run `a_b <c>`, @me"), "run `a_b <c>`, @<!---->me");
        assert_eq!(prose("`a`<b>` or ``"), escaped("`a`<b>` or ``"));
        assert_eq!(fenced("diff", "a\n```\n"), "````diff\na\n```\n````\n");
    }
}
