//! Real MCP catalogs through `from_schemas`, the generator and rustc.

use std::{collections::HashSet, fmt::Write, path::PathBuf};

use quote::ToTokens;
use serde_json::Value;
use test_suite::Project;
use toolwright_contract::{ToolsetSpec, Verdict, listing, schema};

fn catalog(name: &str) -> PathBuf {
    let data = std::env::var_os("TOOLWRIGHT_DATA").expect("TOOLWRIGHT_DATA names the data folder");
    PathBuf::from(data).join(name).join("tools.jsonl")
}

/// Declares each toolset of a catalog as `T0`, `T1` and so on, less its refused tools, and generates.
/// Gives the accepted toolsets, and how many tools were refused.
fn generate(project: &Project, name: &str) -> (Vec<ToolsetSpec>, usize) {
    let (file, mut design, mut accepted, mut refused) =
        (catalog(name), String::new(), Vec::new(), 0);
    let text = std::fs::read_to_string(&file).unwrap();
    for (at, verdict) in
        listing::read(&text, name).unwrap().into_iter().map(Verdict::of).enumerate()
    {
        let skip: Vec<_> =
            verdict.problems.iter().map(|problem| problem.tool.as_ref().unwrap()).collect();
        let name = verdict.accepted.name();
        writeln!(design, "toolwright::toolset! {{ pub T{at} = from_schemas({name:?}, {file:?}) {{ skip: {skip:?} }} }}").unwrap();
        refused += skip.len();
        accepted.push(verdict.accepted);
    }
    let listed = text.lines().count();
    assert_eq!(
        accepted.iter().map(|toolset| toolset.tools().len()).sum::<usize>() + refused,
        listed
    );
    let roots: String = (0..accepted.len()).map(|at| format!("T{at}, ")).collect();
    project.write("design/src/lib.rs", &format!("{design}toolwright::design! {{ {roots} }}\n"));
    project.ok("xtask", "run -- gen");
    (accepted, refused)
}

fn module(project: &Project, at: usize) -> Vec<syn::Item> {
    syn::parse_file(&project.read(&format!("app/src/generated/t{at}.rs"))).unwrap().items
}

/// Whether a schema, or any part that applies in its place, says something of its value's type.
fn says_a_type(root: &Value, field: &Value) -> bool {
    let telling = ["type", "enum", "const", "properties", "items"];
    schema::in_place(root, field)
        .iter()
        .any(|part| telling.iter().any(|key| part.get(key).is_some()))
}

/// The name of each field that `at` leads to and whose schema says something of its type.
fn declared_fields<'a>(
    root: &'a Value,
    at: &'a Value,
    seen: &mut Vec<&'a Value>,
    found: &mut Vec<&'a str>,
) {
    if seen.iter().any(|known| std::ptr::eq(*known, at)) {
        return;
    }
    seen.push(at);
    let own = at["properties"].as_object().into_iter().flatten();
    found.extend(own.filter(|(_, field)| says_a_type(root, field)).map(|(name, _)| &**name));
    let inside =
        schema::children(at).into_iter().filter(|(key, _)| !["$defs", "definitions"].contains(key));
    for next in inside.map(|(_, child)| child).chain(schema::target(root, at)) {
        declared_fields(root, next, seen, found);
    }
}

