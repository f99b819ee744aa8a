//! Guesses a string that matches a regular expression.

use std::{iter::Peekable, str::Chars};

const MAX_BYTES: usize = 4_096;
const MAX_GROUPS: usize = 16;
const ANY: [char; 5] = ['a', '0', 'A', '_', ' '];

/// Takes the `nth` of each choice, counting round, and repeats what may repeat `stretch` times.
pub fn example(pattern: &str, stretch: usize, nth: usize) -> Option<String> {
    (pattern.len() <= MAX_BYTES).then(|| group(&mut pattern.chars().peekable(), stretch, nth, 0))?
}

fn group(
    rest: &mut Peekable<Chars<'_>>,
    stretch: usize,
    nth: usize,
    depth: usize,
) -> Option<String> {
    let (mut text, mut choices) = (String::new(), Vec::new());
    while let Some(next) = rest.next() {
        let piece: String = match next {
            ')' => break,
            '^' | '$' => continue,
            '|' => {
                choices.push(std::mem::take(&mut text));
                continue;
            }
            '(' if depth == MAX_GROUPS => return None,
            '(' => {
                let looks_ahead = rest.next_if_eq(&'?').is_some() && rest.next() != Some(':');
                Some(group(rest, stretch, nth, depth + 1)?)
                    .filter(|_| !looks_ahead)
                    .unwrap_or_default()
            }
            '[' => pick(class(rest)?, nth)?.into(),
            '\\' => pick(escaped(rest.next()?), nth).into_iter().collect(),
            '.' => pick(ANY.into(), nth)?.into(),
            literal => literal.into(),
        };
        let times = repeats(rest, stretch)?;
        if text.len().saturating_add(piece.len().saturating_mul(times)) > MAX_BYTES {
            return None;
        }
        text.push_str(&piece.repeat(times));
    }
    choices.push(text);
    pick(choices, nth)
}

fn pick<T>(from: Vec<T>, nth: usize) -> Option<T> {
    let at = nth.checked_rem(from.len())?;
    from.into_iter().nth(at)
}

/// Some members of a class: of a range, its two ends.
fn class(rest: &mut Peekable<Chars<'_>>) -> Option<Vec<char>> {
    let is_negated = rest.next_if_eq(&'^').is_some();
    let mut members = Vec::new();
    loop {
        match rest.next()? {
            ']' => break,
            '\\' => members.extend(escaped(rest.next()?)),
            '-' if !members.is_empty() && rest.peek() != Some(&']') => {}
            member => members.push(member),
        }
    }
    Some(match is_negated {
        true => ANY.into_iter().filter(|letter| !members.contains(letter)).collect(),
        false => members,
    })
}

fn escaped(letter: char) -> Vec<char> {
    match letter {
        'b' | 'B' => vec![],
        'd' => vec!['0', '9'],
        'w' | 'S' => vec!['a', '0', 'Z', '_'],
        'D' => vec!['a', '-'],
        's' | 'W' => vec![' '],
        'n' => vec!['\n'],
        literal => vec![literal],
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
