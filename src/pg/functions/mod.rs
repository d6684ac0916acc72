//! The C side of the functions that sql/ declares.

mod generating;
mod planning;
mod reading;
mod status;
