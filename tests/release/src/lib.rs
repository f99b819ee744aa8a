//! The manual's Rust, compiled as doctests.

macro_rules! pages {
    ($($name:ident $path:literal),* $(,)?) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages![
    readme "README.md",
    assistants "docs/assistants.md",
    deployment "docs/deployment.md",
    dsl "docs/dsl.md",
    evolution "docs/evolution.md",
    layers "docs/layers.md",
    openapi "docs/openapi.md",
    providers "docs/providers.md",
    recipes "docs/recipes.md",
    runtime "docs/runtime.md",
    search "docs/search.md",
];
