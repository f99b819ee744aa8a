//! What a call carries: its context on the way in, and its output or error on the way back.
//! Messages and planners speak of these too, so they stand apart from the call's path.

pub mod context;
pub mod error;
pub mod output;
pub mod sorted;
