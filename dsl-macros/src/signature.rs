//! A tool's arguments and result, as `toolset!` and `#[tools]` both declare them.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Ident, Token, Type, parenthesized,
    parse::{Parse, ParseStream},
    parse_quote,
    spanned::Spanned,
};

use crate::{errors::Errors, expansion::spelled, items::separated};

pub struct Signature {
    pub arguments: Arguments,
    pub result: Type,
}

pub enum Arguments {
    None,
    /// One type that has them all.
    Whole(Box<Type>),
    Named(Vec<Named>),
}

pub struct Named {
    pub attributes: Vec<Attribute>,
    pub ident: Ident,
    pub of: Type,
}

impl Parse for Named {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, ident) = (Attribute::parse_outer(input)?, input.parse()?);
        input.parse::<Token![:]>()?;
        Ok(Self { attributes, ident, of: input.parse()? })
    }
}

/// `(Arguments) -> Result`, `(name: Type, …)` or `()`
impl Parse for Signature {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let inside;
        parenthesized!(inside in input);
        let is_named = inside.peek(Token![#])
            || (inside.peek2(Token![:]) && !inside.peek2(Token![::]) && !inside.peek(Token![::]));
        let arguments = match inside.is_empty() {
            true => Arguments::None,
            false if is_named => Arguments::Named(separated(&inside)?),
            false => Arguments::Whole(inside.parse()?),
        };
        if input.is_empty() {
            return Ok(Self { arguments, result: parse_quote!(()) });
        }
        input.parse::<Token![->]>()?;
        Ok(Self { arguments, result: input.parse()? })
    }
}

impl Signature {
    pub fn named(&self) -> &[Named] {
        match &self.arguments {
            Arguments::Named(named) => named,
            _ => &[],
        }
    }

    /// Whether its arguments can be decoded. If not, the errors say why.
    pub fn check(&self, errors: &mut Errors) -> bool {
        let mut is_sound = true;
        for Named { attributes, ident, of } in self.named() {
            if matches!(of, Type::Reference(_) | Type::ImplTrait(_)) {
                let remedy = "give it an owned type, such as `String` for `&str`";
                errors.add(
                    of.span(),
                    format!("the argument `{ident}` is decoded from JSON; {remedy}"),
                );
                is_sound = false;
            }
            let is_known = |it: &&Attribute| {
                ["doc", "serde", "schemars"].iter().any(|word| it.path().is_ident(word))
            };
            if let Some(other) = attributes.iter().find(|it| !is_known(it)) {
                let known = "an argument takes a doc comment, `#[serde]` and `#[schemars]`";
                errors.add(other.path().span(), format!("{known}; remove this attribute"));
                is_sound = false;
            }
        }
        is_sound
    }

    /// The type of all arguments together, if there are any.
    pub fn input(&self, tool: &Ident) -> Option<TokenStream> {
        match &self.arguments {
            Arguments::None => None,
            Arguments::Whole(of) => Some(of.to_token_stream()),
            Arguments::Named(_) => Some(format_ident!("__{tool}_arguments").to_token_stream()),
        }
    }

    /// The struct of the named arguments. Only a client needs to serialise it, so rustc is kept
    /// from asking for that until one does.
    pub fn definition(&self, tool: &Ident) -> Option<TokenStream> {
        let Arguments::Named(named) = &self.arguments else { return None };
        let fields = named.iter().map(|Named { attributes, ident, of }| {
            let has_own_way = attributes
                .iter()
                .any(|it| it.path().is_ident("serde") && spelled(it).contains("with="));
            let bound = format!("for<'any> {}: __tw::serde::Serialize", of.to_token_stream());
            let bound = (!has_own_way).then(|| quote!(#[serde(bound(serialize = #bound))]));
            quote_spanned!(of.span()=> #(#attributes)* #bound pub #ident: #of)
        });
        let name = self.input(tool);
        let (idents, types): (Vec<_>, Vec<_>) = named.iter().map(|it| (&it.ident, &it.of)).unzip();
        Some(quote! {
            #[derive(__tw::serde::Serialize, __tw::serde::Deserialize, __tw::schemars::JsonSchema)]
            #[serde(crate = "__tw::serde")]
            #[schemars(crate = "__tw::schemars")]
            pub struct #name { #(#fields),* }

            impl ::core::convert::From<(#(#types,)*)> for #name {
                fn from((#(#idents,)*): (#(#types,)*)) -> Self { Self { #(#idents),* } }
            }
        })
    }

    pub fn shape(&self) -> String {
        let named = self.named().iter().map(|it| format!("{}: {}", it.ident, spelled(&it.of)));
        let arguments = match &self.arguments {
            Arguments::Whole(of) => spelled(of),
            _ => Vec::from_iter(named).join(", "),
        };
        format!("({arguments}) -> {}", spelled(&self.result))
    }
}
