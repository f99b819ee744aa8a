//! Objects as structs.

use serde_json::Value;

use super::{Kind, Member, Presence, Typed, Types, View, names};

impl<'a> Types<'a> {
    pub(super) fn define_struct(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let kind = if view.is_closed() { Kind::Closed } else { Kind::Struct };
        let position = self.reserve(at, view, hint, view.allows_null(), kind);
        let (required, expected) = (view.required(), view.expected());
        for (key, field) in view.fields(self.root) {
            let common = self.common_hints.get(&std::ptr::from_ref(field)).cloned();
            let hint = common.unwrap_or_else(|| format!("{hint}{}", names::camel(key)));
            let presence = match (required.contains(key), expected.contains(key)) {
                (true, _) => Presence::Required,
                (_, true) => Presence::Expected,
                _ => Presence::Optional,
            };
            let member = Member {
                about: field["description"].as_str().map(String::from),
                presence,
                null_is_default: field.get("default") == Some(&Value::Null),
                tags: View::of(self.root, field).tags(),
                ..Member::new(key, self.of(field, &hint))
            };
            self.graph[position].members.push(member);
        }
        Typed::defined(position)
    }
}
