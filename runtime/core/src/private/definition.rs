//! From an agent's declaration to its definition and its registration.

use std::sync::Arc;

use super::{Compiled, Declaration, Declared, Kind, Node, Role, Selection, design};
use crate::{
    Agent, Confirmation, Exported, Planner, RegisterError, RuntimeBuilder, Service, Tools, Use,
    registry::Wanted,
};

pub fn definition<T: Declared>() -> Agent {
    let Declaration { kind: Kind::Agent(declared), links, .. } = T::declaration() else {
        return Agent::default();
    };
    let mut agent = Agent::new(declared.name);
    (agent.description, agent.instructions) =
        (declared.description.into(), declared.instructions.into());
    agent.discovery = declared.discovery;
    if let Some((answer, decoder)) = declared.answer {
        agent = agent.answer(toolwright_contract::schema::from_input_type((answer.schema)()));
        agent.answer.iter().for_each(|it| it.set_decoder(decoder));
    }
    (declared.limits)(&mut agent.limits);
    links.iter().zip(declared.parts).fold(agent, |agent, (link, (_, role))| {
        match (role, (link.declaration)()) {
            (Role::Use(selection), source) => {
                agent.uses(selected(source_of(link, source), selection))
            }
            (Role::Export, Declaration { kind: Kind::Toolset(it), .. }) => {
                agent.exports(it.unchecked())
            }
            (Role::Export, _) => agent,
        }
    })
}

fn source_of(node: &Node, source: Declaration) -> Use {
    match (source.kind, source.links.first().map(|it| (it.declaration)().kind)) {
        (Kind::Registry { name, .. }, _) => Use::registry(name, Wanted::All),
        (Kind::Remote { name, version, pin }, Some(Kind::Registry { name: registry, .. })) => {
            let wanted = match (version, pin) {
                (Some(version), _) => Wanted::Version(name.into(), version.into()),
                (_, Some(pin)) => Wanted::Pin(name.into(), pin.into()),
                _ => Wanted::Latest(name.into()),
            };
            Use::registry(registry, wanted)
        }
        (Kind::Toolset(toolset), _) => Use::toolset(toolset.name),
        _ => Use::toolset(node.key),
    }
}

fn selected(mut used: Use, selection: &Selection) -> Use {
    if !selection.only.is_empty() {
        used = used.only(selection.only.iter().copied());
    }
    (used.all_deferred, used.all_confirmed) = (selection.defers_all, selection.confirms_all);
    let used = used.defer(selection.deferred.iter().copied());
    selection
        .confirmed
        .iter()
        .fold(used, |used, it| used.confirm(it.name, Confirmation::new(it.prompt, it.denied)))
}

/// With no generator to have checked the design, it is checked here.
pub fn register<T: Declared>(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
    services: impl IntoIterator<Item = Option<Service>>,
) -> Result<(), RegisterError> {
    design::verify(Node::of::<T>(""))?;
    builder.register(definition::<T>(), planner, services.into_iter().flatten())
}

/// A declared or imported toolset.
pub trait HasContract: Declared {
    fn compiled() -> &'static Compiled;
}

/// What an agent is given for its `use` of `D`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the tools of `{D}`",
    label = "give a value of a `#[tools]` type, a `Service`, `toolwright::Exported` or a registry's own name"
)]
pub trait Provides<D> {
    fn provide(self) -> Result<Option<Service>, RegisterError>;
}

#[diagnostic::do_not_recommend]
impl<T: Tools> Provides<T> for T {
    fn provide(self) -> Result<Option<Service>, RegisterError> {
        self.into_service().map(Some)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Tools> Provides<T> for Arc<T> {
    fn provide(self) -> Result<Option<Service>, RegisterError> {
        self.shared_service().map(Some)
    }
}

#[diagnostic::do_not_recommend]
impl<D: HasContract> Provides<D> for Service {
    fn provide(self) -> Result<Option<Service>, RegisterError> {
        D::compiled().accept(self).map(Some)
    }
}

#[diagnostic::do_not_recommend]
impl<D: HasContract> Provides<D> for Exported {
    fn provide(self) -> Result<Option<Service>, RegisterError> {
        Ok(None)
    }
}
