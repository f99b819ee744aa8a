//! Generated code at work: types, names, client stubs and chains.

use std::collections::HashMap;

use serde_json::{Value, json};
use test_design::shapes::{Address, Find, Folder, Open, Parcel, Ship, Shipment, Track};
use test_suite::generated::{company, lab, lead, reader, shapes, tickets, tracking, wiki, worker};
use toolwright::{
    Chain, Context, ErrorCode, Json, Output, Runtime, Service, ToolError, ToolsetSpec,
};

use crate::runs::{results, script};

struct Shapes;

impl shapes::Handler for Shapes {
    async fn count(&self, _: &Context, root: Folder) -> Result<usize, ToolError> {
        fn count(folder: &Folder) -> usize {
            1 + folder.children.iter().map(count).sum::<usize>()
        }
        Ok(count(&root))
    }

    async fn find(&self, _: &Context, by: Find) -> Result<String, ToolError> {
        Ok(format!("{by:?}"))
    }

    async fn ship(&self, _: &Context, ship: Ship) -> Result<Shipment, ToolError> {
        Ok(Shipment { city: ship.to.city, parcel: Parcel { id: u64::MAX } })
    }

    async fn track(&self, _: &Context, Track { city, number }: Track) -> Result<String, ToolError> {
        if city.is_empty() {
            Err(ToolError::shown("lost"))
        } else {
            Ok(format!("{number} in {city}"))
        }
    }

    async fn open(&self, _: &Context, open: Open) -> Result<HashMap<String, u8>, ToolError> {
        Ok(open.rest)
    }

    async fn type_(&self, _: &Context, served: shapes::TypeArgs) -> Result<u8, ToolError> {
        Ok(served.value)
    }

    async fn get_item_hyphen(&self, _: &Context) -> Result<String, ToolError> {
        Ok("hyphen".into())
    }

    async fn get_item(&self, _: &Context) -> Result<String, ToolError> {
        Ok("underscore".into())
    }

    async fn new_(&self, _: &Context) -> Result<String, ToolError> {
        Ok("new".into())
    }
}

/// The result, or the path of the first violation.
async fn call(name: &str, arguments: Value) -> Result<Value, String> {
    let called =
        shapes::service(Shapes).unwrap().call(name, arguments.into(), &Context::new()).await;
    called.map(|output| output.value.decode().unwrap()).map_err(|e| e.violations[0].path.clone())
}

/// Answers with `{"echo": arguments}`, as MCP content too.
fn echo(spec: &ToolsetSpec) -> Service {
    Service::from_fn(spec.clone(), async |tool, arguments: Json, _| {
        let (echo, block) =
            (arguments.decode::<Value>()?, json!({"type": "text", "text": tool.id().to_string()}));
        Ok(Output::new(json!({"echo": echo, "content": [block]}).into()))
    })
}

fn parcel(city: &str) -> Ship {
    Ship { to: Address { city: city.into() }, labels: HashMap::new(), whom: Find::Id { id: 1 } }
}

#[tokio::test]
async fn input_objects_are_closed_at_every_depth_unless_the_type_says_otherwise() {
    let ship = |change: fn(&mut Value)| {
        let mut arguments =
            json!({"to": {"city": "Oslo"}, "labels": {"any": "x"}, "by": "id", "id": 1});
        change(&mut arguments);
        call("ship", arguments)
    };
    assert!(ship(|_| {}).await.is_ok());
    assert_eq!(ship(|a| a["extra"] = 1.into()).await, Err("/extra".into()));
    assert_eq!(ship(|a| a["to"]["zip"] = 1.into()).await, Err("/to/zip".into()));
    assert_eq!(ship(|a| a["mail"] = "of another variant".into()).await, Err("/mail".into()));
    assert_eq!(call("open", json!({"known": 1, "more": 2})).await, Ok(json!({"more": 2})));
    assert_eq!(call("open", json!({"known": 1, "more": 256})).await, Err("/more".into()));
}

#[tokio::test]
async fn recursive_types_and_a_union_at_the_root_work() {
    let tree = json!({"children": [{"children": []}, {"children": [{"children": []}]}]});
    assert_eq!(call("count", tree).await, Ok(json!(4)));
    let invented = json!({"children": [{"children": [], "x": 1}]});
    assert_eq!(call("count", invented).await, Err("/children/0/x".into()));
    assert_eq!(call("find", json!({"by": "id", "id": 7})).await, Ok(json!("Id { id: 7 }")));
    assert_eq!(call("find", json!({"by": "id", "id": "7"})).await, Err("/id".into()));
}

#[tokio::test]
async fn names_that_would_merge_stay_apart() {
    assert_eq!(call("get-item", json!({})).await, Ok(json!("hyphen")));
    assert_eq!(call("get_item", json!({})).await, Ok(json!("underscore")));
    assert_eq!(call("type", json!({"value": 3})).await, Ok(json!(3)));
    let client = shapes::Client::new(shapes::service(Shapes).unwrap());
    assert_eq!(client.new_(&Context::new()).await.unwrap(), "new");
    let imported: Vec<_> = wiki::Tool::ALL.iter().map(|tool| tool.name()).collect();
    assert_eq!(imported, ["find", "get-item", "get_item"]);
}

#[test]
fn schemas_publish_bounds_and_no_widths() {
    let first = &lab::Tool::Add.spec().contract().input_schema["properties"]["first"];
    assert_eq!((&first["maximum"], first.get("format")), (&json!(255), None));
    let none = json!({"type": "object", "properties": {}, "additionalProperties": false});
    assert_eq!(lab::Tool::Now.spec().contract().input_schema, none);
}

