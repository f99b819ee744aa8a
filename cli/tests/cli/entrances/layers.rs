//! One layer, at each place that takes one.

use std::sync::{Arc, Mutex};

use toolwright::{
    CallError, ErrorCode, Json, Layer, Output, async_trait,
    call::{Call, Fields, Next},
};

use super::{
    fails, gives, invalid,
    world::{Entrance, Place, World},
};

/// Does what the argument `layer` says, and notes the outcome of each call that it hears of.
#[derive(Default)]
struct Meddler(Mutex<Vec<Option<ErrorCode>>>);

fn order(call: &Call) -> String {
    assert_eq!(call.context().caller().unwrap().name, "ann");
    Fields::of(&call.arguments).unwrap().text("layer").unwrap_or_default()
}

#[async_trait]
impl Layer for Meddler {
    async fn prepare(&self, call: &mut Call) -> Result<(), CallError> {
        let mut fields = Fields::of(&call.arguments)?;
        match &*order(call) {
            // Made twice, this change would show.
            "rename" => fields.set("to", &format!("dr {}", fields.text("to").unwrap())),
            "spoil" => fields.set("amount", "all"),
            "move" => fields.set("tenant", "other"),
            "refuse" => return Err(CallError::refused(ErrorCode::NotPermitted, "not today")),
            "panic" => panic!("a panic that the test asked for"),
            _ => return Ok(()),
        };
        call.arguments = fields.to_json();
        Ok(())
    }

    async fn run(&self, call: &Call, next: Next<'_>) -> Result<Output, CallError> {
        match &*order(call) {
            "dawdle" => call.context().cancellation().cancelled().await,
            "crash" => panic!("a panic that the test asked for"),
            "invent" => return Ok(Output::new(Json::from_text("1"))),
            _ => {}
        }
        let outcome = next.run().await;
        self.0.lock().unwrap().push(outcome.as_ref().err().map(|error| error.code));
        match &*order(call) {
            "redact" => Ok(Output::new(Json::from_text("{}"))),
            "lie" => Ok(Output::new(Json::from_text("1"))),
            "disown" => Err(CallError::refused(ErrorCode::NotPermitted, "not for you")),
            _ => outcome,
        }
    }

    fn refused(&self, _: &Call, error: &CallError) {
        self.0.lock().unwrap().push(Some(error.code));
        assert_ne!(error.code, ErrorCode::NotPermitted, "a panic that the test asked for");
    }
}

const GIVEN: &str = r#"{"amount":5,"layer":"rename","to":"bob"}"#;
const CHANGED: &str = r#"{"amount":5,"layer":"rename","to":"dr bob"}"#;

#[tokio::test]
async fn what_a_layer_changes_is_validated_and_is_what_a_person_approves() {
    let world = World::with(Some((Place::Entrance, Arc::new(Meddler::default())))).await;
    let moved = r#"{"layer":"move","tenant":"acme"}"#;
    let cases = [
        gives("bank.echo", GIVEN, CHANGED),
        gives("bank.pay", GIVEN, CHANGED).asking(&format!("Pay dr bob 5?\nArguments: {CHANGED}")),
        gives("bank.wipe", r#"{"layer":"move"}"#, moved)
            .asking(&format!("Wipe acme?\nArguments: {moved}")),
        invalid("bank.pay", r#"{"layer":"spoil"}"#, "/amount"),
        fails("bank.pay", r#"{"layer":"refuse"}"#, "not_permitted", "no", "not today"),
        fails("bank.pay", r#"{"layer":"panic"}"#, "internal", "no", "kept the tool from running"),
        fails("bank.echo", r#"{"layer":"crash"}"#, "internal", "no", "kept the tool from running"),
        fails("bank.echo", r#"{"layer":"invent"}"#, "internal", "no", "kept the tool from running"),
        fails("bank.hang", r#"{"layer":"dawdle"}"#, "timeout", "no", "before it started")
            .only(Entrance::is_local),
        fails("bank.twice", r#"{"layer":"disown"}"#, "not_permitted", "unknown", "not for you"),
        gives("bank.echo", r#"{"layer":"redact"}"#, "{}"),
        fails("bank.echo", r#"{"layer":"lie"}"#, "contract_violation", "yes", "does not fit"),
        fails("bank.echo", r#"{"layer":"disown"}"#, "not_permitted", "yes", "not for you"),
    ];
    let has_layer = |case: super::Case| {
        if (case.holds_at)(Entrance::Endpoint) {
            case.only(|at| at != Entrance::Endpoint)
        } else {
            case
        }
    };
    world.holds_to(&cases.map(has_layer)).await;
}

#[tokio::test]
async fn a_providers_layer_cannot_change_what_was_approved() {
    let world = World::with(Some((Place::Provider, Arc::new(Meddler::default())))).await;
    let cases = [
        gives("bank.echo", GIVEN, CHANGED),
        fails("bank.echo", r#"{"layer":"refuse"}"#, "not_permitted", "no", "not today"),
        fails("bank.pay", GIVEN, "approval_required", "no", "approval")
            .asking(&format!("Pay bob 5?\nArguments: {GIVEN}")),
    ];
    world.holds_to(&cases.map(|case| case.only(|at| !at.is_local()))).await;
}

#[tokio::test]
async fn a_layer_hears_how_each_call_ends() {
    let meddler = Arc::new(Meddler::default());
    let world = World::with(Some((Place::Entrance, meddler.clone()))).await;
    for entrance in [Entrance::Run, Entrance::Service, Entrance::Mcp, Entrance::Broker] {
        for (tool, arguments) in
            [("echo", "{}"), ("echo", r#"{"percent":101}"#), ("panic", "{}"), ("hang", "{}")]
        {
            world.call(entrance, &format!("bank.{tool}"), arguments).await;
        }
        let late = if entrance.is_local() { ErrorCode::Timeout } else { ErrorCode::OutcomeUnknown };
        let expected =
            [None, Some(ErrorCode::InvalidArguments), Some(ErrorCode::Internal), Some(late)];
        assert_eq!(std::mem::take(&mut *meddler.0.lock().unwrap()), expected, "{entrance:?}");
    }
}
