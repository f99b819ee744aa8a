//! How values are spelled in checkpoints, saved messages and workflow histories. Live types know
//! nothing of it, so they can change while what users have stored stays readable.

mod conversation;
mod form;
mod runs;

pub use form::Stored;
