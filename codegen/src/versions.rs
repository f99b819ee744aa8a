//! `cargo xtask diff`: the design against the contract files of a git revision.

use std::{collections::BTreeSet, fmt::Write, path::Path, process::Command};

use toolwright::__private::design::Model;
use toolwright_contract::{
    diff::{self, Verdict},
    listing,
};

use crate::{Diagnostic, Error, names};

pub fn compare(
    model: &Model,
    design: &str,
    folder: &Path,
    revision: &str,
) -> Result<String, Error> {
    let failed = |cause: String| Error::Git { revision: revision.into(), cause };
    // The folder itself may not have been generated yet.
    let absolute = std::path::absolute(folder).map_err(|error| failed(error.to_string()))?;
    let start = absolute.ancestors().find(|above| above.is_dir()).unwrap_or(&absolute);
    let inside = Path::new(".").join(absolute.strip_prefix(start).unwrap_or(Path::new("")));
    let inside = format!("{}/", inside.display()).replace('\\', "/").replace("//", "/");
    let git = |arguments: &[&str]| {
        let output = Command::new("git").arg("-C").arg(start).args(arguments).output();
        let output = output.map_err(|error| failed(format!("git did not start: {error}")))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(failed(String::from_utf8_lossy(&output.stderr).trim().into())),
        }
    };
    let commit =
        git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
    let listed = git(&["ls-tree", "-z", "--name-only", commit.trim(), "--", &inside])?;
    let mut committed: BTreeSet<_> = listed
        .split('\0')
        .filter_map(|path| path.rsplit('/').next())
        .filter(|name| name.ends_with(".json"))
        .collect();
    let show = |file: &str| git(&["show", &format!("{}:{inside}{file}", commit.trim())]);

    let (mut text, mut refusals) = (String::new(), Vec::new());
    for (item, toolset) in model.toolsets() {
        let (new, file) = (toolset.spec.to_contract(), names::contract_file(toolset.spec.name()));
        if !committed.remove(file.as_str()) {
            writeln!(text, "toolset `{}` is new", new.name).map_err(Error::internal)?;
            continue;
        }
        let old =
            listing::read(&show(&file)?, &new.name).and_then(|all| listing::pick(&all, &new.name));
        let old = old.map_err(|error| failed(format!("{file}: {error}")))?;
        let report = diff::compare_listings(std::slice::from_ref(&old), &[new.clone().into()]);
        if report.verdict() != Verdict::Identical {
            writeln!(text, "{report}\n").map_err(Error::internal)?;
        }
        let refusal = match (&old.toolset.version, &new.version) {
            (Some(old), Some(new)) => report.check_versions(old, new).err().map(|e| e.to_string()),
            (Some(old), None) => {
                Some(format!("it had version {old} and now has none; give it a `version`"))
            }
            (None, None) if report.verdict().is_breaking() => Some(
                "it breaks its callers and has no version to say so; give it a `version`".into(),
            ),
            (None, _) => None,
        };
        let refuse =
            |why| Diagnostic::new(item.declaration.site, format!("toolset `{}`: {why}", new.name));
        refusals.extend(refusal.map(refuse));
    }
    for file in committed {
        if show(file)?.contains(&format!("from `{design}`")) {
            writeln!(
                text,
                "warning: the toolset of {file} is gone, which breaks whoever still calls it"
            )
            .map_err(Error::internal)?;
        }
    }
    match refusals.is_empty() {
        true => Ok(format!("{text}every version suits its change since {revision}")),
        false => Err(Error::Versions { differences: text, refusals }),
    }
}
