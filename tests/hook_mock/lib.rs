//! Takes the planner hooks that pg_snowflake takes, and writes a line to the server's log at each call.
//! It also plays an extension that uses up the spare shared memory.

use libc::c_void;
use std::ffi::CStr;
use std::sync::OnceLock;

type Node = *mut c_void;
type TableHook = Option<extern "C-unwind" fn(Node, u32, bool, Node)>;
type ItemHook = Option<extern "C-unwind" fn(Node, Node, Node)>;
type PathsHook = Option<extern "C-unwind" fn(Node, Node, u32, Node)>;

static NEXT_ON_TABLE: OnceLock<TableHook> = OnceLock::new();
static NEXT_ON_ITEM: OnceLock<ItemHook> = OnceLock::new();
static NEXT_ON_PATHS: OnceLock<PathsHook> = OnceLock::new();

/// Borrows the version record of a module that is already loaded, and so fits every server.
#[unsafe(export_name = "Pg_magic_func")]
extern "C" fn version() -> *const c_void {
    // SAFETY: the first such symbol is that module's, and all have this type.
    unsafe {
        let first = libc::dlsym(libc::RTLD_DEFAULT, c"Pg_magic_func".as_ptr());
        std::mem::transmute::<*mut c_void, extern "C" fn() -> *const c_void>(first)()
    }
}

/// Null if the server has no such symbol.
fn exported(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}

#[unsafe(export_name = "_PG_init")]
extern "C" fn install() {
    take::<TableHook>(c"get_relation_info_hook", Some(on_table), &NEXT_ON_TABLE);
    // From 19, this one is there instead.
    take::<ItemHook>(c"build_simple_rel_hook", Some(on_item), &NEXT_ON_ITEM);
    take::<PathsHook>(c"set_rel_pathlist_hook", Some(on_paths), &NEXT_ON_PATHS);
}

fn take<Hook>(name: &CStr, ours: Hook, next: &OnceLock<Hook>) {
    // SAFETY: the variable has that type, and a backend has one thread.
    if let Some(variable) = unsafe { exported(name).cast::<Hook>().as_mut() } {
        next.get_or_init(|| std::mem::replace(variable, ours));
    }
}

extern "C-unwind" fn on_table(root: Node, table: u32, inherits: bool, rel: Node) {
    eprintln!("another hook saw a table");
    if let Some(Some(next)) = NEXT_ON_TABLE.get() {
        next(root, table, inherits, rel);
    }
}

extern "C-unwind" fn on_item(root: Node, rel: Node, entry: Node) {
    eprintln!("another hook saw an item");
    if let Some(Some(next)) = NEXT_ON_ITEM.get() {
        next(root, rel, entry);
    }
}

extern "C-unwind" fn on_paths(root: Node, rel: Node, number: u32, table: Node) {
    eprintln!("another hook saw its paths");
    if let Some(Some(next)) = NEXT_ON_PATHS.get() {
        next(root, rel, number, table);
    }
}

/// Says that the function below is one that SQL can call.
#[unsafe(no_mangle)]
extern "C" fn pg_finfo_use_up_shared_memory() -> &'static i32 {
    &1
}

#[unsafe(no_mangle)]
extern "C" fn use_up_shared_memory(_call: Node) -> usize {
    type Allocate = extern "C" fn(usize) -> Node;
    // SAFETY: that is its type.
    let allocate = unsafe { std::mem::transmute::<Node, Allocate>(exported(c"ShmemAllocNoError")) };
    while !allocate(128).is_null() {}
    0
}
