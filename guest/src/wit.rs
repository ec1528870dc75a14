//! The generated bindings.

wit_bindgen::generate!({ path: "../wit", world: "pleat" });
