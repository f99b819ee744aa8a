//! `#[tools]`: a toolset from the methods of an `impl` block.

use proc_macro2::{Punct, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, FnArg, GenericArgument, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Pat, Path,
    PathArguments, ReturnType, Type, parse::ParseStream, parse::Parser, parse_quote,
    spanned::Spanned,
};
use toolwright_contract::names;

use crate::{
    errors::Errors,
    expansion::Expansion,
    items::{Head, Item, split_docs},
    signature::{Arguments, Named, Signature},
    tool::{self, ATTRIBUTES, DeclaredTool},
    toolset::{self, Tools},
};

pub fn declare(settings: TokenStream, block: TokenStream, errors: &mut Errors) -> TokenStream {
    let Ok(mut block) = syn::parse2::<ItemImpl>(block.clone()) else {
        errors.add(
            settings.span(),
            "`#[tools]` goes on an `impl` block, whose methods are the tools",
        );
        return block;
    };
    block.items.iter_mut().for_each(give_a_body);
    let methods = block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(method) => read(method, errors),
        _ => None,
    });
    let (tools, routes): (Vec<_>, Vec<_>) = methods.unzip();
    let mut output = block.to_token_stream();
    let Some((ident, (name, mut items))) =
        owner(&block, errors).zip(read_settings(settings, errors))
    else {
        return output;
    };
    let library = items.iter().position(|item| item.word == "crate").map(|at| items.remove(at));
    let library = library.and_then(|item| item.value::<Path>("the_toolwright_crate", errors));
    let (description, _) = split_docs(&block.attrs);
    let head = Head { description, docs: Vec::new(), ident: ident.clone(), what: (), items };
    let mut expansion = toolset::compiled(head, &name, Tools::Methods(tools), errors);
    expansion.items.extend(quote! {
        impl __toolwright::Tools for #ident {
            fn __route<'a>(&'a self, __call: __tw::Call<'a>) -> __tw::Pending<'a> {
                match __call.name() {
                    #(#routes)*
                    _ => __call.unknown(),
                }
            }
        }
    });
    let expansion = Expansion { marker: TokenStream::new(), ..expansion };
    output.extend(expansion.emit(&library.unwrap_or_else(|| parse_quote!(::toolwright))));
    output
}

/// An external tool needs none: a run never calls its method.
fn give_a_body(item: &mut ImplItem) {
    let ImplItem::Verbatim(tokens) = item else { return };
    let Ok(syn::ForeignItemFn { attrs, vis, sig, .. }) = syn::parse2(tokens.clone()) else {
        return;
    };
    if attrs.iter().any(|it| it.path().is_ident("external")) {
        *item = parse_quote! {
            #(#attrs)*
            #[allow(unused_variables)]
            #vis #sig { ::core::result::Result::Err(::std::io::Error::other("only a run can ask for this tool's result").into()) }
        };
    }
}

fn owner(block: &ItemImpl, errors: &mut Errors) -> Option<Ident> {
    let ident =
        syn::parse2(block.self_ty.to_token_stream()).ok().filter(|_| block.trait_.is_none());
    if ident.is_none() {
        let remedy = "write `impl TheType { … }` for a type that is in scope and has no parameters";
        errors.add(block.self_ty.span(), format!("a toolset has one contract; {remedy}"));
    }
    ident
}

/// `"name", version = "1.0.0"`, read as `toolset!` reads its settings.
fn read_settings(settings: TokenStream, errors: &mut Errors) -> Option<(String, Vec<Item>)> {
    let parser = |input: ParseStream| Ok((input.parse::<LitStr>()?, input.parse::<TokenStream>()?));
    let unnamed = |error: syn::Error| {
        syn::Error::new(error.span(), "name the toolset first, as in `#[tools(\"ops\")]`")
    };
    let (name, rest) = errors.keep(parser.parse2(settings).map_err(unnamed))?;
    let as_setting = |token| match &token {
        TokenTree::Punct(sign) if sign.as_char() == '=' => Punct::new(':', Spacing::Alone).into(),
        _ => token,
    };
    let name = errors.checked(&name, |name| names::check_declared("toolset name", name));
    Some((name, Item::split(rest.into_iter().map(as_setting).collect(), errors)))
}

fn take(attributes: &mut Vec<Attribute>, words: &[&str]) -> Vec<Attribute> {
    attributes.extract_if(.., |it| words.iter().any(|word| it.path().is_ident(word))).collect()
}

/// The types inside one whose last name is this.
fn inside<'a>(of: &'a Type, name: &str) -> Option<Vec<&'a Type>> {
    let Type::Path(path) = of else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(given) = &last.arguments else { return Some(Vec::new()) };
    let types = given.args.iter().filter_map(|it| match it {
        GenericArgument::Type(of) => Some(of),
        _ => None,
    });
    Some(types.collect())
}

