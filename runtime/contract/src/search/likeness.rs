//! Tells when two names say the same thing.

use std::collections::BTreeSet;

use super::{lexicon::synonyms, tokens::each_term};

/// A key that names share if they differ only in word order, spelling style or synonyms, as
/// `get_user` and `userLookup` do. A name of one word says too little, and has none.
pub fn likeness(name: &str) -> Option<String> {
    let mut words = BTreeSet::new();
    // Split first, or the tokenizer would also give `userLookup` as one word.
    let humps = name.chars().zip(name.chars().skip(1).chain([' ']));
    let spaced = humps.flat_map(|(c, next)| {
        [c].into_iter().chain((c.is_lowercase() && next.is_uppercase()).then_some(' '))
    });
    each_term(&spaced.collect::<String>(), |term| {
        let group = || synonyms(term).iter().map(String::as_str).chain([term]);
        let has = |word| group().any(|member| member == word);
        if has("get") || has("find") {
            words.insert("get".to_owned());
        } else if !has("info") {
            words.extend(group().min().map(str::to_owned));
        }
    });
    (words.len() > 1).then(|| Vec::from_iter(words).join(" "))
}

#[cfg(test)]
mod tests {
    use super::likeness;

    #[test]
    fn names_that_say_the_same_share_a_key() {
        for name in ["user_lookup", "fetchUsers", "user.query.details"] {
            assert_eq!(likeness(name), Some("get user".into()), "{name}");
        }
        assert_eq!(likeness("remove_folder"), likeness("directory.delete"));
        assert_ne!(likeness("get_user"), likeness("delete_user"));
        assert_eq!(likeness("search"), None);
    }
}
