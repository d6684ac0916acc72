//! Gives cargo-pgrx the SQL, through the script that the Makefile uses.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, io};

const SQL_SCRIPT: &str = "scripts/build/sql.sh";

fn main() -> io::Result<()> {
    // Each of the two manifests has only some of these.
    println!(
        r#"cargo::rustc-check-cfg=cfg(feature, values("pg15", "pg16", "pg17", "pg18", "pg19"))"#
    );
    println!("cargo::rerun-if-changed=sql");
    println!("cargo::rerun-if-changed={SQL_SCRIPT}");

    let sql = Command::new(SQL_SCRIPT).arg("native").stderr(Stdio::inherit()).output()?;
    if !sql.status.success() {
        return Err(io::Error::other(format!("{SQL_SCRIPT} failed")));
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let path = output.join("install.sql");
    fs::write(&path, sql.stdout)?;
    // The macro takes only a literal path.
    let call = format!(
        "#[allow(long_running_const_eval)]
         mod install_script {{ pgrx::extension_sql_file!({path:?}, bootstrap); }}"
    );
    fs::write(output.join("install_script.rs"), call)
}
