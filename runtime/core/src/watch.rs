//! Watches the results of tools that promise nothing about them.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_contract::shape::Shape;

use crate::{
    CallError, Drift, Layer, Output, ToolId, ToolSpec, async_trait,
    call::{Call, Next, off_thread},
    sync::lock,
};

/// Past this many results, every second one is read until something strays.
const WELL_KNOWN: u64 = 200;
/// A longer result is read on another thread.
const BRIEF_BYTES: usize = 64 << 10;

/// A layer that learns the shape of results where a tool has no output schema, and logs a warning
/// when a field that was always there goes or changes type. It keeps no value and fails no call.
///
/// Clones share what they have learned. Serialise it to keep that over a restart.
///
/// ```
/// # fn example(service: toolwright::Service) {
/// let watch = toolwright::ShapeWatch::default();
/// let service = service.layer(watch.clone());
/// watch.findings().iter().for_each(|finding| println!("{finding}"));
/// # }
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShapeWatch(Arc<Mutex<BTreeMap<String, Watched>>>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Watched {
    shape: Shape,
    #[serde(skip)]
    passes_next: bool,
    #[serde(skip)]
    findings: Vec<Drift>,
}

impl ShapeWatch {
    /// What has gone or changed type, and has not come back.
    pub fn findings(&self) -> Vec<Drift> {
        let of = |(id, it): (&String, &Watched)| Some(it.shape.findings(&id.parse().ok()?));
        self.tools().iter().filter_map(of).flatten().collect()
    }

    /// The JSON Schema of a tool's results so far.
    pub fn schema(&self, tool: &ToolId) -> Option<Value> {
        Some(self.tools().get(&tool.to_string())?.shape.schema())
    }

    /// Takes a tool's new shape for right, and learns it afresh.
    pub fn accept(&self, tool: &ToolId) {
        if let Some(watched) = self.tools().get_mut(&tool.to_string()) {
            *watched = Watched { shape: watched.shape.accepted(), ..Watched::default() };
        }
    }

    /// Goes on from what was learned elsewhere.
    #[doc(hidden)]
    pub fn resume(&self, tool: &ToolId, shape: Shape) {
        let findings = shape.findings(tool);
        self.tools().insert(tool.to_string(), Watched { shape, findings, ..Watched::default() });
    }

    /// The shapes that are worth storing over those that are `stored`, or with `all` that differ.
    #[doc(hidden)]
    pub fn changed<'a>(
        &self,
        all: bool,
        stored: impl Fn(&ToolId) -> Option<(&'a Shape, &'a [Drift])>,
    ) -> Vec<(ToolId, Shape)> {
        let changed = |(id, it): (&String, &Watched)| {
            let (id, now) = (id.parse().ok()?, it.shape.results());
            let (then, findings) =
                stored(&id).map_or((0, &[][..]), |(shape, found)| (shape.results(), found));
            // Young shapes are stored at each step, and older ones as their results double.
            let has_grown = now > then && (all || now < WELL_KNOWN || now > 2 * then);
            (has_grown || findings != it.findings).then(|| (id, it.shape.clone()))
        };
        self.tools().iter().filter_map(changed).collect()
    }

    fn tools(&self) -> MutexGuard<'_, BTreeMap<String, Watched>> {
        lock(&self.0)
    }

    fn observe(&self, tool: &ToolSpec, result: &crate::Json) {
        let (id, key) = (tool.id(), tool.id().to_string());
        if self.tools().get_mut(&key).is_some_and(|it| std::mem::take(&mut it.passes_next)) {
            return;
        }
        let strays = tool.contract().request.as_ref().and_then(|_| tool.check_result(result).err());
        let Ok(result) = result.decode::<Value>() else { return };
        let mut tools = self.tools();
        let watched = tools.entry(key).or_default();
        watched.shape.learn(&result);
        strays
            .iter()
            .flat_map(|it| &it.0)
            .for_each(|it| watched.shape.strays_at(&result, &it.path));
        let is_in_doubt = watched.shape.is_in_doubt();
        watched.passes_next = !is_in_doubt && watched.shape.results() > WELL_KNOWN;
        let findings = if is_in_doubt { watched.shape.findings(id) } else { Vec::new() };
        for finding in findings.iter().filter(|it| !watched.findings.contains(it)) {
            tracing::warn!(tool = %id, path = finding.path, "{}", finding.message);
        }
        watched.findings = findings;
    }
}

#[async_trait]
impl Layer for ShapeWatch {
    async fn run(&self, call: &Call, next: Next<'_>) -> Result<Output, CallError> {
        let output = next.run().await?;
        if !call.tool().contract().is_watched() {
            return Ok(output);
        }
        if output.value.as_str().len() < BRIEF_BYTES {
            self.observe(call.tool(), &output.value);
        } else {
            let (watch, tool, result) = (self.clone(), call.tool().clone(), output.value.clone());
            off_thread(move || watch.observe(&tool, &result)).await;
        }
        Ok(output)
    }
}
