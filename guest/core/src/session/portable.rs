//! Messages of any agent, as entries of the log.
