//! Real MCP catalogs through `from_schemas`, the generator and rustc.

use std::{fmt::Write, path::PathBuf};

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

/// The entries of every `properties` that `at` leads to, each once.
fn declared_fields<'a>(root: &'a Value, at: &'a Value, seen: &mut Vec<&'a Value>) -> usize {
    if seen.iter().any(|known| std::ptr::eq(*known, at)) {
        return 0;
    }
    seen.push(at);
    let inside =
        schema::children(at).into_iter().filter(|(key, _)| !["$defs", "definitions"].contains(key));
    let reached: Vec<_> = inside.map(|(_, child)| child).chain(schema::target(root, at)).collect();
    let own = at.get("properties").and_then(Value::as_object).map_or(0, |fields| fields.len());
    own + reached.into_iter().map(|next| declared_fields(root, next, seen)).sum::<usize>()
}

/// The named fields of the module's structs whose type is more than a JSON value.
fn typed_fields(module: &[syn::Item]) -> usize {
    fn is_value(of: &syn::Type) -> bool {
        let syn::Type::Path(path) = of else { return false };
        let last = path.path.segments.last().unwrap();
        match &last.arguments {
            syn::PathArguments::AngleBracketed(inside) if last.ident == "Option" => {
                matches!(inside.args.first(), Some(syn::GenericArgument::Type(of)) if is_value(of))
            }
            _ => last.ident == "Value",
        }
    }
    let structs = module.iter().filter_map(|item| match item {
        syn::Item::Struct(found) => Some(found),
        _ => None,
    });
    let is_typed = |field: &&syn::Field| {
        field.ident.as_ref().is_some_and(|name| name != "other") && !is_value(&field.ty)
    };
    structs.flat_map(|found| &found.fields).filter(is_typed).count()
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn the_untidy_catalogs_generate_typed_code_that_compiles() {
    let (mut tools, mut refused, mut declared, mut typed) = (0, 0, 0, 0);
    for name in ["mcpm", "livemcp"] {
        let project = Project::new(name);
        let (toolsets, left_out) = generate(&project, name);
        project.write("app/src/main.rs", "#![deny(warnings)]\nmod generated;\nfn main() {}\n");
        project.ok("app", "check");
        refused += left_out;
        for (at, toolset) in toolsets.iter().enumerate() {
            typed += typed_fields(&module(&project, at));
            for tool in toolset.tools().iter().map(|tool| tool.contract()) {
                let output = Some(&tool.output_schema).filter(|_| !tool.returns_content());
                let schemas = output.into_iter().chain([&tool.input_schema]);
                declared +=
                    schemas.map(|root| declared_fields(root, root, &mut Vec::new())).sum::<usize>();
                tools += 1;
            }
        }
    }
    println!(
        "{tools} tools accepted, {refused} refused; {typed} of {declared} declared fields typed"
    );
    assert_eq!(tools + refused, 2612);
    assert!(refused * 100 <= 2612 && typed * 100 >= declared * 95 && typed <= declared);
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
