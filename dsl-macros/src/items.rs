//! Cuts a declaration into its head and its items. Each item is parsed on its own, so that one
//! half-typed item spoils no other.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::{
    Attribute, Expr, ExprLit, Ident, Lit, LitStr, Token, Visibility, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    spanned::Spanned,
};
use toolwright_contract::{names, selection::suggestion};

use crate::errors::Errors;

/// `/// docs  pub Ident = <what> { body }`
pub struct Head<T> {
    pub description: String,
    pub docs: Vec<Attribute>,
    pub ident: Ident,
    pub what: T,
    pub items: Vec<Item>,
}

impl<T: Parse> Head<T> {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Self> {
        let parser = |input: ParseStream| {
            let docs = Attribute::parse_outer(input)?;
            input.parse::<Visibility>()?;
            let ident = input.parse()?;
            input.parse::<Token![=]>()?;
            let what = input.parse()?;
            let body = input.peek(syn::token::Brace).then(|| input.parse::<Group>()).transpose()?;
            input.parse::<Option<Token![;]>>()?;
            if let Some(extra) = input.parse::<TokenStream>()?.into_iter().next() {
                errors.add(extra.span(), "a macro takes one declaration; give this one its own");
            }
            let (description, others) = split_docs(&docs);
            for other in &others {
                errors.add(
                    other.path().span(),
                    "only a doc comment goes here; remove this attribute",
                );
            }
            let docs =
                docs.iter().filter(|attribute| doc_line(attribute).is_some()).cloned().collect();
            let items = body.map(|body| Item::split(body.stream(), errors)).unwrap_or_default();
            Ok(Self { description, docs, ident, what, items })
        };
        parser.parse2(tokens)
    }
}

/// The text of the doc comments, and the other attributes.
pub fn split_docs(attributes: &[Attribute]) -> (String, Vec<&Attribute>) {
    let text = attributes.iter().filter_map(doc_line).collect::<Vec<_>>().join("\n");
    let lines: Vec<_> = text.lines().map(|l| l.strip_prefix(' ').unwrap_or(l).trim_end()).collect();
    let others = attributes.iter().filter(|attribute| doc_line(attribute).is_none()).collect();
    (lines.join("\n").trim().into(), others)
}

