#[derive(serde::Deserialize)]
pub struct Plain;

pub struct Bare;

#[derive(serde::Deserialize)]
pub struct Old;

impl schemars08::JsonSchema for Old {
    fn schema_name() -> String {
        "Old".into()
    }

    fn json_schema(_: &mut schemars08::SchemaGenerator) -> schemars08::schema::Schema {
        true.into()
    }
}

toolwright::toolset! {
    pub Records = "records" {
        /// Its arguments have no schema.
        tool plain(Plain) -> bool;

        /// Its result has none.
        tool bare() -> Bare;

        /// Its arguments have one from schemars 0.8.
        tool old(Old) -> bool;
    }
}

fn main() {}
