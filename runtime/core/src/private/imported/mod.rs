//! What `#[derive(Imported)]` calls. A reader and a writer keep their first error, so that each
//! field of a generated type costs the compiler one call and no branch.

pub mod fit;

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error, MapAccess, Visitor},
    ser::SerializeMap,
};
use serde_json::{Map, Value};

use crate::Json;

pub trait Object: Sized {
    fn read<'de, M: MapAccess<'de>>(map: M) -> Result<Self, M::Error>;
}

pub fn object<'de, D: Deserializer<'de>, T: Object>(from: D) -> Result<T, D::Error> {
    struct Fields<T>(PhantomData<T>);

    impl<'de, T: Object> Visitor<'de> for Fields<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
            T::read(map)
        }
    }

    from.deserialize_map(Fields(PhantomData))
}

pub fn word<'de, D: Deserializer<'de>, T: Copy>(
    from: D,
    words: &'static [&'static str],
    variants: &[T],
) -> Result<T, D::Error> {
    let word = String::deserialize(from)?;
    let found = words.iter().zip(variants).find(|(known, _)| **known == word);
    found.map(|(_, variant)| *variant).ok_or_else(|| Error::unknown_variant(&word, words))
}

pub fn failure<E: Error>(ended: Result<(), E>) -> E {
    ended.err().unwrap_or_else(|| E::custom("a required field is missing"))
}

pub struct Reader<'de, M: MapAccess<'de>> {
    map: M,
    keys: &'static [&'static str],
    /// None if the object is closed.
    rest: Option<Map<String, Value>>,
    error: Option<M::Error>,
}

impl<'de, M: MapAccess<'de>> Reader<'de, M> {
    pub fn new(map: M, keys: &'static [&'static str], rest: Option<Map<String, Value>>) -> Self {
        Self { map, keys, rest, error: None }
    }

    /// The position of the next declared field, whose value is to be read now.
    pub fn field(&mut self) -> Option<usize> {
        while self.error.is_none() {
            let key = self.map.next_key::<String>();
            let key = self.note(key)??;
            if let Some(at) = self.keys.iter().position(|known| *known == key) {
                return Some(at);
            }
            let kept = match &mut self.rest {
                Some(rest) => self.map.next_value().map(|value| drop(rest.insert(key, value))),
                None => Err(Error::unknown_field(&key, self.keys)),
            };
            self.note(kept);
        }
        None
    }

    pub fn value<T: Deserialize<'de>>(&mut self, slot: &mut Option<T>) {
        let value = self.map.next_value();
        *slot = self.note(value);
    }

    /// Null counts as absent.
    pub fn optional<T: Deserialize<'de>>(&mut self, slot: &mut Option<T>) {
        let value = self.map.next_value();
        *slot = self.note(value).flatten();
    }

    /// A value that does not have the field's type is kept with the undeclared fields.
    pub fn partial<T: DeserializeOwned>(&mut self, key: &str, slot: &mut Option<T>) {
        let value = self.map.next_value::<Value>();
        let Some(value) = self.note(value) else { return };
        *slot = crate::call::typed::decode(&Json::from(value.clone())).ok();
        if slot.is_none() {
            self.rest.get_or_insert_default().insert(key.into(), value);
        }
    }

    pub fn require(&mut self, fields: &[(&'static str, bool)]) {
        if let Some((key, _)) = fields.iter().find(|(_, is_there)| !is_there) {
            self.error.get_or_insert_with(|| Error::missing_field(key));
        }
    }

    pub fn end(&mut self) -> Result<(), M::Error> {
        self.error.take().map_or(Ok(()), Err)
    }

    pub fn rest(&mut self) -> Map<String, Value> {
        self.rest.take().unwrap_or_default()
    }

    fn note<T>(&mut self, read: Result<T, M::Error>) -> Option<T> {
        read.map_err(|error| self.error = Some(error)).ok()
    }
}

pub struct Writer<M: SerializeMap>(pub Result<M, M::Error>);

impl<M: SerializeMap> Writer<M> {
    pub fn value<T: Serialize>(&mut self, key: &str, value: &T) {
        if let Ok(Err(error)) = self.0.as_mut().map(|map| map.serialize_entry(key, value)) {
            self.0 = Err(error);
        }
    }

    pub fn optional<T: Serialize>(&mut self, key: &str, value: &Option<T>) {
        value.iter().for_each(|value| self.value(key, value));
    }

    pub fn rest(&mut self, fields: &Map<String, Value>) {
        fields.iter().for_each(|(key, value)| self.value(key, value));
    }

    pub fn end(self) -> Result<M::Ok, M::Error> {
        self.0?.end()
    }
}
