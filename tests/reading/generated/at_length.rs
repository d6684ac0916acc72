//! What `make test-planner` runs. SEED, QUERIES and LARGE_QUERIES change it.

mod answers;
mod buffers;
mod queries;
mod world;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name)
        .map_or(default, |it| it.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

#[test]
fn answers() {
    answers::compare(setting("SEED", 1) as u64, setting("QUERIES", 24_000).div_ceil(500), 500);
}

#[test]
fn buffers() {
    buffers::compare(setting("SEED", 1) as u64, setting("LARGE_QUERIES", 1000));
}
