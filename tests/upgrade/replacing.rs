//! The files are replaced under a running server, whose databases still have a release's SQL.

use crate::files::{Files, Machine, releases};
use crate::{INSERT_ORDER, NEXT, USERS_OBJECTS, holds_replaced_library, loaded, update, update_in};
use harness::{HOUR_MS, Installation, Load, Server, Session, Synced, documented, eventually};
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

/// Each call must be above all that had returned when it began, and no ID may repeat.
fn assert_one_generator(server: &Server, sessions: &mut [Session]) {
    let issued = || server.connect().number("SELECT ids_issued FROM snowflake_status");
    let (issued_before, greatest_returned) = (issued(), AtomicI64::new(0));
    let take_ids = |session: &mut Session| {
        let mut all = Vec::new();
        for source in ["snowflake_next()", "snowflake_next_batch(3000)"].repeat(20) {
            let before_call = greatest_returned.load(SeqCst);
            let sql = format!(
                "SELECT array_agg(id) FROM (SELECT {source} FROM generate_series(1, 2)) _ (id)"
            );
            let ids: Vec<i64> = session.client.query_one(&sql, &[]).unwrap().get(0);
            assert!(ids[0] > before_call && ids.is_sorted());
            greatest_returned.fetch_max(ids[ids.len() - 1], SeqCst);
            all.extend(ids);
        }
        all
    };
    let mut ids: Vec<_> = std::thread::scope(|scope| {
        let clients: Vec<_> = sessions.iter_mut().map(|it| scope.spawn(|| take_ids(it))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), sessions.len() * 20 * 6002);
    assert_eq!(issued() - issued_before, ids.len() as i64);
}

#[test]
fn old_and_new_sessions_share_one_generator_whichever_sets_it_up() {
    for old_goes_first in [true, false] {
        for machine in Machine::of_each_release() {
            let server = machine.server("");
            let [old, other_old] = [(); 2].map(|()| loaded(&server));
            machine.install_new_version();
            let mut sessions = [old, loaded(&server), other_old, loaded(&server)];
            assert_eq!(sessions.each_mut().map(holds_replaced_library), [true, false, true, false]);
            sessions[usize::from(!old_goes_first)].next_id();
            assert_one_generator(&server, &mut sessions);

            // Each library renews the marks in turn, and the other goes on from them with the clock back.
            let mut last = 0;
            for turn in 1..=2 {
                for (session, hours) in [(turn, turn), (turn + 1, turn - 1)] {
                    server.set_clock(hours as i64 * HOUR_MS);
                    let id = sessions[session].next_id();
                    assert!(id > last);
                    last = id;
                }
            }
        }
    }
}

#[test]
fn old_and_new_sessions_take_turns_at_the_servers_mark() {
    for machine in Machine::of_each_release() {
        let server = Server::initialized(machine.installation.clone());
        server.set_clock(0);
        server.mock_disk();
        let server = server.ready("");
        let old = loaded(&server);
        machine.install_new_version();
        let mut sessions = [old, loaded(&server)];
        let mut observer = server.connect();
        for hours in 1..=2 {
            sessions.reverse();
            let [writer, waiter] = &mut sessions;
            let (syncs, waiter_pid) = (server.syncs(Synced::File), waiter.pid());
            server.set_clock(hours * HOUR_MS);
            server.hang_syncs(Synced::File);
            let (syncs_begun, ids) = std::thread::scope(|scope| {
                let first = scope.spawn(|| writer.next_id());
                eventually("the sync", || server.syncs(Synced::File) > syncs);
                let second = scope.spawn(|| waiter.next_id());
                let is_waiting = format!(
                    "SELECT FROM pg_stat_activity
                 WHERE pid = {waiter_pid} AND state = 'active' AND wait_event IS NOT NULL"
                );
                eventually("the other session to wait", || {
                    observer.text(&format!("SELECT EXISTS ({is_waiting})")) == "t"
                        || server.syncs(Synced::File) > syncs + 1
                        || second.is_finished()
                });
                let syncs_begun = (server.syncs(Synced::File) - syncs, second.is_finished());
                server.release_syncs(Synced::File);
                (syncs_begun, [first, second].map(|call| call.join().unwrap()))
            });
            assert_eq!(syncs_begun, (1, false));
            assert_ne!(ids[0], ids[1]);
        }
    }
}

#[test]
fn a_busy_server_notices_nothing() {
    for settings in ["", "shared_preload_libraries = pg_snowflake"] {
        for machine in Machine::of_each_release() {
            let server = machine.server(settings);
            server.connect().run(USERS_OBJECTS);
            let old = Load::start(&server, INSERT_ORDER);
            std::thread::scope(|scope| {
                let installing = scope.spawn(|| machine.install_new_version());
                while !installing.is_finished() {
                    server.connect().run(INSERT_ORDER);
                }
            });
            let new = Load::start(&server, INSERT_ORDER);
            server.set_clock(HOUR_MS);
            for load in [old, new] {
                load.wait_for_progress();
                load.stop();
            }
        }
    }
}

#[test]
fn make_install_never_leaves_the_library_missing_or_half_written() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        let old = Load::start(&server, NEXT);
        let [installed, new] =
            [&machine.installation, &Installation::under_test()].map(|it| Files::of(it).library);
        let size = |path: &std::path::Path| path.metadata().map(|file| file.len()).ok();
        let whole_sizes = [size(&installed), size(&new)];
        let build = tempfile::tempdir().unwrap();
        let library = build.path().join("pg_snowflake.so");
        std::fs::copy(&new, &library).unwrap();

        let mut make = Command::new("make");
        make.args([
            "--silent",
            "install",
            "DESTDIR=",
            "-C",
            concat!(env!("CARGO_MANIFEST_DIR"), "/.."),
        ]);
        make.arg(format!("PG_CONFIG={}/pg_config", machine.installation.0.display()));
        make.arg(format!("BUILD={}", build.path().display())).arg("--old-file").arg(library);
        std::thread::scope(|scope| {
            let installing = scope.spawn(|| assert!(make.status().unwrap().success()));
            while !installing.is_finished() {
                let seen = size(&installed);
                assert!(whole_sizes.contains(&seen), "a session could have loaded {seen:?} bytes");
            }
        });
        old.wait_for_progress();
        let last = old.stop();
        update(&server);
        assert!(server.connect().next_id() > last);
    }
}

