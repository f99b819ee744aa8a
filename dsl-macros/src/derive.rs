//! `Serialize` and `Deserialize` for the types of imported schemas. A real API has thousands of
//! fields, and serde's own derives, which serve every format, take several times as long to compile.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DataEnum, DeriveInput, Fields, Ident, Lit, LitStr, ext::IdentExt};

/// What `#[json(…)]` says of a field or a variant.
#[derive(Default)]
struct Said {
    key: String,
    /// A field without one is required. None is left out if it is `optional`, and null if it is
    /// `nullable`. `keeps_null` tells the two apart, for `null_by_default` they are the same, and
    /// `rest` takes the undeclared fields.
    role: Option<Ident>,
    /// Whether the schema requires a field that the type can do without.
    is_expected: bool,
    /// Whether some of the type's schemas do not declare it, and so allow it any value.
    is_partial: bool,
    /// A tag's only values.
    only: Vec<Lit>,
    /// The keys that a union's form requires beyond those of its type.
    expects: Vec<LitStr>,
}

fn said(name: &Ident, attributes: &[Attribute]) -> syn::Result<Said> {
    let mut said = Said { key: name.unraw().to_string(), ..Said::default() };
    for attribute in attributes.iter().filter(|it| it.path().is_ident("json")) {
        attribute.parse_nested_meta(|option| {
            let text = || option.value()?.parse::<LitStr>();
            match option.path.get_ident() {
                Some(name) if name == "rename" => said.key = text()?.value(),
                Some(name) if name == "expected" => said.is_expected = true,
                Some(name) if name == "partial" => said.is_partial = true,
                Some(name) if name == "only" => said.only.push(option.value()?.parse()?),
                Some(name) if name == "expects" => said.expects.push(text()?),
                role => said.role = role.cloned(),
            }
            Ok(())
        })?;
    }
    Ok(said)
}

pub fn imported(input: TokenStream) -> syn::Result<TokenStream> {
    let DeriveInput { ident: name, data, .. } = syn::parse2(input)?;
    let [items, write, read, judge] = match &data {
        Data::Struct(data) => object(&name, &data.fields)?,
        Data::Enum(data) if data.variants.iter().all(|it| it.fields.is_empty()) => words(data)?,
        Data::Enum(data) => union(&name, data)?,
        Data::Union(_) => return Err(syn::Error::new(name.span(), "run `cargo xtask gen`")),
    };
    Ok(quote! {
        const _: () = {
            use toolwright::{__private::{imported::{self, fit}, serde}, serde_json};

            #items

            #[automatically_derived]
            impl serde::Serialize for #name {
                fn serialize<__S: serde::Serializer>(&self, to: __S) -> Result<__S::Ok, __S::Error> { #write }
            }

            #[automatically_derived]
            impl<'de> serde::Deserialize<'de> for #name {
                fn deserialize<__D: serde::Deserializer<'de>>(from: __D) -> Result<Self, __D::Error> { #read }
            }

            #[automatically_derived]
            impl fit::Fit for #name {
                #[allow(unused_variables)]
                fn misfit(value: &serde_json::Value, judged: &mut fit::Judged) -> Option<fit::Misfit> { #judge }
            }
        };
    })
}

