//! Every Rust name and file name that is made from a declared or imported one.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use proc_macro2::{Ident, Span};
use toolwright::__private::design::Item;
use toolwright_contract::names::hash;
use unicode_normalization::UnicodeNormalization;

/// Of every edition.
const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// For names such as `+1` and `<=`, which have no letter.
const SIGNS: [(char, &str); 12] = [
    ('+', "plus"),
    ('-', "minus"),
    ('*', "star"),
    ('/', "slash"),
    ('<', "lt"),
    ('>', "gt"),
    ('=', "eq"),
    ('!', "not"),
    ('~', "tilde"),
    ('%', "percent"),
    ('#', "hash"),
    ('@', "at"),
];

/// One name in the two cases that Rust wants.
#[derive(Clone)]
pub struct Name {
    snake: String,
    pub camel: String,
}

impl Name {
    fn of(text: &str) -> Self {
        let text = String::from_iter(text.nfkc());
        let is_word = text.contains(char::is_alphabetic);
        let spell =
            |(at, letter): (usize, char)| match SIGNS.iter().find(|(sign, _)| *sign == letter) {
                _ if letter.is_alphanumeric() && unicode_ident::is_xid_continue(letter) => {
                    letter.to_string()
                }
                Some((_, word)) if !is_word && (at == 0 || !text.contains(char::is_numeric)) => {
                    format!("_{word}_")
                }
                None if !is_word && !letter.is_ascii() => format!("_u{:x}_", u32::from(letter)),
                _ => "_".into(),
            };
        let mut snake = String::from_iter(text.chars().enumerate().map(spell)).to_snake_case();
        snake.retain(unicode_ident::is_xid_continue);
        if !snake.starts_with(unicode_ident::is_xid_start) {
            snake.insert(0, 'n');
        }
        Self { camel: snake.to_upper_camel_case(), snake }
    }

    /// As a method or field, beside the `taken` ones.
    pub fn member(&self, taken: &[&str]) -> Ident {
        let suffix = if taken.contains(&self.snake.as_str()) { "_" } else { "" };
        ident(&format!("{}{suffix}", self.snake))
    }

    /// As a type or variant.
    pub fn with_suffix(&self, suffix: &str) -> Ident {
        ident(&format!("{}{suffix}", self.camel))
    }
}

/// Distinct Rust names for distinct `texts`, whatever their order. Where several would merge, the
/// name goes to the one that `had` it, or else to one that is spelled as Rust spells it. Each other
/// gets a suffix made from its text.
pub fn distinct<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    had: impl Fn(usize, &Name) -> bool,
) -> Vec<Name> {
    let plain: Vec<_> = texts.into_iter().map(|text| (text, Name::of(text))).collect();
    let mut rivals: HashMap<_, Vec<_>> = HashMap::new();
    for (at, (_, name)) in plain.iter().enumerate() {
        rivals.entry(name.camel.as_str()).or_default().push(at);
    }
    let mut taken: HashSet<_> = rivals.keys().map(ToString::to_string).collect();
    let keeper = |group: &Vec<usize>| {
        let holder = group.iter().find(|at| group.len() == 1 || had(**at, &plain[**at].1));
        let spelled = group.iter().filter(|at| plain[**at].1.snake == plain[**at].0);
        holder.or(spelled.min_by_key(|at| plain[**at].0)).copied()
    };
    let keepers: HashSet<_> = rivals.values().filter_map(keeper).collect();
    let settle = |(at, (text, name)): (usize, &(&str, Name))| {
        if keepers.contains(&at) {
            return name.clone();
        }
        let suffixed = |salt: u64| {
            Name::of(&format!("{}_x{:04x}", name.snake, (hash(text) ^ salt) & 0xffff_ffff))
        };
        (0..).map(suffixed).find(|name| taken.insert(name.camel.clone())).unwrap_or(name.clone())
    };
    plain.iter().enumerate().map(settle).collect()
}

/// Takes `wanted`, or that with the first number that is free.
pub fn claim(wanted: &str, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    let mut all = [wanted.to_owned()].into_iter().chain(numbered);
    all.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// `text` must be a plain identifier or a keyword.
pub fn ident(text: &str) -> Ident {
    let suffix = if KEYWORDS.split(' ').any(|keyword| keyword == text) { "_" } else { "" };
    Ident::new(&format!("{text}{suffix}"), Span::call_site())
}

/// The module of a declaration.
pub fn module_of(item: &Item) -> Ident {
    // rustc finds the file of a module only by an ASCII name.
    let ident = item.declaration.ident.trim_start_matches("r#");
    Name::of(&ident.replace(|letter: char| !letter.is_ascii(), "_")).member(&[])
}

/// Any text as the name of a type.
pub fn camel(text: &str) -> String {
    Name::of(text).camel
}

/// A toolset's contract file. An imported name may hold `/` and the like.
pub fn contract_file(toolset: &str) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    format!("{}.json", utf8_percent_encode(toolset, UNSAFE))
}
