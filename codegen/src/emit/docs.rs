//! Descriptions as doc comments. They are anybody's text, so none may become a doctest, a link,
//! HTML or a lint.

use proc_macro2::TokenStream;
use quote::quote;

/// `#[doc]` attributes that show `text`.
pub fn attributes(text: &str) -> TokenStream {
    let lines = lines(text);
    quote!(#(#[doc = #lines])*)
}

/// [`attributes`] of `text`, or of `otherwise` if that is blank.
pub fn or(text: Option<&str>, otherwise: &str) -> TokenStream {
    attributes(text.filter(|text| !lines(text).is_empty()).unwrap_or(otherwise))
}

/// What follows `///` on each line.
pub fn lines(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(line).skip_while(String::is_empty).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.pop_if(|last| last.is_empty());
    lines
}

fn line(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let keeps_code = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    // Where a list's marker would be: first, or after a number.
    let marker = text.find(|c: char| !c.is_ascii_digit());
    let (mut shown, mut in_code) = (String::new(), false);
    for (at, letter) in text.char_indices() {
        in_code ^= keeps_code && letter == '`';
        let is_markup = match letter {
            '`' => !keeps_code,
            '[' | ']' | '<' | '\\' => !in_code,
            '-' | '+' | '*' | '>' | '#' | '~' | '=' | '|' => at == 0,
            '.' | ')' => at > 0 && marker == Some(at),
            _ => false,
        };
        shown.push_str(if at == 0 { " " } else { "" });
        shown.push_str(if is_markup { "\\" } else { "" });
        shown.push(letter);
    }
    shown
}
