//! Names from one generation to the next.

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use quote::ToTokens;
use serde_json::json;
use toolwright_contract::{Tool, ToolSpec};

use super::{
    super::{
        layout,
        outline::{self, Origin},
        record::abridged,
    },
    *,
};

/// Few enough that their joins collide.
const KEYS: [&str; 7] = ["a", "b", "a_b", "aB", "args", "result", "user"];
const TOOLS: [&str; 4] = ["a", "a_b", "b", "a_args"];
const DEFINITIONS: [&str; 3] = ["User", "BResult", "AB"];

/// It also checks that the names alone give what the whole earlier text gives.
fn generate(tools: &[(&str, Value)], earlier: &str) -> String {
    let text = generate_from(tools, earlier);
    assert_eq!(generate_from(tools, &abridged(earlier)), text);
    text
}

fn generate_from(tools: &[(&str, Value)], earlier: &str) -> String {
    let spec = |(name, schema): &(&str, Value)| {
        ToolSpec::accepted("t", Tool::new(*name, "", schema.clone(), schema.clone()))
    };
    let specs = Vec::from_iter(tools.iter().map(spec));
    let names = names::distinct(tools.iter().map(|it| it.0), |_, _| false);
    let mut methods = Vec::from_iter(specs.iter().zip(names).map(|(spec, name)| {
        let aliases = [(); 3].map(|()| names::ident("Unsettled"));
        Method { spec, name, aliases, line: None, paths: None }
    }));
    layout::text(types(&mut methods, &Outline::of(earlier)).0).unwrap()
}

/// The Rust names at each place in the tools' JSON, as syn reads them.
fn places(text: &str) -> BTreeMap<String, String> {
    let (mut types, mut places, mut open) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    let quoted = |attributes: &[syn::Attribute], start: &str| {
        let all = String::from_iter(attributes.iter().map(|it| it.to_token_stream().to_string()));
        Some(all.split_once(start)?.1.split('"').next()?.to_owned())
    };
    let field = |it: &syn::Field| {
        let ident = it.ident.to_token_stream().to_string();
        let key = quoted(&it.attrs, "rename = \"").unwrap_or(ident.clone());
        (key, ident, it.ty.to_token_stream().to_string())
    };
    let variant = |it: &syn::Variant| {
        (it.ident.to_string(), it.ident.to_string(), it.fields.to_token_stream().to_string())
    };
    for item in syn::parse_file(text).unwrap().items {
        let (name, attributes, members): (_, _, Vec<_>) = match item {
            syn::Item::Struct(it) => (it.ident, it.attrs, it.fields.iter().map(field).collect()),
            syn::Item::Enum(it) => (it.ident, it.attrs, it.variants.iter().map(variant).collect()),
            _ => continue,
        };
        open.extend(quoted(&attributes, "\" The ").map(|about| (about, name.to_string())));
        assert!(types.insert(name.to_string(), members).is_none(), "{text}");
    }
    while let Some((place, name)) = open.pop() {
        for (key, ident, of) in types.get(&name).into_iter().flatten() {
            let held = of.replace("Option <", "").trim_matches([' ', '>', '(', ')']).into();
            open.push((format!("{place}/{key}"), held));
            places.insert(format!("{place}/{key} is the member"), format!("{ident}: {of}"));
        }
        places.insert(place, name);
    }
    places
}

fn object(key: &str) -> Value {
    json!({"type": "object", "properties": {key: {"type": "string"}}})
}

