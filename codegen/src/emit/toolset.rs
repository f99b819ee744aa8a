//! A toolset's module: ids, types, the handler trait and the client stub.

use proc_macro2::TokenStream;
use quote::quote;
use toolwright::__private::design::{Item, Model, Toolset};

use super::{
    docs, imported,
    layout::{self, optional},
    method::{Method, Named, Role, label, methods},
    paths::Paths,
};
use crate::names;

/// `file` has the contract. The fields that get no type are added to `untyped`.
pub fn emit(
    model: &Model,
    item: &Item,
    toolset: &Toolset,
    paths: &Paths,
    file: &str,
    untyped: &mut Vec<String>,
) -> TokenStream {
    let earlier = paths.record.earlier(item);
    let mut methods = methods(toolset, Some(paths), &earlier);
    let name = toolset.spec.name();
    let version = optional(toolset.spec.version());
    let publish_to = model.links(item).next().map(|registry| {
        let registry = names::module_of(registry);
        quote! {
            #[doc = " The registry that its provider publishes it to."]
            pub const PUBLISH_TO: Settings = super::#registry::SETTINGS;
        }
    });
    let (types, declaration) = match toolset.declared.is_imported {
        true => {
            let (types, fields) = imported::types(&mut methods, &earlier);
            untyped.extend(fields);
            (types, quote!(None))
        }
        false => {
            (declared_types(&methods), quote!(Some(<Declared as private::Declared>::declaration)))
        }
    };
    let (ids, handler) = (ids(&methods), handler(name, &methods));
    let client = client(&methods, toolset.declared.is_imported);
    // rustc cannot tell a projection from any other type, so only a path can have impls.
    let served = paths.spell((item.node.type_name)()).filter(|_| toolset.declared.is_served).map(|own| quote! {
        impl Provider for #own {
            fn into_service(self) -> Result<Service, RegisterError> { toolwright::Tools::into_service(self) }
        }

        impl Provider for Arc<#own> {
            fn into_service(self) -> Result<Service, RegisterError> { toolwright::Tools::shared_service(self) }
        }
    });
    quote! {
        #[doc = " The first half of each tool's id."]
        pub const NAME: &str = #name;

        #[doc = " The declared version."]
        pub const VERSION: Option<&str> = #version;

        include!(#file);

        #publish_to

        pub(super) static COMPILED: private::Compiled =
            private::Compiled::new(CONTRACT, FINGERPRINT, #declaration);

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
        #served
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
    let docs = methods.iter().map(|method| docs::attributes(&label(method.spec)));
    let spec = if methods.is_empty() {
        quote!(match self {})
    } else {
        quote!(&spec().tools()[self as usize])
    };
    let all = layout::lines(variants.iter().map(|variant| format!("Self::{variant}")), "    ", "");
    let all = layout::verbatim(&format!(
        "impl Tool {{\n    /// Every tool, in declared order.\n    pub const ALL: &'static [Self] = &[{all}];\n}}"
    ));
    quote! {
        #[doc = " The tools' ids. Each converts into a [`ToolId`]."]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(clippy::enum_variant_names)]
        pub enum Tool { #(#docs #variants),* }

        #all

        impl Tool {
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

fn declared_types(methods: &[Method]) -> TokenStream {
    let through = |key: &str, role: Role| {
        let role = names::ident(role.suffix());
        quote!(<Declared as private::Types<{ private::key(#key) + super::CURRENT }>>::#role)
    };
    let mut aliases = TokenStream::new();
    for method in methods {
        for (role, about, _) in method.roles() {
            let (alias, docs) = (method.alias(role), docs::attributes(&about));
            let of =
                method.own_name(role).unwrap_or_else(|| through(method.spec.id().name(), role));
            aliases.extend(quote!(#docs pub type #alias = #of;));
        }
        for (alias, key) in method.named().into_iter().filter_map(|named| named.alias) {
            let (docs, of) =
                (docs::attributes(&format!("The argument `{key}`.")), through(&key, Role::Args));
            aliases.extend(quote!(#docs pub type #alias = #of;));
        }
    }
    aliases
}

/// A handler's parameters after the context: their names, and the whole list.
fn parameters(method: &Method) -> (Vec<TokenStream>, TokenStream) {
    let named = method.named().into_iter().map(|Named { parameter, of, .. }| (parameter, of));
    let (mut names, mut types): (Vec<_>, Vec<_>) = named.unzip();
    if names.is_empty() && method.takes_arguments() {
        (names, types) = (vec![quote!(args)], vec![method.type_of(Role::Args, &quote!())]);
    }
    let list = quote!(#(#names: #types),*);
    (names, list)
}

fn handler(toolset: &str, methods: &[Method]) -> TokenStream {
    let (external, methods): (Vec<_>, Vec<_>) =
        methods.iter().partition(|it| it.spec.contract().is_external);
    let signature = |method: &Method| {
        let (ident, (_, list), [.., returned]) =
            (method.ident(), parameters(method), method.returns(&quote!()));
        quote!(fn #ident(&self, cx: &Context, #list) -> impl Future<Output = Result<#returned, ToolError>> + Send)
    };
    let signatures = methods.iter().map(|method| {
        let (docs, allowed, signature) = (described(method), method.allowed(), signature(method));
        quote!(#docs #allowed #signature;)
    });
    let shared = methods.iter().map(|method| {
        let (signature, ident, (names, _)) =
            (signature(method), method.ident(), parameters(method));
        quote!(#signature { H::#ident(self, cx #(, #names)*) })
    });
    let routes = methods.iter().map(|method| {
        let (name, ident, arguments) = (method.spec.id().name(), method.ident(), method.alias(Role::Args));
        let how = if method.replies() { quote!(reply) } else { quote!(plain) };
        let fields = Vec::from_iter(method.named().into_iter().map(|named| named.field));
        match (method.takes_arguments(), fields.is_empty()) {
            (false, _) => quote!(#name => call.#how(|cx, private::NoArgs {}| H::#ident(handler, cx)),),
            (_, true) => quote!(#name => call.#how(|cx, args| H::#ident(handler, cx, args)),),
            _ => quote!(#name => call.#how(|cx, args: #arguments| H::#ident(handler, cx #(, args.#fields)*)),),
        }
    });
    let external = external.iter().map(|method| {
        let arguments = if method.takes_arguments() {
            method.type_of(Role::Args, &quote!())
        } else {
            quote!(private::NoArgs)
        };
        let name = method.spec.id().name();
        quote!(#name => call.external::<#arguments>(),)
    });
    let (routes, handler) = (
        Vec::from_iter(routes.chain(external)),
        if methods.is_empty() { quote!(_) } else { quote!(handler) },
    );
    let route = match routes.is_empty() {
        true => quote!(|_, call| call.unknown()),
        false => quote!(|#handler, call| match call.name() { #(#routes)* _ => call.unknown(), }),
    };
    let toolset = toolset.replace('{', "{{").replace('}', "}}");
    let missing =
        format!("`{{Self}}` does not run the toolset `{toolset}`; implement its `Handler`");
    quote! {
        #[doc = " The tools' code. Write each method as an `async fn`."]
        pub trait Handler: Send + Sync + 'static { #(#signatures)* }

        impl<H: Handler> Handler for Arc<H> { #(#shared)* }

        #[doc = " Joins a handler to the contract."]
        pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
            COMPILED.serve(handler, #route)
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
        let ([mut parameter, mut json, sends], [.., returned]) = (method.sends(&here), method.returns(&here));
let given = method.named().into_iter().map(|named| named.parameter);
        if !method.named().is_empty() {
            let arguments = method.alias(Role::Args);
            (parameter, json) = (parameters(method).1, quote!(Json::encode(&#arguments::from((#(#given,)*)))));
        }
        let (receives, allowed) = (method.receives(&here), method.allowed());
        let bounds = (!is_imported).then(|| quote!(where #sends #receives));
        let how = if method.replies() { quote!(call) } else { quote!(call_plain) };
        quote! {
            #docs
            #allowed
            pub async fn #ident(&self, cx: &Context, #parameter) -> Result<#returned, CallError> #bounds {
                let arguments = #json;
                private::#how(&self.0, Tool::#variant.spec(), arguments, cx).await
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