/// The `#[cfg]` among these, as one attribute or none.
pub fn cfg_of(attributes: &[Attribute]) -> TokenStream {
    condition_of(attributes).map(|condition| quote::quote!(#[cfg(#condition)])).unwrap_or_default()
}

pub fn condition_of(attributes: &[Attribute]) -> Option<TokenStream> {
    let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
    let conditions =
        Vec::from_iter(lists.filter(|it| it.path.is_ident("cfg")).map(|it| &it.tokens));
    (!conditions.is_empty()).then(|| quote::quote!(all(#(#conditions),*)))
}

fn doc_line(attribute: &Attribute) -> Option<String> {
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if attribute.path().is_ident("doc") => {
            Some(text.value())
        }
        _ => None,
    }
}

/// A word such as `tool`, `use` or `version`, with its attributes and the tokens after it.
pub struct Item {
    pub attributes: Vec<Attribute>,
    pub word: Ident,
    pub rest: TokenStream,
}

const STATEMENTS: [&str; 4] = ["tool", "use", "export", "step"];

impl Item {
    pub fn split(body: TokenStream, errors: &mut Errors) -> Vec<Self> {
        let tokens: Vec<_> = body.into_iter().collect();
        let (mut items, mut rest) = (Vec::new(), &tokens[..]);
        while let Some(first) = rest.first() {
            if is_punct(first, ',') || is_punct(first, ';') {
                rest = &rest[1..];
                continue;
            }
            let (own, after) = rest.split_at(item_length(rest));
            rest = after;
            let parser = |input: ParseStream| {
                let attributes = Attribute::parse_outer(input)?;
                let word = input.call(Ident::parse_any).map_err(|error| {
                    let at = if input.is_empty() { first.span() } else { error.span() };
                    syn::Error::new(at, "expected a setting or a declaration here")
                })?;
                Ok(Self { attributes, word, rest: input.parse()? })
            };
            items.extend(errors.keep(parser.parse2(own.iter().cloned().collect())));
        }
        items
    }

    pub fn span(&self) -> Span {
        self.word.span()
    }

    /// Parses what follows the word. If that is cut short, the error shows `shape`.
    pub fn parse<T>(
        &self,
        shape: &str,
        errors: &mut Errors,
        parser: impl FnOnce(ParseStream) -> syn::Result<T>,
    ) -> Option<T> {
        let parsed = parser.parse2(self.rest.clone()).map_err(|error| {
            let last =
                self.rest.clone().into_iter().last().map_or(self.span(), |token| token.span());
            // syn blames the whole macro call for what is missing at the end.
            let place = |span: Span| (span.unwrap().line(), span.unwrap().column());
            let is_cut_short = place(error.span()) == place(Span::call_site());
            let at = if is_cut_short { last } else { error.span() };
            syn::Error::new(at, format!("{error}; write `{shape}`"))
        });
        errors.keep(parsed)
    }

    /// The value of `word: value`.
    pub fn value<T: Parse>(&self, example: &str, errors: &mut Errors) -> Option<T> {
        self.parse(&format!("{}: {example}", self.word), errors, |input| {
            input.parse::<Token![:]>()?;
            input.parse()
        })
    }

    /// The text of `word: "text"`, with the error noted if it breaks `rule`.
    pub fn text<T, E: std::fmt::Display>(
        &self,
        errors: &mut Errors,
        rule: impl FnOnce(&str) -> Result<T, E>,
    ) -> Option<String> {
        self.value::<LitStr>("\"…\"", errors).map(|literal| errors.checked(&literal, rule))
    }

    /// The milliseconds of `word: "2m"`.
    pub fn millis(&self, errors: &mut Errors) -> Option<u64> {
        let text = self.text(errors, names::parse_duration)?;
        names::parse_duration(&text).ok().map(|time| time.as_millis() as u64)
    }

    /// The literals of `word: ["a", "b"]`.
    pub fn list(&self, errors: &mut Errors) -> Vec<LitStr> {
        let parser = |input: ParseStream| {
            input.parse::<Token![:]>()?;
            let inside;
            bracketed!(inside in input);
            separated(&inside)
        };
        self.parse(&format!("{}: [\"…\"]", self.word), errors, parser).unwrap_or_default()
    }

    /// The arguments of `word(a, b)`.
    pub fn arguments<T: Parse>(&self, errors: &mut Errors) -> Option<Vec<T>> {
        self.parse(&format!("{}(\"tool_name\", …)", self.word), errors, |input| {
            let inside;
            parenthesized!(inside in input);
            separated(&inside)
        })
    }

    /// The items of `word { … }`.
    pub fn block(&self, errors: &mut Errors) -> Vec<Self> {
        let group = self.parse(&format!("{} {{ … }}", self.word), errors, |input| {
            input.parse::<Option<Token![:]>>()?;
            input.parse::<Group>()
        });
        group.map(|group| Self::split(group.stream(), errors)).unwrap_or_default()
    }

    /// Reports an item that has no place here.
    pub fn unexpected(&self, place: &str, known: &[&str], errors: &mut Errors) {
        let word = self.word.to_string();
        let message = if ["Deferred", "Only", "Confirm"].contains(&word.as_str()) {
            format!(
                "`{word}` does not go in {place}: it belongs to one agent's `use`, so write \
                 `use TheToolset {{ {word}(…) }}` in the agent that calls the tools"
            )
        } else if known.is_empty() {
            format!("{place} takes no `{word}`; remove it")
        } else {
            format!("{place} takes no `{word}`{}", choices(known, &word))
        };
        errors.add(self.span(), message);
    }
}

/// How to end a message about a word that is not among `known`.
pub fn choices(known: &[&str], word: &str) -> String {
    let hint = suggestion(known.iter().copied(), word);
    if hint.is_empty() { format!("; it takes `{}`", known.join("`, `")) } else { hint }
}

/// Each item with its word, less repeated settings and with stray attributes reported.
pub fn distinct(items: Vec<Item>, errors: &mut Errors) -> Vec<(String, Item)> {
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for item in items {
        let word = item.word.to_string();
        let may_repeat =
            STATEMENTS.contains(&word.as_str()) || word.starts_with(char::is_uppercase);
        let may_stand =
            |it: &&Attribute| word == "tool" || (word == "use" && it.path().is_ident("cfg"));
        if let Some(stray) = split_docs(&item.attributes).1.into_iter().find(|it| !may_stand(it)) {
            errors.add(
                stray.path().span(),
                "only a tool takes attributes, and a `use` takes `#[cfg]`; remove this one",
            );
        }
        if may_repeat || seen.insert(word.clone()) {
            kept.push((word, item));
        } else {
            errors.add(item.span(), format!("`{word}` is already set; remove one of the two"));
        }
    }
    kept
}

pub fn separated<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    Ok(Punctuated::<T, Token![,]>::parse_terminated(input)?.into_iter().collect())
}

pub fn any_text(_: &str) -> Result<(), std::convert::Infallible> {
    Ok(())
}

fn is_punct(token: &TokenTree, letter: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == letter)
}

/// How many of `tokens` make the first item. It ends at a separator, or where another must begin.
fn item_length(tokens: &[TokenTree]) -> usize {
    let word = 2 * tokens.chunks(2).take_while(|pair| is_punct(&pair[0], '#')).count();
    let is_statement = |token: &TokenTree| matches!(token, TokenTree::Ident(w) if STATEMENTS.iter().any(|s| w == s));
    let in_statement = tokens.get(word).is_some_and(is_statement);
    // A result type may hold commas, as `HashMap<String, u32>` does.
    let mut angles = 0_usize;
    for at in word + 1..tokens.len() {
        let (token, next) = (&tokens[at], tokens.get(at + 1));
        let is_word = matches!(token, TokenTree::Ident(_));
        let begins_setting = is_word
            && matches!(next, Some(TokenTree::Punct(p)) if p.as_char() == ':' && p.spacing() == Spacing::Alone);
        let begins_statement =
            is_statement(token) && at > word + 1 && matches!(next, Some(TokenTree::Ident(_)));
        let follows_end = is_word
            && matches!(&tokens[at - 1], TokenTree::Group(g) if g.delimiter() == Delimiter::Brace
                || (g.delimiter() != Delimiter::None && !in_statement));
        let is_separator = is_punct(token, ';') || (is_punct(token, ',') && angles == 0);
        if is_separator || is_punct(token, '#') || begins_setting || begins_statement || follows_end
        {
            return at;
        }
        angles = (angles + usize::from(is_punct(token, '<')))
            .saturating_sub(is_punct(token, '>').into());
    }
    tokens.len()
}
