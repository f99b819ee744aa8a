//! `Serialize` and `Deserialize` for the types of imported schemas. A real API has thousands of
//! fields, and serde's own derives, which serve every format, take several times as long to compile.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DataEnum, DeriveInput, Fields, Ident, LitStr, ext::IdentExt};

/// What `#[json(…)]` says of a field or a variant.
struct Said {
    key: String,
    /// A field without one is required. None is left out if it is `optional`, and null if it is
    /// `nullable`. `keeps_null` tells the two apart, and `rest` takes the undeclared fields.
    role: Option<Ident>,
}

fn said(name: &Ident, attributes: &[Attribute]) -> syn::Result<Said> {
    let mut said = Said { key: name.unraw().to_string(), role: None };
    for attribute in attributes.iter().filter(|it| it.path().is_ident("json")) {
        attribute.parse_nested_meta(|option| {
            match option.path.is_ident("rename") {
                true => said.key = option.value()?.parse::<LitStr>()?.value(),
                false => said.role = option.path.get_ident().cloned(),
            }
            Ok(())
        })?;
    }
    Ok(said)
}

pub fn imported(input: TokenStream) -> syn::Result<TokenStream> {
    let DeriveInput { ident: name, data, .. } = syn::parse2(input)?;
    let [items, write, read] = match &data {
        Data::Struct(data) => object(&name, &data.fields)?,
        Data::Enum(data) => words(data)?,
        Data::Union(_) => return Err(syn::Error::new(name.span(), "run `cargo xtask gen`")),
    };
    Ok(quote! {
        const _: () = {
            use toolwright::__private::{imported, serde};

            #items

            #[automatically_derived]
            impl serde::Serialize for #name {
                fn serialize<__S: serde::Serializer>(&self, to: __S) -> Result<__S::Ok, __S::Error> { #write }
            }

            #[automatically_derived]
            impl<'de> serde::Deserialize<'de> for #name {
                fn deserialize<__D: serde::Deserializer<'de>>(from: __D) -> Result<Self, __D::Error> { #read }
            }
        };
    })
}

fn words(data: &DataEnum) -> syn::Result<[TokenStream; 3]> {
    let words = data.variants.iter().map(|it| Ok(said(&it.ident, &it.attrs)?.key));
    let (words, variants) =
        (words.collect::<syn::Result<Vec<_>>>()?, data.variants.iter().map(|it| &it.ident));
    Ok([
        quote!(const __WORDS: &[&str] = &[#(#words),*];),
        quote!(to.serialize_str(__WORDS[*self as usize])),
        quote!(imported::word(from, __WORDS, &[#(Self::#variants),*])),
    ])
}

fn object(name: &Ident, fields: &Fields) -> syn::Result<[TokenStream; 3]> {
    let (mut keys, mut required, mut rest) = (Vec::new(), Vec::new(), quote!(None));
    let [mut writes, mut reads, mut patterns, mut values] = <[Vec<TokenStream>; 4]>::default();
    for (ident, field) in fields.iter().filter_map(|it| Some((it.ident.as_ref()?, it))) {
        let Said { key, role } = said(ident, &field.attrs)?;
        if role.as_ref().is_some_and(|it| it == "rest") {
            rest = quote!(Some(Default::default()));
            writes.push(quote!(to.rest(&self.#ident);));
            values.push(quote!(#ident: from.rest()));
            continue;
        }
        let (at, slot) = (syn::Index::from(keys.len()), format_ident!("field{}", keys.len()));
        let (read, write, pattern) = match &role {
            None => (quote!(value), quote!(value), quote!(Some(#slot))),
            Some(role) if role == "keeps_null" => (quote!(value), quote!(optional), quote!(#slot)),
            Some(role) if role == "nullable" => (quote!(optional), quote!(value), quote!(#slot)),
            Some(_) => (quote!(optional), quote!(optional), quote!(#slot)),
        };
        reads.push(quote!(#at => from.#read(&mut slots.#at),));
        writes.push(quote!(to.#write(#key, &self.#ident);));
        required.extend(role.is_none().then(|| quote!((#key, slots.#at.is_some()))));
        patterns.push(pattern);
        values.push(quote!(#ident: #slot));
        keys.push(key);
    }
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
    Ok([items, write, quote!(imported::object(from))])
}
