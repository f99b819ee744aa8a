//! The `Only`, `Deferred` and `Confirm` lines of one `use`.

use proc_macro2::{Group, Span, TokenStream};
use quote::quote;
use syn::{
    LitStr,
    parse::{Parse, ParseStream},
};
use toolwright_contract::selection;

use crate::{
    errors::Errors,
    expansion::{optional, refuse_if, site},
    items::{Item, any_text, distinct},
};

/// `"name"`, or in `Confirm` also `"name" { prompt: "…", denied: "…" }`
struct Name(LitStr, Option<Group>);

impl Parse for Name {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self(input.parse()?, input.peek(syn::token::Brace).then(|| input.parse()).transpose()?))
    }
}

/// All lines of one kind, added up.
#[derive(Default)]
struct Lines {
    /// Where the first is, if there is one.
    first: Option<Span>,
    takes_all: bool,
    names: Vec<Name>,
}

impl Lines {
    fn parse(kind: &'static str, items: &[(String, Item)], errors: &mut Errors) -> Self {
        let items = items.iter().filter(|(word, _)| word == kind);
        let lines: Vec<(Span, Vec<Name>)> =
            items.filter_map(|(_, item)| Some((item.span(), item.arguments(errors)?))).collect();
        let texts: Vec<_> =
            lines.iter().map(|(_, l)| l.iter().map(|n| n.0.value()).collect()).collect();
        let faults = selection::check(kind, &texts);
        for (line, name, fault) in &faults {
            let (whole, names) = &lines[*line];
            errors.add(name.map_or(*whole, |name| names[name].0.span()), fault);
        }
        let (first, takes_all) =
            (lines.first().map(|line| line.0), texts.iter().any(Vec::is_empty));
        let mut names = Vec::new();
        for (line, (_, on_line)) in lines.into_iter().enumerate() {
            let is_sound =
                |at: usize| !faults.iter().any(|fault| (fault.0, fault.1) == (line, Some(at)));
            names.extend(
                on_line.into_iter().enumerate().filter(|(at, _)| is_sound(*at)).map(|(_, n)| n),
            );
        }
        for templates in
            names.iter().filter_map(|name| name.1.as_ref()).filter(|_| kind != "Confirm")
        {
            errors.add(templates.span(), format!("`{kind}` takes only names; remove this"));
        }
        Self { first, takes_all, names }
    }

    fn literals(&self) -> Vec<&LitStr> {
        self.names.iter().map(|name| &name.0).collect()
    }
}

pub struct Selection {
    only: Lines,
    deferred: Lines,
    confirm: Lines,
    /// For each of `confirm`'s names, a `Confirm` expression.
    confirmations: Vec<TokenStream>,
}

impl Selection {
    pub fn parse(items: Vec<Item>, errors: &mut Errors) -> Self {
        const KINDS: [&str; 3] = ["Only", "Deferred", "Confirm"];
        let items = distinct(items, errors);
        for (_, item) in items.iter().filter(|(word, _)| !KINDS.contains(&word.as_str())) {
            item.unexpected("a `use`", &KINDS, errors);
        }
        let [only, deferred, confirm] = KINDS.map(|kind| Lines::parse(kind, &items, errors));
        if let Some(at) = only.first.filter(|_| only.takes_all && only.names.is_empty()) {
            errors.add(at, "`Only()` would leave no tool; name the tools to keep, or remove it");
        }
        let confirmations = confirm.names.iter().map(|name| confirmation(name, errors)).collect();
        Self { only, deferred, confirm, confirmations }
    }

    /// Has rustc look each name up in `source`, a `SourceInfo`.
    pub fn checks(&self, source: &TokenStream) -> Vec<TokenStream> {
        let kept: Vec<_> = self.only.names.iter().map(|name| name.0.value()).collect();
        let mut checks = Vec::new();
        checks.extend(self.only.first.map(|at| refuse_if(at, &quote!(#source.check_only()))));
        for (kind, lines) in
            [("Only", &self.only), ("Deferred", &self.deferred), ("Confirm", &self.confirm)]
        {
            let kind = quote::format_ident!("{kind}");
            checks.extend(lines.literals().into_iter().map(|name| {
                let is_kept = kept.is_empty() || kept.contains(&name.value());
                refuse_if(
                    name.span(),
                    &quote!(#source.check_name(__tw::Line::#kind, #name, #is_kept)),
                )
            }));
        }
        checks
    }

    /// The lines that generated code depends on.
    pub fn shape(&self) -> Vec<String> {
        let lines = [("Only", &self.only), ("Deferred", &self.deferred)].into_iter().flat_map(
            |(kind, lines)| {
                let names = lines
                    .names
                    .iter()
                    .map(|name| name.0.value())
                    .chain(lines.takes_all.then(String::new));
                names.map(move |name| format!("{kind}({name})"))
            },
        );
        lines.collect()
    }

    /// A `Role` expression.
    pub fn role(&self) -> TokenStream {
        let (only, deferred, confirmed) =
            (self.only.literals(), self.deferred.literals(), &self.confirmations);
        let (defers_all, confirms_all) = (self.deferred.takes_all, self.confirm.takes_all);
        quote! {
            __tw::Role::Use(__tw::Selection {
                only: &[#(#only),*],
                deferred: &[#(#deferred),*],
                defers_all: #defers_all,
                confirmed: &[#(#confirmed),*],
                confirms_all: #confirms_all,
            })
        }
    }
}

fn confirmation(Name(name, templates): &Name, errors: &mut Errors) -> TokenStream {
    let (mut prompt, mut denied) = (None, None);
    let items = templates.as_ref().map(|group| Item::split(group.stream(), errors));
    for (word, item) in distinct(items.unwrap_or_default(), errors) {
        match word.as_str() {
            "prompt" => prompt = item.text(errors, any_text),
            "denied" => denied = item.text(errors, any_text),
            _ => item.unexpected("a confirmation", &["prompt", "denied"], errors),
        }
    }
    let (here, prompt, denied) = (site(name.span()), optional(prompt), optional(denied));
    quote!(__tw::Confirm { name: #name, site: #here, prompt: #prompt, denied: #denied })
}
