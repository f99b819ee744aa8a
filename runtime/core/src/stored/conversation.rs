//! Messages, and the calls and results in them. Version 2 adds `parts`, so version 1 reads as it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::form::Stored;
use crate::{
    CallError, ErrorCode, Json, Message, Output, Page, Part, Ran, ToolCall, ToolId, ToolResult,
    Turn, Usage, Violation,
    message::{Cut, Query},
    stored,
};

stored! {
    #[serde(tag = "role", rename_all = "snake_case")]
    enum Message {
        User {
            text: String,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            parts: Vec<Part>,
        },
        Assistant(turn: Turn),
        Tool(result: Box<ToolResult>),
    }
}

stored! {
    struct Turn {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "is_default")]
        usage: Usage,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        metadata: BTreeMap<String, Value>,
    }
}

stored! {
    #[derive(Default, PartialEq)]
    #[serde(default)]
    struct Usage { input_tokens: u64, output_tokens: u64, cached_tokens: u64 }
}

stored! {
    struct ToolCall {
        id: String,
        tool: ToolId,
        arguments: Json,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        secrets: Vec<String>,
    }
}

stored! { struct Cut { number: u32, bytes: u32 } }

stored! {
    struct ToolResult {
        id: String,
        tool: ToolId,
        outcome: Result<Json, CallError>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        page: Option<Page>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        query: Option<Query>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cut: Option<Cut>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Part>,
    }
}

stored! {
    struct Query {
        handle: String, tool: ToolId, fingerprint: String, arguments: Json, cursor: Option<String>,
    }
}

stored! {
    struct Output {
        value: Json,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        page: Option<Page>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        server_data: Option<Json>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Part>,
    }
}

stored! {
    #[serde(rename_all = "camelCase")]
    struct Page {
        returned: usize,
        truncated: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        total: Option<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        next_cursor: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hint: Option<String>,
    }
}

stored! {
    struct CallError {
        code: ErrorCode,
        message: String,
        ran: Ran,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        violations: Vec<Violation>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    } unstored { question, retry_after }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum ErrorCode {
        InvalidArguments, UnknownTool, NotPermitted, MissingLabel, ApprovalRequired, Denied,
        CallNotAdmitted, LimitReached, ToolFailed, Internal, Timeout, Cancelled, ContractViolation,
        OutcomeUnknown, AdmissionConflict, Overloaded, Unavailable,
    }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum Ran { No, Yes, Unknown }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
pub struct IdForm {
    toolset: String,
    name: String,
}

impl Stored for ToolId {
    type Form = IdForm;

    fn store(&self) -> IdForm {
        IdForm { toolset: self.toolset().into(), name: self.name().into() }
    }

    fn load(form: IdForm) -> Self {
        Self::new(&form.toolset, &form.name)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ViolationForm {
    path: String,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    help: Option<String>,
}

impl Stored for Violation {
    type Form = ViolationForm;

    fn store(&self) -> ViolationForm {
        let Self { path, message, help, .. } = self.clone();
        ViolationForm { path, message, help }
    }

    fn load(form: ViolationForm) -> Self {
        let mut violation = Self::new(form.path, form.message);
        violation.help = form.help;
        violation
    }
}
