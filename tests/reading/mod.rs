//! Getting fields and times out of IDs.

mod decoding;
mod during;
