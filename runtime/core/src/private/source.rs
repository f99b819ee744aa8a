//! The checks that span two declarations. One macro cannot see another's input, so rustc runs
//! these, as constants.

use toolwright_contract::{names::hash, selection};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a toolset or a registry",
    label = "name something that `toolset!`, `#[tools]` or `registry!` declares",
    note = "to call another agent, `use` a toolset that it exports"
)]
pub trait Source {
    const INFO: SourceInfo;
}

pub struct SourceInfo {
    name: &'static str,
    /// Hashes of names, or 0 for none, since comparing text in a constant is slow.
    registry: u64,
    toolset: u64,
    /// In byte order. None if they are not known at compile time.
    tools: Option<&'static [&'static str]>,
}

/// Where a tool's name was written.
#[derive(Clone, Copy)]
pub enum Line {
    Only,
    Deferred,
    Confirm,
    Step,
}

impl SourceInfo {
    /// In the place of a `use` that a `#[cfg]` leaves out.
    pub const ABSENT: Self = Self::compiled("", None);

    pub const fn compiled(name: &'static str, tools: Option<&'static [&'static str]>) -> Self {
        Self { name, registry: 0, toolset: hash(name), tools }
    }

    pub const fn registry(name: &'static str) -> Self {
        Self { name, registry: hash(name), toolset: 0, tools: None }
    }

    pub const fn remote(registry: &Self, name: &'static str) -> Self {
        Self { name, registry: hash(registry.name), toolset: hash(name), tools: None }
    }

    pub const fn check_is_registry(&self) -> Option<Refusal> {
        let why = "` is a toolset; name something that `registry!` declares";
        Refusal::unless(self.toolset == 0, &["`", self.name, why])
    }

    pub const fn check_export(&self) -> Option<Refusal> {
        let why = "` is served through a registry, and its provider answers it; \
                   export a toolset that this design defines";
        Refusal::unless(self.registry == 0, &["`", self.name, why])
    }

    pub const fn check_only(&self) -> Option<Refusal> {
        let why = "` is served through a registry, and its provider decides which tools it has; \
                   remove `Only`, and narrow a run with a `Policy`";
        Refusal::unless(self.registry == 0, &["`", self.name, why])
    }

    /// `is_kept` says that no `Only` leaves the name out.
    pub const fn check_name(&self, line: Line, name: &str, is_kept: bool) -> Option<Refusal> {
        let Some(tools) = self.tools else {
            let remedy = match line {
                // `check_only` has spoken.
                Line::Only => return None,
                Line::Deferred => "write `Deferred()` to defer them all",
                Line::Confirm => "write `Confirm()` to confirm them all",
                Line::Step => "chain tools that this design defines or imports",
            };
            let why =
                "` is served through a registry, so its tools can change and cannot be named; ";
            return Refusal::unless(self.registry == 0, &["`", self.name, why, remedy]);
        };
        if selection::contains(tools, name) {
            return Refusal::unless(
                is_kept,
                &["`Only` leaves `", name, "` out; add it there, or remove it here"],
            );
        }
        let local = unqualified(name);
        let (lead, best, end) = match selection::nearest(tools, local) {
            _ if selection::contains(tools, local) => ("write its local name alone: `", local, "`"),
            Some(near) => ("did you mean `", near, "`?"),
            None => ("write a tool's local name exactly as it is declared", "", ""),
        };
        Refusal::unless(
            false,
            &["toolset `", self.name, "` has no tool `", name, "`; ", lead, best, end],
        )
    }
}

/// What follows the last `.` or `::`.
const fn unqualified(name: &str) -> &str {
    let mut start = name.len();
    while start > 0 && !matches!(name.as_bytes()[start - 1], b'.' | b':') {
        start -= 1;
    }
    name.split_at(start).1
}

/// Refuses the source at `position` if an earlier one already brings its tools.
pub const fn check_once(sources: &[SourceInfo], position: usize) -> Option<Refusal> {
    let this = &sources[position];
    let mut earlier = sources.split_at(position).0;
    while let [other, rest @ ..] = earlier {
        if this.toolset == other.toolset && (this.toolset != 0 || this.registry == other.registry) {
            let why = "`; name it once, and put all its selections in that one `use`";
            return Refusal::unless(false, &["this agent already has `", this.name, why]);
        }
        if this.registry == other.registry && (this.toolset == 0 || other.toolset == 0) {
            let (whole, one) = if this.toolset == 0 { (this, other) } else { (other, this) };
            let why = "`; use the registry or the toolset, not both";
            let parts = ["registry `", whole.name, "` already includes toolset `", one.name, why];
            return Refusal::unless(false, &parts);
        }
        earlier = rest;
    }
    None
}

/// A message put together at compile time.
pub struct Refusal {
    bytes: [u8; 1024],
    length: usize,
}

impl Refusal {
    const fn unless(is_fine: bool, mut parts: &[&str]) -> Option<Self> {
        if is_fine {
            return None;
        }
        let mut refusal = Self { bytes: [0; 1024], length: 0 };
        while let [part, rest @ ..] = parts {
            let part = if part.len() > 256 { "…" } else { *part };
            let free = refusal.bytes.split_at_mut(refusal.length).1;
            free.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
            refusal.length += part.len();
            parts = rest;
        }
        Some(refusal)
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "this selection is not valid",
        }
    }
}
