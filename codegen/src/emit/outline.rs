//! The names in a module's types. Those of the last generation are read from its text, so that a
//! newcomer never takes a name that is in use.

use std::collections::HashMap;

use proc_macro2::Literal;

/// Starts the last line of the doc comment of a type that has an origin.
const DEFINITION: &str = " From the definition `";

/// The last line of the doc comment of such a field.
pub const PARTIAL: &str = " Only some of the schemas that share this type have this field.";

/// The definition in the schema that a type stands for, or adds to.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub name: String,
    pub is_whole: bool,
}

impl Origin {
    pub fn line(&self) -> String {
        format!(
            "{DEFINITION}{}`{}.",
            self.name,
            if self.is_whole { "" } else { ", with additions" }
        )
    }

    fn of(line: &str) -> Option<Self> {
        let (name, rest) = first_word(line.strip_prefix(DEFINITION)?);
        Some(Self { name: name.into(), is_whole: rest == "`." })
    }

    /// Its name, unless that is only a number in order of use, as zod's `__schema0` is.
    pub fn telling(origin: &Option<Self>) -> Option<&str> {
        let is_number =
            |name: &str| name.strip_prefix("Schema").is_some_and(|it| it.parse::<u32>().is_ok());
        origin.as_ref().map(|it| &*it.name).filter(|name| !is_number(name))
    }

    /// Whether their names let one type stand for both. A definition's name never passes to another.
    pub fn allows(both: [&Option<Self>; 2]) -> bool {
        let [one, other] = both.map(|it| it.as_ref().map(|it| &it.name));
        one == other || !both.into_iter().flatten().any(|it| it.is_whole)
    }
}

#[derive(Default)]
pub struct Outline(HashMap<String, Shape>);

/// A struct, an enum or an alias.
#[derive(Default)]
pub struct Shape {
    /// How many came before it.
    pub position: usize,
    /// The last line of its doc comment.
    pub about: String,
    pub origin: Option<Origin>,
    pub members: Vec<Member>,
}

/// A field, a variant, or what an alias stands for.
#[derive(Default)]
pub struct Member {
    pub name: String,
    /// Its name in JSON, as a Rust literal. A union's variant has none.
    pub key: Option<String>,
    pub about: String,
    /// The only values that it may have, if they are numbers or booleans.
    pub tags: Vec<String>,
    pub of: String,
}

pub fn key(text: &str) -> Option<String> {
    Some(Literal::string(text).to_string())
}

/// A type's text, whatever its layout and whether or not it is boxed.
pub fn words(of: &str) -> Vec<&str> {
    let words = of.split(|letter| !unicode_ident::is_xid_continue(letter));
    words.filter(|word| !["", "Box"].contains(word)).collect()
}

impl Outline {
    /// It goes by lines and not by syntax, as the file may hold the marks of a merge conflict.
    pub fn of(text: &str) -> Self {
        let (mut outline, mut open, mut next) = (Self::default(), None, Member::default());
        for line in text.lines() {
            let (words, is_outer) = (line.trim_start(), !line.starts_with(' '));
            let mut starts = ["pub struct ", "pub enum ", "pub type "].into_iter();
            if let Some(about) = words.strip_prefix("///") {
                next.about = about.into();
                continue;
            }
            next.tags.extend(tags(words));
            if let Some((_, rest)) = words.split_once("rename = \"") {
                next.key = rest.rsplit_once('"').map(|(key, _)| format!("\"{key}\""));
            } else if let Some(rest) = starts.find_map(|start| line.strip_prefix(start)) {
                let (name, rest) = first_word(rest);
                let shape = outline.add(open.insert(name));
                shape.about = std::mem::take(&mut next).about;
                shape.origin = Origin::of(&shape.about);
                let aliased = rest.strip_prefix(" =").map(String::from);
                shape.members.extend(aliased.map(|of| Member { of, ..Member::default() }));
            } else if is_outer && (line.is_empty() || line == "}") {
                open = None;
            } else if let Some(name) = open.filter(|_| !is_outer) {
                outline.add(name).read_member(line, &mut next);
            }
        }
        outline
    }

    pub fn add(&mut self, name: &str) -> &mut Shape {
        let position = self.0.len();
        self.0.entry(name.into()).or_insert(Shape { position, ..Shape::default() })
    }

    pub fn get(&self, name: &str) -> Option<&Shape> {
        self.0.get(name)
    }

    pub fn members(&self, name: &str) -> &[Member] {
        self.get(name).map_or(&[], |shape| &shape.members)
    }

    /// Each type's name, by its doc comment.
    pub fn by_about(&self) -> HashMap<&str, &str> {
        self.in_order().into_iter().rev().map(|(name, shape)| (&*shape.about, name)).collect()
    }

    pub fn in_order(&self) -> Vec<(&str, &Shape)> {
        let mut all = Vec::from_iter(self.0.iter().map(|(name, shape)| (&**name, shape)));
        all.sort_by_key(|(_, shape)| shape.position);
        all
    }

    /// The one of these types that a member holds, as in `Option<Vec<User>>`.
    pub fn held_by(&self, member: &Member) -> Option<(&str, &Shape)> {
        let found = words(&member.of).into_iter().find_map(|word| self.0.get_key_value(word));
        found.map(|(name, shape)| (&**name, shape))
    }
}

impl Member {
    pub fn is_partial(&self) -> bool {
        self.about == PARTIAL
    }

    pub fn is_boxed(&self) -> bool {
        self.of.contains("Box<")
    }
}

impl Shape {
    pub fn is_alias(&self) -> bool {
        matches!(&self.members[..], [only] if only.name.is_empty())
    }

    pub fn is_union(&self) -> bool {
        !self.is_alias() && self.members.first().is_some_and(|it| it.key.is_none())
    }

    fn read_member(&mut self, line: &str, next: &mut Member) {
        let words = line.strip_prefix("    ").unwrap_or(line);
        let field = words.strip_prefix("pub ");
        let (name, of) = first_word(field.unwrap_or(words));
        match self.members.last_mut() {
            // A long type goes on over several lines.
            Some(last) if next.about.is_empty() && (name.is_empty() || last.name.is_empty()) => {
                last.of += line
            }
            _ if name.is_empty() => {}
            // It has the fields that the schema does not name.
            _ if name == "other" => {}
            _ => {
                let mut member = std::mem::take(next);
                member.key = member.key.or_else(|| field.and_then(|_| key(name)));
                self.members.push(Member { name: name.into(), of: of.into(), ..member });
            }
        }
    }
}

/// The values of `only = …` in a line of an attribute. They come after any key.
fn tags(line: &str) -> impl Iterator<Item = String> {
    let options = line.rsplit('"').next().unwrap_or_default().split([',', '(', ')']);
    options.filter_map(|it| Some(it.trim().strip_prefix("only = ")?.replace(' ', "")))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter| !unicode_ident::is_xid_continue(letter)).unwrap_or(text.len()))
}