#[test]
fn every_released_function_gives_what_it_gave() {
    for machine in Machine::of_each_release() {
        let server = machine.server("track_functions = all");
        let [mut on_new_library, _] = ["new_library", "updated"].map(|it| server.add_database(it));
        let mut calls = String::new();
        for release in releases() {
            let path =
                format!("{}/upgrade/released_calls/{release}.sql", env!("CARGO_MANIFEST_DIR"));
            calls += &std::fs::read_to_string(path).unwrap();
            if release == machine.release {
                break;
            }
        }
        let results_in = |database| server.psql(&format!("\\connect {database}\n{calls}"));
        let released = results_in("postgres");
        assert!(released.contains("2022-06-28 16:07:40.105+00"), "{released}");
        machine.install_new_version();
        assert_eq!(results_in("new_library"), released);
        // The planner inlines this one, so it is not counted.
        on_new_library.wait_until(
            "array_agg(DISTINCT proname::text) = '{snowflake_during}' FROM pg_proc
         WHERE proname ~ '^snowflake_' AND oid NOT IN (SELECT funcid FROM pg_stat_user_functions)",
        );

        update_in(&mut server.connect_with("dbname=updated"));
        assert_eq!(results_in("updated"), released);
    }
}

#[test]
fn the_documented_query_finds_the_old_sessions() {
    let [old_sessions] = documented("docs/guides/upgrading.md", "Recycle the connections", "sql");
    for machine in Machine::of_each_release() {
        let server = Server::initialized(machine.installation.clone()).ready("");
        let mut old = loaded(&server);
        machine.install_new_version();
        let old_pid = old.pid();
        let lists = |pid| {
            server
                .connect()
                .text(&old_sessions)
                .lines()
                .any(|row| row.starts_with(&format!("{pid}|")))
        };
        eventually("a new session not to be listed", || {
            let mut new = loaded(&server);
            !lists(new.pid())
        });
        assert!(lists(old_pid));
    }
}
