//! Fixed words and unions as enums.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolwright_contract::schema;

use super::{Kind, Member, Typed, Types, View, names, view};

impl<'a> Types<'a> {
    pub(super) fn define_words(
        &mut self,
        (at, view): (&Value, &View<'a>),
        hint: &str,
        words: &[&str],
        nullable: bool,
    ) -> Typed {
        let position = self.reserve(at, view, hint, nullable, Kind::Words);
        let words = words.iter().map(|word| Member::new(*word, Typed::plain("()")));
        self.graph[position].members.extend(words);
        Typed::defined(position).or_null(nullable)
    }

    /// For `"type": ["string", "array"]` and its like.
    pub(super) fn of_kinds(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let position = self.reserve(at, view, hint, view.allows_null(), Kind::Union);
        let mut kinds = view.kinds();
        kinds.sort_by_key(|kind| *kind == "object");
        let form = |kind| {
            let label = names::camel(kind);
            Member::new(&label, self.of_kind(at, view, kind, &format!("{hint}{label}")))
        };
        let forms = kinds.into_iter().map(form).collect();
        self.define_union(position, forms)
    }

    /// Whether an object that has both fields and alternatives is to be an enum. Alternatives that
    /// only put conditions on those fields call for none.
    pub(super) fn has_own_forms(&self, at: &Value, view: &View<'a>) -> bool {
        let common: HashSet<_> = view.fields().into_iter().map(|it| it.0).collect();
        let adds = |option: &&Value| {
            schema::properties(self.root, option).keys().any(|key| !common.contains(key))
                || View::of(self.root, option).kinds().iter().any(|kind| *kind != "object")
        };
        let is_reversed = self.reversed.contains(&std::ptr::from_ref(at));
        view.can_be_joined() && view.options().iter().any(adds) != is_reversed
    }

    pub(super) fn of_union(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let root = self.root;
        let views = view.options().into_iter().map(|option| (option, View::of(root, option)));
        let mut rest = Vec::from_iter(views.filter(|it| !it.1.is_only_null()));
        // Known before the forms are made, since they may refer to the union.
        let nullable = schema::in_place(root, at).iter().any(|it| View::of(root, it).allows_null());
        let joined = |option| view.joined_to(option);
        // A union that has itself as an option would be decoded for ever.
        let loops = |option| {
            schema::in_place(root, option).iter().any(|it| std::ptr::eq(*it, at))
                && !View::of(root, view::resolved(root, option)).options().is_empty()
        };
        let is_unusable = |(option, own): &(&'a Value, View)| {
            own.is_silent() && joined(option).is_none() || loops(option)
        };
        if rest.is_empty() || rest.iter().any(is_unusable) {
            return Typed::untyped();
        }
        let is_only = |view: &View, kinds: &[&str]| {
            view.kinds().len() == 1 && kinds.contains(&view.kinds()[0])
        };
        let all = |kinds: &[&str]| rest.iter().all(|(_, view)| is_only(view, kinds));
        match &rest[..] {
            [(only, _)] => {
                let typed = match joined(only) {
                    Some(mut whole) => {
                        whole.is_apart = view.is_apart;
                        self.inside(only, |this| this.of_view(at, whole.or_null(nullable), hint))
                    }
                    None => self.of(only, hint),
                };
                return typed.or_null(nullable);
            }
            _ if all(&["string"]) && rest.iter().all(|(_, view)| !view.words().is_empty()) => {
                let mut seen = HashSet::new();
                let words = Vec::from_iter(
                    rest.iter().flat_map(|it| it.1.words()).filter(|it| seen.insert(*it)),
                );
                return self.define_words((at, view), hint, &words, nullable);
            }
            _ if all(&["string"]) => return Typed::plain("String").or_null(nullable),
            _ if all(&["integer", "number"]) => return Typed::plain("Number").or_null(nullable),
            _ => {}
        }
        let position = self.reserve(at, view, hint, nullable, Kind::Union);
        for (key, field) in view.fields() {
            let named = self.common_hints.entry(std::ptr::from_ref(field));
            named.or_insert_with(|| format!("{hint}{}", names::camel(key)));
        }
        // Of those that fit a value equally well, it is read as the first.
        rest.sort_by_key(|(_, view)| (view.kinds() == ["object"], view.kinds() == ["number"]));
        let mut forms = Vec::new();
        for (option, own) in &rest {
            let (whole, mut expects) = (joined(option), expects(root, option));
            let label = label(root, option, own, whole.as_ref().unwrap_or(own));
            let hint = format!("{hint}{label}");
            let typed = match whole {
                Some(whole) => {
                    let declared = whole.fields();
                    expects.retain(|key| declared.iter().all(|it| it.0 != key));
                    self.inside(option, |this| this.of_view(option, whole, &hint))
                }
                None => self.of(option, &hint),
            };
            forms.push(Member { expects, ..Member::new(label, typed) });
        }
        self.define_union(position, forms).or_null(nullable)
    }

    /// Forms of one type are one variant, which expects only what they all do.
    fn define_union(&mut self, position: usize, forms: Vec<Member>) -> Typed {
        let (variants, mut places) = (&mut self.graph[position].members, HashMap::new());
        for mut form in forms {
            form.typed = form.typed.without_null();
            let of = (form.typed.core, form.typed.layers.clone());
            let place = *places.entry(of).or_insert(variants.len());
            match variants.get_mut(place) {
                Some(same) => same.expects.retain(|key| form.expects.contains(key)),
                None => variants.push(form),
            }
        }
        Typed::defined(position)
    }
}

/// The keys that an option requires, and that its type does not know to be required.
fn expects(root: &Value, option: &Value) -> Vec<String> {
    let held = View::of(root, view::resolved(root, option));
    let (mut all, known) = (View::of(root, option).expected(), held.expected());
    for (key, _) in held.fields().into_iter().filter(|(key, _)| known.contains(key)) {
        all.remove(key);
    }
    all.into_iter().map(String::from).collect()
}

/// What to call an option, by what it alone says: its definition, its title, its tag or its type.
fn label(root: &Value, option: &Value, own: &View, whole: &View) -> String {
    let definition = option["$ref"].as_str().filter(|path| !path.contains("/properties/"));
    let fields = own.fields();
    let word = || {
        fields.iter().find_map(|(_, field)| match View::of(root, field).words()[..] {
            [only] => Some(only),
            _ => None,
        })
    };
    let number = fields.iter().find_map(|(key, field)| match &View::of(root, field).tags()[..] {
        [only] => Some(format!("{key} {}", only.to_string().replace('-', "minus "))),
        _ => None,
    });
    let tag = || word().or(number.as_deref());
    let expected = own.expected();
    let first = || whole.fields().into_iter().map(|it| it.0).find(|name| expected.contains(name));
    let named = definition
        .and_then(|path| path.rsplit_once('/'))
        .map(|it| it.1)
        .or(option["title"].as_str());
    names::camel(
        named.or_else(tag).or_else(first).or(whole.kinds().first().copied()).unwrap_or("other"),
    )
}
