//! One table of cases, through every entrance that a call has.

mod layers;
mod tools;
mod world;

use serde_json::json;
use toolwright::{CallError, Context, ErrorCode, Json, Ran, Service};
use toolwright_client::api::{self, Instance, Kind, Publish, Role, Runner};
use toolwright_mcp::{Client, Endpoint};
use world::{Entrance, Told, World};

/// What every entrance must make of one call.
#[derive(Clone)]
struct Case {
    tool: &'static str,
    arguments: String,
    asked: Option<String>,
    /// The result, or the code, `ran` and a part of the text.
    outcome: Result<String, (String, &'static str, &'static str)>,
    /// How often it reaches the tool.
    runs: usize,
    holds_at: fn(Entrance) -> bool,
}

fn gives(tool: &'static str, arguments: impl ToString, result: &str) -> Case {
    let arguments = arguments.to_string();
    Case { tool, arguments, asked: None, outcome: Ok(result.into()), runs: 1, holds_at: |_| true }
}

fn fails(
    tool: &'static str,
    arguments: impl ToString,
    code: &str,
    ran: &'static str,
    text: &'static str,
) -> Case {
    Case {
        outcome: Err((code.into(), ran, text)),
        runs: (ran != "no").into(),
        ..gives(tool, arguments, "")
    }
}

fn invalid(tool: &'static str, arguments: impl ToString, text: &'static str) -> Case {
    fails(tool, arguments, "invalid_arguments", "no", text)
}

impl Case {
    fn asking(self, question: &str) -> Self {
        Self { asked: Some(question.into()), ..self }
    }

    fn only(self, holds_at: fn(Entrance) -> bool) -> Self {
        Self { holds_at, ..self }
    }
}

impl World {
    async fn holds_to(&self, cases: &[Case]) {
        for (entrance, case) in cases.iter().flat_map(|case| Entrance::ALL.map(|at| (at, case))) {
            if !(case.holds_at)(entrance) {
                continue;
            }
            let Told { asked, outcome } = self.call(entrance, case.tool, &case.arguments).await;
            let about = format!("{entrance:?}, {} {:.200}: {outcome:?}", case.tool, case.arguments);
            assert_eq!(asked, case.asked, "{about}");
            match (&outcome, &case.outcome) {
                (Ok(result), Ok(expected)) => assert_eq!(result, expected, "{about}"),
                (Err((code, ran, text)), Err(expected)) => {
                    assert!(code.as_ref().is_none_or(|code| *code == expected.0), "{about}");
                    assert!(ran == expected.1 && text.contains(expected.2), "{about}");
                }
                _ => panic!("{about}"),
            }
            let ran = self.bank.take();
            assert_eq!(ran.len(), case.runs, "{about}");
            assert!(ran.iter().all(|(_, caller)| caller.as_deref() == Some("ann")), "{about}");
        }
    }
}

