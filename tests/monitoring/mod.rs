//! What an operator can see.

mod status;
