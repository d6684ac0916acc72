//! `cargo pgrx package` gives the extension that `make install` does.

use crate::definition::assert_equals_fresh;
use crate::files::{Files, Machine, releases};
use crate::{USERS_OBJECTS, assert_users_objects_work, update};
use harness::Installation;
use std::path::{Path, PathBuf};

#[test]
fn its_package_installs_and_upgrades_to_the_same_extension() {
    let package = std::env::var_os("SNOWFLAKE_PGRX_PACKAGE").expect("run this through make");
    let by_make = Files::of(&Installation::under_test());
    let packaged = |path: &Path| PathBuf::from(&package).join(path.strip_prefix("/").unwrap());
    let by_pgrx =
        Files { library: packaged(&by_make.library), scripts: packaged(&by_make.scripts) };
    let mut names = by_make.script_names();
    // cargo-pgrx knows one extension a crate, and make leaves the scripts of earlier installs.
    let earlier: Vec<_> = releases().iter().map(|it| format!("pg_snowflake--{it}.sql")).collect();
    names.retain(|name| !name.starts_with("pg_snowflake_registry") && !earlier.contains(name));
    assert_eq!(by_pgrx.script_names(), names);

    for machine in Machine::of_each_release() {
        let updated = machine.server("");
        machine.install(&by_pgrx);
        update(&updated);
        for server in [updated, machine.server("")] {
            assert_equals_fresh(&server);
            server.connect().run(USERS_OBJECTS);
            assert_users_objects_work(&mut server.connect());
        }
    }
}
