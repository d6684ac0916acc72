//! Joins the SQL files for cargo-pgrx, from the list that the Makefile joins them by.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let sources = Path::new("sql");
    println!("cargo::rerun-if-changed={}", sources.display());
    let mut script = String::new();
    for name in fs::read_to_string(sources.join("order.txt"))?.lines() {
        script += &fs::read_to_string(sources.join(name))?;
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let path = output.join("install.sql");
    fs::write(&path, script)?;
    // The macro takes only a literal path.
    let call = format!(
        "#[allow(long_running_const_eval)]
         mod install_script {{ pgrx::extension_sql_file!({path:?}, bootstrap); }}"
    );
    fs::write(output.join("install_script.rs"), call)
}
