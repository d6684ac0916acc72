//! `cargo pgrx package` gives the extension that `make install` does.

use crate::definition::assert_equals_fresh;
use crate::files::{Files, Machine};
use crate::{USERS_OBJECTS, assert_users_objects_work};
use harness::Installation;
use std::path::{Path, PathBuf};

#[test]
fn its_package_installs_the_same_extension() {
    let package = std::env::var_os("SNOWFLAKE_PGRX_PACKAGE").expect("run this through make");
    let by_make = Files::of(&Installation::under_test());
    let packaged = |path: &Path| PathBuf::from(&package).join(path.strip_prefix("/").unwrap());
    let machine = Machine::of("0.3.0");
    machine.install(&Files {
        library: packaged(&by_make.library),
        scripts: packaged(&by_make.scripts),
    });
    let server = machine.server("");
    assert_equals_fresh(&server);
    server.connect().run(USERS_OBJECTS);
    assert_users_objects_work(&mut server.connect());
}
