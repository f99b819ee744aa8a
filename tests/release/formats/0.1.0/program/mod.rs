//! A program as this release's generator left it. Later releases must compile and run it as it is,
//! so nothing in this folder is ever edited or generated again.

pub mod design;
mod generated;

use design::Note;
use generated::{clerk, company, drafts, notes, scribe, share, wiki};
use toolwright::{
    BoxError, Content, Context, Page, Reply, Runtime, ScriptedPlanner, ToolError, ToolsetSpec,
    serde_json::json,
};
use toolwright_client::{
    Connect,
    api::{Publish, Role, Runner},
};
use toolwright_registry::{Registry, Settings, Storage};

struct Desk;

impl notes::Handler for Desk {
    async fn latest(&self, _: &Context) -> Result<Note, ToolError> {
        Ok(Note { text: "tea".into() })
    }

    async fn find(&self, _: &Context, like: Note) -> Result<Reply<Vec<String>, u8>, ToolError> {
        Ok(Reply::new(vec![like.text]).with_page(Page::last(1)).with_server_data(7))
    }
}

impl wiki::Handler for Desk {
    async fn post(&self, _: &Context, page: wiki::PostArgs) -> Result<Content, ToolError> {
        Ok(Content::from_text(format!("{} under {:?}", page.text, page.parent)))
    }
}

#[tokio::test]
async fn its_clients_and_its_chain_call_its_handlers() -> Result<(), BoxError> {
    let (notes, wiki, cx) = (notes::service(Desk)?, wiki::service(Desk)?, Context::new());
    let client = notes::Client::new(notes.clone());
    let found = client.find(&cx, &client.latest(&cx).await?).await?;
    assert_eq!((found.value, found.server_data), (vec!["tea".into()], Some(7)));
    let page = wiki::PostArgs { parent: Some(None), ..wiki::PostArgs::new("jam") };
    let posted = wiki::Client::new(wiki.clone()).post(&cx, &page).await?;
    assert_eq!(posted.text(), "jam under Some(None)");
    assert_eq!(share::Client::new(notes, wiki).run(&cx).await?.text(), "tea under None");
    Ok(())
}

#[tokio::test]
async fn its_agents_search_ask_and_answer() -> Result<(), BoxError> {
    let registry = Registry::open(Settings::new(Storage::Memory)).await?;
    let session = registry.session("shop", Role::Developer)?;
    let runner = Runner::agent("scribe", "plain");
    session.publish(Publish::new(registry_testkit::orders("1.0.0"), runner)).await?;
    let connection = Connect::new(company::SETTINGS).embedded(session);
    let mut builder = Runtime::builder()
        .registry(company::NAME, connection)
        .executor(scribe::NAME, |_| Some("Be plain.".into()));
    let planner = ScriptedPlanner::new()
        .search_and_call("find notes", json!({"text": "tea"}))
        .call(wiki::Tool::Post, json!({"text": "tea"}))
        .answer("Done.");
    clerk::register(
        &mut builder,
        planner,
        clerk::Handlers { notes: Desk, wiki: wiki::service(Desk)? },
    )?;
    scribe::register(&mut builder, ScriptedPlanner::new().answer(r#"{"text": "Tea."}"#))?;
    let runtime = builder.build()?;

    let waiting = clerk::Client::new(&runtime).run("Go.").await?;
    assert_eq!(waiting.approvals()[0].prompt, "Post tea?");
    let outcome = runtime.decide(waiting.approvals()[0].approve()).await?;
    assert_eq!(outcome.answer(), Some("Done."));
    assert_eq!(outcome.server_data[0].data.decode::<notes::FindData>()?, 7);
    let drafts: drafts::Client = scribe::Client::new(&runtime).drafts();
    assert_eq!(drafts.polish(&Context::new(), &Note { text: "tea".into() }).await?.text, "Tea.");
    Ok(())
}

#[test]
fn its_contract_file_keeps_its_meaning_and_its_fingerprint() -> Result<(), BoxError> {
    let spec = ToolsetSpec::from_json(notes::NAME, include_str!("contracts/notes.json"))?;
    assert_eq!(spec.fingerprints().toolset, notes::FINGERPRINT);
    let tools = spec.to_contract().tools;
    assert_eq!(tools[0].title.as_deref(), Some("Latest note"));
    assert_eq!(tools[0].deprecated.as_ref().map(|it| &*it.replacement), Some("notes.find"));
    assert_eq!(tools[1].depends_on, ["audit.create.entry"]);
    Ok(())
}
