//! docs/citus.md, on real clusters. `make test-citus` runs these.

mod cluster;
mod layouts;
mod nodes;
mod queries;
