//! `snowflake_widen_plan()`.

use super::*;
use crate::{INVALID, NOT_READY};
use harness::documented;

const COMMENTS: &str = "
    CREATE TABLE comments (id serial PRIMARY KEY, post_id int NOT NULL, commentable_id int DEFAULT 7, body text);
    CREATE INDEX ON comments (post_id, commentable_id);
    INSERT INTO comments (post_id, commentable_id) SELECT n, nullif(n % 5, 0) FROM generate_series(1, 500) n";

#[test]
fn several_columns_are_widened_in_one_backfill_and_keep_their_defaults() {
    let server = Server::new();
    // It needs no generator.
    server.reload("pg_snowflake.worker_id = ''");
    let mut db = server.connect();
    db.run(COMMENTS);
    db.run(ACCEPT);
    let (original, before) =
        (dump(&server, "postgres"), checksum(&mut db, "post_id, commentable_id", "comments"));
    let plan = "snowflake_widen_plan('comments', ARRAY['commentable_id', ' Post_ID', 'post_id'])";
    db.gives(
        &format!("SELECT string_agg(phase, ' ') FROM {plan}"),
        "prepare backfill index index swap",
    );
    run(&mut db, plan, BEFORE_SWAP);
    run(&mut db, &plan.replace("])", "], undo => true)"), "true");
    assert_eq!(dump(&server, "postgres"), original);

    let [recipe] = documented("docs/guides/converting-online.md", "Widen other columns", "sql");
    server.psql(&format!("{ACCEPT};\n{recipe}"));
    assert_eq!(checksum(&mut db, "post_id, commentable_id", "comments"), before);
    // The portable edition's node would show in the dump.
    server.reload("pg_snowflake.worker_id = 1");
    server.add_database("wide").run(&COMMENTS.replace("_id int", "_id bigint"));
    assert_same_schema(&server, "postgres", "wide");
    db.gives(&format!("SELECT * FROM {plan}"), "");
}

#[test]
fn what_cannot_be_widened_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(COMMENTS);
    let plan = |cols: &str| format!("SELECT * FROM snowflake_widen_plan('comments', '{cols}')");
    db.refuses(&plan("{}"), INVALID, &["at least one column"]);
    db.refuses(&plan("{post_id, NULL}"), INVALID, &["null"]);
    db.refuses(&plan("{post}"), "42703", &["does not exist"]);
    db.run("ALTER TABLE comments ADD tag_ids int[]");
    db.refuses(&plan("{tag_ids}"), NOT_READY, &["cannot widen", "has type integer[]"]);
    db.run("CREATE MATERIALIZED VIEW m AS SELECT post_id FROM comments");
    db.refuses(&plan("{post_id, body}"), NOT_READY, &["cannot widen", "has type text", "public.m"]);
}