/// Puts a new field first, in this object or one inside it. A union's own fields have keys that none
/// of its forms has.
fn add(schema: &mut Value, way: &[Index], field: &dyn Fn(&str) -> Value, is_required: bool) {
    let mut key = way[0].get(&KEYS).to_string();
    if let Some(forms) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        if way.len() > 1 && way[0].index(3) < forms.len() {
            return add(&mut forms[way[0].index(3)], &way[1..], field, is_required);
        }
        key = format!("common_{key}");
    } else if schema["type"] != "object" {
        return;
    }
    let schema = schema.as_object_mut().unwrap();
    let fields = schema.entry("properties").or_insert(json!({})).as_object_mut().unwrap();
    match fields.get_mut(&key) {
        Some(inner) if way.len() > 1 => add(inner, &way[1..], field, is_required),
        Some(_) => {}
        None => {
            fields.shift_insert(0, key.clone(), field(&key));
            let required = schema.entry("required").or_insert(json!([])).as_array_mut().unwrap();
            required.extend(is_required.then(|| json!(key)));
        }
    }
}

/// The text after one generation for each list of tools, where each tool has these fields.
fn after(generations: [&[(&str, Value)]; 2], definitions: &Value) -> String {
    generations.iter().fold(String::new(), |earlier, tools| {
        let schema = |fields| json!({"type": "object", "properties": fields, "$defs": definitions});
        generate(&Vec::from_iter(tools.iter().map(|(name, it)| (*name, schema(it)))), &earlier)
    })
}

fn to(definition: &str) -> Value {
    json!({"$ref": format!("#/$defs/{definition}")})
}

#[test]
fn a_variant_that_gains_a_field_keeps_its_name() {
    let form = |fields: Value| {
        let required = Vec::from_iter(fields.as_object().unwrap().keys());
        json!({"type": "object", "properties": fields, "required": required})
    };
    let [text, number] = ["string", "integer"].map(|kind| json!({"type": kind}));
    let tag = |word| json!({"const": word});
    for (before, now, name) in [
        (json!({"id": number}), json!({"id": number, "new": text}), "Id2"),
        (json!({"kind": tag("cat")}), json!({"new": tag("v1"), "kind": tag("cat")}), "Cat"),
        (json!({"sha256": text}), json!({"new": text, "sha256": text}), "Sha256"),
        (json!({"kind": tag("cat")}), json!({"kind": tag("dog"), "new": text}), "Dog"),
    ] {
        let [before, now] = [before, now]
            .map(|it| [("t", json!({"u": {"oneOf": [form(json!({"id": text})), form(it)]}}))]);
        let text = after([&before, &now], &json!({}));
        let (outline, holder) = (Outline::of(&text), format!("TU{name}"));
        assert!(text.contains(&format!("    {name}({holder}),")), "{text}");
        assert!(outline.members(&holder).iter().any(|it| it.name == "new"), "{text}");
    }
}

#[test]
fn a_definitions_name_passes_to_no_other_type() {
    let definitions = json!({"UserGroup": object("members"), "User": object("login")});
    let before = [("t", json!({"a": to("UserGroup"), "b": to("User"), "c": to("User")}))];
    let now = [("t", json!({"a": to("User"), "b": object("zip"), "c": to("User")}))];
    let places = places(&after([&before, &now], &definitions));
    let held = ["a", "b", "c"].map(|key| &*places[&format!("arguments of `t.t`./{key}")]);
    assert_eq!(held, ["User", "TB", "User"]);
}

#[test]
fn what_two_definitions_inherit_is_one_type_in_any_order() {
    let base = json!({"type": "object", "properties": {"status": {"enum": ["on"]}}});
    let heir = |key| json!({"allOf": [to("Base"), object(key)]});
    let definitions = json!({"Base": base, "Cat": heir("purr"), "Dog": heir("bark")});
    let before = [("a", json!({"cat": to("Cat")})), ("b", json!({"dog": to("Dog")}))];
    let now = [&[("c", json!({"dog": to("Dog"), "cat": to("Cat")}))], &before[..]].concat();
    for tools in [&before[..], &now] {
        let text = after([&before, tools], &definitions);
        assert_eq!(text.matches("pub status: Option<CatStatus>").count(), 2, "{text}");
    }
}

