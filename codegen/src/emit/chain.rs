//! A chain's module: its steps, already wired.

use proc_macro2::TokenStream;
use quote::quote;

use super::toolset::methods;
use crate::{
    check,
    error::Findings,
    model::{Item, Model},
    names,
};

pub fn emit(model: &Model, item: &Item) -> TokenStream {
    let steps = check::chain(model, item, &mut Findings::default());
    let (mut modules, mut links, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for step in &steps {
        let module = names::ident(&step.toolset.module);
        let mut all = step.toolset.toolset.iter().flat_map(methods);
        let Some(method) = all.find(|method| method.spec.id() == step.tool.id()) else { continue };
        let variant = method.name.with_suffix("");
        let tool = quote!(super::#module::Tool::#variant.spec(), #module.clone());
        let feeds = step.feeds.iter().map(|(argument, path)| quote!((#argument, &[#(#path),*])));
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
        use std::sync::Arc;
        use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
        use toolwright::{Chain, ChainError, Context, Executor, Json, Reply};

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
