//! Finds the bounds that are made from a text which the query tests first, as in
//! `$1 = '' OR snowflake_time(id) > $1::timestamptz`. An index scan, or the pruning of partitions,
//! would work such a bound out before the test, and fail on the text that it is there to keep away.

use super::tree::{Root, Tree};
use pgrx::pg_sys::{self, NodeTag, Oid};

const TEXTS: [Oid; 5] =
    [pg_sys::TEXTOID, pg_sys::VARCHAROID, pg_sys::BPCHAROID, pg_sys::JSONOID, pg_sys::JSONBOID];
const TIMES: [Oid; 4] =
    [pg_sys::TIMESTAMPTZOID, pg_sys::TIMESTAMPOID, pg_sys::DATEOID, pg_sys::INTERVALOID];

pub fn is_guarded<'p>(root: Root<'p>, bound: Tree<'p>) -> bool {
    bound.nodes().filter(|&it| is_varying_text(it)).any(|text| {
        // Any use of it counts as a test, but for making a time.
        let conditions = root.parse().jointree().tree();
        conditions.nodes_through(|it| !makes_a_time(it)).any(|it| it == text)
    })
}

fn is_varying_text(node: Tree) -> bool {
    matches!(node.tag(), NodeTag::T_Param | NodeTag::T_Var) && TEXTS.contains(&node.type_())
}

fn makes_a_time(node: Tree) -> bool {
    matches!(
        node.tag(),
        NodeTag::T_CoerceViaIO | NodeTag::T_FuncExpr | NodeTag::T_OpExpr | NodeTag::T_CaseExpr
    ) && TIMES.contains(&node.type_())
}