#[test]
fn the_two_sides_of_a_merge_may_have_given_one_name() {
    let definitions = json!({"Foo": object("foo"), "Bar": object("bar")});
    let tools = |items: &[&str]| {
        let lists = items.iter().map(|it| json!({"type": "array", "items": to(it)}));
        let union = json!({"oneOf": Vec::from_iter(lists.chain([json!({"type": "string"})]))});
        [("t", json!({"type": "object", "properties": {"u": union}, "$defs": definitions}))]
    };
    let [ours, theirs] = ["Foo", "Bar"].map(|it| generate(&tools(&[it]), ""));
    let marked = format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> theirs\n");
    let text = generate(&tools(&["Foo", "Bar"]), &marked);
    assert!(text.contains("Array(Vec<Foo>)") && text.contains("Array2(Vec<Bar>)"), "{text}");
}

/// A tool whose `Team` has this `User` as its lead.
fn led_by(name: &'static str, user: &Value) -> (&'static str, Value) {
    let team = json!({"type": "object", "properties": {"lead": to("User")}});
    let definitions = json!({"Team": team, "User": user});
    (name, json!({"type": "object", "properties": {"team": to("Team")}, "$defs": definitions}))
}

fn team_of(tool: &str, text: &str) -> [String; 3] {
    let places = places(text);
    ["team", "team/lead", "team/lead/home"]
        .map(|it| places[&format!("arguments of `t.{tool}`./{it}")].clone())
}

fn user() -> Value {
    let fields = json!({"id": {"type": "string"}, "home": object("city")});
    json!({"type": "object", "properties": fields, "required": ["id"]})
}

#[test]
fn a_shared_type_takes_a_field_that_one_copy_gains_as_optional() {
    let mut grown = user();
    (grown["properties"]["age"], grown["required"]) =
        (json!({"type": "integer"}), json!(["id", "age"]));
    let shared = generate(&[led_by("a", &user()), led_by("b", &user())], "");
    let one = generate(&[led_by("a", &grown), led_by("b", &user())], &shared);
    assert_eq!(["a", "b"].map(|it| team_of(it, &one)), [["Team", "User", "UserHome"]; 2]);
    assert!(one.contains("pub id: String,") && one.contains("pub age: Option<i64>,"), "{one}");
    assert!(one.contains("Only some of the schemas"), "{one}");
    let both = generate(&[led_by("a", &grown), led_by("b", &grown)], &one);
    assert_eq!(both, generate(&[led_by("a", &grown), led_by("b", &grown)], ""));
}

#[test]
fn a_copy_that_changes_a_field_gets_its_own_type_and_keeps_it() {
    let shared = generate(&[led_by("a", &user()), led_by("b", &user())], "");
    for (pointer, value) in [("/properties/id/type", json!("integer")), ("/required", json!([]))] {
        let mut changed = user();
        *changed.pointer_mut(pointer).unwrap() = value;
        let split = generate(&[led_by("a", &changed), led_by("b", &user())], &shared);
        let equal = generate(&[led_by("b", &changed), led_by("a", &changed)], &split);
        for text in [split, equal] {
            assert_eq!(team_of("b", &text), ["Team", "User", "UserHome"]);
            assert_eq!(team_of("a", &text), ["ATeam", "AUser", "UserHome"]);
        }
    }
}

#[test]
fn a_union_with_common_fields_is_an_enum_whose_forms_have_them() {
    let definitions = json!({"Cat": object("purr"), "Dog": object("bark")});
    let bare = json!({"oneOf": [to("Cat"), {"required": ["fins"], "properties": {"fins": {}}}]});
    let mut common = bare.clone();
    (common["properties"], common["required"]) = (json!({"home": object("city")}), json!(["home"]));
    let [bare, common] = [bare, common].map(|it| [("t", json!({"cat": to("Cat"), "pet": it}))]);
    let at = |text: &str, way: &str| places(text)[&format!("arguments of `t.t`./{way}")].clone();
    let [fresh, grown] = [&[], &bare[..]].map(|before| after([before, &common], &definitions));
    assert_eq!(["cat", "pet/Cat"].map(|it| at(&fresh, it)), ["Cat", "TPetCat"]);
    assert_eq!(["cat", "pet/Cat"].map(|it| at(&grown, it)), ["Cat", "Cat"]);
    assert_eq!(at(&fresh, "pet/Cat/home is the member"), "home: TPetHome");
    assert_eq!(at(&grown, "pet/Cat/home is the member"), "home: Option < TPetHome >");
    assert_eq!(at(&grown, "pet/Fins/home is the member"), "home: TPetHome");
}

