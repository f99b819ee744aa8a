// @generated as mod.rs by `cargo xtask gen` from `example_design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod assistant;

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod files;

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod orders;

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod returns;

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod specialist;

#[rustfmt::skip]
#[allow(unused, rustdoc::bare_urls)]
#[allow(clippy::too_many_arguments, clippy::enum_variant_names, clippy::wrong_self_convention)]
#[allow(clippy::module_inception, clippy::type_complexity, clippy::upper_case_acronyms)]
#[allow(clippy::match_single_binding, clippy::new_without_default, clippy::disallowed_names)]
pub mod support;

#[rustfmt::skip]
const _: () = assert!(
    <::example_design::Design as toolwright::__private::Declared>::HASH == 0xe985662d6bf9f391,
    "the design has changed since this code was generated; run `cargo xtask gen`"
);
