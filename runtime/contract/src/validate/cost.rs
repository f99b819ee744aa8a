//! The most work that matching a pattern can take. A regex engine cannot be interrupted, so this is
//! paid before it starts.

use fancy_regex::{Assertion, Expr};
use serde_json::Value;

/// The backtracking that a key of `patternProperties` gets.
pub(super) const KEY_BACKTRACKS: usize = 256;
/// A repetition with a higher bound costs as one with none.
const MANY: usize = 64;

/// What a pattern's cost depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// It has a lookaround or a backreference, so no linear engine can match it.
    pub backtracks: bool,
    /// Its size once every repetition is written out.
    pub size: usize,
    /// The work between two backtracks grows with this power of the text's length.
    degree: u32,
    repeats: usize,
    is_one_run: bool,
}

impl Shape {
    pub fn of(pattern: &str) -> Self {
        let translated = jsonschema_regex::to_rust_regex(pattern).unwrap_or(pattern.into());
        let Ok(tree) = Expr::parse_tree(&translated) else {
            return Self { size: pattern.len(), ..Self::default() };
        };
        let is_anchored = matches!(&tree.expr, Expr::Concat(parts)
            if matches!(parts.first(), Some(Expr::Assertion(Assertion::StartText))));
        let shape = Self::of_part(&tree.expr);
        // As in `^.{0,9999}$`, where only one copy is in play at a time.
        Self { is_one_run: is_anchored && shape.repeats <= 1, ..shape }
    }

    fn of_part(part: &Expr) -> Self {
        let inside = part.children_iter().map(Self::of_part).fold(Self::default(), |a, b| Self {
            backtracks: a.backtracks || b.backtracks,
            size: a.size.saturating_add(b.size),
            degree: a.degree.max(b.degree),
            repeats: a.repeats + b.repeats,
            is_one_run: false,
        });
        match part {
            Expr::Repeat { lo, hi, .. } => Self {
                size: inside.size.saturating_mul(if *hi == usize::MAX {
                    lo.saturating_add(1)
                } else {
                    *hi
                }),
                // A loop around a lookaround leaves a point to go back to at each turn.
                degree: inside.degree
                    + u32::from(*hi > MANY && (inside.degree > 0 || !inside.backtracks)),
                repeats: inside.repeats + 1,
                ..inside
            },
            Expr::LookAround(..) => {
                let degree = inside.degree.max((inside.repeats > 0).into());
                Self { backtracks: true, degree, ..inside }
            }
            Expr::Backref { .. } => Self { backtracks: true, size: 1, degree: 1, ..inside },
            // A Unicode class is as large as dozens of plain ones.
            Expr::Delegate { inner, .. } if inner.contains(r"\p") || inner.contains(r"\P") => {
                Self { size: 32, ..inside }
            }
            _ => Self { size: inside.size.max(1), ..inside },
        }
    }

    /// The steps to match `length` bytes with at most so many backtracks.
    pub fn cost(&self, length: usize, backtracks: usize) -> usize {
        let in_play = if self.is_one_run { 1 } else { 1 + self.size.min(length) / 32 };
        let steps = match (self.backtracks, self.degree) {
            (false, _) => length,
            (true, 0) => (backtracks + length).saturating_mul(self.size),
            (true, degree) => backtracks.saturating_mul((length + 8).saturating_pow(degree)),
        };
        steps.saturating_mul(in_play)
    }

    pub fn cost_of_key(&self, length: usize) -> usize {
        self.cost(length, KEY_BACKTRACKS)
    }

    /// About how many states it takes to hold it.
    fn states(&self) -> usize {
        if self.is_one_run { self.size.min(1024) } else { self.size }
    }
}

/// The patterns of a schema's `patternProperties`.
pub(super) fn key_patterns(root: &Value) -> Vec<Shape> {
    let mut shapes = Vec::new();
    each_object(root, &mut |at| {
        let keyed = at.get("patternProperties").and_then(Value::as_object);
        shapes.extend(keyed.into_iter().flatten().map(|(pattern, _)| Shape::of(pattern)));
    });
    shapes
}

/// The states that all of a schema's patterns take together.
pub(super) fn states(root: &Value) -> usize {
    let mut shapes = key_patterns(root);
    each_object(root, &mut |at| {
        shapes.extend(at.get("pattern").and_then(Value::as_str).map(Shape::of));
    });
    shapes.iter().map(Shape::states).fold(0, usize::saturating_add)
}

/// The most schemas that apply to one value without a reference between them. The validator can
/// step through them without a look at the value.
pub(super) fn breadth(root: &Value) -> usize {
    fn in_place(at: &Value) -> usize {
        let below = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]
            .iter()
            .filter_map(|key| at.get(key));
        1 + below
            .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
            .map(in_place)
            .sum::<usize>()
    }
    let mut most = 0;
    each_object(root, &mut |at| most = most.max(in_place(at)));
    most
}

/// A reference can make a schema of any of them.
fn each_object(value: &Value, visit: &mut impl FnMut(&Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| each_object(item, visit)),
        Value::Object(fields) => {
            visit(value);
            fields.values().for_each(|field| each_object(field, visit));
        }
        _ => {}
    }
}