#[test]
fn alternatives_that_only_set_conditions_leave_a_struct_and_neither_kind_becomes_the_other() {
    let conditions = json!([{"required": ["a"]}, {"required": ["b"]}]);
    let plain = json!({"properties": {"a": object("x"), "b": object("y")}, "oneOf": conditions});
    let mut own = plain.clone();
    own["oneOf"][0]["properties"] = json!({"c": {"type": "string"}});
    let [plain, own] = [plain, own].map(|it| [("t", json!({"u": it}))]);
    for (generations, kind) in [
        ([&plain[..], &plain], "struct"),
        ([&own, &own], "enum"),
        ([&plain, &own], "struct"),
        ([&own, &plain], "enum"),
    ] {
        let text = after(generations, &json!({}));
        assert!(text.contains(&format!("pub {kind} TU {{")), "{text}");
    }
}

#[test]
fn a_recursive_definition_is_typed_when_it_is_first_met_through_an_heir() {
    let node = json!({"type": "object", "properties": {"next": to("Node")}});
    let tools = [("t", json!({"a": {"allOf": [to("Node"), object("extra")]}}))];
    let text = after([&[], &tools], &json!({"Node": node}));
    assert!(text.contains("pub next: Option<Box<Node>>,"), "{text}");
}

#[test]
fn a_field_that_two_parts_declare_has_what_both_say() {
    let holds = |field: Value| json!({"type": "object", "properties": {"m": field}});
    let list = |item| json!({"type": "array", "items": item});
    for [first, second] in [["j", "k"].map(object), ["j", "k"].map(object).map(list)] {
        let tools = [("t", json!({"a": {"allOf": [holds(first), holds(second)]}}))];
        let text = after([&[], &tools], &json!({}));
        let merged = Outline::of(&text).in_order().pop().map(|it| it.0.replace("Result", ""));
        let names = Outline::of(&text);
        let names = names.members(&merged.unwrap()).iter().map(|it| &it.name);
        assert_eq!(Vec::from_iter(names), ["j", "k"], "{text}");
    }
    let node = |name, key: &str| json!({"properties": {"next": to(name), key: {"type": "string"}}});
    let tools = [("t", json!({"a": {"allOf": [to("X"), to("Y")]}}))];
    let text = after([&[], &tools], &json!({"X": node("X", "x"), "Y": node("Y", "y")}));
    assert!(text.contains("pub next: Option<Box<TANext>>,"), "{text}");
}

#[test]
fn definitions_that_inherit_from_the_union_that_lists_them_are_its_variants() {
    let mut pet = object("name");
    pet["oneOf"] = json!([to("Cat"), to("Dog")]);
    let heir = |key| json!({"allOf": [to("Pet"), object(key)]});
    let definitions = json!({"Pet": pet, "Cat": heir("purr"), "Dog": heir("bark")});
    let places = places(&after([&[], &[("t", json!({"pet": to("Pet")}))]], &definitions));
    let at = |way| &*places[&format!("arguments of `t.t`./pet{way}")];
    let ways = ["", "/Cat", "/Dog", "/Dog/bark", "/Dog/name"];
    assert_eq!(ways.map(at), ["Pet", "Cat", "Dog", "String", "String"]);
}

