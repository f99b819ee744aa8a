//! A whole design, and its checks. The generator runs them, and so does an agent's registration
//! where there is no generator.

mod check;
mod findings;
mod model;
pub mod parallel;
mod search;

pub use check::{Wired, chain};
pub use findings::{Diagnostic, Findings};
pub use model::{Item, Model, Part, Toolset};
pub use search::compiled_catalog;

use super::{Declaration, Kind, Node};
use crate::RegisterError;

/// All that these declarations name, checked.
pub fn checked(roots: &[Node], findings: &mut Findings) -> Model {
    let model = Model::collect(roots, findings);
    check::design(&model, findings);
    search::check(&model, findings);
    model
}

pub(super) fn verify(root: Node) -> Result<(), RegisterError> {
    let mut findings = Findings::default();
    checked(&[root], &mut findings);
    findings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    refusal(findings)
}

pub(super) fn verify_toolset(declaration: Declaration) -> Result<(), RegisterError> {
    let mut findings = Findings::default();
    if let Kind::Toolset(declared) = declaration.kind {
        findings = Toolset::judge(declared, declaration.site).1;
    }
    refusal(findings)
}

fn refusal(findings: Findings) -> Result<(), RegisterError> {
    let problems = |errors: Vec<Diagnostic>| errors.iter().map(ToString::to_string).collect();
    findings
        .into_warnings()
        .map(drop)
        .map_err(|errors| RegisterError::Design { problems: problems(errors) })
}