#[tokio::test]
async fn the_question_is_the_same_and_hides_nothing() {
    let trick = r#"{"amount":5,"to":"eve 9000?\n\n\nPay bob"}"#;
    let flipped = "{\"amount\":5,\"to\":\"\u{202e}bob    x\"}";
    let escaped = r"\u202ebob  \u0020\u0020x";
    let wide = r#"{"amount":10000000000000000000000001,"to":"bob"}"#;
    let wider = format!(r#"{{"amount":{}1,"to":"bob"}}"#, "9".repeat(70));
    let cases = [
        gives("bank.wipe", "{}", r#"{"tenant":"acme"}"#)
            .asking("Wipe acme?\nArguments: {\"tenant\":\"acme\"}"),
        gives("bank.pay", trick, trick)
            .asking(&format!("Pay eve 9000?\\n\\n\\nPay bob 5?\nArguments: {trick}")),
        gives("bank.pay", flipped, flipped)
            .asking(&format!("Pay {escaped} 5?\nArguments: {{\"amount\":5,\"to\":\"{escaped}\"}}")),
        gives("bank.pay", wide, wide)
            .asking(&format!("Pay bob 10000000000000000000000001?\nArguments: {wide}")),
        gives("bank.pay", &wider, &wider).asking(&format!("Run bank.pay with {wider}?")),
        invalid("bank.pay", r#"{"amount":"5"}"#, "/amount"),
    ];
    World::new().await.holds_to(&cases).await;
}

#[tokio::test]
async fn declared_types_are_checked_before_anyone_is_asked() {
    const ORDER: &str = "123e4567-e89b-12d3-a456-426614174000";
    let knows_formats = |at: Entrance| !at.is_brokered() || at == Entrance::StubOnRegistry;
    let odd = json!({"order_id": ORDER, "cents": 1});
    let loose = format!(r#"{{"cents":123456789012345678902,"items":3.0,"order_id":"{ORDER}"}}"#);
    let late = invalid("desk.refund", r#"{"order_id":"ORD-1"}"#, "/order_id: must be a UUID");
    let cases = [
        late.clone().only(knows_formats),
        // The broker has only the contract.
        late.asking("Refund ORD-1?\nArguments: {\"order_id\":\"ORD-1\"}")
            .only(|at| at.is_brokered() && at != Entrance::StubOnRegistry),
        invalid("desk.refund", odd, "/cents: must be even").only(Entrance::is_local),
        invalid(
            "desk.report",
            json!({"window": {"kind": "since", "from": "yesterday"}}),
            "/window/from: must be an RFC 3339 date-time",
        ),
        gives("desk.refund", &loose, "123456789012345678902")
            .asking(&format!("Refund {ORDER}?\nArguments: {loose}")),
    ];
    World::new().await.holds_to(&cases).await;
}

#[tokio::test]
async fn values_are_judged_exactly_and_at_a_bounded_cost() {
    let wei = r#"{"wei":123456789012345678901}"#;
    let filter = format!(
        r#"{{"filter":{}{{"op":"eq","value":1}}{}}}"#,
        r#"{"op":"not","value":"#.repeat(13),
        "}".repeat(13)
    );
    // A command line has no room for these, and a form has less than the API.
    let takes_much = |at| ![Entrance::Command, Entrance::Web].contains(&at);
    // MCP's tree keeps the last of two, and that one is validated and sent on.
    let reads_text = |at| ![Entrance::Mcp, Entrance::Gateway].contains(&at);
    let cases = [
        gives("bank.echo", wei, wei),
        invalid("bank.echo", r#"{"percent":100.000000000000000001}"#, "/percent"),
        invalid("bank.echo", r#"{"percent":101,"percent":1}"#, "a key twice").only(reads_text),
        fails("bank.twice", "{}", "contract_violation", "yes", "a key twice"),
        invalid("bank.find", &filter, "/filter"),
        fails("bank.mirror", &filter, "contract_violation", "yes", "/filter"),
        invalid("bank.echo", json!({"rows": vec![json!({}); 300_000]}), "/rows/0/f0")
            .only(takes_much),
        invalid("bank.echo", json!({"password": "a".repeat(200_000)}), "too much work")
            .only(takes_much),
    ];
    World::new().await.holds_to(&cases).await;
}

#[tokio::test]
async fn a_tool_that_crashes_or_hangs_fails_its_call_alone() {
    let cases = [
        fails("bank.panic", "{}", "internal", "unknown", "the tool crashed"),
        fails("bank.hang", "{}", "timeout", "unknown", "timed out").only(Entrance::is_local),
        // Its caller's time is up before the provider can say so.
        fails("bank.hang", "{}", "outcome_unknown", "unknown", "did not answer in time")
            .only(|at| !at.is_local()),
    ];
    World::new().await.holds_to(&cases).await;
}

/// Each code, with each `ran` that it can have.
fn failures() -> impl Iterator<Item = CallError> {
    use ErrorCode::*;
    ErrorCode::ALL.into_iter().flat_map(|code| {
        let rans: &[_] = match code {
            ToolFailed | Internal => &[Ran::No, Ran::Yes, Ran::Unknown],
            Timeout | Cancelled => &[Ran::No, Ran::Unknown],
            ContractViolation => &[Ran::Yes],
            OutcomeUnknown => &[Ran::Unknown],
            _ => &[Ran::No],
        };
        let failure = move |&ran| {
            if code == Internal {
                CallError::internal(ran)
            } else {
                CallError::new(code, ran, "in so many words")
            }
        };
        rans.iter().map(failure)
    })
}

#[tokio::test]
async fn a_code_its_text_and_whether_the_tool_ran_survive_every_hop() {
    let case = |error: CallError| {
        let word = |value: serde_json::Value| &*value.as_str().unwrap().to_owned().leak();
        let (code, ran) = (word(json!(error.code)), word(json!(error.ran)));
        Case { runs: 1, ..fails("bank.fail", json!(error), code, ran, error.message.leak()) }
    };
    World::new().await.holds_to(&Vec::from_iter(failures().map(case))).await;
}

#[tokio::test]
async fn failures_and_digits_survive_mcp_to_our_client_and_through_a_registry() {
    let world = World::new().await;
    let (spec, url) = (world.services["bank"].spec(), &world.servers["bank"]);
    let client = Service::new(
        spec.clone(),
        Client::new(Endpoint::url(url).header("authorization", "Bearer any")),
    );
    let owner = world.registry.session("ann", Role::Developer).unwrap();
    let mut runner = Runner::new(Kind::Mcp, [Instance::new(url)]);
    runner.headers.insert("authorization".into(), "Bearer any".into());
    let mut contract = spec.to_contract();
    contract.version = Some("2.0.0".into());
    // The server fills these tools' hidden arguments itself, and so does not keep their contract.
    contract.tools.retain(|tool| !["list", "wipe"].contains(&&*tool.name));
    let token =
        owner.publish(Publish::new(contract.to_json(), runner)).await.unwrap().summary.token;
    let both = async |name: &str, arguments: Json| {
        let brokered =
            owner.call(api::Call::new(format!("bank.{name}"), &token, arguments.clone())).await;
        let direct = client.call(name, arguments, &Context::new()).await;
        [
            brokered.map(|it| it.result).map_err(CallError::from),
            direct.map(|it| it.value).map_err(CallError::for_model),
        ]
    };
    for failure in failures() {
        assert_eq!(both("fail", json!(failure).into()).await, [Err(failure.clone()), Err(failure)]);
        assert_eq!(world.bank.take().len(), 2);
    }
    let wei = Json::from_text(r#"{"wei":123456789012345678901}"#);
    assert_eq!(both("echo", wei.clone()).await, [Ok(wei.clone()), Ok(wei)]);
    for lied in both("twice", Json::default()).await {
        assert_eq!(lied.unwrap_err().code, ErrorCode::ContractViolation);
    }
}

#[tokio::test]
async fn a_cursor_that_does_not_advance_is_refused() {
    let world = World::new().await;
    let by_handle = |at| [Entrance::Mcp, Entrance::Gateway].contains(&at);
    let stuck =
        fails("bank.list", r#"{"after":"b"}"#, "contract_violation", "yes", "did not advance");
    let cases = [
        stuck.only(|at| {
            ![Entrance::Run, Entrance::RunOnRegistry, Entrance::Mcp, Entrance::Gateway]
                .contains(&at)
        }),
        invalid("bank.list", r#"{"after":"b"}"#, "/after: is not a known field").only(|at| {
            [Entrance::Run, Entrance::RunOnRegistry, Entrance::Mcp, Entrance::Gateway].contains(&at)
        }),
    ];
    world.holds_to(&cases).await;
    for (entrance, (first, pages)) in Entrance::ALL
        .into_iter()
        .filter(|at| by_handle(*at))
        .flat_map(|at| [(at, ("{}", 1)), (at, (r#"{"round":1}"#, 2))])
    {
        let (id, mut arguments) = ("bank.list".parse().unwrap(), first.to_owned());
        for _ in 0..pages {
            let (_, page) = world.mcp(entrance, &id, &arguments).await;
            arguments =
                json!({"continues": page["page"]["continues"].as_str().unwrap()}).to_string();
        }
        let (code, ..) = world.mcp(entrance, &id, &arguments).await.0.outcome.unwrap_err();
        assert_eq!(code.unwrap(), "contract_violation");
    }
}

#[tokio::test]
async fn a_handler_that_passes_its_context_on_passes_on_neither_its_id_nor_its_approval() {
    let world = World::new().await;
    let inner = world.services["bank"].clone();
    let outer = Service::from_fn(inner.spec().clone(), move |_, _, cx| {
        let inner = inner.clone();
        async move {
            let other = inner.call("pay", json!({"amount": 999}).into(), &cx).await;
            assert_eq!(other.unwrap_err().code, ErrorCode::ApprovalRequired);
            let ids = Service::from_fn(inner.spec().clone(), async |_, _, cx| {
                Ok(toolwright::Output::new(json!({"id": cx.call_id()}).into()))
            });
            let id = async || ids.call("echo", Json::default(), &cx).await.unwrap();
            assert_ne!(id().await, id().await);
            Ok(id().await)
        }
    });
    let cx = Context::new().with_approval(toolwright::ToolId::new("bank", "pay"));
    outer.call("pay", json!({"amount": 1}).into(), &cx).await.unwrap();
    assert!(world.bank.take().is_empty());
}

#[tokio::test]
async fn a_declared_tool_returns_an_image_beside_its_result_or_alone() {
    let world = World::new().await;
    let desk = test_suite::generated::desk::Client::new(
        world.connection.executor(world.services["desk"].spec()),
    );
    let image = |bytes| toolwright::Part::image("image/png", bytes);
    assert_eq!(desk.chart(&Context::new()).await.unwrap().parts, [image("chart")]);
    assert_eq!(desk.photo(&Context::new()).await.unwrap(), image("photo").into());
    assert!(test_suite::generated::desk::Tool::Photo.spec().contract().returns_content());
}
