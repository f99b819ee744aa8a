//! Someone else's text, made fit to print. It must not steer the terminal.

use std::fmt::Display;

use toolwright_contract::names::is_unseen;

pub fn plain(text: impl Display) -> String {
    text.to_string().replace(|c| is_unseen(c) && c != '\n', "\u{fffd}")
}

pub fn one_line(text: &str) -> String {
    let mut line = plain(text.trim_end().replace(char::is_whitespace, " "));
    if let Some((end, _)) = line.char_indices().nth(160) {
        line.replace_range(end.., "…");
    }
    line
}
