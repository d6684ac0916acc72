//! Gives cargo-pgrx the SQL, through the scripts that the Makefile uses.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Each of the two manifests has only some of these.
    println!(
        r#"cargo::rustc-check-cfg=cfg(feature, values("pg15", "pg16", "pg17", "pg18", "pg19"))"#
    );

    // Not sql/ itself, into which the upgrade script is written.
    for entry in fs::read_dir("sql")? {
        let path = entry?.path();
        if path.is_dir() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    println!("cargo::rerun-if-changed=scripts/sql-changes.awk");
    run("scripts/upgrade-script.sh", &[])?;

    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let path = output.join("install.sql");
    fs::write(&path, run("scripts/join-sql.sh", &["native"])?)?;
    // The macro takes only a literal path.
    let call = format!(
        "#[allow(long_running_const_eval)]
         mod install_script {{ pgrx::extension_sql_file!({path:?}, bootstrap); }}"
    );
    fs::write(output.join("install_script.rs"), call)
}

fn run(script: &str, arguments: &[&str]) -> io::Result<Vec<u8>> {
    println!("cargo::rerun-if-changed={script}");
    let output = Command::new(script).args(arguments).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{script} failed")));
    }
    Ok(output.stdout)
}
