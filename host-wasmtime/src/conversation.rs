//! The `conversation` interface, which wit/conversation.wit describes.
//!
//! An error is a [`Refusal`], which `downcast_ref` finds and which has changed nothing, or else a
//! trap. A trap ends all conversations of the instance: restore them in a new one.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker, ResourceAny};
use wasmtime::{Result, Store, bail};

use self::bindings::exports::pleat::core::conversation::GuestConversation;
pub use self::bindings::exports::pleat::core::conversation::{
    Block, Call, Image, Message, Options, Part, Prices, Reason, Refusal, Request, Response,
    Thinking, ThinkingRule, Tool, ToolResult,
};
use crate::Wasi;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "conversations",
        additional_derives: [PartialEq],
    });
}

impl Options {
    /// With auto-fold on.
    pub fn new(window: u32, thinking: ThinkingRule) -> Self {
        Self {
            window,
            thinking,
            reserve: None,
            prices: None,
            auto_fold: None,
            keep_tools: None,
        }
    }
}

/// One instance of the component.
#[derive(Clone)]
pub struct Conversations(Rc<Instance>);

struct Instance {
    store: RefCell<Store<Wasi>>,
    exports: bindings::Conversations,
}

impl Conversations {
    pub(crate) fn instantiate(component: &Component) -> Result<Self> {
        let mut linker = Linker::new(component.engine());
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        trap_own_imports(&mut linker, component)?;
        let mut store = Store::new(component.engine(), Wasi::default());
        let exports = bindings::Conversations::instantiate(&mut store, component, &linker)?;
        let store = RefCell::new(store);
        Ok(Self(Rc::new(Instance { store, exports })))
    }

    /// An empty conversation.
    pub fn start(&self, options: &Options) -> Result<Conversation> {
        let handle = self.call(|guest, store| guest.call_constructor(store, options))?;
        Ok(self.own(handle))
    }

    /// Continues from all that [`Conversation::take_records`] has given, or from any prefix of it.
    pub fn restore(&self, options: &Options, records: &[String]) -> Result<Conversation> {
        let handle = self.call(|guest, store| guest.call_restore(store, options, records))??;
        Ok(self.own(handle))
    }

    fn own(&self, handle: ResourceAny) -> Conversation {
        let instance = self.clone();
        Conversation { instance, handle }
    }

    fn call<T>(&self, call: impl FnOnce(GuestConversation, &mut Store<Wasi>) -> T) -> T {
        let guest = self.0.exports.pleat_core_conversation().conversation();
        call(guest, &mut self.0.store.borrow_mut())
    }
}

/// `define_unknown_imports_as_traps` would also hide WASI, whose version differs from the linker's.
fn trap_own_imports(linker: &mut Linker<Wasi>, component: &Component) -> Result<()> {
    let engine = component.engine();
    for (interface, import) in component.component_type().imports(engine) {
        if interface.starts_with("pleat:")
            && let ComponentItem::ComponentInstance(items) = import.ty
        {
            let mut stubs = linker.instance(interface)?;
            for (name, item) in items.exports(engine) {
                if let ComponentItem::ComponentFunc(_) = item.ty {
                    stubs.func_new(name, |_, _, _, _| bail!("a conversation called an import"))?;
                }
            }
        }
    }
    Ok(())
}

/// One conversation and its archive.
pub struct Conversation {
    instance: Conversations,
    handle: ResourceAny,
}

impl Conversation {
    /// After a response with calls, only their results may follow, in any order.
    pub fn push(&mut self, message: &Message) -> Result<()> {
        Ok(self.call(|guest, store, own| guest.call_push(store, own, message))??)
    }

    /// What to send now. This is when auto-fold acts.
    pub fn request(&mut self) -> Result<Request> {
        Ok(self.call(|guest, store, own| guest.call_request(store, own))??)
    }

    /// The calls of the last response that have no result yet.
    pub fn open_calls(&self) -> Result<Vec<Call>> {
        self.call(|guest, store, own| guest.call_open_calls(store, own))
    }

    /// Runs an open call to one of the request's tools, and pushes the result that it returns.
    pub fn run_tool(&mut self, call_id: &str) -> Result<ToolResult> {
        Ok(self.call(|guest, store, own| guest.call_run_tool(store, own, call_id))??)
    }

    /// Says that the agent's own system prompt or tools have changed, which voids bound thinking.
    pub fn prompt_changed(&mut self) -> Result<()> {
        Ok(self.call(|guest, store, own| guest.call_prompt_changed(store, own))??)
    }

    /// The records that are new since the last call, to append to those before.
    pub fn take_records(&mut self) -> Result<Vec<String>> {
        self.call(|guest, store, own| guest.call_take_records(store, own))
    }

    /// Lines for the user since the last call.
    pub fn take_notifications(&mut self) -> Result<Vec<String>> {
        self.call(|guest, store, own| guest.call_take_notifications(store, own))
    }

    fn call<T>(
        &self,
        call: impl FnOnce(GuestConversation, &mut Store<Wasi>, ResourceAny) -> T,
    ) -> T {
        self.instance
            .call(|guest, store| call(guest, store, self.handle))
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        if let Err(error) = self.call(|_, store, own| own.resource_drop(store)) {
            eprintln!("a conversation's memory stays until its instance ends: {error}");
        }
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Conversation").field(&self.handle).finish()
    }
}
