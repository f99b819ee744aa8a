//! The one tokenizer, for tools and queries alike.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer runs are keys, hashes or encoded data.
const MAX_WORD_BYTES: usize = 48;

/// English words that say nothing about a tool. Particles such as `on`, `off`, `up` and `down`
/// are kept, since they tell `turn_on` from `turn_off`.
#[rustfmt::skip]
const STOP_WORDS: [&str; 88] = [
    "a", "about", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "being", "but",
    "by", "can", "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he",
    "her", "here", "him", "his", "how", "i", "if", "in", "into", "is", "it", "its", "just", "ll",
    "m", "me", "might", "my", "of", "or", "our", "please", "re", "s", "she", "should", "so", "some",
    "such", "t", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this",
    "those", "to", "ve", "very", "was", "we", "were", "what", "when", "where", "whether", "which",
    "while", "who", "whose", "why", "will", "with", "would", "you", "your",
];

/// Calls `emit` with each term of `text`, in order.
pub(super) fn each_term(text: &str, mut emit: impl FnMut(&str)) {
    let text = fold(text);
    let mut rest = &*text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let ends_run =
            |c: char| !(c.is_alphanumeric() || is_combining_mark(c)) || is_unspaced(c) != unspaced;
        let (run, after) = rest.split_at(rest.find(ends_run).unwrap_or(rest.len()));
        if unspaced {
            characters_and_pairs(run, &mut emit);
        } else {
            identifier(run, &mut emit);
        }
        rest = after;
    }
}

/// The term of one lower-case word.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

/// Whether `c` is of a script that does not set its words, or their particles, apart.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' // Thai and Lao
        | '\u{3005}' | '\u{3040}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
    )
}

/// Drops accents, and the difference between full-width and half-width forms.
fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

/// Overlapping pairs find words without a dictionary; single characters find one-character words.
fn characters_and_pairs(run: &str, emit: &mut impl FnMut(&str)) {
    let mut previous = None;
    for (start, c) in run.char_indices() {
        let end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            emit(&run[previous..end]);
        }
        emit(&run[start..end]);
    }
}

/// `getHTTPStatus2` gives its four parts. `GitHub` and `S3` also give themselves, since people
/// write such names as one word too.
fn identifier(run: &str, emit: &mut impl FnMut(&str)) {
    let mut word = |word: &str| {
        let word = word.to_lowercase();
        if word.len() <= MAX_WORD_BYTES && STOP_WORDS.binary_search(&&*word).is_err() {
            emit(&stem(&word));
        }
    };
    let (mut start, mut parts) = (0, 1);
    for ((at, c), before) in run.char_indices().skip(1).zip(run.chars()) {
        let after = &run[at + c.len_utf8()..];
        // The `s` of `URLs` is a plural, and starts no word.
        let starts_word = after.starts_with(char::is_lowercase) && after != "s";
        let is_hump = c.is_uppercase() && (before.is_lowercase() || starts_word);
        if is_hump || c.is_numeric() != before.is_numeric() {
            word(&run[start..at]);
            (start, parts) = (at, parts + 1);
        }
    }
    word(&run[start..]);
    if parts == 2 {
        word(run);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut found = Vec::new();
        each_term(text, |term| found.push(term.to_owned()));
        found.join(" ")
    }

    #[test]
    fn stop_words_are_sorted() {
        assert!(STOP_WORDS.is_sorted());
    }

    #[test]
    fn splits_stems_and_folds() {
        assert_eq!(terms("listOpenInvoices"), "list open invoic");
        assert_eq!(terms("getHTTPStatus of the URLs"), "get http status url");
        assert_eq!(terms("GitHub's web-search"), "git hub github web search");
        assert_eq!(terms("Café ＰＤＦ"), "cafe pdf");
        assert_eq!(terms("查订单id"), "查 查订 订 订单 单 id");
        assert_eq!(terms("ﾒﾓ・주문"), "メ メモ モ 주 주문 문");
    }
}
