//! The `browse` export.

use pleat_core::Pleat;
use pleat_core::ports::JobId;
use pleat_core::views::{Item, Share, Shelf};

use crate::hooks::each;
use crate::wit::exports::pleat::core::browse as wit;
use crate::{Component, with};

impl wit::Guest for Component {
    fn window(counted: Option<u32>) -> wit::Gauge {
        let gauge = with(|pleat| pleat.gauge(counted));
        wit::Gauge {
            heading: gauge.heading,
            portions: each(gauge.shares),
            next_fold: gauge.next_fold,
            plain: gauge.plain,
        }
    }

    fn items(shelf: wit::Shelf, start: u32, count: u32, counted: Option<u32>) -> wit::Listing {
        let range = start as usize..start.saturating_add(count) as usize;
        let listing = with(|pleat| pleat.items(shelf.into(), range, counted));
        wit::Listing {
            total: listing.total,
            items: each(listing.items),
            if_empty: listing.if_empty,
        }
    }

    fn savings(job: u32) {
        with(|pleat| pleat.savings(JobId(job)));
    }

    fn find(job: u32, query: String) {
        with(|pleat| pleat.find(JobId(job), query));
    }

    fn is_address(typed: String) -> bool {
        Pleat::is_address(&typed)
    }

    fn open(target: String) -> Result<wit::Page, String> {
        let page = with(|pleat| pleat.page(&target)).map_err(|error| error.to_string())?;
        Ok(wit::Page {
            title: page.title,
            text: page.text,
            line: page.line,
        })
    }
}

impl From<wit::Shelf> for Shelf {
    fn from(shelf: wit::Shelf) -> Self {
        match shelf {
            wit::Shelf::Context => Self::Context,
            wit::Shelf::Threads => Self::Threads,
            wit::Shelf::Folds => Self::Folds,
            wit::Shelf::Messages => Self::Messages,
            wit::Shelf::Pins => Self::Pins,
            wit::Shelf::Notes => Self::Notes,
            wit::Shelf::Hits => Self::Hits,
        }
    }
}

impl From<Share> for wit::Portion {
    fn from(Share { label, tokens }: Share) -> Self {
        Self { label, tokens }
    }
}

impl From<Item> for wit::Item {
    fn from(item: Item) -> Self {
        Self {
            target: item.target,
            label: item.label,
            text: item.text,
            detail: item.detail,
            size: item.size,
            time: item.time,
            stamp: item.stamp,
            pinned: item.pinned,
            fold: item.fold,
        }
    }
}
