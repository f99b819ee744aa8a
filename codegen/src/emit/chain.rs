//! A chain's module: its steps, already wired.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;

use toolwright::__private::{
    Kind,
    design::{self, Findings, Item, Model},
};

use super::{
    imported,
    method::{Method, methods},
    paths::Paths,
};
use crate::names;

pub fn emit(model: &Model, item: &Item, paths: &Paths) -> TokenStream {
    let steps = design::chain(model, item, &mut Findings::default());
    let (mut modules, mut links, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    let mut named = HashMap::new();
    let Kind::Chain { steps: declared, .. } = item.declaration.kind else { return quote!() };
    for (step, declared) in steps.iter().zip(declared) {
        let module = names::module_of(step.toolset);
        let all = named.entry(module.clone()).or_insert_with(|| named_methods(step.toolset, paths));
        let Some(method) = all.iter().find(|it| it.spec.id() == step.tool.id()).cloned() else {
            continue;
        };
        let variant = method.name.with_suffix("");
        let tool = quote!(super::#module::Tool::#variant.spec(), #module.clone());
        let feeds = declared.overrides.iter().map(|(argument, path)| quote!((#argument, &[#path])));
        links.push(match links.is_empty() {
            true => quote!(Chain::new(#tool)),
            false => quote!(.then_wired(#tool, &[#(#feeds),*])),
        });
        ends.push((method, quote!(super::#module::)));
        if !modules.contains(&module) {
            modules.push(module);
        }
    }
    let (Some((first, from)), Some((last, to))) = (ends.first(), ends.last()) else {
        return quote!();
    };
    let ([parameter, json, sends], [result, data, returned]) =
        (first.sends(from), last.returns(to));
    let (receives, name) = (last.receives(to), item.name().1);
    let unwrap = (!last.replies()).then(|| quote!(.map(|reply| reply.value)));
    quote! {
        #[doc = " The chain's name."]
        pub const NAME: &str = #name;

        #[doc = " Runs the chain."]
        #[derive(Clone, Debug)]
        pub struct Client(Chain);

        impl Client {
            #[doc = " A client that sends each toolset's calls to its executor, such as a service."]
            pub fn new(#(#modules: impl Executor),*) -> Self {
                #(let #modules = Arc::new(#modules);)*
                Self(#(#links)*)
            }

            #[doc = " Runs the steps in order, validating each, and gives the last one's result."]
            pub async fn run(&self, cx: &Context, #parameter) -> Result<#returned, ChainError>
            where #sends #receives
            {
                self.0.run_typed::<#result, #data>(#json, cx).await #unwrap
            }
        }
    }
}

/// A toolset's methods, with the names that its own module gives their types.
fn named_methods<'a>(item: &'a Item, paths: &Paths) -> Vec<Method<'a>> {
    let Some(toolset) = &item.toolset else { return Vec::new() };
    let earlier = paths.record.earlier(item);
    let mut all = methods(toolset, None, &earlier);
    if toolset.declared.is_imported {
        imported::types(&mut all, &earlier);
    }
    all
}
