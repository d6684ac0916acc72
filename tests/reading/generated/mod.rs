//! Seeded time queries of many shapes, briefly. `at_length.rs` runs more of them.

mod answers;
mod queries;
mod world;

#[test]
fn generated_queries_answer_alike_however_they_are_planned() {
    answers::compare(19, 8, 150);
}
