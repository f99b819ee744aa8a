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
pub const TOOLSET_DESCRIPTION_BYTES: usize = 8 * 1024;
/// A tool's description, and a toolset's instructions.
pub const DESCRIPTION_BYTES: usize = 64 * 1024;
/// The patterns of a policy, all together.
pub const PATTERNS: usize = 10_000;
/// A token's groups, and the labels that it may set.
pub const GRANTS: usize = 256;
/// The least time that a developer gives the users of a version before it goes offline.
pub const NOTICE_MS: u64 = 60 * 60 * 1000;
pub const PROBE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(30);

/// How many of each a replica holds at once. All of them cost open files.
pub struct Room {
    pub connections: usize,
    pub calls: usize,
    pub streams: usize,
    pub probes: usize,
}

impl Room {
    pub fn new(open_files: Option<usize>) -> Self {
        #[cfg(unix)]
        let files = rlimit::Resource::NOFILE.get_soft().map_or(1024, |it| it.min(1 << 20) as usize);
        #[cfg(not(unix))]
        let files = 1 << 16;
        let files = open_files.unwrap_or(files).max(16);
        let (calls, probes) = ((files / 4).min(4096), (files / 16).min(256));
        Self { connections: files / 2, calls, streams: files / 8, probes }
    }
}
