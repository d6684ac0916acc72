//! Time slices of a partitioned table.

mod creating;
