//! Getting IDs, under every setting and clock.

mod batches;
mod clock_steps;
mod encodings;
mod everyday;
mod layouts;
mod sessions;
mod settings;
