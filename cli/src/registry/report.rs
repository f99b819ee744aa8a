//! What the registry's commands tell a person, and ask of one.

use std::{
    fmt::Display,
    io::{IsTerminal, Write},
};

use serde::Serialize;

use crate::{error::Error, terminal::plain};

/// Where a command's findings go, as JSON or for a person.
pub struct Report<'a> {
    pub out: &'a mut dyn Write,
    pub is_json: bool,
}

impl Report<'_> {
    pub fn json(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let text = serde_json::to_string(value).map_err(std::io::Error::from)?;
        Ok(writeln!(self.out, "{text}")?)
    }

    pub fn say(&mut self, value: &impl Serialize, text: impl Display) -> Result<(), Error> {
        if self.is_json { self.json(value) } else { Ok(writeln!(self.out, "{}", plain(text))?) }
    }
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {}", plain(warning)));
}

/// Rows in columns under their headings, or a line that says that there are none.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let one_line = |cell: String| cell.lines().next().unwrap_or_default().to_owned();
    let rows = [headings.map(String::from)].into_iter().chain(rows.map(|row| row.map(one_line)));
    let rows: Vec<_> = rows.collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}  ", width.min(60)));
        cells.collect::<String>().trim_end().to_owned()
    };
    if rows.len() == 1 { "none".into() } else { Vec::from_iter(rows.iter().map(line)).join("\n") }
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// The person's answer, or none if there is no terminal to ask at.
pub fn ask(question: &str) -> Result<Option<bool>, Error> {
    if !std::io::stdin().is_terminal() {
        return Ok(None);
    }
    eprint!("{} [y/N] ", plain(question));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}
