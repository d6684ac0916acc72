//! Conversion in databases of other encodings and locales.

use harness::Server;

/// `@` is a letter beyond ASCII. psql sends the bytes as they are.
const SCRIPT: &str = r#"
    CREATE EXTENSION pg_snowflake;
    CREATE TABLE "@@" ("cl@" serial PRIMARY KEY); CREATE TABLE "ITEMS" (id serial PRIMARY KEY); CREATE TABLE log (n int);
    CREATE FUNCTION newest() RETURNS integer LANGUAGE sql AS 'SELECT max("cl@") FROM "@@"';
    CREATE FUNCTION keep() RETURNS void LANGUAGE sql AS 'INSERT INTO log (n) SELECT ID FROM "ITEMS"';
    CREATE FUNCTION draw() RETURNS bigint LANGUAGE sql AS $$SELECT NEXTVAL('"ITEMS_id_seq"')$$;
    SETTINGS;
    SELECT object FROM snowflake_convert_check('"@@"', 'cl@');
    SELECT object FROM snowflake_convert_check('"ITEMS"', 'ID') ORDER BY 1;
    SELECT sql FROM snowflake_convert_plan('"@@"', 'cl@') ORDER BY step \gexec
    SELECT count(*) > 0 FROM snowflake_convert('"ITEMS"', 'id');
    INSERT INTO "@@" DEFAULT VALUES RETURNING "cl@" = snowflake_current();
    SELECT draw();
"#;

#[test]
fn it_finds_and_converts_alike_in_any_encoding_and_locale() {
    let server = Server::new();
    let odd = server.connect().odd_settings();
    for (name, options, letter) in [
        ("bytes", "LOCALE_PROVIDER libc ENCODING 'SQL_ASCII'", &b"\xe9"[..]),
        ("latin", "LOCALE_PROVIDER libc ENCODING 'LATIN1'", b"\xe9"),
        ("plain", "LOCALE_PROVIDER libc ENCODING 'UTF8'", "я".as_bytes()),
        ("turkish", "LOCALE_PROVIDER icu ICU_LOCALE 'tr'", "İ".as_bytes()),
    ] {
        server.connect().run(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}"));
        let script = SCRIPT.replace("SETTINGS", &format!("SET client_min_messages = error; {odd}"));
        server.write(
            "script.sql",
            script.split('@').map(str::as_bytes).collect::<Vec<_>>().join(letter),
        );
        assert_eq!(
            server.run("psql", &["-XAtq", "-vON_ERROR_STOP=1", "-fscript.sql", name]),
            "function public.newest()\nfunction public.draw()\nfunction public.keep()\nt\nt\n1",
            "{name}"
        );
    }
}