fn words(data: &DataEnum) -> syn::Result<[TokenStream; 4]> {
    let words = data.variants.iter().map(|it| Ok(said(&it.ident, &it.attrs)?.key));
    let (words, variants) =
        (words.collect::<syn::Result<Vec<_>>>()?, data.variants.iter().map(|it| &it.ident));
    Ok([
        quote!(const __WORDS: &[&str] = &[#(#words),*];),
        quote!(to.serialize_str(__WORDS[*self as usize])),
        quote!(imported::word(from, __WORDS, &[#(Self::#variants),*])),
        quote!(fit::word(value, __WORDS)),
    ])
}

fn union(name: &Ident, data: &DataEnum) -> syn::Result<[TokenStream; 4]> {
    let (variants, mut forms) = (data.variants.iter().map(|it| &it.ident), Vec::new());
    for syn::Variant { ident, attrs, fields, .. } in &data.variants {
        let (expects, of) = (said(ident, attrs)?.expects, fields.iter().map(|it| &it.ty));
        forms.push(quote!(fit::Form {
            expects: &[#(#expects),*],
            judge: <#(#of)* as fit::Fit>::misfit,
            read: |value| serde::Deserialize::deserialize(value).map(Self::#ident),
        }));
    }
    let text = name.to_string();
    let items = quote! {
        #[automatically_derived]
        impl fit::Union for #name {
            const NAME: &'static str = #text;
            const FORMS: &'static [fit::Form<Self>] = &[#(#forms),*];
        }
    };
    Ok([
        items,
        quote!(match self { #(Self::#variants(it) => serde::Serialize::serialize(it, to)),* }),
        quote!(fit::union(from)),
        quote!(Some(fit::best::<Self>(value, judged)?.0)),
    ])
}

/// What a union needs to know of a struct's field.
fn judged_field(
    Said { key, role, is_expected, is_partial, only, .. }: &Said,
    of: &syn::Type,
) -> TokenStream {
    let is = |name| role.as_ref().is_some_and(|it| it == name);
    let presence = match role.is_none() || is("nullable") {
        true => quote!(Required),
        false if *is_expected => quote!(Expected),
        false if *is_partial => quote!(Partial),
        false => quote!(Optional),
    };
    let drops_null = is("optional");
    let only = only.iter().map(|tag| match tag {
        Lit::Bool(flag) => quote!(fit::Tag::Flag(#flag)),
        number => quote!(fit::Tag::Whole(#number)),
    });
    quote!(fit::field(#key, fit::Presence::#presence, #drops_null, &[#(#only),*], <#of as fit::Fit>::misfit))
}

fn object(name: &Ident, fields: &Fields) -> syn::Result<[TokenStream; 4]> {
    let (mut keys, mut required, mut is_open) = (Vec::new(), Vec::new(), false);
    let [mut writes, mut reads, mut patterns, mut values, mut judges] =
        <[Vec<TokenStream>; 5]>::default();
    for (ident, field) in fields.iter().filter_map(|it| Some((it.ident.as_ref()?, it))) {
        let said = said(ident, &field.attrs)?;
        if said.role.as_ref().is_some_and(|it| it == "rest") {
            is_open = true;
            writes.push(quote!(to.rest(&self.#ident);));
            values.push(quote!(#ident: from.rest()));
            continue;
        }
        judges.push(judged_field(&said, &field.ty));
        let Said { key, role, is_partial, .. } = said;
        let (at, slot) = (syn::Index::from(keys.len()), format_ident!("field{}", keys.len()));
        let (read, write, pattern) = match &role {
            None => (quote!(value), quote!(value), quote!(Some(#slot))),
            Some(role) if role == "keeps_null" => (quote!(value), quote!(optional), quote!(#slot)),
            Some(role) if role == "nullable" => (quote!(optional), quote!(value), quote!(#slot)),
            Some(_) => (quote!(optional), quote!(optional), quote!(#slot)),
        };
        reads.push(match is_partial {
            true => quote!(#at => from.partial(#key, &mut slots.#at),),
            false => quote!(#at => from.#read(&mut slots.#at),),
        });
        writes.push(quote!(to.#write(#key, &self.#ident);));
        required.extend(role.is_none().then(|| quote!((#key, slots.#at.is_some()))));
        patterns.push(pattern);
        values.push(quote!(#ident: #slot));
        keys.push(key);
    }
    let rest = if is_open { quote!(Some(Default::default())) } else { quote!(None) };
    let empty = keys.iter().map(|_| quote!(None));
    let items = quote! {
        #[automatically_derived]
        impl imported::Object for #name {
            #[allow(unreachable_patterns, unused_mut, clippy::all)]
            fn read<'de, __M: serde::de::MapAccess<'de>>(map: __M) -> Result<Self, __M::Error> {
                let (mut from, mut slots) = (imported::Reader::new(map, &[#(#keys),*], #rest), (#(#empty,)*));
                while let Some(at) = from.field() {
                    match at { #(#reads)* _ => {} }
                }
                from.require(&[#(#required),*]);
                match (from.end(), slots) {
                    (Ok(()), (#(#patterns,)*)) => Ok(Self { #(#values),* }),
                    (ended, _) => Err(imported::failure(ended)),
                }
            }
        }
    };
    let write = quote! {
        #[allow(unused_mut)]
        let mut to = imported::Writer(to.serialize_map(None));
        #(#writes)*
        to.end()
    };
    let judge = quote!(fit::object(value, judged, const { &[#(#judges),*] }, #is_open));
    Ok([items, write, quote!(imported::object(from)), judge])
}
