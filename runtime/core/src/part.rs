//! Text, images and documents that go with a message or a result.

use std::{fmt, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::{Value, json};

/// Text, an image or a document. As JSON it is an MCP content block, and a block of any other kind
/// is kept whole too. A clone is cheap.
#[derive(Clone, PartialEq, Eq)]
pub struct Part(Arc<Value>);

/// The file in a [`Part`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Media<'a> {
    /// Its type as its sender gave it, such as `image/png`.
    pub media_type: &'a str,
    /// Its bytes in base64.
    pub base64: &'a str,
    /// A document's file name.
    pub name: Option<&'a str>,
}

impl Part {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(json!({"type": "text", "text": text.into()}).into())
    }

    /// An image of a type such as `image/png`.
    pub fn image(media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        let data = BASE64_STANDARD.encode(bytes);
        Self(json!({"type": "image", "mimeType": media_type, "data": data}).into())
    }

    /// A file of a type such as `application/pdf` or `text/csv`.
    pub fn document(name: &str, media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        let name = name.replace(|it: char| !it.is_alphanumeric() && !".-".contains(it), "_");
        let (uri, blob) = (format!("attachment:///{name}"), BASE64_STANDARD.encode(bytes));
        let resource = json!({"uri": uri, "mimeType": media_type, "blob": blob});
        Self(json!({"type": "resource", "resource": resource}).into())
    }

    /// Any MCP content block, which is an object with a `type`.
    pub fn from_block(block: Value) -> Option<Self> {
        block["type"].is_string().then(|| Self(block.into()))
    }

    /// The part as MCP spells it.
    pub fn block(&self) -> &Value {
        &self.0
    }

    /// The text, if it is text.
    pub fn as_text(&self) -> Option<&str> {
        self.0["text"].as_str().filter(|_| self.0["type"] == "text")
    }

    /// The file, if it is an image, a sound or a document.
    pub fn media(&self) -> Option<Media<'_>> {
        Media::in_block(&self.0)
    }
}

impl<'a> Media<'a> {
    pub(crate) fn in_block(block: &'a Value) -> Option<Self> {
        // Older releases of the reference filesystem server call any other file a `blob`.
        let (holder, key) = match block["type"].as_str()? {
            "image" | "audio" | "blob" if block["mimeType"].is_string() => (block, "data"),
            "resource" => (&block["resource"], "blob"),
            _ => return None,
        };
        Some(Self {
            media_type: holder["mimeType"].as_str().unwrap_or("application/octet-stream"),
            base64: holder[key].as_str()?,
            name: holder["uri"].as_str().and_then(|uri| uri.rsplit('/').next()),
        })
    }

    /// The bytes; none if they are not base64.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.base64).ok()
    }
}

/// Its type and size, and not its bytes.
impl fmt::Debug for Media<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.80}, {} kB", self.media_type, (self.base64.len() / 4 * 3).div_ceil(1000))
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.media() {
            Some(media) => write!(f, "Part({media:?})"),
            None => write!(f, "Part({})", self.0),
        }
    }
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_block(Value::deserialize(from)?)
            .ok_or_else(|| D::Error::custom("a part must be an object with a `type`"))
    }
}