/// What a method gives when it succeeds, if it has a tool's form.
fn success(method: &ImplItemFn) -> Option<Type> {
    let ReturnType::Type(_, returned) = &method.sig.output else { return None };
    let [value, error] = inside(returned, "Result")?[..] else { return None };
    let takes_self =
        method.sig.receiver().is_some_and(|it| crate::expansion::spelled(it) == "&self");
    inside(error, "ToolError")
        .filter(|_| takes_self && method.sig.asyncness.is_some())
        .map(|_| value.clone())
}

/// A method's tool and its arm of the router, if it is a tool. Our attributes are taken off it.
fn read(method: &mut ImplItemFn, errors: &mut Errors) -> Option<(DeclaredTool, TokenStream)> {
    let is_helper = !take(&mut method.attrs, &["helper"]).is_empty();
    let is_documented = !split_docs(&method.attrs).0.is_empty();
    let value = success(method).filter(|_| !is_helper);
    // Rust has a `#[deprecated]` of its own, which any helper may have.
    let words =
        ATTRIBUTES.map(|(word, _)| if word == "deprecated" && value.is_none() { "" } else { word });
    let mut attributes = take(&mut method.attrs, &words);
    if let Some(first) = attributes.first().filter(|_| value.is_none()) {
        let form = "`async fn name(&self, …) -> Result<_, ToolError>`";
        errors.add(
            first.path().span(),
            format!("this attribute is for a tool, which is {form} with no `#[helper]`"),
        );
    }
    let mut result = value.filter(|_| is_documented || !attributes.is_empty())?;
    attributes.extend(
        method
            .attrs
            .iter()
            .filter(|it| it.path().is_ident("doc") || it.path().is_ident("cfg"))
            .cloned(),
    );
    let reply = inside(&result, "Reply")
        .filter(|types| !types.is_empty())
        .map(|it| Vec::from_iter(it.into_iter().cloned()));
    if let Some(types) = &reply {
        result = types[0].clone();
    }
    let (arguments, passed) = parameters(method, errors);
    let mut tool = tool::declare(
        method.sig.ident.clone(),
        Some(Signature { arguments, result }),
        &attributes,
        errors,
    );
    if tool.replies() && reply.is_none() {
        errors.add(
            method.sig.output.span(),
            "this tool has a page, parts or server-only data; return `Result<Reply<_>, ToolError>`",
        );
        tool.signature = None;
    }
    tool.has_parts |= reply.is_some() && !tool.replies();
    tool.server_data = reply.as_ref().and_then(|types| types.get(1).cloned()).or(tool.server_data);
    let (ident, name, cfg) = (&tool.ident, &tool.contract.name, &tool.cfg);
    let how = if reply.is_some() { quote!(reply) } else { quote!(plain) };
    let route = tool.signature.as_ref().map(|signature| {
        let input = signature.input(ident).unwrap_or_else(|| quote!(__tw::NoArgs));
        quote_spanned!(ident.span()=> #cfg #name => __call.#how(|__cx, __arguments: #input| Self::#ident(self, #(#passed),*)),)
    });
    Some((tool, route.unwrap_or_default()))
}

/// The arguments, and what to pass for each parameter.
fn parameters(method: &mut ImplItemFn, errors: &mut Errors) -> (Arguments, Vec<TokenStream>) {
    let (mut named, mut whole, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for parameter in &mut method.sig.inputs {
        let FnArg::Typed(parameter) = parameter else { continue };
        let (of, is_whole) =
            ((*parameter.ty).clone(), !take(&mut parameter.attrs, &["arguments"]).is_empty());
        let attributes = std::mem::take(&mut parameter.attrs);
        passed.push(match (&of, &*parameter.pat) {
            (Type::Reference(to), _) if inside(&to.elem, "Context").is_some() => quote!(__cx),
            _ if is_whole => (quote!(__arguments), whole.push(of)).0,
            (_, Pat::Ident(pattern)) => {
                // A leading `_` only quiets rustc, and is no part of the argument's name.
                let name = pattern.ident.to_string();
                let ident = name.strip_prefix('_').and_then(|name| syn::parse_str::<Ident>(name).ok());
                let ident = ident.unwrap_or(pattern.ident.clone());
                (quote!(__arguments.#ident), named.push(Named { attributes, ident, of })).0
            }
            (_, pattern) => {
                errors.add(pattern.span(), "a model sees this argument's name; give it a plain one, or mark it `#[arguments]`");
                quote!(::core::unreachable!())
            }
        });
    }
    let arguments = match (whole.pop(), named.is_empty()) {
        (None, true) => Arguments::None,
        (None, false) => Arguments::Named(named),
        (Some(of), is_alone) => {
            if !is_alone || !whole.is_empty() {
                errors.add(of.span(), "an `#[arguments]` parameter has all the arguments; move the others into its type");
                passed.fill(quote!(::core::unreachable!()));
            }
            Arguments::Whole(of.into())
        }
    };
    (arguments, passed)
}
