//! What makes two requests the same call.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use toolwright_client::api::Call;
use uuid::{Uuid, Version};

use crate::{error::Result, session::hex, store::CallKey};

/// Below this depth, text is compared as it is.
const DEEPEST: usize = 16;

/// The id in its plain spelling, and where the principal's call of that id is stored.
pub fn key(principal: &str, id: &str) -> Result<(String, CallKey)> {
    let uuid = Uuid::try_parse(id).ok().filter(|id| id.get_version() == Some(Version::SortRand));
    let Some(uuid) = uuid else {
        refuse!(
            InvalidRequest,
            "the call id is not a UUIDv7; make one, so that it carries its time"
        )
    };
    let created = (uuid.as_u128() >> 80) as u64;
    Ok((uuid.to_string(), CallKey { created, name: format!("{uuid}:{principal}") }))
}

/// Of the tool and the arguments. Spacing and key order do not count; every digit does.
pub fn digest(call: &Call) -> String {
    let mut hash = Sha256::new();
    add_text(&mut hash, &call.tool);
    add_json(&mut hash, call.arguments.as_str().trim(), 0);
    hex(&hash.finalize())
}

fn add_text(hash: &mut Sha256, text: &str) {
    hash.update(b"\"");
    hash.update((text.len() as u64).to_le_bytes());
    hash.update(text);
}

fn add_json(hash: &mut Sha256, json: &str, depth: usize) {
    let opens = |bracket| depth < DEEPEST && json.starts_with(bracket);
    if opens('{')
        && let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json)
    {
        hash.update(b"{");
        for (name, value) in fields {
            add_text(hash, &name);
            add_json(hash, value.get(), depth + 1);
        }
    } else if opens('[')
        && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json)
    {
        hash.update(b"[");
        items.iter().for_each(|item| add_json(hash, item.get(), depth + 1));
    } else if opens('"')
        && let Ok(text) = serde_json::from_str::<String>(json)
    {
        add_text(hash, &text);
    } else {
        hash.update(b"=");
        add_text(hash, json);
    }
    hash.update(b";");
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};
    use toolwright::Json;

    use super::*;

    fn of(arguments: impl Into<String>) -> String {
        digest(&Call::new("a.b", "", Json::from_text(arguments.into())))
    }

    #[test]
    fn spelling_does_not_count_and_digits_do() {
        assert_eq!(of(r#"{"a":"\u00e9","b":[1]}"#), of(r#" { "b": [ 1 ], "a": "é" }"#));
        assert_ne!(of("[100000000000000000000001]"), of("[100000000000000000000002]"));
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![(0..2).prop_map(|n| json!(n)), "[01;]?".prop_map(Value::from)];
        leaf.prop_recursive(3, 6, 2, |inner| {
            let fields = prop::collection::btree_map("[01]?", inner.clone(), 0..2);
            let items = prop::collection::vec(inner, 0..3);
            prop_oneof![fields.prop_map(Value::from_iter), items.prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn digests_match_exactly_when_values_do(a in values(), b in values()) {
            prop_assert_eq!(of(a.to_string()), of(format!("{a:#}")));
            prop_assert_eq!(of(a.to_string()) == of(b.to_string()), a == b);
        }
    }
}
