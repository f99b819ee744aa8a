//! Takes an admitted call to an instance, and its result through the return gate.

use std::{sync::atomic::Ordering, time::Duration};

use tokio::time::{Instant, sleep};
use toolwright::{Output, Ran};
use toolwright_client::{
    api::{Answer, Call, Health, Instance, Status, Timestamp},
    reply,
};

use super::{Accepted, admitting, records::Outcome};
use crate::{
    Session,
    catalog::Entry,
    error::Result,
    provider::{Delivery, Failure, contract_violation},
    settings::millis,
};

/// The pauses before each further try, unless the provider asks for longer.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

pub async fn deliver(session: &Session, call: &Call, accepted: &Accepted, now: u64) -> Outcome {
    let mut destination = None;
    let output = send(session, call, accepted, now, &mut destination).await;
    let answer = output.and_then(|output| {
        let output = toolwright::__private::release(&accepted.tool, output)?;
        reply::check_keys(&output).map_err(contract_violation)?;
        let mut answer = Answer::from(output);
        answer.warnings.extend(accepted.entry.deprecation_warning());
        let replacement = accepted.entry.replacement(&accepted.tool);
        answer
            .warnings
            .extend(replacement.map(|by| format!("{} is deprecated; use {by}", call.tool)));
        Ok(answer)
    });
    let code = answer.as_ref().err().map(|error| error.code.to_string());
    session.core.metrics.called(&accepted.entry.record.name, code.as_deref().unwrap_or("ok"));
    if let Some(code) = code {
        let (tool, call, principal) = (&call.tool, &call.id, session.principal());
        tracing::warn!(tool, call, principal, code, destination, "a call failed");
    }
    Outcome { destination, answer }
}

async fn send(
    session: &Session,
    call: &Call,
    accepted: &Accepted,
    now: u64,
    destination: &mut Option<String>,
) -> Result<Output> {
    let (core, ends) = (&session.core, Instant::now() + accepted.within);
    let (mut entry, mut pauses, mut tried) = (accepted.entry.clone(), PAUSES.iter(), Vec::new());
    let turn = core.turn.fetch_add(1, Ordering::Relaxed);
    loop {
        let Some(instance) = choose(&entry, accepted.tool.id().name(), turn, &tried) else {
            refuse!(Down, "{} is down; try again later, with a new call id", call.tool)
        };
        *destination = Some(instance.url.clone());
        let delivery = Delivery {
            record: &entry.record,
            tool: &accepted.tool,
            arguments: &accepted.arguments,
            call_id: &call.id,
            caller: session.principal(),
            labels: &call.labels,
            // A registry that exports no spans hands the caller's trace on as it is.
            traceparent: toolwright::__private::telemetry::traceparent()
                .or(call.traceparent.clone()),
            deadline: Timestamp::from_millis(now + millis(accepted.within)),
            ends,
        };
        let (error, asked) = match core.providers.send(instance, &delivery).await {
            Ok(output) => return Ok(output),
            // One instance that has another contract or key does not speak for the rest.
            Err(Failure::Final(error)) if error.ran == Ran::No => (error, Some(Duration::MAX)),
            Err(Failure::Final(error)) => return Err(error),
            Err(Failure::NotStarted(error, asked)) => (error, asked),
        };
        tried.push(instance.url.clone());
        let next = choose(&entry, accepted.tool.id().name(), turn, &tried);
        if next.is_none_or(|next| tried.contains(&next.url)) {
            let pause = pauses.next().map(|least| asked.unwrap_or_default().max(*least));
            match pause.filter(|pause| *pause < ends - Instant::now()) {
                Some(pause) => sleep(pause).await,
                None => return Err(error),
            }
        }
        let (catalog, _) = core.current().await.map_err(|_| error)?;
        entry = match admitting(&catalog, accepted.tool.id(), &call.token) {
            Some(same) => same.clone(),
            None => {
                let (id, now) =
                    (entry.record.id(), catalog.find(&entry.record.name, &entry.record.version));
                if now.is_some_and(|now| now.record.status == Status::Offline) {
                    refuse!(CallNotAdmitted, "{id} went offline while the call waited")
                }
                refuse!(
                    AdmissionConflict,
                    "{id} was replaced while the call waited; resolve it again"
                )
            }
        };
    }
}

/// A usable instance: the least tried, then one that is not degraded, and then by turns.
fn choose<'a>(entry: &'a Entry, tool: &str, turn: usize, tried: &[String]) -> Option<&'a Instance> {
    let rank = |instance: &'a Instance| {
        let health = entry.standing_at(instance, Some(tool)).health;
        let tries = tried.iter().filter(|url| **url == instance.url).count();
        (health != Health::Down).then_some(((tries, health == Health::Degraded), instance))
    };
    let mut usable: Vec<_> = entry.instances().filter_map(rank).collect();
    let best = usable.iter().map(|(rank, _)| *rank).min()?;
    usable.retain(|(rank, _)| *rank == best);
    Some(usable[turn % usable.len()].1)
}
