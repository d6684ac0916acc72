//! What the script does where there is a registry already, or something under its name.

use crate::{DENIED, NOT_READY};
use harness::Server;

#[test]
fn it_takes_over_nothing_that_is_not_its_own() {
    let server = Server::registry();
    let mut db = server.connect();
    let version =
        db.text("SELECT extversion FROM pg_extension WHERE extname = 'pg_snowflake_registry'");
    let directory = server.run("pg_config", &["--sharedir"]);
    let path = format!("{directory}/extension/pg_snowflake_registry--{version}.sql");
    let script = std::fs::read_to_string(path).unwrap();
    let create_extension = "CREATE EXTENSION pg_snowflake_registry";
    db.refuses(&script, NOT_READY, &["ALTER EXTENSION"]);

    db.run(
        "DROP EXTENSION pg_snowflake_registry;
         CREATE ROLE keeper LOGIN; GRANT CREATE ON DATABASE postgres TO keeper",
    );
    let mut keeper = server.connect_with("user=keeper");
    keeper.run("CREATE SCHEMA snowflake_registry");
    for install in [&script, create_extension] {
        db.refuses(install, "42P06", &["snowflake_registry"]);
    }

    keeper.run("DROP SCHEMA snowflake_registry");
    keeper.run(&script);
    keeper.refuses(create_extension, "42P06", &["snowflake_registry"]);
    db.refuses(&script, DENIED, &["owner, keeper"]);
    keeper.run(&script.replace(&version, "10.0.0"));
    keeper.refuses(&script, NOT_READY, &["already at 10.0.0"]);
}
