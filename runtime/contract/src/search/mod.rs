//! Ranks tools for a query. The generator, the runtime and the command line share this ranking.

mod index;
mod lexicon;
mod likeness;
pub mod meaning;
mod needs;
mod terms;
#[cfg(test)]
mod tests;
mod tokens;
mod vocabulary;

pub use index::{Hit, Index, best};
pub use likeness::likeness;
pub use needs::{MAX_QUERY_BYTES, needs};
pub use terms::Terms;