#[test]
fn a_form_stays_as_strict_as_its_union_and_null_stays_allowed() {
    let mut union = object("id");
    (union["required"], union["oneOf"]) = (json!(["id"]), json!([to("Same"), to("Other")]));
    let conditions = json!([{"required": ["x"]}, {"type": "null"}]);
    let maybe = json!({"properties": {"x": {"type": "string"}}, "anyOf": conditions});
    let tools = [("t", json!({"u": union, "maybe": maybe}))];
    let text = after([&[], &tools], &json!({"Same": object("id"), "Other": object("b")}));
    assert_eq!(places(&text)["arguments of `t.t`./u/Same/id is the member"], "id: String");
    assert!(text.contains("pub maybe: Option<Option<TMaybe>>,"), "{text}");
}

#[test]
fn unions_with_fields_inside_each_other_give_few_types() {
    let level = |name: String, options: Value| {
        let mut level = object(&name);
        level["anyOf"] = options;
        (name, level)
    };
    let next = |depth| json!([to(&format!("A{depth}")), to(&format!("B{depth}"))]);
    let deep = (0..14).flat_map(|at| ["A", "B"].map(|it| level(format!("{it}{at}"), next(at + 1))));
    let ends = ["A14", "B14"].map(|it| (it.into(), object("end")));
    let round =
        [["C", "D"], ["D", "E"], ["E", "D"]].map(|[it, on]| level(it.into(), json!([to(on)])));
    let tools = [("t", json!({"deep": to("A0"), "round": to("C")}))];
    let text = after([&[], &tools], &deep.chain(ends).chain(round).collect());
    assert!(Outline::of(&text).in_order().len() < 30, "{text}");
}

#[test]
fn variants_that_differ_only_further_in_keep_their_names() {
    let form =
        |inner| json!({"type": "object", "properties": {"x": object(inner)}, "required": ["x"]});
    let mut grown = form("q");
    (grown["properties"]["y"], grown["required"]) = (json!({"type": "string"}), json!(["x", "y"]));
    let [before, now] =
        [form("q"), grown].map(|it| [("t", json!({"u": {"oneOf": [form("p"), it]}}))]);
    let outline = Outline::of(&after([&before, &now], &json!({})));
    assert_eq!(["TUXX", "TUXX2"].map(|name| &outline.members(name)[0].name), ["p", "q"]);
}

#[test]
fn variants_that_look_alike_keep_their_names_whichever_grows() {
    let form = |pattern| json!({"type": "object", "properties": {"k": {"type": "string", "pattern": pattern}}, "required": ["k"]});
    for grows in 0..2 {
        let mut forms = json!([form("^a"), form("^b")]);
        let before = [("t", json!({"u": {"anyOf": forms}}))];
        forms[grows]["properties"].as_object_mut().unwrap().shift_insert(
            0,
            "y".into(),
            object("z"),
        );
        forms[grows]["required"] = json!(["y", "k"]);
        let text = after([&before, &[("t", json!({"u": {"anyOf": forms}}))]], &json!({}));
        let [first, second] = ["K(TUK),", "K2(TUK2),"].map(|it| text.find(it).expect(&text));
        let held = Outline::of(&text).members(["TUK", "TUK2"][grows]).len();
        assert!(first < second && held == 2, "{text}");
    }
}

#[test]
fn definitions_are_the_same_by_what_they_say_in_any_order() {
    let tool = |name, fields, [x, y]: [&str; 2]| {
        let definitions = json!({"Pair": {"type": "object", "properties": fields}, "X": {"type": x}, "Y": {"type": y}});
        (name, json!({"type": "object", "properties": {"f": to("Pair")}, "$defs": definitions}))
    };
    let [forth, back] = [json!({"a": to("X"), "b": to("Y")}), json!({"b": to("Y"), "a": to("X")})];
    let tools = [
        tool("a", &forth, ["string", "integer"]),
        tool("b", &back, ["integer", "string"]),
        tool("c", &back, ["string", "integer"]),
    ];
    let places = places(&generate(&tools, ""));
    let held = ["a", "b", "c"].map(|tool| &*places[&format!("arguments of `t.{tool}`./f")]);
    assert_eq!(held, ["Pair", "BPair", "Pair"]);
}

