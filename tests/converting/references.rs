//! References that have no foreign key.

use harness::Server;

#[test]
fn likely_references_are_named_and_no_other_columns() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        r#"CREATE TABLE topics (id serial PRIMARY KEY, parent_id int);
           CREATE TABLE categories (id serial PRIMARY KEY); CREATE TABLE statuses (id serial PRIMARY KEY);
           CREATE TABLE users (id serial PRIMARY KEY); CREATE TABLE topic_users (id serial PRIMARY KEY);
           CREATE TABLE blog_post (id serial PRIMARY KEY); CREATE TABLE orders (order_no serial PRIMARY KEY);
           CREATE TABLE notes (
               topic_id int, parent_topic_id smallint, "TopicID" int, topic_ids int[], category_id int, status_id int,
               user_id int, deleted_by_id int, post_id int, first_order_no int,
               wide_topic_id bigint, keyed_topic_id int REFERENCES topics, other_topic_id int REFERENCES statuses,
               subtopic_id int, topic_count int, parent_id int);
           CREATE SCHEMA tenant; CREATE TABLE tenant.topics (id serial); CREATE TABLE tenant.notes (topic_id int);
           CREATE TABLE log (user_id int) PARTITION BY LIST (user_id); CREATE TABLE rest PARTITION OF log DEFAULT"#,
    );
    for (key, columns) in [
        (
            "'topics', 'id'",
            r#"notes."TopicID" notes.parent_topic_id notes.topic_id notes.topic_ids topics.parent_id"#,
        ),
        ("'categories', 'id'", "notes.category_id"),
        ("'statuses', 'id'", "notes.status_id"),
        ("'users', 'id'", "log.user_id notes.deleted_by_id notes.user_id"),
        ("'topic_users', 'id'", ""),
        ("'blog_post', 'id'", "notes.post_id"),
        ("'orders', 'order_no'", "notes.first_order_no"),
    ] {
        db.gives(
            &format!(
                "SELECT string_agg(replace(object, 'public.', ''), ' ')
                 FROM snowflake_convert_check({key}) WHERE severity = 'warning'"
            ),
            columns,
        );
    }
    db.run("SELECT snowflake_convert_schema('public')");
    let notices = db.notices();
    assert_eq!(notices.matches("public.notes.user_id has no foreign key").count(), 1, "{notices}");
    assert!(notices.contains("notes.user_id has no foreign key and stays narrow, but by its name, it refers to public.users.id"));
}

#[test]
fn polymorphic_pairs_are_named_with_one_call_that_widens_them() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial PRIMARY KEY);
         CREATE TABLE notes (commentable_id int, commentable_type text, object_id int, content_type_id int,
                             wide_id bigint, wide_type text, lone_id int)",
    );
    let call = "snowflake_widen_plan('public.notes', '{commentable_id,object_id}')";
    db.gives(
        "SELECT object, substring(hint FROM 'snowflake_widen_plan.*[)]') FROM snowflake_convert_check('t', 'id')",
        &format!("public.notes.commentable_id|{call}\npublic.notes.object_id|{call}"),
    );
}
