//! A request may have several needs, and the strongest must not crowd out the others.

/// What a query holds past this many bytes is ignored.
pub const MAX_QUERY_BYTES: usize = 2048;
const MOST_SENTENCES: usize = 12;
/// How much a sentence counts against the whole query.
const WEIGHT: f32 = 3.0;
/// At zero all sentences count alike, and at one each by its best score.
const STRENGTH: f32 = 0.35;

/// The whole query, and then its sentences if it has several.
pub fn needs(query: &str) -> Vec<&str> {
    let query = query[..query.floor_char_boundary(MAX_QUERY_BYTES)].trim();
    let is_end = |(at, mark): &(usize, &str)| {
        // A dot inside a word is part of an id, a file name or a number.
        *mark != "." || query[at + 1..].starts_with(char::is_whitespace)
    };
    let marks = query.match_indices(['.', '?', '!', ';', '\n', '。', '？', '！', '；']);
    let ends = marks.filter(is_end).map(|(at, mark)| at + mark.len()).take(MOST_SENTENCES - 1);
    let mut start = 0;
    let sentences =
        ends.chain([query.len()]).map(|end| query[std::mem::replace(&mut start, end)..end].trim());
    let sentences: Vec<_> = sentences.filter(|it| it.contains(char::is_alphabetic)).collect();
    [query]
        .into_iter()
        .chain(Some(sentences).filter(|it| it.len() > 1).into_iter().flatten())
        .collect()
}

/// Adds to each tool's score for the whole query its best for any one sentence. A sentence lifts
/// mostly its own first tools, and a weak one nearly as far as the strongest.
pub(super) fn add_needs(whole: &mut [f32], sentences: impl Iterator<Item = Vec<f32>>) {
    let (mut best, mut strongest) = (Vec::new(), 0.0_f32);
    for scores in sentences {
        let top = scores.iter().fold(f32::EPSILON, |top, it| if *it > top { *it } else { top });
        let scale = top.powf(STRENGTH - 2.0);
        best.resize(scores.len(), 0.0_f32);
        best.iter_mut().zip(scores).for_each(|(best, it)| *best = best.max(it * it * scale));
        strongest = strongest.max(top);
    }
    let weight = WEIGHT * strongest.powf(1.0 - STRENGTH);
    whole.iter_mut().zip(best).for_each(|(whole, best)| *whole += weight * best);
}