#[test]
fn a_definition_keeps_its_name_when_the_way_to_it_changes() {
    let tool = |name, field, key| {
        (name, json!({"type": "object", "properties": {"f": field}, "$defs": {"N": object(key)}}))
    };
    let before = generate(&[tool("a", to("N"), "v"), tool("c", to("N"), "w")], "");
    let either = json!({"oneOf": [to("N"), {"type": "string"}]});
    let now = [tool("a", to("N"), "v"), tool("b", to("N"), "w"), tool("c", either, "w")];
    assert_eq!(places(&generate(&now, &before))["arguments of `t.b`./f"], "CN");
}

#[test]
fn copies_that_are_reached_in_a_new_way_are_settled_in_one_generation() {
    let tools = |key: &str| {
        ["a", "b"].map(|name| {
            let definitions = json!({"N": {"enum": ["on"], "pattern": format!("on|{name}")}});
            (name, json!({"type": "object", "properties": {key: to("N")}, "$defs": definitions}))
        })
    };
    let now = tools("new");
    let text = generate(&now, &generate(&tools("old"), ""));
    assert_eq!(generate(&now, &text), text);
}

#[test]
fn a_box_stays_where_it_is_and_a_new_circle_is_broken_at_the_new_field() {
    let holds = |fields| json!({"type": "object", "properties": fields});
    let mut definitions = json!({
        "Egg": holds(json!({"hen": to("Hen")})),
        "Hen": holds(json!({"egg": to("Egg"), "nest": to("Nest")})),
        "Nest": holds(json!({"hens": {"type": "array", "items": to("Hen")}})),
    });
    let mut text = String::new();
    let mut boxes = |starts: &[(&str, &str)], definitions: &Value| {
        let schema = |start| json!({"type": "object", "properties": {"it": to(start)}, "$defs": definitions});
        text =
            generate(&Vec::from_iter(starts.iter().map(|(name, it)| (*name, schema(it)))), &text);
        let mut lines =
            Vec::from_iter(text.lines().filter(|it| it.contains("Box<")).map(str::trim));
        lines.sort();
        lines.join(" ")
    };
    assert_eq!(boxes(&[("a", "Egg")], &definitions), "pub egg: Option<Box<Egg>>,");
    let more = [("c", "Nest"), ("b", "Hen"), ("a", "Egg")];
    assert_eq!(boxes(&more, &definitions), "pub egg: Option<Box<Egg>>,");
    definitions["Nest"]["properties"]["owner"] = to("Hen");
    assert_eq!(
        boxes(&more, &definitions),
        "pub egg: Option<Box<Egg>>, pub owner: Option<Box<Hen>>,"
    );
}

#[test]
fn copies_that_differ_only_in_their_notes_are_one_type() {
    let mut described = user();
    (described["description"], described["title"]) = (json!("A person."), json!("Person"));
    let text = generate(&[led_by("a", &described), led_by("b", &user())], "");
    assert_eq!(["a", "b"].map(|it| team_of(it, &text)), [["Team", "User", "UserHome"]; 2]);
    described["properties"]["id"]["default"] = json!("me");
    let text = generate(&[led_by("a", &described), led_by("b", &user())], "");
    assert_eq!(team_of("b", &text)[1], "BUser");
}

#[test]
fn definitions_that_look_alike_do_not_trade_names() {
    let mut definitions = json!({"User": object("id"), "Team": object("id")});
    let mut text = String::new();
    for (order, grows) in [
        (&["User"][..], false),
        (&["Team", "User"], false),
        (&["User", "Team"], false),
        (&["Team", "User"], true),
    ] {
        if grows {
            definitions["User"]["properties"]["name"] = json!({"type": "string"});
        }
        let forms = order.iter().map(|it| to(it)).chain([json!({"type": "string"})]);
        let fields = json!({"u": {"anyOf": Vec::from_iter(forms)}, "o": to("User")});
        text = generate(
            &[("t", json!({"type": "object", "properties": fields, "$defs": definitions}))],
            &text,
        );
        let outline = Outline::of(&text);
        for name in order {
            assert!(text.contains(&format!("    {name}({name}),")), "{text}");
            assert_eq!(Origin::telling(&outline.get(name).unwrap().origin), Some(*name));
        }
    }
}

