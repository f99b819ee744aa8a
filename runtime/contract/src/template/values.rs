//! The way of values into a template and out of it, with every digit and within a size.

use std::{collections::BTreeMap, io};

use minijinja::{Error, ErrorKind, Value};
use serde_json::value::{RawValue, to_raw_value};

use crate::{number, text};

const MOST_BYTES: usize = 4 << 20;
const DEEPEST: usize = 128;

/// None if the text holds a number that a template would round.
pub(super) fn from_json(json: &str) -> Option<Value> {
    let has_wide_number = text::tokens(json)
        .any(|(token, span)| token == text::Token::Number && !number::fits_a_tree(&json[span]));
    if !has_wide_number {
        return serde_json::from_str(json).ok();
    }
    let inside = |raw: &RawValue| from_json(raw.get());
    match json.trim_start().as_bytes().first()? {
        b'{' => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            let fields = fields.into_iter().map(|(name, raw)| Some((name, inside(raw)?)));
            fields.collect::<Option<BTreeMap<_, _>>>().map(Value::from)
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            items.into_iter().map(inside).collect::<Option<Vec<_>>>().map(Value::from)
        }
        _ => json.trim().parse::<i128>().ok().map(Value::from),
    }
}

/// The value without the fields that are null, at any depth. None if it is too deep.
pub(super) fn without_nulls(raw: &RawValue, depth: usize) -> Option<Box<RawValue>> {
    let (json, inside) = (raw.get(), |it| without_nulls(it, depth + 1));
    match json.as_bytes().first()? {
        _ if !json.contains("null") => Some(raw.to_owned()),
        _ if depth > DEEPEST / 4 => None,
        b'{' => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            let kept = fields.into_iter().filter(|(_, it)| it.get() != "null");
            let kept = kept.map(|(name, it)| Some((name, inside(it)?)));
            to_raw_value(&kept.collect::<Option<BTreeMap<_, _>>>()?).ok()
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            to_raw_value(&items.into_iter().map(inside).collect::<Option<Vec<_>>>()?).ok()
        }
        _ => Some(raw.to_owned()),
    }
}

/// Fuel does not cover this, and a small value can hold itself many times over.
pub(super) fn to_json(value: &Value) -> Result<String, Error> {
    let mut json = Bounded::default();
    serde_json::to_writer(&mut json, value)
        .map_err(|error| Error::new(ErrorKind::BadSerialization, error.to_string()))?;
    Ok(String::from_utf8_lossy(&json.bytes).into())
}

#[derive(Default)]
struct Bounded {
    bytes: Vec<u8>,
    depth: usize,
    is_quoted: bool,
}

impl io::Write for Bounded {
    /// serde_json writes each bracket and each quote on its own.
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        match piece {
            b"\"" => self.is_quoted ^= true,
            b"{" | b"[" if !self.is_quoted => self.depth += 1,
            b"}" | b"]" if !self.is_quoted => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth > DEEPEST || self.bytes.len() + piece.len() > MOST_BYTES {
            return Err(io::Error::other("a value is too large to show"));
        }
        self.bytes.extend_from_slice(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
