//! Rewrites conditions on a flattened UNION ALL, for each of its branches.
//!
//! Such a condition names the union's columns. PostgreSQL translates it for a branch just after our
//! hook has seen that branch, with no hook to follow. It then adds the branch's own security
//! conditions, which are listed by level. So we translate the condition ourselves, file it there at
//! the level that it had, and take it from the union.

use super::conditions::{Place, rewritten};
use super::flagged::Flagged;
use super::tree::{Ref, Root, Tree};
use super::writes;
use pgrx::pg_sys::{AppendRelInfo, Index, RTEKind, Var};

type Link<'p> = Ref<'p, AppendRelInfo>;

pub fn rewrite(query: &Flagged, branch: Index) -> Option<()> {
    let root = query.root;
    let union = root.rel(root.link(branch)?.parent_relid())?;
    if union.rtekind() != RTEKind::RTE_SUBQUERY {
        return None;
    }
    // Branches that came before this one have their conditions already.
    let mut to_come = Vec::new();
    for link in root.append_rel_list().into_iter().filter(|it| it.parent_relid() == union.relid()) {
        match root.rel(link.child_relid()).filter(|it| it.relid() != branch) {
            None => to_come.push(link),
            // The conditions were moved, if at all, when the union's first table was seen.
            Some(earlier) if earlier.rtekind() == RTEKind::RTE_RELATION => return None,
            Some(_) => {}
        }
    }
    let (moved, kept): (Vec<_>, Vec<_>) = union.baserestrictinfo().into_iter().partition(|it| {
        to_come.iter().any(|&link| changes_in(query, it.clause(), link))
            && !to_come.iter().any(|&link| names_a_constant(root, it.clause(), link))
    });
    if moved.is_empty() || writes::could_take_what_is_left_out(root) {
        return None;
    }
    union.set_baserestrictinfo(kept);
    for link in to_come {
        let branch = root.entry(link.child_relid()).expect("a branch is in the range table");
        let mut levels = branch.securityQuals();
        for of_level in moved.chunk_by(|a, b| a.security_level() == b.security_level()) {
            let level = of_level[0].security_level() as usize;
            let all = root.all_of(of_level.iter().map(|it| it.clause()).collect());
            let in_branch = root.simplified(root.in_child(link, all)).conjuncts();
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].extend(rewritten(query, in_branch, Place::Elsewhere));
        }
        root.set_qual_security_level(root.qual_security_level().max(levels.len() as Index));
        branch.set_securityQuals(levels);
    }
    Some(())
}

fn changes_in<'p>(query: &Flagged<'p>, condition: Tree<'p>, link: Link<'p>) -> bool {
    let in_branch = vec![query.root.in_child(link, condition)];
    rewritten(query, in_branch.clone(), Place::Elsewhere) != in_branch
}

/// PostgreSQL may then find that the condition rules the branch out, and spare it the others, which
/// could fail there. It does that only for the union's own conditions.
fn names_a_constant<'p>(root: Root<'p>, condition: Tree<'p>, link: Link<'p>) -> bool {
    condition.nodes().any(|it| it.cast::<Var>().is_some() && !root.in_child(link, it).has_columns())
}
