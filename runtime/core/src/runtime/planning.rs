//! One planning step: reads the catalog, asks the planner, and has its calls judged.

use std::sync::Arc;

use super::{accept::Judge, dispatch::Calls, shared::Runtime, sources::Reach};
use crate::{
    Catalog, Progress, RunErrorKind, Step,
    run::{Planned, RunState, queries},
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
    let mut catalog = Catalog { snapshot, policy, ranker, open_partners, control_only: was_last };
    let answer_only = was_last && catalog.eager().chain(catalog.deferred()).next().is_none();
    // Some providers want the tools that the history mentions even when none may be called.
    catalog.control_only &= !answer_only;
    let step = Step {
        instructions: instructions.unwrap_or(&agent.definition.instructions),
        configuration: run.delegation.as_ref().map(|delegation| &*delegation.configuration),
        messages: &run.messages,
        labels: &run.labels,
        catalog: catalog.clone(),
        answer_only,
        progress,
    };
    let turn = agent.planner.plan(step).await.map_err(|e| RunErrorKind::Planner(e.into()))?;
    let (ids, verdicts) =
        Judge { calls, run, catalog: &catalog, open: &open }.all(&turn.calls).await;
    Ok(Planned { turn, verdicts, ids, was_last })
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
