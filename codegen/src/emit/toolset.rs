//! A toolset's module: ids, types, the handler trait and the client stub.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use toolwright_contract::ToolSpec;

use super::{docs, optional, types::Types};
use crate::{
    model::{Item, Model, Toolset},
    names::{self, Name},
};

/// One tool's Rust names and signature.
pub struct Method<'a> {
    pub spec: &'a ToolSpec,
    pub name: Name,
    pub takes_arguments: bool,
    has_parts: bool,
}

impl Method<'_> {
    /// Whether it gives a `Reply`, and not its result alone.
    pub fn replies(&self) -> bool {
        self.spec.contract().paging.is_some() || self.has_data() || self.has_parts
    }

    fn has_data(&self) -> bool {
        self.spec.contract().server_data_schema.is_some()
    }

    fn ident(&self) -> Ident {
        self.name.member(&["new"])
    }

    /// The result type, the data type and what a call returns, as seen from `scope`.
    pub fn returns(&self, scope: &TokenStream) -> [TokenStream; 3] {
        let (result, data) = (self.name.with_suffix("Result"), self.name.with_suffix("Data"));
        let result = quote!(#scope #result);
        let data = if self.has_data() { quote!(#scope #data) } else { quote!(()) };
        let returned = match (self.replies(), self.has_data()) {
            (false, _) => result.clone(),
            (true, false) => quote!(Reply<#result>),
            (true, true) => quote!(Reply<#result, #data>),
        };
        [result, data, returned]
    }

    /// A caller's `args` parameter, its JSON, and the bound that this needs.
    ///
    /// The bounds are under `for<'a>` so that rustc checks them only where the method is called: a
    /// type that is only ever served needs to derive only one direction.
    pub fn sends(&self, scope: &TokenStream) -> [TokenStream; 3] {
        let arguments = self.name.with_suffix("Args");
        match self.takes_arguments {
            true => [
                quote!(args: &#scope #arguments),
                quote!(Json::encode(args)),
                quote!(for<'a> #scope #arguments: Serialize,),
            ],
            false => [quote!(), quote!(Json::encode(&private::NoArgs {})), quote!()],
        }
    }

    /// The bounds for reading what a call returns.
    pub fn receives(&self, scope: &TokenStream) -> TokenStream {
        let [result, data, _] = self.returns(scope);
        let data = self.has_data().then(|| quote!(for<'a> #data: Deserialize<'a>,));
        quote!(for<'a> #result: Deserialize<'a>, #data)
    }
}

pub fn methods(toolset: &Toolset) -> Vec<Method<'_>> {
    let tools = toolset.spec.tools();
    let line = |tool: &ToolSpec| toolset.line(tool.id().name());
    let names =
        names::distinct(tools.iter().map(|tool| line(tool).map_or(tool.id().name(), |l| l.ident)));
    let method = |(spec, name)| Method {
        spec,
        name,
        takes_arguments: line(spec).is_none_or(|l| l.input.is_some()),
        has_parts: line(spec).is_some_and(|line| line.has_parts),
    };
    tools.iter().zip(names).map(method).collect()
}

pub fn emit(model: &Model, item: &Item, toolset: &Toolset, design: &TokenStream) -> TokenStream {
    let methods = methods(toolset);
    let (name, fingerprints) = (toolset.spec.name(), toolset.spec.fingerprints());
    let (of_tools, of_toolset) = (&fingerprints.tools, &fingerprints.toolset);
    let version = optional(toolset.spec.version());
    let publish_to = model.links(item).next().map(|registry| {
        let registry = names::ident(&registry.module);
        quote! {
            #[doc = " The registry that its provider publishes it to."]
            pub const PUBLISH_TO: toolwright::registry::Settings = super::#registry::SETTINGS;
        }
    });
    let file = format!("{}.json", item.module);
    let (types, declaration) = match toolset.declared.is_imported {
        true => (imported_types(&methods), quote!(None)),
        false => (
            declared_types(item, &methods, design),
            quote!(Some(<Declared as private::Declared>::declaration)),
        ),
    };
    let (ids, handler) = (ids(&methods), handler(name, &methods));
    let client = client(&methods, toolset.declared.is_imported);
    quote! {
        use std::{collections::BTreeMap, future::Future, sync::Arc};
        use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
        use toolwright::serde_json::{Map, Number, Value};
        use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
        use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

        #[doc = " The first half of each tool's id."]
        pub const NAME: &str = #name;

        #[doc = " The declared version."]
        pub const VERSION: Option<&str> = #version;

        #[doc = " The fingerprint of the tools alone."]
        pub const TOOLS_FINGERPRINT: &str = #of_tools;

        #[doc = " The fingerprint of the tools with the toolset's description and tags."]
        pub const FINGERPRINT: &str = #of_toolset;

        #publish_to

        pub(super) static COMPILED: private::Compiled =
            private::Compiled::new(include_str!(#file), FINGERPRINT, #declaration);

        #[doc = " The checked contract, with its validators."]
        pub fn spec() -> &'static ToolsetSpec {
            COMPILED.spec()
        }

        #[doc = " The full contract, as a fresh value."]
        pub fn contract() -> toolwright::contract::Toolset {
            spec().to_contract()
        }

        #ids
        #types
        #handler
        #client
    }
}

fn described(method: &Method) -> TokenStream {
    let tool = method.spec.contract();
    docs::or(Some(&tool.description), &format!("The tool `{}`.", tool.name))
}

fn ids(methods: &[Method]) -> TokenStream {
    let variants: Vec<_> = methods.iter().map(|method| method.name.with_suffix("")).collect();
    let names = methods.iter().map(|method| method.spec.id().name());
    let docs = methods.iter().map(|method| docs::attributes(&format!("`{}`", method.spec.id())));
    let spec = if methods.is_empty() {
        quote!(match self {})
    } else {
        quote!(&spec().tools()[self as usize])
    };
    quote! {
        #[doc = " The tools' ids. Each converts into a [`ToolId`]."]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Tool { #(#docs #variants),* }

        impl Tool {
            #[doc = " Every tool, in declared order."]
            pub const ALL: &'static [Self] = &[#(Self::#variants),*];

            #[doc = " Its local name."]
            pub const fn name(self) -> &'static str {
                match self { #(Self::#variants => #names),* }
            }

            #[doc = " Its checked contract."]
            pub fn spec(self) -> &'static ToolSpec { #spec }
        }

        impl From<Tool> for ToolId {
            fn from(tool: Tool) -> Self { Self::new(NAME, tool.name()) }
        }
    }
}

/// Each of a tool's types: its suffix, what it is, and its schema.
fn roles<'a>(
    method: &Method<'a>,
) -> impl Iterator<Item = (&'static str, String, &'a serde_json::Value)> + use<'a> {
    let (tool, id) = (method.spec.contract(), method.spec.id());
    let all = [
        ("Args", "arguments", Some(&tool.input_schema).filter(|_| method.takes_arguments)),
        ("Result", "result", Some(&tool.output_schema)),
        ("Data", "server-only data", tool.server_data_schema.as_ref()),
    ];
    all.into_iter().filter_map(move |(suffix, what, schema)| {
        Some((suffix, format!("The {what} of `{id}`."), schema?))
    })
}

fn declared_types(item: &Item, methods: &[Method], design: &TokenStream) -> TokenStream {
    let links = item.route.iter().copied().map(Literal::usize_unsuffixed);
    let declared = links
        .fold(quote!(#design::Design), |from, link| quote!(<#from as private::Link<#link>>::To));
    let aliases = methods.iter().flat_map(|method| {
        roles(method).map(|(suffix, about, _)| {
            let (alias, role, docs) = (method.name.with_suffix(suffix), names::ident(suffix), docs::attributes(&about));
            let name = method.spec.id().name();
            quote!(#docs pub type #alias = <Declared as private::Types<{ private::key(#name) }>>::#role;)
        })
    });
    quote!(type Declared = #declared; #(#aliases)*)
}

fn imported_types(methods: &[Method]) -> TokenStream {
    let roots = methods
        .iter()
        .flat_map(|m| roles(m).map(|(suffix, ..)| m.name.with_suffix(suffix).to_string()));
    let mut types = Types::new(roots);
    for method in methods {
        for (suffix, about, schema) in roles(method) {
            let name = method.name.with_suffix(suffix);
            match suffix == "Result" && method.spec.contract().returns_content() {
                true => types.alias(&name, &about, &quote!(Content)),
                false => types.root(&name, &about, schema, suffix == "Args"),
            }
        }
    }
    types.finish()
}

fn handler(toolset: &str, methods: &[Method]) -> TokenStream {
    let signatures = methods.iter().map(|method| {
        let (docs, ident, [.., returned]) =
            (described(method), method.ident(), method.returns(&quote!()));
        let arguments = method.takes_arguments.then(|| method.name.with_suffix("Args")).into_iter();
        quote! {
            #docs
            fn #ident(&self, cx: &Context #(, args: #arguments)*)
                -> impl Future<Output = Result<#returned, ToolError>> + Send;
        }
    });
    let routes = methods.iter().map(|method| {
        let (name, ident) = (method.spec.id().name(), method.ident());
        let how = if method.replies() { quote!(reply) } else { quote!(plain) };
        match method.takes_arguments {
            true => quote!(#name => call.#how(|cx, args| H::#ident(handler, cx, args)),),
            false => quote!(#name => call.#how(|cx, private::NoArgs {}| H::#ident(handler, cx)),),
        }
    });
    let toolset = toolset.replace('{', "{{").replace('}', "}}");
    let missing =
        format!("`{{Self}}` does not run the toolset `{toolset}`; implement its `Handler`");
    quote! {
        #[doc = " The tools' code. Write each method as an `async fn`."]
        pub trait Handler: Send + Sync + 'static { #(#signatures)* }

        #[doc = " Joins a handler to the contract. It fails if a type has changed since generation."]
        pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
            COMPILED.serve(handler, |handler, call| match call.name() {
                #(#routes)*
                _ => call.unknown(),
            })
        }

        #[doc = " What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract."]
        #[diagnostic::on_unimplemented(message = #missing)]
        pub trait Provider {
            #[doc = " The service that runs it."]
            fn into_service(self) -> Result<Service, RegisterError>;
        }

        impl<H: Handler> Provider for H {
            fn into_service(self) -> Result<Service, RegisterError> { service(self) }
        }

        impl Provider for Service {
            fn into_service(self) -> Result<Service, RegisterError> { COMPILED.accept(self) }
        }
    }
}

fn client(methods: &[Method], is_imported: bool) -> TokenStream {
    let calls = methods.iter().map(|method| {
        let (here, docs, ident, variant) = (quote!(), described(method), method.ident(), method.name.with_suffix(""));
        let ([parameter, json, sends], [.., returned]) = (method.sends(&here), method.returns(&here));
        let receives = method.receives(&here);
        let bounds = (!is_imported).then(|| quote!(where #sends #receives));
        let how = if method.replies() { quote!(call) } else { quote!(call_plain) };
        quote! {
            #docs
            pub async fn #ident(&self, cx: &Context, #parameter) -> Result<#returned, CallError> #bounds {
                private::#how(&self.0, Tool::#variant.spec(), #json, cx).await
            }
        }
    });
    quote! {
        #[doc = " Calls the tools with types, and validates both ways."]
        #[derive(Clone)]
        pub struct Client(Arc<dyn Executor>);

        impl Client {
            #[doc = " A client that sends its calls to `executor`, such as a [`Service`]."]
            pub fn new(executor: impl Executor) -> Self { Self(Arc::new(executor)) }
            #(#calls)*
        }

        impl std::fmt::Debug for Client {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
            }
        }
    }
}
