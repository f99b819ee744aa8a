//! Reading the call log.

use toolwright_client::api::{CallPage, CallQuery, Code, LoggedCall, Role, Timestamp};
use toolwright_contract::names::parse_duration;

use super::{Session, paging::page_size};
use crate::{
    catalog::policy::Pattern,
    error::{Result, invalid},
    rows::LogRow,
    settings::millis,
};

/// A page ends after reading this much, so that a rare filter holds up nobody.
const READ_BYTES: usize = 8 << 20;

impl Session {
    /// One page of calls, newest first: one's own, those of one's toolsets, or for an admin all.
    pub async fn calls(&self, query: CallQuery) -> Result<CallPage> {
        let (catalog, limit) = (self.catalog(Role::Agent).await?, page_size(query.limit)?);
        let since = query.since.as_deref().map(|text| match parse_duration(text) {
            Ok(span) => Ok(self.replica.settings.clock.now().saturating_sub(millis(span))),
            Err(cause) => text.parse().map(Timestamp::as_millis).map_err(|_| invalid(cause)),
        });
        let since = since.transpose()?.unwrap_or(0);
        let place = |it: &str| {
            it.split_once('.')
                .and_then(|(part, line)| Some((part.parse().ok()?, line.parse().ok()?)))
        };
        let cursor = query.cursor.as_deref().map_or(Some((u64::MAX, 0)), place);
        let (mut from, mut skipped) =
            cursor.ok_or_else(|| invalid("that is not a cursor; give a page's `nextCursor`"))?;
        let tool = query.tool.as_ref().map(|it| {
            Pattern::new(&if it.contains(['.', '*']) { it.clone() } else { format!("{it}.*") })
        });
        let shown = |line: &str| {
            let LogRow { call, hidden, labels } = serde_json::from_str(line).ok()?;
            let mut call = LoggedCall::from(call);
            let toolset = catalog.versions(call.tool.split('.').next()?).first();
            let oversees =
                self.role() == Role::Admin || toolset.is_some_and(|it| self.manages(&it.record));
            let is_own = call.principal == self.principal()
                && self.token.labels.iter().all(|(name, it)| labels.get(name) == Some(it));
            if hidden && oversees {
                call.outcome = Code::NotPermitted.to_string();
            }
            let is_wanted = call.time.as_millis() >= since
                && !(query.failed && call.outcome == "ok")
                && query.principal.as_ref().is_none_or(|it| *it == call.principal)
                && tool.as_ref().is_none_or(|it| it.matches(&call.tool));
            ((oversees || is_own) && is_wanted).then_some(call)
        };
        drop(self.replica.recorder.flush().await);
        let (mut page, mut read) = (CallPage::default(), 0);
        'reading: while let parts @ [_, ..] = &self.replica.store.log(from, 64).await?[..] {
            for (number, lines) in parts {
                if number / 1000 < since {
                    break 'reading;
                }
                let skipped = if *number == from { std::mem::take(&mut skipped) } else { 0 };
                for (at, line) in lines.lines().rev().enumerate().skip(skipped) {
                    let call = shown(line);
                    if read > READ_BYTES || (call.is_some() && page.calls.len() == limit) {
                        page.next_cursor = Some(format!("{number}.{at}"));
                        break 'reading;
                    }
                    page.calls.extend(call);
                    read += line.len();
                }
                from = number.saturating_sub(1);
            }
        }
        // Replicas write their parts a moment apart.
        page.calls.sort_by_key(|call| std::cmp::Reverse(call.time));
        Ok(page)
    }
}
