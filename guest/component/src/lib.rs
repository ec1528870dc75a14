//! The WASI component: the core behind the interfaces in `wit/`. It only converts.

// Natively nothing calls the exports; the wasm build is the one that finds dead code.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

mod browse;
mod conversation;
mod hooks;
mod imports;
mod project;
mod savings;
mod steering;
mod views;

use std::cell::RefCell;

use pleat_core::Pleat;

mod wit {
    wit_bindgen::generate!({ path: "../../wit", world: "pleat" });
}

struct Component;

#[cfg(target_arch = "wasm32")]
wit::export!(Component with_types_in wit);

thread_local! {
    static SESSION: RefCell<Option<Pleat>> = const { RefCell::new(None) };
}

fn with<T>(act: impl FnOnce(&Pleat) -> T) -> T {
    SESSION.with_borrow(|pleat| act(pleat.as_ref().expect("hooks.open comes first")))
}
