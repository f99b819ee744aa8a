//! An agent's module: its definition, its registration and its client.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use toolwright::__private::{
    DeclaredAgent, Kind,
    design::{Item, Model},
};

use super::{docs, layout, paths::Paths};
use crate::names;

pub fn emit(model: &Model, item: &Item, paths: &Paths) -> TokenStream {
    let (mut deferred, mut handled, mut exported) = (vec![], vec![], vec![]);
    for part in model.parts(item) {
        let (Some(selection), toolset) = (part.selection, &part.source.toolset) else {
            exported.push(part.source);
            continue;
        };
        let tools = toolset.iter().flat_map(|toolset| toolset.selected(selection));
        deferred.extend(
            tools.filter(|tool| tool.1).map(|(tool, _)| format!("{:?}", tool.id().to_string())),
        );
        if toolset.is_some() && model.exporters(part.source).next().is_none() {
            handled.push(part.source);
        }
    }
    let deferred = layout::verbatim(&format!(
        "/// The ids of the compiled tools that the model finds through search.\n\
         pub const DEFERRED: &[&str] = &[{}];",
        layout::lines(deferred, "", ""),
    ));
    let answer = match item.declaration.kind {
        Kind::Agent(DeclaredAgent { answer: Some((answer, _)), .. }) => {
            Some(paths.spell((answer.name)()).unwrap_or_else(|| {
                quote!(
                            <Declared as private::Types<
                                { private::key("answer") + super::CURRENT },
                            >>::Result
                        )
            }))
        }
        _ => None,
    };
    let (name, register, client) =
        (item.name().1, register(&handled, &exported), client(&exported, answer));
    quote! {
        #[doc = " Its name in a runtime."]
        pub const NAME: &str = #name;

        #deferred

        #[doc = " What it is told, and which tools it has."]
        pub fn definition() -> Agent {
            private::definition::<Declared>()
        }

        #register
        #client
    }
}

fn register(handled: &[&Item], exported: &[&Item]) -> TokenStream {
    let answered = exported.iter().map(|item| names::module_of(item));
    let modules: Vec<_> = handled.iter().map(|item| names::module_of(item)).collect();
    let types: Vec<_> = handled
        .iter()
        .map(|item| format_ident!("{}Provider", names::camel(item.declaration.ident)))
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

fn client(exported: &[&Item], answer: Option<TokenStream>) -> TokenStream {
    let (typed, answer) = answer.map(|it| (quote!(.typed()), quote!(<#it>))).unzip();
    let exports = exported.iter().map(|item| {
        let module = names::module_of(item);
        let suffix = if ["new", "run"].iter().any(|taken| module == taken) { "_" } else { "" };
        let method = format_ident!("{module}{suffix}");
        let docs = docs::attributes(&format!(
            "Calls the toolset `{}`, which this agent answers.",
            item.name().1
        ));
        quote! {
            #docs
            pub fn #method(&self) -> super::#module::Client {
                super::#module::Client::new(self.0.runtime().exported(NAME))
            }
        }
    });
    quote! {
        #[doc = " Starts runs and sessions of this agent."]
        #[derive(Clone, Debug)]
        pub struct Client(toolwright::AgentClient #answer);

        impl Client {
            #[doc = " A client for a runtime that the agent is registered in."]
            pub fn new(runtime: &Runtime) -> Self { Self(toolwright::AgentClient::new(runtime, NAME) #typed) }

            #[doc = " A run on a user's message. Await it to run it."]
            pub fn run(&self, message: impl Into<String>) -> Run #answer { self.0.run(message) }

            #(#exports)*
        }

        impl std::ops::Deref for Client {
            type Target = toolwright::AgentClient #answer;

            fn deref(&self) -> &Self::Target { &self.0 }
        }
    }
}
