//! What a publication would do, and whom it would break.

use std::collections::BTreeSet;

use serde_json::json;
use toolwright_client::api::{Preview, Publish, Role};
use toolwright_contract::diff::{Change, Impact};

use super::{Session, lifecycle::THIRTY_DAYS};
use crate::{
    error::{Result, blocking},
    rows::usage_of_tools,
};

impl Session {
    /// Judges a publication and changes nothing. Each change comes with those who lately called its
    /// tool, or for a removed or narrowed argument with those who sent that.
    pub async fn preview(&self, request: Publish) -> Result<Preview> {
        let _turn = self.replica.publishing.take(self.principal()).await;
        let candidate = self.candidate(request).await?;
        let mut preview = build!(Preview { warnings: candidate.warnings.clone() });
        let judged = async {
            let plan = self.rehearse(&candidate).await?;
            Ok((self.check_live(&candidate, &plan).await?, plan))
        };
        match judged.await {
            Ok((live, plan)) => {
                preview.effect = Some(plan.effect);
                preview.warnings.extend(plan.advice.into_iter().chain(live));
            }
            Err(refusal) => preview.refusal = Some(refusal),
        }
        let (catalog, now) = self.replica.current().await?;
        self.check(&catalog, Role::Developer)?;
        let versions = catalog.versions(candidate.contract.name()).iter();
        let earlier: Vec<_> = versions
            .filter(|it| it.version <= candidate.version && self.manages(&it.record))
            .collect();
        let Some(&before) = earlier.iter().find(|it| it.version.pre.is_empty()).or(earlier.first())
        else {
            preview.verdict = "new".into();
            return Ok(preview);
        };
        drop(self.replica.recorder.flush().await);
        let mut uses = Vec::new();
        for entry in earlier.iter().filter(|it| !it.is_offline()) {
            let usage =
                self.replica.store.usage(&usage_of_tools(&entry.record.id())).await?.into_iter();
            uses.extend(usage.filter(|it| it.last_call + THIRTY_DAYS > now).map(|it| it.principal));
        }
        preview.against = Some(before.record.version.clone());
        let before = before.clone();
        let report = blocking(move || candidate.compared_with(&before)).await?;
        let described = |change: &Change| {
            let mut described = json!(change);
            (described["text"], described["callers"]) =
                (change.to_string().into(), json!(callers(change, &uses)));
            described
        };
        (preview.verdict, preview.changes) =
            (report.verdict().to_string(), report.changes.iter().map(described).collect());
        Ok(preview)
    }
}

fn callers<'a>(change: &Change, uses: &'a [String]) -> BTreeSet<&'a str> {
    // A new default or a newly required argument reaches those who did not send it.
    let reaches_all = change.values.is_some() || change.message.ends_with("is now required");
    let is_of_argument =
        change.key == "inputSchema" && change.impact >= Impact::Undecided && !reaches_all;
    let argument =
        change.path.split('/').nth(1).filter(|it| is_of_argument && *it != "*").unwrap_or_default();
    let wanted = change
        .tool
        .as_ref()
        .map(|tool| format!("{tool}\n{}", argument.replace("~1", "/").replace("~0", "~")));
    let uses = uses.iter().filter_map(|it| it.split_once('\n'));
    uses.filter(|(_, used)| wanted.as_deref() == Some(used))
        .map(|(principal, _)| principal)
        .collect()
}
