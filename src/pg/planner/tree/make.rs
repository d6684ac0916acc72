//! Making expressions. Each is made of copies of its parts, so that no node is in two places.

use super::fields::Field;
use super::{Root, Tree};
use pgrx::IntoDatum;
use pgrx::pg_sys::{self, Datum, NodeTag, Oid};

/// A copy of `node` in the current memory context.
///
/// # Safety
/// `node` has its tag, and the nodes that it points to are live.
unsafe fn allocated<'p, T>(node: T) -> Tree<'p> {
    // SAFETY: the caller's promise.
    unsafe { Field::read(pg_sys::copyObjectImpl((&raw const node).cast())) }
}

fn expr(type_: NodeTag) -> pg_sys::Expr {
    pg_sys::Expr { type_ }
}

impl<'p> Root<'p> {
    pub fn constant<T: IntoDatum>(self, value: T) -> Tree<'p> {
        // SAFETY: the value is of that type.
        unsafe { self.constant_of_type(T::type_oid(), value.into_datum()) }
    }

    /// The last `date`, `timestamp` or `timestamptz`.
    pub fn infinity(self, type_: Oid) -> Tree<'p> {
        let value = match type_ {
            pg_sys::DATEOID => Some(i32::MAX.into()),
            pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => Some(i64::MAX.into()),
            _ => None,
        };
        // SAFETY: the value is of that type.
        unsafe { self.constant_of_type(type_, value) }
    }

    /// # Safety
    /// The value is of that type.
    unsafe fn constant_of_type(self, type_: Oid, value: Option<Datum>) -> Tree<'p> {
        // SAFETY: live, and the caller's promise.
        unsafe {
            let node = pg_sys::makeNullConst(type_, -1, pg_sys::get_typcollation(type_));
            if let Some(value) = value {
                ((*node).constvalue, (*node).constisnull) = (value, false);
            }
            Field::read(node)
        }
    }

    /// The function must take arguments of these types. The call has the default collation, which
    /// keeps postgres_fdw from sending it to a server that may not have the function.
    pub fn call(self, funcid: Oid, arguments: &[Tree<'p>]) -> Tree<'p> {
        // SAFETY: live.
        unsafe {
            allocated(pg_sys::FuncExpr {
                xpr: expr(NodeTag::T_FuncExpr),
                funcid,
                funcresulttype: pg_sys::get_func_rettype(funcid),
                inputcollid: pg_sys::DEFAULT_COLLATION_OID,
                args: arguments.to_vec().into_raw(),
                location: -1,
                ..Default::default()
            })
        }
    }

    /// The operator must compare values of these types.
    pub fn compare(self, left: Tree<'p>, opno: Oid, right: Tree<'p>) -> Tree<'p> {
        // SAFETY: live.
        unsafe {
            allocated(pg_sys::OpExpr {
                xpr: expr(NodeTag::T_OpExpr),
                opno,
                opfuncid: pg_sys::get_opcode(opno),
                opresulttype: pg_sys::BOOLOID,
                args: vec![left, right].into_raw(),
                location: -1,
                ..Default::default()
            })
        }
    }

    pub fn is_not_null(self, value: Tree<'p>) -> Tree<'p> {
        // SAFETY: live.
        unsafe {
            allocated(pg_sys::NullTest {
                xpr: expr(NodeTag::T_NullTest),
                arg: value.into_raw(),
                nulltesttype: pg_sys::NullTestType::IS_NOT_NULL,
                location: -1,
                ..Default::default()
            })
        }
    }

    /// `CASE WHEN condition THEN true END`.
    pub fn true_or_null(self, condition: Tree<'p>) -> Tree<'p> {
        // SAFETY: live.
        unsafe {
            let when = allocated(pg_sys::CaseWhen {
                xpr: expr(NodeTag::T_CaseWhen),
                expr: condition.into_raw(),
                result: self.constant(true).into_raw(),
                location: -1,
            });
            allocated(pg_sys::CaseExpr {
                xpr: expr(NodeTag::T_CaseExpr),
                casetype: pg_sys::BOOLOID,
                args: vec![when].into_raw(),
                defresult: self.constant(None::<bool>).into_raw(),
                location: -1,
                ..Default::default()
            })
        }
    }

    /// Takes the conditions themselves, as [`Self::any_of`] does.
    pub fn all_of(self, conditions: Vec<Tree<'p>>) -> Tree<'p> {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::make_ands_explicit(conditions.into_raw())) }
    }

    pub fn any_of(self, conditions: Vec<Tree<'p>>) -> Tree<'p> {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::make_orclause(conditions.into_raw())) }
    }
}
