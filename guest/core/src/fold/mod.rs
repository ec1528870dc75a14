//! Decides what leaves the view: when the model asks (`manual`), and when it does not (`auto`).

pub mod auto;
pub mod files;
mod foldable;
pub mod manual;
mod note;
pub mod pin;
pub mod policy;
mod remains;
pub mod span;
pub mod unfold;

pub use foldable::{Foldable, ResponseMarks};
pub use note::{open_items, title};
