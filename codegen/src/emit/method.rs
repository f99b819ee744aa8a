//! One tool's Rust names and signature.

use std::ops::Deref;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use toolwright::__private::{DeclaredTool, Type, design::Toolset};
use toolwright_contract::ToolSpec;

use super::{docs, outline::Outline, paths::Paths};
use crate::names::{self, Name};

#[derive(Clone)]
pub struct Method<'a> {
    pub spec: &'a ToolSpec,
    pub name: Name,
    /// The names of its types, by role.
    pub aliases: [Ident; 3],
    /// An imported tool has none.
    pub line: Option<&'static DeclaredTool>,
    /// Without these, its types go by their aliases.
    pub paths: Option<&'a Paths<'a>>,
}

/// One of a tool's types.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Args,
    Result,
    Data,
}

/// An argument that the declaration names.
pub struct Named {
    pub field: TokenStream,
    pub parameter: TokenStream,
    pub of: TokenStream,
    /// The alias that `of` is, if the type cannot be spelled, and its key.
    pub alias: Option<(Ident, String)>,
}

pub fn methods<'a>(
    toolset: &'a Toolset,
    paths: Option<&'a Paths<'a>>,
    earlier: &impl Deref<Target = Outline>,
) -> Vec<Method<'a>> {
    let tools = toolset.spec.tools();
    let line = |tool: &ToolSpec| toolset.line(tool.id().name());
    let texts = tools.iter().map(|tool| line(tool).map_or(tool.id().name(), |it| it.ident));
    let had = |at: usize, name: &Name| {
        let (name, about) = (name.with_suffix(""), docs::lines(&label(&tools[at])));
        earlier.members("Tool").iter().any(|it| name == it.name && about.last() == Some(&it.about))
    };
    let method = |(spec, name): (&'a ToolSpec, Name)| {
        let aliases =
            [Role::Args, Role::Result, Role::Data].map(|it| name.with_suffix(it.suffix()));
        Method { spec, name, aliases, line: line(spec), paths }
    };
    tools.iter().zip(names::distinct(texts, had)).map(method).collect()
}

/// The doc comment of a tool's variant, by which the next generation knows it.
pub fn label(tool: &ToolSpec) -> String {
    format!("`{}`", tool.id())
}

impl Role {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Args => "Args",
            Self::Result => "Result",
            Self::Data => "Data",
        }
    }
}

impl<'a> Method<'a> {
    /// Whether it gives a `Reply`, and not its result alone.
    pub fn replies(&self) -> bool {
        self.spec.contract().paging.is_some()
            || self.has_data()
            || self.line.is_some_and(|it| it.has_parts)
    }

    pub fn takes_arguments(&self) -> bool {
        self.line.is_none_or(|line| line.input.is_some())
    }

    fn has_data(&self) -> bool {
        self.spec.contract().server_data_schema.is_some()
    }

    pub fn ident(&self) -> Ident {
        self.name.member(&["new"])
    }

    /// Each of its types, with what it is and its schema.
    pub fn roles(&self) -> impl Iterator<Item = (Role, String, &'a serde_json::Value)> + use<'a> {
        let (tool, id) = (self.spec.contract(), self.spec.id());
        let all = [
            (Role::Args, "arguments", Some(&tool.input_schema).filter(|_| self.takes_arguments())),
            (Role::Result, "result", Some(&tool.output_schema)),
            (Role::Data, "server-only data", tool.server_data_schema.as_ref()),
        ];
        all.into_iter().filter_map(move |(role, what, schema)| {
            Some((role, format!("The {what} of `{id}`."), schema?))
        })
    }

    pub fn alias(&self, role: Role) -> Ident {
        self.aliases[role as usize].clone()
    }

    /// The user's own name for one of its types, if generated code can use that.
    pub fn own_name(&self, role: Role) -> Option<TokenStream> {
        let line = self.line?;
        let Type { name, .. } = match role {
            Role::Args => line.input.filter(|_| line.named.is_empty())?,
            Role::Result => line.output,
            Role::Data => line.server_data?,
        };
        self.paths?.spell(name())
    }

    pub fn type_of(&self, role: Role, scope: &TokenStream) -> TokenStream {
        let alias = self.alias(role);
        self.own_name(role).unwrap_or_else(|| quote!(#scope #alias))
    }

    pub fn named(&self) -> Vec<Named> {
        let named = self.line.into_iter().flat_map(|line| line.named).map(|(name, type_name)| {
            let field: TokenStream = name.parse().unwrap_or_default();
            let alias = format_ident!(
                "{}{}Arg",
                self.name.camel,
                names::camel(name.trim_start_matches("r#"))
            );
            let own = self.paths.and_then(|paths| paths.spell(type_name()));
            Named {
                parameter: if *name == "cx" { quote!(cx_) } else { field.clone() },
                field,
                alias: own
                    .is_none()
                    .then(|| (alias.clone(), format!("{}.{name}", self.spec.id().name()))),
                of: own.unwrap_or_else(|| quote!(#alias)),
            }
        });
        named.collect()
    }

    /// The result type, the data type and what a call returns, as seen from `scope`.
    pub fn returns(&self, scope: &TokenStream) -> [TokenStream; 3] {
        let result = self.type_of(Role::Result, scope);
        let data = if self.has_data() { self.type_of(Role::Data, scope) } else { quote!(()) };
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
        let arguments = self.type_of(Role::Args, scope);
        match self.takes_arguments() {
            true => [
                quote!(args: &#arguments),
                quote!(Json::encode(args)),
                quote!(for<'a> #arguments: Serialize,),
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

    /// The lints that its author's choice of a name and of arguments would set off.
    pub fn allowed(&self) -> TokenStream {
        let name = self.ident().to_string();
        let is_conversion =
            ["from_", "into_"].iter().any(|it| name.starts_with(it)) || name.ends_with("_mut");
        let conversion = is_conversion.then(|| quote!(#[allow(clippy::wrong_self_convention)]));
        let many = (self.named().len() > 5).then(|| quote!(#[allow(clippy::too_many_arguments)]));
        quote!(#conversion #many)
    }
}
