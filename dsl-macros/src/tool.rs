//! One `tool` line and its attributes.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_json::Value;
use syn::{
    Attribute, Ident, LitStr, Meta, Token, Type,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};
use toolwright_contract::{Confirmation, Control, Deprecation, Paging, Tool, names};

use crate::{
    errors::Errors,
    expansion::{optional, site, spelled},
    items::{Item, cfg_of, choices, separated, split_docs},
    signature::Signature,
};

/// Each attribute, and how it is written.
pub const ATTRIBUTES: [(&str, &str); 23] = [
    ("name", r#"("web-search")"#),
    ("title", r#"("A name for people")"#),
    ("capability", r#"("order.query.status")"#),
    ("keywords", r#"("word", …)"#),
    ("tags", r#"("tag", …)"#),
    ("finds", r#"("a query", …)"#),
    ("depends_on", r#"("audit.create.entry", …)"#),
    ("idempotent", ""),
    ("confirm", r#"("Prompt with {{ field }}?", when = "condition", denied = "JSON template")"#),
    ("external", ""),
    ("secret", r#"("argument", …)"#),
    ("hint", r#"("Looking up {{ field }}")"#),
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
const REPEATABLE: [&str; 8] =
    ["keywords", "tags", "finds", "depends_on", "labels", "inject", "example", "secret"];

pub struct DeclaredTool {
    pub ident: Ident,
    pub name_span: Span,
    /// Without its schemas, which come from the types.
    pub contract: Tool,
    pub cfg: TokenStream,
    /// None if the line is broken.
    pub signature: Option<Signature>,
    pub server_data: Option<Type>,
    pub has_parts: bool,
    finds: Vec<LitStr>,
}

/// A broken line still gives its name, so that agents that select it get no second error.
pub fn parse(item: &Item, errors: &mut Errors) -> Option<DeclaredTool> {
    let mut ident = None;
    let signature = item.parse("tool name(Arguments) -> Result;", errors, |input| {
        ident = Some(input.call(Ident::parse_any)?);
        input.parse()
    });
    Some(declare(ident?, signature, &item.attributes, errors))
}

pub fn declare(
    ident: Ident,
    signature: Option<Signature>,
    all: &[Attribute],
    errors: &mut Errors,
) -> DeclaredTool {
    let signature = signature.filter(|signature| signature.check(errors));
    let ((description, attributes), cfg) = (split_docs(all), cfg_of(all));
    let contract = Tool::new(ident.unraw().to_string(), description, Value::Null, Value::Null);
    let (name_span, finds) = (ident.span(), Vec::new());
    let mut tool = DeclaredTool {
        ident,
        name_span,
        contract,
        cfg,
        signature,
        server_data: None,
        has_parts: false,
        finds,
    };
    let mut seen = HashSet::new();
    for attribute in attributes.into_iter().filter(|it| !it.path().is_ident("cfg")) {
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
    tool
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
            (
                "confirm",
                [] | [_],
                []
                | [("denied" | "when", _)]
                | [("denied", _), ("when", _)]
                | [("when", _), ("denied", _)],
            ) => {
                let given = |key| keyed.iter().find(|it| it.0 == key).map(|it| it.1.value());
                let mut asking =
                    Confirmation::new(texts.next().as_deref(), given("denied").as_deref());
                asking.when = given("when");
                tool.confirmation = Some(asking);
            }
            ("external", [], []) => tool.is_external = true,
            ("secret", [_, ..], []) => tool.secrets.extend(texts),
            ("hint", [words], []) => tool.hint = Some(words.value()),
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

    /// Whether its handler gives a `Reply`, and not its result alone.
    pub fn replies(&self) -> bool {
        self.contract.paging.is_some() || self.server_data.is_some() || self.has_parts
    }

    /// Its line of `Declared::SHAPE`.
    pub fn shape(&self) -> Option<TokenStream> {
        let (ident, name, cfg) = (self.ident.unraw(), &self.contract.name, &self.cfg);
        let mut line = format!("{ident}{}", self.signature.as_ref()?.shape());
        line.extend((ident != name).then(|| format!(" as {name}")));
        line.extend(self.contract.is_external.then_some(", external"));
        line.extend(self.replies().then_some(" in a reply"));
        line.extend(self.contract.is_continuation().then_some(", continued"));
        line.extend(self.server_data.as_ref().map(|data| format!(" with {}", spelled(data))));
        Some(quote!(#cfg #line))
    }

    /// Shows generated code the types whose paths it cannot spell.
    pub fn types(&self, toolset: &Ident) -> TokenStream {
        let (Some(signature), cfg) = (&self.signature, &self.cfg) else {
            return TokenStream::new();
        };
        let shown = |key: &str, arguments, result, data| {
            let types = shown_types(toolset, key, [arguments, result, data]);
            quote!(#cfg #types)
        };
        let (name, result, unit) = (&self.contract.name, &signature.result, || quote!(()));
        let data = self.server_data.as_ref().map_or_else(unit, |data| quote!(#data));
        let mut items =
            shown(name, signature.input(&self.ident).unwrap_or_else(unit), quote!(#result), data);
        items.extend(signature.definition(&self.ident).map(|definition| quote!(#cfg #definition)));
        items.extend(signature.named().iter().map(|named| {
            let of = &named.of;
            shown(&format!("{name}.{}", named.ident), quote!(#of), unit(), unit())
        }));
        items
    }

    pub fn declaration(&self) -> Option<TokenStream> {
        let (signature, Self { cfg, has_parts, finds, .. }) = (self.signature.as_ref()?, self);
        let input =
            signature.input(&self.ident).map(|of| quote_spanned!(of.span()=> __tw::input::<#of>()));
        let output = |of: &Type| quote_spanned!(of.span()=> __tw::output::<#of>());
        let (result, data) =
            (output(&signature.result), optional(self.server_data.as_ref().map(output)));
        let (ident, here) = (self.ident.unraw().to_string(), site(self.ident.span()));
        let (input, contract) = (optional(input), serde_json::json!(self.contract).to_string());
        let named = signature.named().iter().map(|named| {
            let (name, of) = (named.ident.to_string(), &named.of);
            quote!((#name, ::core::any::type_name::<#of>))
        });
        let returned = &signature.result;
        let sites = finds.iter().map(|query| site(query.span()));
        Some(quote! {
            #cfg
            __tw::DeclaredTool {
                ident: #ident,
                site: #here,
                contract: #contract,
                input: #input,
                named: &[#(#named),*],
                output: #result,
                decoder: || { use __tw::{Decodes as _, Opaque as _}; (&__tw::Probe::<#returned>::NEW).decoder() },
                server_data: #data,
                has_parts: #has_parts,
                finds: &[#((#finds, #sites)),*],
            }
        })
    }
}

/// Lets generated code reach three types through `owner` and `key`.
pub fn shown_types(
    owner: &Ident,
    key: &str,
    [arguments, result, data]: [TokenStream; 3],
) -> TokenStream {
    let key = names::hash(key);
    quote! {
        impl<__A, __R, __D> __tw::Types<#key> for #owner
        where (#arguments, #result, #data): __tw::Same<It = (__A, __R, __D)> {
            type Args = __A;
            type Result = __R;
            type Data = __D;
        }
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
