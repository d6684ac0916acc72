//! Several servers.

mod hand_set;
