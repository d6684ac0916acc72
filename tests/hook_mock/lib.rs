//! Takes the planner hooks that pg_snowflake takes, and writes a line to the server's log at each call.

use libc::c_void;
use std::ffi::CStr;
use std::sync::OnceLock;

type Node = *mut c_void;
type TableHook = Option<extern "C-unwind" fn(Node, u32, bool, Node)>;
type PathsHook = Option<extern "C-unwind" fn(Node, Node, u32, Node)>;

static NEXT: OnceLock<(TableHook, PathsHook)> = OnceLock::new();

/// Borrows the version record of a module that is already loaded, and so fits every server.
#[unsafe(export_name = "Pg_magic_func")]
extern "C" fn version() -> *const c_void {
    // SAFETY: the first such symbol is that module's, and all have this type.
    unsafe {
        let first = libc::dlsym(libc::RTLD_DEFAULT, c"Pg_magic_func".as_ptr());
        std::mem::transmute::<*mut c_void, extern "C" fn() -> *const c_void>(first)()
    }
}

#[unsafe(export_name = "_PG_init")]
extern "C" fn install() {
    // SAFETY: the server exports the variables, and a backend has one thread.
    NEXT.get_or_init(|| unsafe {
        let variable = |name: &CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (
            variable(c"get_relation_info_hook").cast::<TableHook>().replace(Some(on_table)),
            variable(c"set_rel_pathlist_hook").cast::<PathsHook>().replace(Some(on_paths)),
        )
    });
}

extern "C-unwind" fn on_table(root: Node, table: u32, inherits: bool, rel: Node) {
    eprintln!("another hook saw a table");
    if let Some((Some(next), _)) = NEXT.get() {
        next(root, table, inherits, rel);
    }
}

extern "C-unwind" fn on_paths(root: Node, rel: Node, number: u32, table: Node) {
    eprintln!("another hook saw its paths");
    if let Some((_, Some(next))) = NEXT.get() {
        next(root, rel, number, table);
    }
}
