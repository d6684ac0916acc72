//! The C side of the functions that sql/ declares.

mod generating;
mod reading;
mod status;
