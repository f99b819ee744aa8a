toolwright::toolset! {
    pub Records = "records" {
        /// Delete a record.
        #[idempotant]
        #[paged(cursr = "after")]
        #[example("{id: 1}")]
        #[labels("the tenant")]
        #[inject("tenant", tenant = "other")]
        #[ends_run]
        #[bookkeeping]
        tool delete() -> bool;
    }
}

toolwright::chain! { pub Tidy = "tidy" { step Records.delet; step Records.delete } }

fn main() {}
