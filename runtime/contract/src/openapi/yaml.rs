//! YAML as the JSON value that it stands for.

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use crate::listing::MAX_FILE_BYTES;

pub fn parse(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MAX_FILE_BYTES / 8,
            max_events: MAX_FILE_BYTES / 4,
            max_depth: 127,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map(|Node(value)| value)
}

/// `Value` refuses an integer past 64 bits from YAML, though from JSON it takes it as a float.
struct Node(Value);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Reader).map(Self)
    }
}

struct Reader;

macro_rules! scalars {
    ($($method:ident($value:ident: $kind:ty) => $made:expr;)*) => {
        $(fn $method<E: Error>(self, $value: $kind) -> Result<Value, E> {
            Ok($made.into())
        })*
    };
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_bool(it: bool) => it;
        visit_i64(it: i64) => it;
        visit_u64(it: u64) => it;
        visit_f64(it: f64) => it;
        visit_i128(it: i128) => it as f64;
        visit_u128(it: u128) => it as f64;
        visit_str(it: &str) => it;
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|it| it.map(|Node(it)| it))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((key, Node(value))) = entries.next_entry()? {
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}
