//! The generated bindings.

wit_bindgen::generate!({ path: "../wit", world: "pleat", pub_export_macro: true, default_bindings_module: "crate::wit" });
