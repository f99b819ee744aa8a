//! Learned shapes on the results of real servers: false alarms, and seeded changes.

use serde_json::{Value, json};
use test_mcp::reference;
use toolwright::{Context, Executor, Service, ToolId};
use toolwright_contract::shape::Shape;
use toolwright_mcp::{Client, Endpoint};

use crate::{
    rest::{Real, silence},
    toolwright,
};

const LEARNED: usize = 50;
const CALLS: usize = 120;

async fn call(service: &Service, tool: &str, arguments: Value) -> Value {
    let output = service
        .execute(service.spec().tool(tool).unwrap(), arguments.into(), &Context::new())
        .await;
    let result: Value = output.unwrap().value.decode().unwrap();
    result["content"][0]["text"].as_str().map_or(result.clone(), |text| text.parse().unwrap())
}

async fn old_server(name: &str, file: &std::path::Path) -> Option<Service> {
    let command = reference(name, true)?;
    let client =
        Client::new(Endpoint::command(&command[0], &command[1..]).env("MEMORY_FILE_PATH", file));
    Some(client.connect(&client.import(name).await.unwrap().accepted).await.unwrap())
}

/// The results of six tools of four servers, for arguments that vary.
async fn real_results() -> Option<[Vec<Value>; 6]> {
    let (folder, mut all) = (tempfile::tempdir().unwrap(), <[Vec<Value>; 6]>::default());
    let file = folder.path().join("memory.json");
    let (time, memory) = (old_server("time", &file).await?, old_server("memory", &file).await?);
    let (gitea, alerts) = (Real::gitea().await?, Real::alertmanager().await?);
    let git = gitea.service("git", "createCurrentUserRepo,issueCreateIssue,issueListIssues");
    let am = alerts.service("am", "postSilences,getSilence,getSilences");
    call(&git, "createCurrentUserRepo", json!({"body": {"name": "a"}})).await;
    for n in 0..CALLS {
        let zone = ["UTC", "Asia/Kathmandu", "Europe/Oslo", "America/Lima"][n % 4];
        all[0].push(call(&time, "convert_time", json!({"source_timezone": "UTC", "time": format!("{:02}:30", n % 24), "target_timezone": zone})).await);
        let entity = json!({"name": format!("e{n}"), "entityType": zone, "observations": vec!["seen"; n % 3]});
        call(&memory, "create_entities", json!({"entities": [entity]})).await;
        all[1].push(call(&memory, "search_nodes", json!({"query": zone})).await);
        let issue = json!({"title": format!("t{n}"), "closed": n % 3 == 0, "assignees": vec!["ann"; n % 2]});
        all[2].push(
            call(&git, "issueCreateIssue", json!({"owner": "ann", "repo": "a", "body": issue}))
                .await,
        );
        let state = ["open", "closed", "all"][n % 3];
        all[3].push(
            call(
                &git,
                "issueListIssues",
                json!({"owner": "ann", "repo": "a", "state": state, "limit": 1 + n % 3}),
            )
            .await,
        );
        let at = call(&am, "postSilences", json!({"body": silence(zone)})).await;
        all[4].push(call(&am, "getSilence", at).await);
        all[5].push(call(&am, "getSilences", json!({})).await);
    }
    Some(all)
}

/// The path of each field that has a value in all of `values`, where `*` is any item.
fn always_there(values: &[&Value], path: &[String], found: &mut Vec<Vec<String>>) {
    let below = |key: &str| [path, &[key.into()]].concat();
    if values.iter().all(|it| it.as_array().is_some_and(|it| !it.is_empty())) {
        return always_there(
            &Vec::from_iter(values.iter().flat_map(|it| it.as_array().unwrap())),
            &below("*"),
            found,
        );
    }
    for key in values[0].as_object().into_iter().flat_map(|it| it.keys()) {
        let inner = Vec::from_iter(values.iter().map(|it| &it[key]));
        if inner.iter().all(|it| !it.is_null()) {
            found.push(below(key));
            always_there(&inner, &below(key), found);
        }
    }
}

fn change(value: &mut Value, path: &[String], how: &str) {
    match (value, path) {
        (Value::Array(items), [_, rest @ ..]) => {
            items.iter_mut().for_each(|it| change(it, rest, how))
        }
        (Value::Object(fields), [key]) => match (fields.remove(key), how) {
            (Some(old), "rename") => drop(fields.insert(format!("{key}_new"), old)),
            (Some(old), "retype") => drop(
                fields.insert(key.clone(), if old.is_string() { json!(7) } else { json!("7") }),
            ),
            _ => {}
        },
        (Value::Object(fields), [key, rest @ ..]) => {
            fields.get_mut(key).into_iter().for_each(|it| change(it, rest, how))
        }
        _ => {}
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn real_results_raise_no_alarm_and_seeded_changes_are_found() {
    let Some(all) = real_results().await else { return };
    let (id, mut alarms, mut later, mut caught, mut seeded) = (ToolId::new("a", "b"), 0, 0, 0, 0);
    for results in &all {
        let (mut learned, mut paths) = (Shape::default(), Vec::new());
        results[..LEARNED].iter().for_each(|it| learned.learn(it));
        let mut going_on = learned.clone();
        for result in &results[LEARNED..] {
            going_on.learn(result);
            (alarms, later) = (alarms + usize::from(!going_on.findings(&id).is_empty()), later + 1);
        }
        always_there(&Vec::from_iter(&results[..LEARNED]), &[], &mut paths);
        for (path, how) in
            paths.iter().flat_map(|it| [(it, "rename"), (it, "remove"), (it, "retype")])
        {
            let mut shape = learned.clone();
            for mut result in results[LEARNED..][..5].iter().cloned() {
                change(&mut result, path, how);
                shape.learn(&result);
            }
            let is_found =
                shape.findings(&id).iter().any(|it| it.path == format!("/{}", path.join("/")));
            (caught, seeded) = (caught + usize::from(is_found), seeded + 1);
        }
    }
    println!(
        "{alarms} of {later} unchanged results raised a finding; {caught} of {seeded} changes were found"
    );
    assert!(alarms * 100 < later && seeded > 100 && caught * 100 >= seeded * 95);
}

#[test]
fn samples_give_a_schema_without_their_values() {
    let samples = "\u{feff}{\"id\": 1, \"by\": {\"ann@example.com\": 2}, \"note\": \"a\"}\r\n{\"id\": 2, \"by\": {}}\r\n";
    let ran = toolwright(&["learn", "--samples", "f"], &[("f", samples)]);
    assert_eq!(
        (&ran.json()["required"], &ran.json()["properties"]["note"]),
        (&json!(["by", "id"]), &json!({"type": "string"}))
    );
    assert!(!ran.stdout.contains("ann"));
    let long =
        json!([vec![json!({"a": 1, "b": 1}); 201], vec![json!({"a": 1})]].concat()).to_string();
    assert_eq!(
        toolwright(&["learn", "--samples", "f"], &[("f", &long)]).json()["items"]["required"],
        json!(["a"])
    );
    assert_eq!(toolwright(&["learn", "--samples", "f"], &[("f", "\n")]).status, 1);
}
