//! A backup is JSON Lines: a header, the store's content as it is stored, and a checksum.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    sync::Arc,
};

use futures_util::{Stream, stream};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use toolwright_contract::fingerprint::hex;

use crate::{
    catalog::{Catalog, row},
    error::StartError,
    keys::Keys,
    limits,
    rows::usage_of_tools,
    settings::{Settings, Storage},
    store::{self, Batch, Commit, Item, Position, Store, StoreError, Stored},
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    ToolwrightBackup(u32),
    Row(String, String),
    Audit(String),
    Item(Item),
    /// The SHA-256 of the lines before it.
    End(String),
}

struct Writer(mpsc::Sender<Stored<String>>, Sha256);

impl Writer {
    async fn write(&mut self, lines: impl IntoIterator<Item = Line>) -> Stored<()> {
        let text: String =
            lines.into_iter().map(|line| format!("{}\n", serde_json::json!(line))).collect();
        self.1.update(&text);
        self.0.send(Ok(text)).await.map_err(|_| StoreError("the backup's reader has gone".into()))
    }
}

pub(crate) fn lines(store: Arc<dyn Store>) -> impl Stream<Item = Stored<String>> {
    let (sender, mut lines) = mpsc::channel(2);
    tokio::spawn(async move {
        if let Err(error) = write(&*store, &mut Writer(sender.clone(), Sha256::new())).await {
            drop(sender.send(Err(error)).await);
        }
    });
    stream::poll_fn(move |cx| lines.poll_recv(cx))
}

async fn write(store: &dyn Store, to: &mut Writer) -> Stored<()> {
    let (mut rows, mut audit, mut position) =
        (std::collections::BTreeMap::new(), Vec::new(), Position::default());
    // Each entry of the audit log is written with the guard, so the two agree once that rests.
    loop {
        let changes = store.changes(&position).await?;
        let rests =
            !changes.is_whole && !changes.rows.iter().any(|it| it.key.starts_with(row::GUARD));
        rows.extend(changes.rows.into_iter().map(|it| (it.key, it.value)));
        position = changes.position;
        if rests {
            break;
        }
        while let page @ [_, ..] = &store.audit(audit.len() as u64, limits::PAGE).await?[..] {
            audit.extend(page.iter().map(|(_, entry)| entry.clone()));
        }
    }
    let ids = rows.keys().filter_map(|key| key.strip_prefix(row::REGISTRATION)?.get(1..));
    let used: Vec<_> = ids.flat_map(|id| [id.to_owned(), usage_of_tools(id)]).collect();
    to.write([Line::ToolwrightBackup(VERSION)]).await?;
    for line in rows
        .into_iter()
        .map(|(key, it)| Line::Row(key, it))
        .chain(audit.into_iter().map(Line::Audit))
    {
        to.write([line]).await?;
    }
    for of in used {
        let usage = store.usage(&of).await?.into_iter();
        to.write(usage.map(|it| Line::Item(Item::Usage(of.clone(), it)))).await?;
    }
    // What is made after this is left out, or a busy registry's backup would never end.
    let (mut page, now) = (store.calls(0).await?, store.changes(&position).await?.now);
    while let Some(last) = page.last().map(|call| call.created) {
        to.write(page.into_iter().map(|call| Line::Item(Item::Call(call)))).await?;
        page = if last < now { store.calls(last + 1).await? } else { Vec::new() };
    }
    let mut parts = store.log(u64::MAX, 64).await?;
    while let Some(oldest) = parts.last().map(|(number, _)| *number) {
        to.write(parts.into_iter().map(|(at, lines)| Line::Item(Item::Log(Some(at), lines))))
            .await?;
        parts = store.log(oldest.saturating_sub(1), 64).await?;
    }
    let sum = hex(&to.1.clone().finalize());
    to.write([Line::End(sum)]).await
}

/// Each line with its text.
fn read(
    path: &Path,
) -> Result<impl Iterator<Item = Result<(Line, String), StartError>>, StartError> {
    let name = path.display().to_string();
    let fault = move |cause: String| StartError::Backup(format!("{name}: {cause}"));
    let file = File::open(path).map_err(|cause| fault(cause.to_string()))?;
    Ok(BufReader::new(file).lines().zip(1..).map(move |(text, number)| {
        let line = text.ok().and_then(|text| {
            Some((serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?, text))
        });
        line.ok_or_else(|| {
            fault(format!(
                "line {number} is damaged, or this is no backup; make one with `toolwright backup`"
            ))
        })
    }))
}

/// Checks that a file is a whole backup that this build reads.
#[doc(hidden)]
pub fn check_backup(path: &Path) -> Result<(), StartError> {
    let (mut sum, mut is_whole) = (Sha256::new(), false);
    for line in read(path)? {
        let (line, text) = line?;
        if let Line::ToolwrightBackup(newer) = line
            && newer > VERSION
        {
            return Err(StartError::Backup(format!(
                "the backup has version {newer}; upgrade Toolwright"
            )));
        }
        is_whole = matches!(line, Line::End(stated) if stated == hex(&sum.clone().finalize()));
        sum.update(text.trim_start_matches('\u{feff}').to_owned() + "\n");
    }
    let cut = || {
        StartError::Backup(format!(
            "{} is cut short or altered; use another backup",
            path.display()
        ))
    };
    is_whole.then_some(()).ok_or_else(cut)
}

/// Loads a backup into an empty store. Gives the versions whose headers `settings` has no key to.
pub async fn restore(path: &Path, settings: &Settings) -> Result<Vec<String>, StartError> {
    check_backup(path)?;
    let store = store::open_sound(settings).await?;
    let found = store.changes(&Position::default()).await?;
    if !found.rows.is_empty() {
        let remedy = "restore into a new folder or an empty Redis, before a registry starts on it";
        return Err(StartError::Backup(format!("the store is not empty; {remedy}")));
    }
    // A call that came after the backup is not on record, and must not run a second time.
    let (mut items, mut commit) = (vec![Item::Horizon(found.now)], Commit::default());
    let put = async |items| {
        store.record(Batch { items, budget: settings.result_bytes, ..Batch::default() }).await
    };
    for line in read(path)? {
        match line?.0 {
            Line::Row(key, value) => commit.writes.push((key, value)),
            Line::Audit(entry) => commit.audit.push(entry),
            Line::Item(item) => items.push(item),
            Line::ToolwrightBackup(_) | Line::End(_) => {}
        }
        if items.len() >= 64 {
            put(std::mem::take(&mut items)).await?;
        }
    }
    put(items).await?;
    // With a key given, a start without it is refused. With none, whichever key it starts with
    // becomes the store's, so a lost one stops nothing.
    let is_given = |value: &str| {
        let id = serde_json::from_str::<serde_json::Value>(value).unwrap_or_default()["id"].take();
        settings.keys.as_ref().zip(id.as_str()).is_some_and(|(keys, id)| keys.has(id))
    };
    commit.writes.retain(|(key, value)| *key != row::key(row::KEY, "") || is_given(value));
    // Last and at once, so that a restore that is cut short leaves the store empty.
    store.commit(commit).await?;
    store.scrub(false).await?;
    let keys = match (&settings.keys, &settings.storage) {
        (Some(keys), _) => keys.clone(),
        (None, Storage::Folder(folder)) => Keys::of_folder(folder)?.0,
        (None, _) => Keys::default(),
    };
    Ok(Catalog::empty(keys, None)
        .apply(store.changes(&Position::default()).await?)?
        .lacking_headers())
}
