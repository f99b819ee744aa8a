//! One `tool` line and its attributes.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_json::Value;
use syn::{
    Attribute, Ident, LitStr, Meta, Token, Type,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};
use toolwright_contract::{Confirmation, Control, Deprecation, Paging, Tool, names};

use crate::{
    errors::Errors,
    expansion::{optional, site},
    items::{Item, choices, separated, split_docs},
};

/// Each attribute, and how it is written.
const ATTRIBUTES: [(&str, &str); 20] = [
    ("name", r#"("web-search")"#),
    ("title", r#"("A name for people")"#),
    ("capability", r#"("order.query.status")"#),
    ("keywords", r#"("word", …)"#),
    ("tags", r#"("tag", …)"#),
    ("finds", r#"("a query", …)"#),
    ("depends_on", r#"("audit.create.entry", …)"#),
    ("idempotent", ""),
    ("confirm", r#"("Prompt with {{ field }}?", denied = "JSON template")"#),
    ("paged", r#"], #[paged(cursor = "argument")] or #[paged(next = "partner")"#),
    ("continuation", r#"(cursor = "argument")"#),
    ("labels", r#"("tenant", …)"#),
    ("inject", r#"("tenant")] or #[inject(argument = "label")"#),
    ("server_data", "(TheType)"),
    ("parts", ""),
    ("example", r##"(r#"{"id": 7}"#)"##),
    ("timeout", r#"("30s")"#),
    ("deprecated", r#"("what to use instead")"#),
    ("ends_run", ""),
    ("bookkeeping", ""),
];
const REPEATABLE: [&str; 7] =
    ["keywords", "tags", "finds", "depends_on", "labels", "inject", "example"];

pub struct DeclaredTool {
    pub ident: Ident,
    pub name_span: Span,
    /// Without its schemas, which come from the types.
    pub contract: Tool,
    /// The argument and result types; none if the line is broken.
    signature: Option<(Option<Type>, Type)>,
    server_data: Option<Type>,
    has_parts: bool,
    finds: Vec<LitStr>,
}

/// A broken line still gives its name, so that agents that select it get no second error.
pub fn parse(item: &Item, errors: &mut Errors) -> Option<DeclaredTool> {
    let mut ident = None;
    let signature = item.parse("tool name(Arguments) -> Result;", errors, |input| {
        ident = Some(input.call(Ident::parse_any)?);
        let inside;
        parenthesized!(inside in input);
        let arguments = (!inside.is_empty()).then(|| inside.parse::<Type>()).transpose()?;
        input.parse::<Token![->]>()?;
        Ok((arguments, input.parse::<Type>()?))
    });
    let ident = ident?;
    let (description, attributes) = split_docs(&item.attributes);
    let contract = Tool::new(ident.unraw().to_string(), description, Value::Null, Value::Null);
    let (name_span, finds) = (ident.span(), Vec::new());
    let mut tool = DeclaredTool {
        ident,
        name_span,
        contract,
        signature,
        server_data: None,
        has_parts: false,
        finds,
    };
    let mut seen = HashSet::new();
    for attribute in attributes {
        let applied = tool.apply(attribute, &mut seen, errors);
        errors.keep(applied);
    }
    if let Err(error) = names::check_declared("tool name", &tool.contract.name) {
        errors.add(tool.name_span, error);
    }
    if tool.contract.description.is_empty() {
        let message = "the model chooses a tool by its description; add a `///` comment above it";
        errors.add(
            tool.ident.span(),
            format!("tool `{}` has no description, and {message}", tool.ident),
        );
    }
    Some(tool)
}

/// `"text"` or `key = "text"`
struct Argument(Option<String>, LitStr);

impl Parse for Argument {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if !input.peek2(Token![=]) {
            return Ok(Self(None, input.parse()?));
        }
        let key = match input.peek(LitStr) {
            true => input.parse::<LitStr>()?.value(),
            false => input.call(Ident::parse_any)?.unraw().to_string(),
        };
        input.parse::<Token![=]>()?;
        Ok(Self(Some(key), input.parse()?))
    }
}

impl DeclaredTool {
    fn apply(
        &mut self,
        attribute: &Attribute,
        seen: &mut HashSet<&str>,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        let at = attribute.path().span();
        let word = attribute.path().get_ident().map(Ident::to_string).unwrap_or_default();
        let Some((word, shape)) = ATTRIBUTES.into_iter().find(|(known, _)| *known == word) else {
            let remedy = match word.eq_ignore_ascii_case("deferred") {
                true => "; deferral belongs to one agent's `use`: `use TheToolset { Deferred(…) }`"
                    .into(),
                false => choices(&ATTRIBUTES.map(|(known, _)| known), &word),
            };
            return Err(syn::Error::new(at, format!("a tool takes no `#[{word}]`{remedy}")));
        };
        let family = match word {
            "continuation" => "paged",
            "bookkeeping" => "ends_run",
            other => other,
        };
        if !REPEATABLE.contains(&word) && !seen.insert(family) {
            let message =
                format!("`#[{word}]` repeats or contradicts an attribute above; keep one");
            return Err(syn::Error::new(at, message));
        }
        let misshapen = |at| syn::Error::new(at, format!("write this as `#[{word}{shape}]`"));
        if word == "server_data" {
            self.server_data = Some(attribute.parse_args().map_err(|e| misshapen(e.span()))?);
            return Ok(());
        }
        let arguments = match attribute.meta {
            Meta::Path(_) => Vec::new(),
            _ => attribute.parse_args_with(separated).map_err(|e| misshapen(e.span()))?,
        };
        self.set(word, &arguments, errors).ok_or_else(|| misshapen(at))
    }

    /// None if the arguments are not of the attribute's shape.
    fn set(&mut self, word: &str, arguments: &[Argument], errors: &mut Errors) -> Option<()> {
        let tool = &mut self.contract;
        let plain: Vec<_> = arguments.iter().filter(|a| a.0.is_none()).map(|a| &a.1).collect();
        let keyed: Vec<_> =
            arguments.iter().filter_map(|a| Some((a.0.as_deref()?, &a.1))).collect();
        let mut texts = plain.iter().map(|literal| literal.value());
        match (word, &plain[..], &keyed[..]) {
            ("name", [name], []) => (tool.name, self.name_span) = (name.value(), name.span()),
            ("title", [title], []) => tool.title = Some(title.value()),
            ("capability", [name], []) => {
                tool.capability = Some(errors.checked(name, names::check_capability));
            }
            ("timeout", [time], []) => {
                tool.timeout = Some(errors.checked(time, names::parse_duration))
            }
            ("deprecated", [replacement], []) => {
                tool.deprecated = Some(Deprecation::new(replacement.value()));
            }
            ("keywords", [_, ..], []) => tool.keywords.extend(texts),
            ("tags", [_, ..], []) => tool.tags.extend(texts),
            ("finds", [_, ..], []) => self.finds.extend(plain.iter().copied().cloned()),
            ("depends_on", [_, ..], []) => {
                tool.depends_on
                    .extend(plain.iter().map(|n| errors.checked(n, names::check_capability)));
            }
            ("labels", [_, ..], []) => {
                tool.required_labels
                    .extend(plain.iter().map(|n| errors.checked(n, names::check_label)));
            }
            ("inject", ..) if !arguments.is_empty() => {
                inject(&mut tool.injected, arguments, errors)
            }
            ("example", [_, ..], []) => tool.examples.extend(plain.iter().filter_map(|text| {
                let invalid =
                    |e| syn::Error::new(text.span(), format!("this example is not JSON: {e}"));
                errors.keep(serde_json::from_str::<Value>(&text.value()).map_err(invalid))
            })),
            ("idempotent", [], []) => {
                drop(tool.annotations.insert("idempotentHint".into(), true.into()))
            }
            ("confirm", [] | [_], [] | [("denied", _)]) => {
                let (prompt, denied) = (texts.next(), keyed.first().map(|(_, text)| text.value()));
                tool.confirmation = Some(Confirmation::new(prompt.as_deref(), denied.as_deref()));
            }
            ("paged", [], []) => tool.paging = Some(Paging::Bounded),
            ("paged", [], [("cursor", name)]) => tool.paging = Some(Paging::cursor(name.value())),
            ("paged", [], [("next", name)]) => tool.paging = Some(Paging::partner(name.value())),
            ("continuation", [], [("cursor", name)]) => {
                tool.paging = Some(Paging::continuation(name.value()))
            }
            ("parts", [], []) => self.has_parts = true,
            ("ends_run", [], []) => tool.control = Some(Control::EndsRun),
            ("bookkeeping", [], []) => tool.control = Some(Control::Bookkeeping),
            _ => return None,
        }
        Some(())
    }

    /// Shows generated code the types, whose paths it could not spell.
    pub fn types(&self, toolset: &Ident) -> TokenStream {
        let Some((arguments, result)) = &self.signature else { return TokenStream::new() };
        let or_unit = |of: &Option<Type>| of.as_ref().map_or_else(|| quote!(()), |of| quote!(#of));
        let (arguments, data) = (or_unit(arguments), or_unit(&self.server_data));
        let key = names::hash(&self.contract.name);
        quote! {
            impl __tw::Types<#key> for #toolset {
                type Args = #arguments;
                type Result = #result;
                type Data = #data;
            }
        }
    }

    pub fn declaration(&self) -> Option<TokenStream> {
        let (arguments, result) = self.signature.as_ref()?;
        let input =
            optional(arguments.as_ref().map(|of| quote_spanned!(of.span()=> __tw::input::<#of>)));
        let output = |of: &Type| quote_spanned!(of.span()=> __tw::output::<#of>);
        let (result, data) = (output(result), optional(self.server_data.as_ref().map(output)));
        let (ident, here) = (self.ident.unraw().to_string(), site(self.ident.span()));
        let has_parts = self.has_parts;
        let (queries, sites) = (&self.finds, self.finds.iter().map(|query| site(query.span())));
        Some(quote! {
            __tw::DeclaredTool {
                ident: #ident,
                site: #here,
                input: #input,
                output: #result,
                server_data: #data,
                has_parts: #has_parts,
                finds: &[#((#queries, #sites)),*],
            }
        })
    }
}

fn inject(injected: &mut BTreeMap<String, String>, arguments: &[Argument], errors: &mut Errors) {
    for Argument(name, label) in arguments {
        let name = name.clone().unwrap_or_else(|| label.value());
        if injected.insert(name.clone(), errors.checked(label, names::check_label)).is_some() {
            errors
                .add(label.span(), format!("`{name}` is already injected; remove one of the two"));
        }
    }
}
