//! The limits that `docs/registry.md` states. Those on schemas are the contract crate's, and
//! that on results is the client's.

const MIB: usize = 1024 * 1024;

pub const PUBLISH_BYTES: usize = 16 * MIB;
/// Any other request's body.
pub const BODY_BYTES: usize = MIB;
/// Names and values together. They travel in one header.
pub const LABEL_BYTES: usize = 2048;
/// Fixed ones, and as many again with a lease.
pub const INSTANCES: usize = 64;
pub const LEASE_TERM_MS: std::ops::RangeInclusive<u64> = 100..=60 * 60 * 1000;
/// Distinct ones, in one registration.
pub const HEALTH_URLS: usize = 256;
/// A runner's headers, names and values together.
pub const HEADER_BYTES: usize = 16 * 1024;
pub const VERSION_BYTES: usize = 128;
pub const VOCABULARY_WORDS: usize = 10_000;
/// Required and preferred tags of one query.
pub const QUERY_TAGS: usize = 32;
pub const DEFAULT_PAGE: usize = 100;
pub const PAGE: usize = 1000;
/// On one replica.
pub const CALLS_IN_FLIGHT: usize = 4096;
/// Registrations being probed by one replica.
pub const PROBES_IN_FLIGHT: usize = 256;
