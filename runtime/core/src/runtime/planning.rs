//! One planning step: reads the catalog, asks the planner, and has its calls judged.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::de::IgnoredAny;
use toolwright_contract::schema;

use super::{accept::Judge, dispatch::Calls, shared::Runtime, sources::Reach};
use crate::{
    Catalog, Progress, RunErrorKind, Step, ToolCall,
    call::{check_output_here, off_thread},
    run::{Planned, RunState, child, large, queries},
};

pub(super) async fn step(
    calls: Calls<'_>,
    run: &RunState,
    progress: Progress,
) -> Result<Planned, RunErrorKind> {
    let runtime = calls.runtime;
    let agent = runtime.agent(&run.agent)?;
    let was_last = run.is_out_of_calls();
    // Control tools are compiled, so a step that may call nothing else reads no registry.
    let configured = |executor: &str, name: &str| runtime.configured(executor, name);
    let reach = Reach { registries: &runtime.0.registries, configured: &configured };
    let snapshot = match was_last {
        true => agent.sources.compiled(),
        false => agent.sources.read(reach, &run.labels, &progress).await?,
    };
    let configured = delegated_instructions(runtime, run).await?;
    let instructions = run.instructions.as_ref().or(configured.as_ref());
    let open = queries::open(&run.messages);
    let is_partner = |id: &_| snapshot.get(id).is_some_and(|o| o.spec.contract().is_continuation());
    let mut open_partners: Vec<_> =
        open.iter().map(|q| q.tool.clone()).filter(is_partner).collect();
    open_partners.sort();
    open_partners.dedup();
    let (policy, ranker) = (run.policy.clone(), runtime.0.ranker.clone());
    let mut catalog = Catalog {
        snapshot,
        policy,
        ranker,
        open_partners,
        control_only: was_last,
        added: Vec::new(),
    };
    let answer_only = was_last && catalog.eager().chain(catalog.deferred()).next().is_none();
    // Some providers want the tools that the history mentions even when none may be called.
    catalog.control_only &= !answer_only;
    if large::cuts(&run.messages).next().is_some() {
        catalog = catalog.with(large::READER.clone());
    }
    let wanted = agent.definition.answer_to(run.answers.as_ref());
    let step = Step {
        instructions: instructions.unwrap_or(&agent.definition.instructions),
        configuration: run.delegation.as_ref().map(|delegation| &*delegation.configuration),
        messages: &run.messages,
        labels: &run.labels,
        catalog: catalog.clone(),
        answer_only,
        answer_schema: wanted.map(|tool| &tool.contract().output_schema),
        progress,
    };
    let mut turn = agent.planner.plan(step).await.map_err(|e| RunErrorKind::Planner(e.into()))?;
    for call in &mut turn.calls {
        call.secrets = secrets(&catalog, call);
    }
    let mut fault = None;
    if let Some(tool) = wanted.filter(|_| turn.calls.is_empty()).cloned() {
        let answer = child::json_in(&turn.text);
        fault = off_thread(move || check_output_here(&tool, &answer)).await.err();
    }
    let (ids, verdicts) =
        Judge { calls, run, catalog: &catalog, open: &open }.all(&turn.calls).await;
    Ok(Planned { turn, verdicts, ids, was_last, fault })
}

/// The arguments to mask. A model may misspell a secret's name, or that of its tool.
fn secrets(catalog: &Catalog, call: &ToolCall) -> Vec<String> {
    let tools = match catalog.offer(&call.tool) {
        Some(offer) => vec![offer.spec.contract()],
        None => catalog.snapshot.offers().iter().map(|it| it.spec.contract()).collect(),
    };
    let keepers = Vec::from_iter(tools.into_iter().filter(|tool| !tool.secrets.is_empty()));
    if keepers.is_empty() {
        return Vec::new();
    }
    let is_plain = |name: &String| {
        let declares = |input| schema::properties(input, input).contains_key(&**name);
        keepers.iter().any(|tool| declares(&tool.input_schema))
            && !keepers.iter().any(|tool| tool.secrets.contains(name))
    };
    let given: BTreeMap<String, IgnoredAny> = call.arguments.decode().unwrap_or_default();
    let mut names = BTreeSet::from_iter(keepers.iter().flat_map(|tool| tool.secrets.clone()));
    names.extend(given.into_keys().filter(|name| !is_plain(name)));
    names.into_iter().collect()
}

/// A published agent's instructions, while its caller may still use it.
async fn delegated_instructions(
    runtime: &Runtime,
    run: &RunState,
) -> Result<Option<String>, RunErrorKind> {
    let (Some(delegation), Some(tool)) = (&run.delegation, &run.answers) else { return Ok(None) };
    let sources = &runtime.agent(&delegation.caller)?.sources;
    let permitted = sources.check_saved(&delegation.registry, tool, &run.labels).await;
    permitted.map_err(|refusal| RunErrorKind::Scope(Arc::new(refusal)))?;
    runtime.configured(&run.agent, &delegation.configuration).map(Some)
}
