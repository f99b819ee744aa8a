//! A request's body: JSON, a form, parts, or a file.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;

use crate::style::{Level, Names, Place, Style, text};

type Upload = (Option<String>, Option<String>, Vec<u8>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    base64: String,
    name: Option<String>,
    media_type: Option<String>,
}

type Refusal = &'static str;

fn is_printable(media_type: &str) -> bool {
    media_type.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// Its name, its media type and its bytes.
fn file(json: &str) -> Result<Upload, Refusal> {
    let Ok(File { base64, name, media_type }) = serde_json::from_str(json) else {
        return Ok((None, None, text(json).into()));
    };
    if media_type.as_ref().is_some_and(|it| !is_printable(it)) {
        return Err("has a file whose `mediaType` is not one");
    }
    Ok((
        name,
        media_type,
        BASE64_STANDARD.decode(base64).map_err(|_| "has a file whose `base64` is not base64")?,
    ))
}

/// The content type and the bytes.
pub fn of(
    place: &Place,
    json: &str,
    declared: impl Fn() -> Names,
) -> Result<(String, Vec<u8>), Refusal> {
    let (media_type, usual) =
        (place.style.media_type.clone().unwrap_or_default(), Style::default());
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    let fields = || match Level::of(json) {
        Level::Map(fields) => Ok(fields),
        _ => Err("must be an object, since it is sent as a form"),
    };
    if essence.ends_with("/json") || essence.ends_with("+json") {
        Ok((media_type, json.into()))
    } else if essence == "application/x-www-form-urlencoded" {
        let (mut pairs, taken) = (Vec::new(), declared());
        // Unless the document gives it a style, an object in a form is JSON.
        let nested = Style { style: "json".into(), ..Style::default() };
        for (name, json) in fields()? {
            let usual = if json.starts_with('{') { &nested } else { &usual };
            pairs.extend(place.fields.get(&name).unwrap_or(usual).pairs(&name, json, &taken)?);
        }
        Ok((media_type, pairs.join("&").into()))
    } else if essence == "multipart/form-data" {
        let (boundary, mut bytes) = (uuid::Uuid::now_v7().simple().to_string(), Vec::new());
        for (name, json) in fields()? {
            let style = place.fields.get(&name).unwrap_or(&usual);
            let values = match Level::of(json) {
                Level::Null => Vec::new(),
                Level::List(items) if style.style != "json" => items,
                _ => vec![json],
            };
            for value in values {
                bytes.extend(format!("--{boundary}\r\n").bytes());
                bytes.extend(part(&name, value, style)?);
            }
        }
        bytes.extend(format!("--{boundary}--\r\n").bytes());
        Ok((format!("{essence}; boundary={boundary}"), bytes))
    } else {
        let (_, own, bytes) = file(json)?;
        Ok((own.filter(|_| essence.contains('*')).unwrap_or(media_type), bytes))
    }
}

fn part(name: &str, json: &str, style: &Style) -> Result<Vec<u8>, Refusal> {
    let quoted = |text: &str| {
        text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
    };
    let (more, content) = match Level::of(json) {
        _ if style.style == "file" => {
            let (own, media_type, bytes) = file(json)?;
            let (own, media_type) = (
                quoted(own.as_deref().unwrap_or(name)),
                media_type
                    .or(style.media_type.clone().filter(|it| is_printable(it)))
                    .unwrap_or("application/octet-stream".into()),
            );
            (format!("; filename=\"{own}\"\r\nContent-Type: {media_type}"), bytes)
        }
        Level::Text(text) => (String::new(), text.into()),
        _ => ("\r\nContent-Type: application/json".into(), json.into()),
    };
    let head = format!("Content-Disposition: form-data; name=\"{}\"{more}\r\n\r\n", quoted(name));
    Ok([head.as_bytes(), &content, b"\r\n"].concat())
}
