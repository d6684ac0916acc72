//! What an operator can see.

mod check;
mod status;
