//! Brings a store under the current key. Each step can be done twice, so a replica that is killed
//! half-way goes on at its next start.

use toolwright_client::api::Code;

use crate::{
    catalog::{Catalog, Draft, row},
    error::{Result, StartError},
    keys::Keys,
    replica::{Queue, Replica},
    rows::KeyRow,
    store::{Batch, CallItem, Item, Store, Stored},
};

pub async fn run(replica: &Replica, may_replace: bool) -> Result<(), StartError> {
    let adopted = replica
        .change(None, Queue::AtOnce, move |catalog, draft| adopt(catalog, draft, may_replace));
    let ((), catalog) = adopted.await.map_err(|error| match error.code {
        Code::Forbidden => StartError::Key(error.message),
        _ => error.into(),
    })?;
    let lacking = catalog.lacking_headers();
    if !lacking.is_empty() {
        tracing::warn!(
            ?lacking,
            "the key to these toolsets' headers is gone; publish them with their headers"
        );
    }
    if !catalog.key.has_sealed_results {
        seal_results(&*replica.store, &catalog.keys, replica.settings.result_bytes).await?;
        replica.store.scrub(true).await?;
        let finish = |catalog: &Catalog, draft: &mut Draft| {
            draft.put(row::KEY, "", &KeyRow { has_sealed_results: true, ..catalog.key.clone() });
            Ok(())
        };
        replica.change(None, Queue::AtOnce, finish).await?;
    }
    Ok(())
}

fn adopt(catalog: &Catalog, draft: &mut Draft, may_replace: bool) -> Result<()> {
    let (keys, mut key) = (&catalog.keys, catalog.key.clone());
    if key.id != keys.id() {
        let is_known = key.id.is_empty() || keys.has(&key.id);
        if !is_known && !may_replace && !key.lost.iter().any(|id| keys.has(id)) {
            refuse!(
                Forbidden,
                "the store is encrypted with another key; give that one too, or if it is lost \
                 start once with --replace-key, which costs providers' headers and stored results"
            )
        }
        if !key.id.is_empty() {
            draft.note(
                if is_known { "key_rotated" } else { "key_replaced" },
                keys.id().into(),
                None,
            );
        }
        key.lost.extend((!is_known).then(|| key.id.clone()));
        draft.put(row::KEY, "", &KeyRow { id: keys.id().into(), ..key });
    }
    for record in catalog.entries.iter().map(|entry| &entry.record) {
        let is_current = record.sealed.as_ref().is_some_and(|it| it.starts_with(keys.id()));
        if !is_current && !record.runner.headers.is_empty() && !record.has_lost_headers {
            draft.put(row::REGISTRATION, &record.id(), &record.sealed_with(keys));
        }
    }
    Ok(())
}

/// The first release stored outcomes as plain JSON.
async fn seal_results(store: &dyn Store, keys: &Keys, budget: u64) -> Stored<()> {
    let mut page = store.calls(0).await?;
    while let Some(last) = page.last().map(|call| call.created) {
        let sealed = |call: CallItem| {
            let plain = call.outcome.filter(|outcome| outcome.starts_with('{'))?;
            Some(Item::Call(CallItem { outcome: Some(keys.seal(&call.name, plain)), ..call }))
        };
        let items = page.into_iter().filter_map(sealed).collect();
        store.record(Batch { items, budget, ..Batch::default() }).await?;
        page = store.calls(last + 1).await?;
    }
    Ok(())
}
