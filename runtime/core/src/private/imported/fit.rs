//! Which of a union's forms a value fits best. It is judged before it is decoded, and each union
//! judges each part once, so nested unions do not multiply the work.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap},
    ops::Add,
};

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Number, Value};

/// A field that is missing says more against a form than one that the form does not name.
const MISSING: usize = 3;

/// What speaks against a type, level by level. Inner levels only decide between equals.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Misfit([usize; 4]);

impl Misfit {
    fn here(count: usize) -> Self {
        Self([count, 0, 0, 0])
    }

    fn inside(self) -> Self {
        let [first, second, third, rest] = self.0;
        Self([0, first, second, third + rest])
    }
}

impl Add for Misfit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

/// The best form of each union for each part of one value.
#[derive(Default)]
pub struct Judged(HashMap<(TypeId, *const Value), Option<(Misfit, usize)>>);

pub trait Fit {
    /// None if the value cannot be of this type.
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit>;
}

type Judge = fn(&Value, &mut Judged) -> Option<Misfit>;

macro_rules! plain {
    ($($kind:ty: $is:path),*) => {
        $(impl Fit for $kind {
            fn misfit(value: &Value, _: &mut Judged) -> Option<Misfit> {
                $is(value).then(Misfit::default)
            }
        })*
    };
}

plain!((): Value::is_null, bool: Value::is_boolean, String: Value::is_string);
plain!(i64: Value::is_i64, u64: Value::is_u64, Number: Value::is_number);

/// It loses a tie to any type that says more.
impl Fit for Value {
    fn misfit(_: &Value, _: &mut Judged) -> Option<Misfit> {
        Some(Misfit([0, 0, 0, 1]))
    }
}

impl<T: Fit> Fit for Box<T> {
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit> {
        T::misfit(value, judged)
    }
}

impl<T: Fit> Fit for Option<T> {
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit> {
        if value.is_null() { Some(Misfit::default()) } else { T::misfit(value, judged) }
    }
}

impl<T: Fit> Fit for Vec<T> {
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit> {
        list(value, judged, T::misfit)
    }
}

impl<T: Fit> Fit for BTreeMap<String, T> {
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit> {
        map(value, judged, T::misfit)
    }
}

impl Fit for Map<String, Value> {
    fn misfit(value: &Value, judged: &mut Judged) -> Option<Misfit> {
        map(value, judged, Value::misfit)
    }
}

fn list(value: &Value, judged: &mut Judged, item: Judge) -> Option<Misfit> {
    value.as_array()?.iter().try_fold(Misfit::default(), |sum, it| Some(sum + item(it, judged)?))
}

fn map(value: &Value, judged: &mut Judged, entry: Judge) -> Option<Misfit> {
    let mut entries = value.as_object()?.values();
    let unnamed = Misfit::here(entries.len());
    entries.try_fold(unnamed, |sum, it| Some(sum + entry(it, judged)?.inside()))
}

pub fn word(value: &Value, words: &[&str]) -> Option<Misfit> {
    words.contains(&value.as_str()?).then(Misfit::default)
}

#[derive(PartialEq)]
pub enum Presence {
    Required,
    /// The schema requires it, but the type can do without.
    Expected,
    Optional,
    /// Some of the type's schemas do not declare it, and so allow it any value.
    Partial,
}

/// A fixed value that no Rust type can show.
pub enum Tag {
    Flag(bool),
    Whole(i64),
}

pub struct Field {
    key: &'static str,
    presence: Presence,
    /// Whether null is read as nothing, though the schema does not allow it.
    drops_null: bool,
    /// Its only values, if it is a tag.
    only: &'static [Tag],
    judge: Judge,
}

pub const fn field(
    key: &'static str,
    presence: Presence,
    drops_null: bool,
    only: &'static [Tag],
    judge: Judge,
) -> Field {
    Field { key, presence, drops_null, only, judge }
}

pub fn object(
    value: &Value,
    judged: &mut Judged,
    fields: &[Field],
    is_open: bool,
) -> Option<Misfit> {
    let given = value.as_object()?;
    let (mut sum, mut unnamed) = (Misfit::default(), given.len());
    for Field { key, presence, drops_null, only, judge } in fields {
        let is_missing = match given.get(*key) {
            None if *presence == Presence::Required => return None,
            None => *presence == Presence::Expected,
            Some(value) => match (!differs(value, only)).then(|| judge(value, judged)).flatten() {
                None if *presence == Presence::Partial => false,
                misfit => {
                    (sum, unnamed) = (sum + misfit?.inside(), unnamed - 1);
                    value.is_null() && *drops_null && *presence != Presence::Partial
                }
            },
        };
        sum = sum + Misfit::here(if is_missing { MISSING } else { 0 });
    }
    (is_open || unnamed == 0).then(|| sum + Misfit::here(unnamed))
}

fn differs(value: &Value, only: &[Tag]) -> bool {
    let is = |tag: &Tag| match *tag {
        Tag::Flag(flag) => *value == flag,
        Tag::Whole(number) => *value == number,
    };
    !(only.is_empty() || value.is_null() || only.iter().any(is))
}

pub trait Union: Sized + 'static {
    const NAME: &str;
    const FORMS: &[Form<Self>];
}

pub struct Form<T> {
    /// Keys that the form requires, beyond those that its type knows to be required.
    pub expects: &'static [&'static str],
    pub judge: Judge,
    pub read: fn(&Value) -> serde_json::Result<T>,
}

/// The first of the forms that fit best, and its position.
pub fn best<T: Union>(value: &Value, judged: &mut Judged) -> Option<(Misfit, usize)> {
    let question = (TypeId::of::<T>(), std::ptr::from_ref(value));
    if let Some(answer) = judged.0.get(&question) {
        return *answer;
    }
    let mut answer: Option<(Misfit, usize)> = None;
    for (at, form) in T::FORMS.iter().enumerate() {
        let missing = form.expects.iter().filter(|key| value.get(key).is_none()).count();
        let misfit = (form.judge)(value, judged).map(|it| it + Misfit::here(MISSING * missing));
        answer = answer.into_iter().chain(misfit.map(|it| (it, at))).min();
    }
    judged.0.insert(question, answer);
    answer
}

pub fn union<'de, D: Deserializer<'de>, T: Union>(from: D) -> Result<T, D::Error> {
    let value = Value::deserialize(from)?;
    match best::<T>(&value, &mut Judged::default()) {
        Some((_, at)) => (T::FORMS[at].read)(&value).map_err(Error::custom),
        None => {
            Err(Error::custom(format_args!("the value has none of the forms of `{}`", T::NAME)))
        }
    }
}
