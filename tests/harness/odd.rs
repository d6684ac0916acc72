//! The worst surroundings that any user can give our SQL.
//!
//! With SNOWFLAKE_ODD set, every server has a Turkish locale, and the tools are called under
//! [`ODD_SETTINGS`]. The tests' own SQL keeps the usual settings, so that they expect the same output.

use crate::Session;

const ODD_SETTINGS: &str = "
    SET standard_conforming_strings = off; SET escape_string_warning = off;
    SET backslash_quote = off; SET quote_all_identifiers = on; SET array_nulls = off; SET transform_null_equals = on;
    SET extra_float_digits = -15; SET bytea_output = escape; SET xmloption = document;
    SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET timezone_abbreviations = 'India';
    SET row_security = off; SET check_function_bodies = off; SET plpgsql.extra_errors = 'all';
    SET enable_partition_pruning = off; SET constraint_exclusion = on; SET plan_cache_mode = force_generic_plan";

pub(crate) fn is_wanted() -> bool {
    std::env::var_os("SNOWFLAKE_ODD").is_some()
}

/// A step commits, and so can't be given settings of its own as a function can.
pub(crate) fn is_step(sql: &str) -> bool {
    sql.starts_with("CALL snowflake_internal.") || sql.contains("INDEX CONCURRENTLY _snowflake_")
}

pub(crate) fn reset_statements(settings: &str) -> String {
    let name =
        |statement: &str| statement.split_whitespace().nth(1).map(|name| format!("RESET {name};"));
    settings.split(';').filter_map(name).collect()
}

impl Session {
    pub fn odd_settings(&mut self) -> &'static str {
        // From 19, the first line's are gone.
        if self.major_version() >= 19 {
            ODD_SETTINGS.split_once(";\n").unwrap().1
        } else {
            ODD_SETTINGS
        }
    }

    pub fn take_odd_settings(&mut self) {
        let settings = self.odd_settings();
        self.run(settings);
    }

    pub(crate) fn create_extension(&mut self) {
        self.install_edition();
        if is_wanted() {
            let tools = self.text(
                "SELECT oid::regprocedure FROM pg_proc WHERE proname ~ '^snowflake_(convert|widen|check|tail|horizon|.*_partitions)'",
            );
            assert!(tools.lines().count() >= 10, "{tools}");
            let settings = self.odd_settings().replace(';', "");
            for tool in tools.lines() {
                self.run(&format!("ALTER ROUTINE {tool} {settings}"));
            }
        }
    }
}
