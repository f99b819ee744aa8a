//! Puts a reply's calls together from their fragments. Servers differ in which of a fragment's
//! index, id and name they give, repeat or change, so none of the three is trusted alone.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::{ModelError, record::arguments_in};

const MOST_CALLS: usize = 1024;

#[derive(Default)]
pub(super) struct Call {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// Fields that the provider may need back, such as a signature.
    pub extra: Map<String, Value>,
}

impl Call {
    pub fn new(id: String, name: String, arguments: String) -> Self {
        Self { id, name, arguments, ..Self::default() }
    }

    fn read(fragment: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let arguments = arguments_in(&fragment["function"]["arguments"]);
        let mut extra = fragment.as_object().cloned().unwrap_or_default();
        extra.retain(|key, it| {
            !["index", "id", "type", "function"].contains(&&**key) && !it.is_null()
        });
        let (id, name) = (text(&fragment["id"]), text(&fragment["function"]["name"]));
        Self { index: fragment["index"].as_u64(), id, name, arguments, extra }
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    /// Whether `next`, which comes at this call's place, begins another call.
    fn ends_before(&self, next: &Self) -> bool {
        let has_new_id = !next.id.is_empty() && next.id != self.id;
        if !next.name.is_empty() && !self.name.is_empty() && next.name != self.name {
            let goes_on_with_name =
                !has_new_id && self.arguments.is_empty() && next.arguments.is_empty();
            return !goes_on_with_name;
        }
        let is_head =
            !next.name.is_empty() && !next.arguments.trim().is_empty() && self.arguments != "{}";
        (has_new_id || is_head)
            && self.is_whole()
            && (self.arguments != "{}" || !next.name.is_empty())
    }

    /// Whether this was only the head of a call, whose arguments came as `later`.
    fn waits_for(&self, later: &Self) -> bool {
        let is_at_its_place = (self.index.is_some() && self.index == later.index)
            || (!self.id.is_empty() && self.id == later.id);
        ["", "{}"].contains(&self.arguments.trim())
            && (later.name.is_empty() || (later.name == self.name && is_at_its_place))
    }

    fn extend(&mut self, next: Self) {
        if self.id.is_empty() {
            self.id.clone_from(&next.id);
        }
        if self.name != next.name {
            self.name += &next.name;
        }
        // A first fragment may hold an empty object in place of nothing, and a last one all again.
        let starts_again = self.arguments == "{}"
            || (next.is_whole() && next.arguments.starts_with(&self.arguments));
        if starts_again && !next.arguments.trim().is_empty() {
            self.arguments.clear();
        }
        self.arguments += &next.arguments;
        self.extra.extend(next.extra);
    }
}

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

impl Calls {
    pub fn add_whole(&mut self, call: &Value) -> Result<(), ModelError> {
        self.push(Call { index: None, ..Call::read(call) })
    }

    pub fn add_fragment(&mut self, fragment: &Value) -> Result<(), ModelError> {
        let next = Call::read(fragment);
        let last = |fits: &dyn Fn(&Call) -> bool| self.0.iter().rposition(fits);
        let has_id = |call: &Call| !next.id.is_empty() && call.id == next.id;
        let has_index = |call: &Call| next.index.is_some() && call.index == next.index;
        let is_tail = next.name.is_empty();
        let place = last(&|call| has_id(call) && has_index(call))
            .or_else(|| last(&|call| has_id(call) && (is_tail || next.index.is_none())))
            .or_else(|| last(&has_index))
            .or_else(|| last(&|_| next.index.is_none() || (is_tail && next.id.is_empty())));
        match place.filter(|at| !self.0[*at].ends_before(&next)) {
            Some(at) => self.0[at].extend(next),
            None => return self.push(next),
        }
        Ok(())
    }

    fn push(&mut self, call: Call) -> Result<(), ModelError> {
        self.0.push(call);
        (self.0.len() <= MOST_CALLS)
            .then_some(())
            .ok_or_else(|| ModelError::malformed("it has over 1,024 calls"))
    }

    /// The calls in order, without what a closing fragment only echoed.
    pub fn finish(mut self) -> Vec<Call> {
        self.0.retain(|call| !call.name.is_empty() || !call.arguments.trim().is_empty());
        self.0.sort_by_key(|call| call.index);
        self.0.dedup_by(|later, first| {
            if first.waits_for(later) {
                first.arguments = std::mem::take(&mut later.arguments);
                return true;
            }
            let is_echo = later.arguments.is_empty() || later.arguments == first.arguments;
            later.index.is_some()
                && later.index == first.index
                && [&*first.name, ""].contains(&&*later.name)
                && is_echo
        });
        self.0
    }
}
