//! Makes a caller's text safe to put before a person: it can neither break a line nor hide.

use crate::names::is_control_or_format;

/// More spaces in a row could push what follows onto a line of its own.
const MOST_SPACES: usize = 2;

/// `text` with everything that would not be seen written as JSON escapes it.
pub fn visible(text: &str) -> String {
    let (mut shown, mut spaces) = (String::with_capacity(text.len()), 0);
    for letter in text.chars() {
        spaces = if letter.is_whitespace() { spaces + 1 } else { 0 };
        match letter {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            _ if spaces > MOST_SPACES || is_invisible(letter) => {
                let mut units = [0; 2];
                shown.extend(letter.encode_utf16(&mut units).iter().map(|u| format!("\\u{u:04x}")));
            }
            _ => shown.push(letter),
        }
    }
    shown
}

/// Whether a character has no mark of its own, or changes how its neighbours are laid out.
pub fn is_invisible(letter: char) -> bool {
    // Unicode files these under letters, marks and symbols, and they print as nothing.
    let is_blank = matches!(letter,
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0e}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}');
    is_blank || is_control_or_format(letter)
}
