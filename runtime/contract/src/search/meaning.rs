//! How closeness in meaning joins the score by words.

use crate::{Tool, ToolId};

/// What a cosine of one is worth. Scaling the word scores, or fusing by rank, did clearly worse.
const WEIGHT: f32 = 25.0;
/// A tool that shares no word with the query must be this close, so that nonsense finds nothing.
const ALONE: f32 = 0.3;
/// Embedding models read no further.
const TEXT_BYTES: usize = 1024;

/// What is embedded of a tool.
pub fn text_of(id: &ToolId, tool: &Tool) -> String {
    let mut words = String::new();
    for letter in format!("{} {}", id.toolset(), id.name()).chars() {
        let is_hump = letter.is_uppercase() && words.ends_with(char::is_lowercase);
        words.extend(is_hump.then_some(' '));
        words.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    let text = format!("{words}: {} {}", tool.description.trim(), tool.keywords.join(" "));
    text[..text.floor_char_boundary(TEXT_BYTES)].trim_end().into()
}

/// The cosine of two vectors of length one.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    // Sums of their own let the compiler use vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub(super) fn add(scores: &mut [f32], cosines: &[f32]) {
    for (score, cosine) in scores.iter_mut().zip(cosines) {
        if *score > 0.0 || *cosine >= ALONE {
            *score += WEIGHT * cosine.max(0.0);
        }
    }
}
