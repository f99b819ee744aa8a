//! How an event is spelled for a log or a browser. Arguments and results are JSON, and not strings.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::{Value, value::RawValue};
use toolwright_contract::text;

use crate::{Approval, CallError, Json, Output, Page, Part, ToolId};

/// On one line, with every digit. What is not well formed is a string.
struct Inline(Json);

impl Serialize for Inline {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let compact = self
            .0
            .decode::<&RawValue>()
            .and_then(|raw| RawValue::from_string(text::compact(raw.get())));
        match compact {
            Ok(raw) => raw.serialize(to),
            Err(_) => self.0.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Inline {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Value::deserialize(from).map(|value| Self(value.into()))
    }
}

/// The functions that `#[serde(with)]` wants, for a type that is spelled as another.
macro_rules! spelled {
    ($live:ty as $form:ty, $there:expr, $back:expr) => {
        pub fn serialize<S: Serializer>(value: &$live, to: S) -> Result<S::Ok, S::Error> {
            let there: fn($live) -> $form = $there;
            there(value.to_owned()).serialize(to)
        }

        pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<$live, D::Error> {
            let back: fn($form) -> Option<$live> = $back;
            back(Deserialize::deserialize(from)?)
                .ok_or_else(|| D::Error::custom("it is out of range"))
        }
    };
}

spelled!(Json as Inline, Inline, |it| Some(it.0));

pub mod time {
    use super::*;

    spelled!(
        std::time::SystemTime as String,
        |it| humantime::format_rfc3339_nanos(it).to_string(),
        |it| humantime::parse_rfc3339(&it).ok()
    );
}

pub mod millis {
    use std::time::Duration;

    use super::*;

    spelled!(Duration as f64, |it| it.as_nanos() as f64 / 1e6, |it| Duration::try_from_secs_f64(
        it / 1e3
    )
    .ok());
}

pub mod outcome {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Form {
        value: Inline,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        page: Option<Page>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        server_data: Option<Inline>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Part>,
    }

    fn there(Output { value, page, server_data, parts }: Output) -> Form {
        Form { value: Inline(value), page, server_data: server_data.map(Inline), parts }
    }

    fn back(Form { value, page, server_data, parts }: Form) -> Output {
        Output { value: value.0, page, server_data: server_data.map(|it| it.0), parts }
    }

    spelled!(Result<Output, CallError> as Result<Form, CallError>, |it| it.map(there), |it| Some(it.map(back)));
}

#[derive(Serialize, Deserialize)]
struct Asked(#[serde(with = "ApprovalForm")] Approval);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Approval")]
struct ApprovalForm {
    run_id: String,
    call_id: String,
    tool: ToolId,
    #[serde(with = "self")]
    arguments: Json,
    fingerprint: String,
    prompt: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    result_schema: Option<Value>,
}

pub mod approvals {
    use super::*;

    spelled!(Vec<Approval> as Vec<Asked>, |all| all.into_iter().map(Asked).collect(), |all| Some(all.into_iter().map(|it| it.0).collect()));
}