#[test]
fn constants_agree_with_the_runtime() {
    let read_back = ToolsetSpec::from_json("lab", &lab::contract().to_json().to_string()).unwrap();
    let fingerprints = read_back.fingerprints();
    assert_eq!(
        [&fingerprints.tools, &fingerprints.toolset],
        [lab::TOOLS_FINGERPRINT, lab::FINGERPRINT]
    );
    assert_eq!(
        (lab::VERSION, company::SETTINGS.url),
        (Some("1.0.0"), Some("http://127.0.0.1:7700"))
    );
    lab::contract().tools.clear();
    assert_eq!(lab::contract().tools.len(), lab::Tool::ALL.len());
}

#[test]
fn deferral_belongs_to_one_use() {
    assert_eq!(worker::DEFERRED, ["lab.now"]);
    assert_eq!(lead::DEFERRED, ["research.investigate"]);
    assert_eq!(reader::DEFERRED, ["wiki.get-item", "tickets.find"]);
}

#[tokio::test]
async fn imported_types_carry_all_that_their_schema_allows() {
    let (client, cx) = (wiki::Client::new(echo(wiki::spec())), Context::new());
    let mut find = wiki::FindArgs::new("Bees");
    find.limit = Some(None);
    find.either = Some(wiki::FindEither::Array(vec!["a".into()]));
    find.type_ = Some(wiki::FindType::AB);
    let leaf = Box::new(wiki::Node::new());
    find.tree = Some(wiki::Node { next: Some(leaf), ..wiki::Node::new() });
    find.other.insert("extra".into(), true.into());
    let sent = json!({"pageTitle": "Bees", "limit": null, "either": ["a"], "type": "a_b", "tree": {"next": {}}, "extra": true});
    assert_eq!(client.find(&cx, &find).await.unwrap().echo, sent);
    assert_eq!(serde_json::from_value::<wiki::FindArgs>(sent).unwrap(), find);

    find.other.insert("either".into(), 7.into());
    find.either = None;
    assert_eq!(client.find(&cx, &find).await.unwrap_err().violations[0].path, "/either");
    let bare = wiki::GetItemArgs { id: Some(1), ..wiki::GetItemArgs::new() };
    assert_eq!(client.get_item(&cx, &bare).await.unwrap().text(), "wiki.get_item");
}

#[tokio::test]
async fn one_local_name_works_in_two_toolsets() {
    let calls = [
        (wiki::Tool::Find.spec(), json!({"pageTitle": "a"})),
        (tickets::Tool::Find.spec(), json!({"number": 1})),
    ];
    let planner =
        script().batch(calls.map(|(tool, with)| (tool.id().clone(), with))).answer("Done.");
    let handlers = reader::Handlers { wiki: echo(wiki::spec()), tickets: echo(tickets::spec()) };
    let mut builder = Runtime::builder();
    reader::register(&mut builder, planner, handlers).unwrap();
    let outcome = reader::Client::new(&builder.build().unwrap()).run("Go.").await.unwrap();
    let ran =
        results(&outcome.messages).into_iter().map(|r| r.unwrap()["content"][0]["text"].clone());
    assert_eq!(ran.collect::<Vec<_>>(), ["wiki.find", "tickets.find"]);
}

#[tokio::test]
async fn a_chain_feeds_each_step_and_names_the_one_that_fails() {
    let (chain, cx) = (tracking::Client::new(shapes::service(Shapes).unwrap()), Context::new());
    assert_eq!(chain.run(&cx, &parcel("Oslo")).await.unwrap(), format!("{} in Oslo", u64::MAX));
    let error = chain.run(&cx, &parcel("")).await.unwrap_err();
    assert_eq!((error.step, error.error.code), (2, ErrorCode::ToolFailed));
}

#[tokio::test]
async fn a_chain_built_at_run_time_is_wired_and_validated_too() {
    let (ship, track) = (shapes::Tool::Ship.spec(), shapes::Tool::Track.spec());
    let start = || Chain::new(ship, echo(shapes::spec()));
    let unfed = start().then(track, echo(shapes::spec()), &[]).unwrap_err();
    assert!(unfed.to_string().contains("number"), "{unfed}");
    let chain = start().then(track, echo(shapes::spec()), &[("number", "parcel.id")]).unwrap();
    let error =
        chain.run(Json::encode(&parcel("Oslo")).unwrap(), &Context::new()).await.unwrap_err();
    assert_eq!((error.step, error.error.code), (1, ErrorCode::ContractViolation));
}

#[test]
fn a_chain_built_at_run_time_refuses_a_step_that_needs_a_run() {
    let service = || lab::service(test_suite::Lab::default()).unwrap();
    for step in [lab::Tool::Delete, lab::Tool::More, lab::Tool::Finish] {
        let chain = Chain::new(lab::Tool::Now.spec(), service());
        let refused = chain.then(step.spec(), service(), &[]).unwrap_err();
        assert!(refused.to_string().contains("needs a run"), "{refused}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_keeps_its_chosen_id_and_the_shorter_of_two_deadlines() {
    let handler = test_suite::Lab::default();
    let service = lab::service(handler.clone()).unwrap();
    lab::Client::new(service.clone()).now(&Context::new().with_call_id("mine")).await.unwrap();
    assert_eq!(handler.calls()[0].cx.call_id(), "mine");
    // The tool's own limit is 50 ms, and a handler then gets 250 ms to finish.
    for (allowed, taken) in [(10, 260), (5000, 300)] {
        let began = tokio::time::Instant::now();
        let cx = Context::new().with_timeout(std::time::Duration::from_millis(allowed));
        let error = service.call("stall", Json::default(), &cx).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Timeout);
        assert!(began.elapsed().as_millis().abs_diff(taken) <= 2, "{:?}", began.elapsed());
    }
}
