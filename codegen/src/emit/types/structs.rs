//! Objects as structs.

use serde_json::Value;

use super::{Kind, Layer, Member, Presence, Typed, Types, View, names, view};

impl<'a> Types<'a> {
    pub(super) fn define_struct(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let kind = if view.is_closed() { Kind::Closed } else { Kind::Struct };
        let position = self.reserve(at, view, hint, view.allows_null(), kind);
        let (required, expected) = (view.required(), view.expected());
        for (key, field) in view.fields() {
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
                ..Member::new(key, self.of_all(field, &view.declarations(key), &hint))
            };
            self.graph[position].members.push(member);
        }
        Typed::defined(position)
    }

    /// The type of a value that has `all` these schemas. Objects are merged, in lists too. Otherwise
    /// it is that of the `best`.
    fn of_all(&mut self, best: &'a Value, all: &[&'a Value], hint: &str) -> Typed {
        let root = self.root;
        let views = all.iter().filter(|_| all.len() > 1).map(|it| (*it, View::of(root, it)));
        let plain = Vec::from_iter(views.filter(|(_, it)| it.options().is_empty()));
        let nullable = plain.iter().all(|(_, it)| it.allows_null() || it.is_silent());
        let items = Vec::from_iter(plain.iter().filter_map(|(_, it)| it.items()));
        if let (Some(item), [_, _, ..]) = (View::of(root, best).items(), &items[..]) {
            let hint = format!("{hint}Item");
            let item = self.inside(best, |this| this.of_all(item, &items, &hint));
            return item.within(Layer::List).or_null(nullable);
        }
        let is_struct = |it: &View| it.kinds() == ["object"] && !it.fields().is_empty();
        let structs = Vec::from_iter(plain.iter().filter(|it| is_struct(&it.1)).map(|it| it.0));
        if structs.len() < 2 {
            return self.of(best, hint);
        }
        let whole = View::of_all(root, &structs);
        if let Some(fullest) = structs.iter().rev().find(|it| View::of(root, it).covers(&whole)) {
            return self.of(fullest, hint);
        }
        let key = structs.iter().map(|it| std::ptr::from_ref(view::resolved(root, it))).collect();
        let typed = match self.merged.get(&key) {
            Some(known) => Typed::defined(*known),
            None => self.inside(best, |this| {
                this.merged.insert(key, this.graph.len());
                this.define_struct(best, &whole, hint)
            }),
        };
        typed.or_null(nullable)
    }
}
