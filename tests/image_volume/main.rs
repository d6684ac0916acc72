//! The files of an image volume, on a PostgreSQL that has none of ours. `make test-image-volume` runs it.

use harness::{Installation, Server, documented};
use std::process::Command;

/// Not yet started, with a volume of its own, and with the manual's settings.
fn mounting_the_volume() -> Server {
    let server = Server::initialized(Installation::under_test());
    let image = std::env::var("SNOWFLAKE_IMAGE").expect("run this through make");
    let volume = server.path("volume");
    assert!(Command::new("cp").args(["-R", &image, &volume]).status().unwrap().success());
    let [paths] = documented("docs/guides/installing.md", "Containers", "ini");
    server.configure(&paths.replace("/extensions/pg-snowflake", &volume));
    server
}

#[test]
fn the_server_alone_has_neither_extension() {
    let mut server = Server::initialized(Installation::under_test());
    server.start();
    let mut db = server.connect();
    db.holds("count(*) = 0 FROM pg_available_extensions WHERE name ~ 'snowflake'");
    db.refuses("LOAD 'pg_snowflake'", "58P01", &[]);
}

#[test]
fn it_leases_a_node_and_passes_through_pg_upgrade() {
    let mut registry = mounting_the_volume();
    registry.start();
    registry.connect().run(
        "CREATE EXTENSION pg_snowflake_registry;
         SELECT snowflake_registry.add_nodes('twitter', '[3,3]', '[0,31]');
         CREATE ROLE fleet LOGIN SUPERUSER",
    );
    let insert = "INSERT INTO orders DEFAULT VALUES RETURNING id";
    let mut old = mounting_the_volume().ready(&registry.lease_settings());
    let mut db = old.connect();
    db.run("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next())");
    let first = db.number(insert);
    old.stop("fast");

    let mut new = mounting_the_volume();
    new.configure(&format!("{}shared_preload_libraries = pg_snowflake", registry.lease_settings()));
    let bindir = Installation::under_test().0;
    let upgrade = ["-b", bindir.to_str().unwrap(), "-d", &old.path("data"), "-Ddata", "-N"];
    new.run("pg_upgrade", &[&upgrade[..], &["--check"]].concat());
    new.run("pg_upgrade", &upgrade);
    new.start();
    let mut db = new.connect();
    assert!(db.number(insert) > first);
    db.gives("SELECT datacenter_id FROM orders, snowflake_decode(id)", "3\n3");
}