#[test]
fn a_definition_that_its_library_moves_or_renames_keeps_its_type() {
    let tool = |name, fields: Value, definitions: Value| {
        (name, json!({"type": "object", "properties": fields, "$defs": definitions}))
    };
    let (mut wider, mut grown) = (user(), user());
    (wider["properties"]["age"], grown["properties"]["nick"]) = (object("years"), object("text"));
    let named = |name: &str| tool("a", json!({"u": to(name)}), json!({name: user()}));
    let beside = |new: &str, name: &str, it: &Value| {
        tool("a", json!({"new": to(new), "u": to(name)}), json!({new: wider, name: it}))
    };
    let inline = |it: &Value| tool("a", json!({"u": it}), json!({}));
    for (before, now) in [
        (inline(&user()), beside("__schema0", "__schema1", &user())),
        (named("__schema0"), beside("__schema0", "__schema1", &user())),
        (named("__schema0"), beside("__schema0", "__schema1", &grown)),
        (named("__schema0"), inline(&grown)),
        (named("User"), beside("crm__User", "shop__User", &grown)),
        (named("User"), beside("Other", "User-Input", &grown)),
    ] {
        let bystander = [("b", before.1.clone())];
        for rest in [&[], &bystander[..]] {
            let [before, now] = [&before, &now].map(|it| [std::slice::from_ref(it), rest].concat());
            let earlier = generate(&before, "");
            let text = generate(&now, &earlier);
            let kept = places(&text);
            assert!(places(&earlier).iter().all(|it| kept.get(it.0) == Some(it.1)), "{text}");
            assert_eq!(generate(&now, &text), text);
        }
    }
}

#[test]
fn a_result_that_becomes_recursive_keeps_its_types() {
    let plain = json!({"type": "object", "properties": {"role": {"enum": ["admin"]}}});
    let mut user = plain.clone();
    user["properties"]["manager"] = to("User");
    let now = [("t", json!({"$ref": "#/$defs/User", "$defs": {"User": user}}))];
    let text = generate(&now, &generate(&[("t", plain)], ""));
    let outline = Outline::of(&text);
    let roles = ["TArgs", "TResult"].map(|it| outline::words(&outline.members(it)[0].of)[1]);
    assert_eq!(roles, ["TRole", "TResultRole"], "{text}");
    assert_eq!(generate(&now, &text), text);
}

#[test]
fn a_new_alternative_changes_the_meaning_of_no_variant() {
    let versioned = |tag| json!({"properties": {"v": {"const": tag}}, "required": ["v"]});
    let list = |kind| json!({"type": "array", "items": {"type": kind}});
    for ([new, first, second], variants) in [
        ([0, 1, -1].map(versioned), ["V0(TUV0)", "V1(TUV1)", "VMinus1(TUVMinus1)"]),
        (
            ["boolean", "string", "integer"].map(list),
            ["Array3(Vec<bool>)", "Array(Vec<String>)", "Array2(Vec<i64>)"],
        ),
    ] {
        let [before, now] = [json!([first, second]), json!([new, first, second])]
            .map(|it| [("t", json!({"u": {"oneOf": it}}))]);
        let outline = Outline::of(&after([&before, &now], &json!({})));
        let found = outline.members("TU").iter().map(|it| format!("{}{}", it.name, it.of));
        assert_eq!(Vec::from_iter(found), variants.map(|it| format!("{it},")));
    }
    let [before, now] =
        [[1, -1], [-1, 1]].map(|it| [("t", json!({"u": {"oneOf": it.map(versioned)}}))]);
    let outline = Outline::of(&after([&before, &now], &json!({})));
    assert_eq!(["TUV1", "TUVMinus1"].map(|it| outline.members(it)[0].tags.concat()), ["1", "-1"]);
}

