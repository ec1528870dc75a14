//! The archive for any agent.
