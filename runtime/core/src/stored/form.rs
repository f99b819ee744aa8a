//! The way between a live value and its stored form.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use toolwright_contract::{Confirmation, Json};

/// A value that is kept for later releases to read.
pub trait Stored: Sized {
    /// What is written.
    type Form: Serialize + DeserializeOwned;

    /// The form to write.
    fn store(&self) -> Self::Form;

    /// The value that was written. It was accepted then, and is not judged again.
    fn load(form: Self::Form) -> Self;
}

/// Gives a struct or an enum a stored form with these fields. A live field that is not listed is a
/// compile error, unless it is among the `unstored`, which start as their default.
#[doc(hidden)]
#[macro_export]
macro_rules! stored {
    ($(#[$meta:meta])* struct $live:ty {
        $($(#[$of:meta])* $field:ident: $kind:ty),* $(,)?
    } $(unstored { $($unstored:ident),* })?) => { const _: () = {
        use $crate::stored::Stored;

        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct Form { $($(#[$of])* $field: <$kind as Stored>::Form),* }

        impl Stored for $live {
            type Form = Form;

            fn store(&self) -> Form {
                Form { $($field: self.$field.store()),* }
            }

            fn load(form: Form) -> Self {
                Self { $($field: Stored::load(form.$field),)* $($($unstored: Default::default()),*)? }
            }
        }
    }; };
    ($(#[$meta:meta])* enum $live:ty { $(
        $variant:ident $(($only:ident: $inner:ty))? $({ $($(#[$of:meta])* $field:ident: $kind:ty),* $(,)? })?
    ),* $(,)? }) => { const _: () = {
        use $crate::stored::Stored;

        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        #[allow(private_interfaces, clippy::large_enum_variant)]
        pub enum Form {
            $($variant $((<$inner as Stored>::Form))? $({ $($(#[$of])* $field: <$kind as Stored>::Form),* })?),*
        }

        impl Stored for $live {
            type Form = Form;

            fn store(&self) -> Form {
                match self {$(
                    Self::$variant $(($only))? $({ $($field),* })?
                        => Form::$variant $(($only.store()))? $({ $($field: $field.store()),* })?
                ),*}
            }

            fn load(form: Form) -> Self {
                match form {$(
                    Form::$variant $(($only))? $({ $($field),* })?
                        => Self::$variant $((Stored::load($only)))? $({ $($field: Stored::load($field)),* })?
                ),*}
            }
        }
    }; };
}

/// Types whose spelling is fixed elsewhere. A `Confirmation` is spelled as in a contract file, and a
/// `Part` as in MCP.
macro_rules! as_they_are {
    ($($plain:ty),*) => {$(
        impl Stored for $plain {
            type Form = Self;

            fn store(&self) -> Self {
                self.clone()
            }

            fn load(form: Self) -> Self {
                form
            }
        }
    )*};
}

as_they_are!(
    bool,
    f64,
    u32,
    u64,
    usize,
    String,
    Duration,
    std::time::SystemTime,
    Json,
    serde_json::Value,
    Confirmation,
    crate::Part
);

macro_rules! as_their_content {
    ($($pointer:ident),*) => {$(
        impl<T: Stored> Stored for $pointer<T> {
            type Form = T::Form;

            fn store(&self) -> T::Form {
                (**self).store()
            }

            fn load(form: T::Form) -> Self {
                T::load(form).into()
            }
        }
    )*};
}

as_their_content!(Arc, Box);

impl<T: Stored> Stored for Option<T> {
    type Form = Option<T::Form>;

    fn store(&self) -> Self::Form {
        self.as_ref().map(T::store)
    }

    fn load(form: Self::Form) -> Self {
        form.map(T::load)
    }
}

impl<T: Stored, E: Stored> Stored for Result<T, E> {
    type Form = Result<T::Form, E::Form>;

    fn store(&self) -> Self::Form {
        self.as_ref().map(T::store).map_err(E::store)
    }

    fn load(form: Self::Form) -> Self {
        form.map(T::load).map_err(E::load)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    type Form = (A::Form, B::Form);

    fn store(&self) -> Self::Form {
        (self.0.store(), self.1.store())
    }

    fn load((a, b): Self::Form) -> Self {
        (A::load(a), B::load(b))
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Form = Vec<T::Form>;

    fn store(&self) -> Self::Form {
        self.iter().map(T::store).collect()
    }

    fn load(form: Self::Form) -> Self {
        form.into_iter().map(T::load).collect()
    }
}

impl<T: Stored + Ord> Stored for BTreeSet<T> {
    type Form = Vec<T::Form>;

    fn store(&self) -> Self::Form {
        self.iter().map(T::store).collect()
    }

    fn load(form: Self::Form) -> Self {
        form.into_iter().map(T::load).collect()
    }
}

impl<T: Stored> Stored for BTreeMap<String, T> {
    type Form = BTreeMap<String, T::Form>;

    fn store(&self) -> Self::Form {
        self.iter().map(|(key, value)| (key.clone(), value.store())).collect()
    }

    fn load(form: Self::Form) -> Self {
        form.into_iter().map(|(key, value)| (key, T::load(value))).collect()
    }
}

/// An error is kept as its message.
impl Stored for Arc<dyn std::error::Error + Send + Sync> {
    type Form = String;

    fn store(&self) -> String {
        self.to_string()
    }

    fn load(message: String) -> Self {
        crate::BoxError::from(message).into()
    }
}
