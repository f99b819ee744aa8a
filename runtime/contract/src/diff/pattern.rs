//! Guesses a string that matches a regular expression.

use std::{iter::Peekable, str::Chars};

const MAX_BYTES: usize = 4_096;
const MAX_GROUPS: usize = 16;

/// Takes the first of each choice, and repeats what is unbounded at least `stretch` times.
pub fn example(pattern: &str, stretch: usize) -> Option<String> {
    (pattern.len() <= MAX_BYTES).then(|| group(&mut pattern.chars().peekable(), stretch, 0))?
}

fn group(rest: &mut Peekable<Chars<'_>>, stretch: usize, depth: usize) -> Option<String> {
    let (mut text, mut has_chosen) = (String::new(), false);
    while let Some(next) = rest.next() {
        let piece: String = match next {
            ')' => break,
            '^' | '$' => continue,
            '|' => {
                has_chosen = true;
                continue;
            }
            '(' if depth == MAX_GROUPS => return None,
            '(' => {
                let looks_ahead = rest.next_if_eq(&'?').is_some() && rest.next() != Some(':');
                Some(group(rest, stretch, depth + 1)?).filter(|_| !looks_ahead).unwrap_or_default()
            }
            '[' => class(rest)?.into(),
            '\\' => escaped(rest.next()?).into_iter().collect(),
            '.' => "a".into(),
            literal => literal.into(),
        };
        let times = repeats(rest, stretch)?;
        if text.len().saturating_add(piece.len().saturating_mul(times)) > MAX_BYTES {
            return None;
        }
        if !has_chosen {
            text.push_str(&piece.repeat(times));
        }
    }
    Some(text)
}

fn class(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    let is_negated = rest.next_if_eq(&'^').is_some();
    let mut members = Vec::new();
    loop {
        match rest.next()? {
            ']' => break,
            '\\' => members.extend(escaped(rest.next()?)),
            member => members.push(member),
        }
    }
    match is_negated {
        true => "a0A_ ".chars().find(|letter| !members.contains(letter)),
        false => members.first().copied(),
    }
}

fn escaped(letter: char) -> Option<char> {
    match letter {
        'b' | 'B' => None,
        'd' => Some('0'),
        'w' | 'D' | 'S' => Some('a'),
        's' | 'W' => Some(' '),
        'n' => Some('\n'),
        literal => Some(literal),
    }
}

fn repeats(rest: &mut Peekable<Chars<'_>>, stretch: usize) -> Option<usize> {
    let times = match rest.next_if(|next| "?*+{".contains(*next)) {
        None => return Some(1),
        Some('?') => stretch.min(1),
        Some('*') => stretch,
        Some('+') => stretch.max(1),
        Some(_) => {
            let range: String = rest.take_while(|next| *next != '}').collect();
            let (least, most) = range.split_once(',').unwrap_or((&range, &range));
            stretch.min(most.parse().unwrap_or(usize::MAX)).max(least.parse().ok()?)
        }
    };
    rest.next_if_eq(&'?');
    Some(times)
}
