//! docs/guides/citus.md, on real clusters. `make test-citus` runs these.

mod cluster;
mod converting;
mod layouts;
mod nodes;
mod queries;
