//! Names from one generation to the next.

use std::collections::BTreeMap;

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use quote::ToTokens;
use serde_json::{Value, json};
use toolwright_contract::{Tool, ToolSpec};

use super::{
    super::{layout, record::abridged},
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
    let (mut structs, mut places, mut open) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    let quoted = |attributes: &[syn::Attribute], start: &str| {
        let all = String::from_iter(attributes.iter().map(|it| it.to_token_stream().to_string()));
        Some(all.split_once(start)?.1.split('"').next()?.to_owned())
    };
    for item in syn::parse_file(text).unwrap().items {
        let syn::Item::Struct(it) = item else { continue };
        open.extend(quoted(&it.attrs, "\" The ").map(|about| (about, it.ident.to_string())));
        assert!(structs.insert(it.ident.to_string(), it.fields).is_none(), "{text}");
    }
    while let Some((place, name)) = open.pop() {
        for field in structs.get(&name).into_iter().flatten() {
            let ident = field.ident.to_token_stream().to_string();
            let key = quoted(&field.attrs, "rename = \"").unwrap_or(ident.clone());
            let of = field.ty.to_token_stream().to_string().replace("Option <", "");
            open.push((format!("{place}/{key}"), of.trim_matches([' ', '>']).into()));
            places.insert(format!("{place}/{key} is the field"), ident);
        }
        places.insert(place, name);
    }
    places
}

fn object(key: &str) -> Value {
    json!({"type": "object", "properties": {key: {"type": "string"}}})
}

/// Puts a new field first, in one of the objects that are no definition.
fn add(schema: &mut Value, way: &[Index], field: Value) {
    let Some(fields) = schema["properties"].as_object_mut() else { return };
    let key = way[0].get(&KEYS);
    match fields.get_mut(*key) {
        None => drop(fields.shift_insert(0, key.to_string(), field)),
        Some(inner) if way.len() > 1 && inner["type"] == "object" => add(inner, &way[1..], field),
        Some(_) => {}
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

#[test]
fn a_definition_that_changes_in_one_tool_keeps_its_name_in_the_others() {
    let tool = |name, user: &Value| {
        let team = json!({"type": "object", "properties": {"lead": to("User")}});
        let definitions = json!({"Team": team, "User": user});
        (name, json!({"type": "object", "properties": {"team": to("Team")}, "$defs": definitions}))
    };
    let user = json!({"type": "object", "properties": {"home": object("city")}});
    let mut grown = user.clone();
    grown["properties"]["age"] = json!({"type": "integer"});
    let of = |tool: &str, text: &str| {
        let places = places(text);
        ["team", "team/lead", "team/lead/home"]
            .map(|it| places[&format!("arguments of `t.{tool}`./{it}")].clone())
    };
    let shared = generate(&[tool("a", &user), tool("b", &user)], "");
    let split = generate(&[tool("a", &grown), tool("b", &user)], &shared);
    assert_eq!(of("b", &split), ["Team", "User", "UserHome"]);
    assert_eq!(of("a", &split), ["ATeam", "AUser", "UserHome"]);
    let joined = generate(&[tool("b", &grown), tool("a", &grown)], &split);
    assert_eq!(of("a", &joined), of("a", &split));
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
    let form =
        |tag| json!({"type": "object", "properties": {"k": {"const": tag}}, "required": ["k"]});
    for grows in 0..2 {
        let mut forms = json!([form(true), form(false)]);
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
    fn adding_a_field_or_a_tool_renames_nothing(edits in any::<[([Index; 3], [Index; 3]); 16]>()) {
        let (mut tools, mut text) = (Vec::new(), String::new());
        for ([tool, kind, form], way) in edits {
            let name = *tool.get(&TOOLS);
            if let Some((_, schema)) = tools.iter_mut().find(|(it, _)| *it == name) {
                let field = match kind.index(4) {
                    0 => json!({"enum": ["on"]}),
                    1 => json!({"$ref": format!("#/$defs/{}", form.get(&DEFINITIONS))}),
                    _ => object(KEYS[form.index(KEYS.len())]),
                };
                add(schema, &way, field);
            } else {
                let mut schema = object("first");
                let definition = json!({"type": "object", "properties": {"b": object(KEYS[form.index(2)])}});
                schema["$defs"] = DEFINITIONS.iter().map(|it| (*it, definition.clone())).collect();
                tools.insert(0, (name, schema));
            }
            let next = generate(&tools, &text);
            let now = places(&next);
            for (place, name) in places(&text) {
                prop_assert_eq!(now.get(&place), Some(&name), "{} in\n{}", place, next);
            }
            prop_assert_eq!(&generate(&tools, &next), &next);
            text = next;
        }
    }
}
