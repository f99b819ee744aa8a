//! An agent's module: its definition, its registration and its client.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use toolwright::__private::{DeclaredAgent, Kind, Limit, Selection};

use super::{docs, duration, optional};
use crate::{
    model::{Item, Model, Toolset},
    names,
};

pub fn emit(model: &Model, item: &Item, agent: &DeclaredAgent) -> TokenStream {
    let DeclaredAgent { name, description, instructions, .. } = agent;
    let mut settings: Vec<_> = agent.limits.iter().map(limit).collect();
    settings.extend(agent.discovery.then(|| quote!(agent.discovery = true;)));
    let (mut deferred, mut handled, mut answered, mut exported) = (vec![], vec![], vec![], vec![]);
    for part in model.parts(item) {
        let module = names::ident(&part.source.module);
        let Some(selection) = part.selection else {
            settings.push(quote!(agent = agent.exports(super::#module::spec().clone());));
            answered.push(module);
            exported.push(part.source);
            continue;
        };
        let (source, toolset) = (source(model, part.source), part.source.toolset.as_ref());
        let selected = selected(selection, toolset);
        settings.push(quote!(agent = agent.uses(#source #selected);));
        let tools = toolset.iter().flat_map(|toolset| toolset.selected(selection));
        deferred.extend(
            tools.filter(|(_, is_deferred)| *is_deferred).map(|(tool, _)| tool.id().to_string()),
        );
        if toolset.is_some() && model.exporters(part.source).next().is_none() {
            handled.push(part.source);
        }
    }
    let (register, client) = (register(&handled, &answered), client(&exported));
    quote! {
        use toolwright::registry::Wanted;
        use toolwright::{Agent, Confirmation, Planner, RegisterError, Run, Runtime, RuntimeBuilder, Use};

        #[doc = " Its name in a runtime."]
        pub const NAME: &str = #name;

        #[doc = " The ids of the compiled tools that the model finds through search."]
        pub const DEFERRED: &[&str] = &[#(#deferred),*];

        #[doc = " What it is told, and which tools it has."]
        pub fn definition() -> Agent {
            let mut agent = Agent::new(NAME);
            agent.description = String::from(#description);
            agent.instructions = String::from(#instructions);
            #(#settings)*
            agent
        }

        #register
        #client
    }
}

fn limit((field, limit): &(&str, Limit)) -> TokenStream {
    let field = names::ident(field);
    let value = match limit {
        Limit::Count(count) => quote::ToTokens::into_token_stream(Literal::u64_unsuffixed(*count)),
        Limit::Millis(millis) => duration(*millis),
    };
    quote!(agent.limits.#field = #value;)
}

fn source(model: &Model, item: &Item) -> TokenStream {
    let (registry, wanted) = match item.declaration.kind {
        Kind::Registry { .. } => (item, quote!(All)),
        Kind::Remote { name, version, pin } => {
            let wanted = match (version, pin) {
                (Some(version), _) => quote!(Version(#name.into(), #version.into())),
                (_, Some(pin)) => quote!(Pin(#name.into(), #pin.into())),
                _ => quote!(Latest(#name.into())),
            };
            (model.links(item).next().unwrap_or(item), wanted)
        }
        _ => {
            let module = names::ident(&item.module);
            return quote!(Use::toolset(super::#module::NAME));
        }
    };
    let module = names::ident(&registry.module);
    quote!(Use::registry(super::#module::NAME, Wanted::#wanted))
}

/// The calls that narrow a `Use`. A compiled toolset's deferred tools are settled here, by name.
fn selected(selection: &Selection, toolset: Option<&Toolset>) -> TokenStream {
    let mut calls = TokenStream::new();
    let only = selection.only;
    calls.extend((!only.is_empty()).then(|| quote!(.only([#(#only),*]))));
    let tools = toolset.iter().flat_map(|toolset| toolset.selected(selection));
    let deferred: Vec<_> = tools.filter(|tool| tool.1).map(|(tool, _)| tool.id().name()).collect();
    calls.extend((!deferred.is_empty()).then(|| quote!(.defer([#(#deferred),*]))));
    calls.extend((toolset.is_none() && selection.defers_all).then(|| quote!(.defer_all())));
    calls.extend(selection.confirms_all.then(|| quote!(.confirm_all())));
    calls.extend(selection.confirmed.iter().map(|confirm| {
        let (name, prompt, denied) =
            (confirm.name, optional(confirm.prompt), optional(confirm.denied));
        quote!(.confirm(#name, Confirmation::new(#prompt, #denied)))
    }));
    calls
}

fn register(handled: &[&Item], answered: &[proc_macro2::Ident]) -> TokenStream {
    let modules: Vec<_> = handled.iter().map(|item| names::ident(&item.module)).collect();
    let types: Vec<_> = handled
        .iter()
        .map(|item| format_ident!("{}Provider", names::camel(&item.module)))
        .collect();
    let docs = handled
        .iter()
        .map(|item| docs::attributes(&format!("Runs the toolset `{}`.", item.name().1)));
    let generics = (!handled.is_empty()).then(|| quote!(<#(#types: super::#modules::Provider),*>));
    let parameter = generics.as_ref().map(|_| quote!(handlers: Handlers<#(#types),*>));
    let handlers = generics.as_ref().map(|generics| {
        quote! {
            #[doc = " A handler or a service for each toolset that it uses and no agent answers."]
            pub struct Handlers #generics { #(#docs pub #modules: #types),* }
        }
    });
    quote! {
        #handlers

        #[doc = " Adds the agent to a runtime that is being set up."]
        pub fn register #generics(builder: &mut RuntimeBuilder, planner: impl Planner, #parameter)
            -> Result<(), RegisterError>
        {
            #(super::#answered::COMPILED.verify()?;)*
            let services = [#(super::#modules::Provider::into_service(handlers.#modules)?),*];
            builder.register(definition(), planner, services)
        }
    }
}

fn client(exported: &[&Item]) -> TokenStream {
    let exports = exported.iter().map(|item| {
        let module = names::ident(&item.module);
        let suffix = if ["new", "run"].contains(&item.module.as_str()) { "_" } else { "" };
        let method = format_ident!("{module}{suffix}");
        let docs = docs::attributes(&format!(
            "Calls the toolset `{}`, which this agent answers.",
            item.name().1
        ));
        quote! {
            #docs
            pub fn #method(&self) -> super::#module::Client {
                super::#module::Client::new(self.0.exported(NAME))
            }
        }
    });
    quote! {
        #[doc = " Starts runs of this agent."]
        #[derive(Clone, Debug)]
        pub struct Client(Runtime);

        impl Client {
            #[doc = " A client for a runtime that the agent is registered in."]
            pub fn new(runtime: &Runtime) -> Self { Self(runtime.clone()) }

            #[doc = " A run on a user's message. Await it to run it."]
            pub fn run(&self, message: impl Into<String>) -> Run { self.0.run(NAME, message) }

            #(#exports)*
        }
    }
}