#[test]
fn a_map_that_gains_a_field_does_not_take_the_name_of_its_values() {
    let map = json!({"type": "object", "additionalProperties": object("x")});
    let mut grown = map.clone();
    grown["properties"] = json!({"total": {"type": "integer"}});
    let [before, now] = [map, grown].map(|it| [("t", json!({"m": it}))]);
    assert_eq!(places(&after([&before, &now], &json!({})))["arguments of `t.t`./m"], "TM");
}

/// As 0.2.0 writes it for a build script. Users commit it, so it must stay readable.
const NOTED: &str = r#"// Commit this file. It keeps the names of imported types from one build to the next.

/// The arguments of `t.t`.
pub struct TArgs {
    #[json(rename = "userId")]
    user_id:Option<Held>,
    pub next:Option<Box<TArgs>>,
}

/// An object in a tool's schema.
pub struct Held {
    pub id:Option<String>,
}
"#;

#[test]
fn noted_names_are_read() {
    let fields =
        json!({"user_id": {"type": "integer"}, "userId": object("id"), "next": {"$ref": "#"}});
    let text = generate(&[("t", json!({"type": "object", "properties": fields}))], NOTED);
    assert!(text.contains("pub user_id: Option<Held>"), "{text}");
    assert!(NOTED.lines().all(|line| abridged(&text).contains(line)), "{}", abridged(&text));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), cases: 12, ..Default::default() })]

    #[test]
    fn adding_a_field_or_a_tool_renames_nothing(edits in any::<[([Index; 4], [Index; 3], bool); 24]>()) {
        let (mut tools, mut text) = (Vec::<(&str, Value)>::new(), String::new());
        for ([tool, kind, form, start], way, is_required) in edits {
            let (name, other) = (*tool.get(&TOOLS), form.get(&DEFINITIONS));
            if let Some((_, schema)) = tools.iter_mut().find(|(it, _)| *it == name) {
                // Only a tool's own fields refer to definitions, so that there is no circle.
                let inside = DEFINITIONS.get(start.index(6));
                // Copies of a definition agree on the type of a field that they both gain.
                let field = |key: &str| match (inside, kind.index(5)) {
                    (Some(_), _) if key.ends_with("user") => json!({"enum": ["on"]}),
                    (Some(_), _) if key.ends_with('a') => json!({"oneOf": [object("x"), object("y")]}),
                    (Some(_), _) => object("x"),
                    (_, 0) => json!({"enum": ["on"]}),
                    (_, 1 | 2) => to(other),
                    (_, 3) => json!({"oneOf": [to(other), object("x")]}),
                    _ => object(KEYS[form.index(KEYS.len())]),
                };
                let at = inside.map_or(String::new(), |it| format!("/$defs/{it}"));
                add(schema.pointer_mut(&at).unwrap(), &way, &field, is_required);
            } else {
                let mut schema = json!({"type": "object", "properties": {"first": to(other)}});
                let definition = json!({"type": "object", "properties": {"b": object(KEYS[start.index(2)])}});
                schema["$defs"] = DEFINITIONS.iter().map(|it| (*it, definition.clone())).collect();
                tools.insert(0, (name, schema));
            }
            let next = generate(&tools, &text);
            let now = places(&next);
            for (place, name) in places(&text) {
                // A field becomes required once every copy requires it.
                let tightened = name.replacen("Option < ", "", 1).replacen(" >", "", 1);
                prop_assert!([name, tightened].contains(&now[&place]), "{} in\n{}\nafter\n{}", place, next, text);
            }
            prop_assert_eq!(&generate(&tools, &next), &next);
            text = next;
        }
    }
}
