//! Gives cargo-pgrx the handwritten SQL, in the order in which the Makefile joins it.

use pgrx::extension_sql_file;

extension_sql_file!("../../sql/1_generate.sql", name = "generate", bootstrap);
extension_sql_file!("../../sql/2_read.sql", name = "read");
extension_sql_file!("../../sql/3_partitions.sql", name = "partitions", requires = ["read"]);
extension_sql_file!("../../sql/4_convert_scope.sql", name = "scope", requires = ["read"]);
extension_sql_file!("../../sql/5_convert_blockers.sql", name = "blockers", requires = ["scope"]);
extension_sql_file!("../../sql/6_convert.sql", name = "convert", requires = ["blockers"]);