fn words(tokens: &impl ToTokens) -> Vec<String> {
    let text = tokens.to_token_stream().to_string();
    text.split(|it: char| !it.is_alphanumeric() && it != '_')
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// The JSON name of each field that the type `root` leads to, and that is more than a `Value`.
fn typed_fields(module: &[syn::Item], root: String) -> Vec<String> {
    let (mut waiting, mut seen, mut found) = (vec![root], HashSet::new(), Vec::new());
    while let Some(name) = waiting.pop() {
        let mut fields = Vec::new();
        for item in module.iter().filter(|_| !seen.contains(&name)) {
            match item {
                syn::Item::Struct(it) if it.ident == name => fields.extend(&it.fields),
                syn::Item::Enum(it) if it.ident == name => {
                    fields.extend(it.variants.iter().flat_map(|it| &it.fields))
                }
                syn::Item::Type(it) if it.ident == name => waiting.extend(words(&it.ty)),
                _ => {}
            }
        }
        seen.insert(name);
        for field in fields {
            let mut key = field.ident.as_ref().map(ToString::to_string);
            let json = field.attrs.iter().find(|it| it.path().is_ident("json"));
            let options = json.map(|it| it.parse_args_with(Options::parse_terminated).unwrap());
            for option in options.into_iter().flatten() {
                if option.path().is_ident("rename") {
                    let value = option.require_name_value().unwrap().value.to_token_stream();
                    key = Some(syn::parse2::<syn::LitStr>(value).unwrap().value());
                }
                key.take_if(|_| option.path().is_ident("rest"));
            }
            let of = words(&field.ty);
            found.extend(key.filter(|_| of.iter().any(|word| word != "Option" && word != "Value")));
            waiting.extend(of);
        }
    }
    found
}

type Options = syn::punctuated::Punctuated<syn::Meta, syn::Token![,]>;

fn variants(module: &[syn::Item]) -> Vec<String> {
    let tools = module.iter().find_map(|item| match item {
        syn::Item::Enum(it) if it.ident == "Tool" => Some(&it.variants),
        _ => None,
    });
    tools.unwrap().iter().map(|it| it.ident.to_string().trim_end_matches('_').into()).collect()
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn the_untidy_catalogs_generate_typed_code_that_compiles() {
    let (mut tools, mut refused, mut declared, mut typed) = (0, 0, 0, 0);
    for name in ["mcpm", "livemcp"] {
        let project = Project::new(name);
        let (toolsets, left_out) = generate(&project, name);
        project.write(
            "app/src/main.rs",
            "#![deny(warnings, unreachable_pub)]\nmod generated;\nfn main() {}\n",
        );
        project.ok("app", "check");
        refused += left_out;
        for (at, toolset) in toolsets.iter().enumerate() {
            let module = module(&project, at);
            for (tool, name) in
                toolset.tools().iter().map(|tool| tool.contract()).zip(variants(&module))
            {
                let output =
                    Some(("Result", &tool.output_schema)).filter(|_| !tool.returns_content());
                for (suffix, root) in output.into_iter().chain([("Args", &tool.input_schema)]) {
                    let (mut wanted, mut found) =
                        (Vec::new(), typed_fields(&module, format!("{name}{suffix}")));
                    declared_fields(root, root, &mut Vec::new(), &mut wanted);
                    declared += wanted.len();
                    for field in wanted {
                        let place = found.iter().position(|it| it == field);
                        typed += usize::from(place.map(|at| found.swap_remove(at)).is_some());
                    }
                }
                tools += 1;
            }
        }
    }
    println!(
        "{tools} tools accepted, {refused} refused; {typed} of {declared} declared fields typed"
    );
    assert_eq!(tools + refused, 2612);
    assert!(refused * 100 <= 2612 && typed * 100 >= declared * 99);
}

/// Calls each stub with a sample of its schema, and checks that the service gets that very value.
const CALLER: &str = r#"#![deny(warnings)]
mod generated;
use toolwright::{Content, Context, Json, Output, Service, serde_json::{Value, from_str}};

#[tokio::main]
async fn main() {
    let echo = Service::from_fn(generated::t0::spec().clone(), async |_, arguments: Json, _| {
        Ok(Output::new(Json::encode(&Content::from_text(arguments.as_str()))?))
    });
    let (client, cx) = (generated::t0::Client::new(echo), Context::new());
    macro_rules! call {
        ($method:ident, $sample:literal) => {
            let echoed = client.$method(&cx, &from_str($sample).unwrap()).await.unwrap().text();
            assert_eq!(from_str::<Value>(&echoed).unwrap(), from_str::<Value>($sample).unwrap());
            println!("called");
        };
    }
    CALLS
}
"#;

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn every_github_tool_is_callable_through_its_stub_and_a_typo_does_not_compile() {
    let project = Project::new("github");
    let (toolsets, refused) = generate(&project, "github-mcp");
    let mut calls = String::new();
    for tool in toolsets[0].tools() {
        let samples = [schema::Fields::All, schema::Fields::Required]
            .map(|f| schema::sample(&tool.contract().input_schema, f));
        let sample =
            samples.into_iter().find(|sample| tool.check_arguments(&sample.clone().into()).is_ok());
        let sample = sample.unwrap_or_else(|| panic!("no sample fits {}", tool.id())).to_string();
        writeln!(calls, "call!({}, {sample:?});", tool.id().name()).unwrap();
    }
    project.write("app/src/main.rs", &CALLER.replace("CALLS", &calls));
    assert_eq!((project.ok("app", "run").matches("called").count(), refused), (117, 0));

    let agent =
        r#"toolwright::agent! { pub A = "a" { use T0 { Deferred("merge_pull_reqest") } } }"#;
    project.write("design/src/lib.rs", &(project.read("design/src/lib.rs") + agent));
    let printed = project.cargo("design", "check").unwrap_err();
    assert!(printed.contains("did you mean `merge_pull_request`?"), "{printed}");
}
