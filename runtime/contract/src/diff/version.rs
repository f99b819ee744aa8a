//! Whether a version number is large enough for a change, by Cargo's rules.

use semver::Version;

use super::{Impact, Report};

/// Why a new version number will not do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VersionError {
    /// It, or the old one, is not semver.
    #[error("`{0}` is not a version; write one such as `1.2.3`")]
    Malformed(String),
    /// It promises more than the change keeps.
    #[error("version {new} is too small for {what} after {old}; use {smallest} or later")]
    #[non_exhaustive]
    TooSmall {
        /// The old version.
        old: String,
        /// The version that was refused.
        new: String,
        /// The kind of change, in words.
        what: &'static str,
        /// The smallest version that would do.
        smallest: String,
    },
}

impl Report {
    /// Whether `new_version` may be published after `old_version`. A harmless change under too
    /// small a version passes, with the error as a warning.
    #[doc(hidden)]
    pub fn gate(&self, old: &str, new: &str) -> Result<Option<VersionError>, VersionError> {
        match self.check_versions(old, new) {
            Err(small @ VersionError::TooSmall { .. }) if !self.verdict().is_breaking() => {
                Ok(Some(small))
            }
            checked => checked.map(|()| None),
        }
    }

    /// Checks that the step from one version to the next is large enough for these changes.
    ///
    /// A prerelease counts as the release that it leads to, and promises nothing to later ones.
    pub fn check_versions(&self, old_version: &str, new_version: &str) -> Result<(), VersionError> {
        let parse =
            |text: &str| Version::parse(text).map_err(|_| VersionError::Malformed(text.into()));
        let (old, new) = (parse(old_version)?, parse(new_version)?);
        let (major, minor, patch) = (old.major, old.minor, old.patch);
        let next = |part: u64| part.saturating_add(1);
        let is_breaking = self.verdict().is_breaking();
        let smallest = match self.impact().filter(|_| old.pre.is_empty()) {
            None => old.clone(),
            Some(_) if is_breaking && major > 0 => Version::new(next(major), 0, 0),
            Some(_) if is_breaking && minor > 0 => Version::new(0, next(minor), 0),
            Some(Impact::Addition) if major > 0 => Version::new(major, next(minor), 0),
            Some(_) => Version::new(major, minor, next(patch)),
        };
        let release = Version::new(new.major, new.minor, new.patch);
        if new.cmp_precedence(&old).is_ge() && release.cmp_precedence(&smallest).is_ge() {
            return Ok(());
        }
        let what = match self.impact() {
            None => "the same contract",
            Some(Impact::Wording) => "a change of wording",
            Some(Impact::Addition) => "a compatible change",
            Some(Impact::Undecided) => "a change that may break callers",
            Some(Impact::Breaking) => "a breaking change",
        };
        let (old, new, smallest) = (old.to_string(), new.to_string(), smallest.to_string());
        Err(VersionError::TooSmall { old, new, what, smallest })
    }
}
