//! Session files as pi saves them.
