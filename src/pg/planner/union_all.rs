//! Rewrites conditions on a flattened UNION ALL, for each of its branches.
//!
//! Such a condition names the union's columns. PostgreSQL translates it for a branch just after our
//! hook has seen that branch, with no hook to follow. It then adds the branch's own security
//! conditions, which are listed by level. So we translate the condition ourselves, file it there at
//! the level that it had, and take it from the union.

use super::nodes::{entry, equal, items, list_of};
use super::support::Planning;
use super::{conditions, writes};
use pgrx::pg_sys::{self, AppendRelInfo, Index, List, RTEKind, RestrictInfo};

pub unsafe fn rewrite(planning: &Planning, branch: Index) {
    let root = planning.root;
    let rels = (*root).simple_rel_array;
    let rel = |number: Index| *rels.add(number as usize);
    let link = *(*root).append_rel_array.add(branch as usize);
    let union = &mut *rel((*link).parent_relid);
    if union.rtekind != RTEKind::RTE_SUBQUERY || writes::could_take_what_is_left_out(root) {
        return;
    }
    let (moved, kept): (Vec<_>, Vec<_>) =
        items::<RestrictInfo>(union.baserestrictinfo).iter().copied().partition(|&condition| {
            let in_branch = translated(planning, &[condition], link);
            !equal(in_branch, conditions::rewritten(planning, in_branch))
        });
    union.baserestrictinfo = list_of(kept);
    for &mut link in items::<AppendRelInfo>((*root).append_rel_list) {
        // Branches that came before this one have their conditions already.
        if (*link).parent_relid == union.relid
            && rel((*link).child_relid).is_null()
            && let Some(branch) = entry(planning.query, (*link).child_relid as usize)
        {
            for of_level in moved.chunk_by(|&a, &b| (*a).security_level == (*b).security_level) {
                let added = conditions::rewritten(planning, translated(planning, of_level, link));
                file(&mut branch.securityQuals, (*of_level[0]).security_level as usize, added);
                (*root).qual_security_level = (*root).qual_security_level.max(1);
            }
        }
    }
}

unsafe fn translated(
    planning: &Planning,
    conditions: &[*mut RestrictInfo],
    mut link: *mut AppendRelInfo,
) -> *mut List {
    let all = pg_sys::make_ands_explicit(list_of(conditions.iter().map(|&it| (*it).clause)));
    let all = pg_sys::adjust_appendrel_attrs(planning.root, all.cast(), 1, &mut link);
    pg_sys::make_ands_implicit(pg_sys::eval_const_expressions(planning.root, all).cast())
}

unsafe fn file(levels: &mut *mut List, level: usize, conditions: *mut List) {
    while items::<List>(*levels).len() <= level {
        *levels = pg_sys::lappend(*levels, std::ptr::null_mut());
    }
    let of_level = &mut items::<List>(*levels)[level];
    *of_level = pg_sys::list_concat(*of_level, conditions);
}
