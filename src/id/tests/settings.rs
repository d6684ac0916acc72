use crate::id::error::Result;
use crate::id::layout::Node;
use crate::id::rules::Policy;
use crate::id::settings::unknown::check_name;
use crate::id::settings::*;

/// With worker 1, and the defaults for the rest.
fn with(changes: &[(&'static str, &str)], hostname: &str) -> Result<Config> {
    let texts =
        [(WorkerId::NAME, "1")].iter().chain(changes).map(|&(name, text)| (name, text.into()));
    Settings::new(texts.collect(), hostname.into()).config()
}

fn with_one<S: Setting>(text: &str) -> Config {
    with(&[(S::NAME, text)], "").unwrap()
}

fn worker(worker: i32) -> NodeSource {
    NodeSource::Fixed(Node { datacenter: 0, worker })
}

#[test]
fn typed_values_are_understood() {
    for (text, ms) in
        [("0", 0), (" 250 ", 250), ("1.5S", 1500), ("2 min", 120_000), ("1d", 86_400_000)]
    {
        assert_eq!(with_one::<MaxDrift>(text).rules.max_drift_ms, ms);
    }
    assert_eq!(with_one::<OnClockRollback>(" WAIT ").rules.on_clock_rollback, Policy::Wait);
    assert!(!with_one::<SequenceStart>("Zero").rules.spread);
    assert_eq!(with_one::<WorkerId>(" 31 ").source, worker(31));
}

#[test]
fn a_bad_value_is_refused_with_the_name_of_its_setting() {
    for (name, value) in [
        (WorkerId::NAME, ""),
        (WorkerId::NAME, "32"),
        (WorkerId::NAME, "-1"),
        (WorkerId::NAME, "4294967297"),
        (WorkerId::NAME, "leased"),
        (DatacenterId::NAME, ""),
        (DatacenterId::NAME, "99"),
        (Layout::NAME, "twiter"),
        (MaxDrift::NAME, "-1s"),
        (MaxDrift::NAME, "1 month"),
        (MaxClockRollback::NAME, "3651d"),
        (OnClockRollback::NAME, "ignore"),
        (SequenceStart::NAME, "1"),
    ] {
        let error = with(&[(name, value)], "").unwrap_err();
        assert!(error.message.contains(name) && error.message.contains(value), "{}", error.message);
    }
}

#[test]
fn a_host_name_gives_its_number_or_is_refused() {
    let on = |hostname| with(&[(WorkerId::NAME, " HostName ")], hostname).map(|it| it.source);
    for (hostname, number) in
        [("orders-db-12.svc.local", 12), ("db-0", 0), ("pg-17-007", 7), ("a-1.b-2", 1)]
    {
        assert_eq!(on(hostname), Ok(worker(number)));
    }
    for (problem, hostnames) in [
        (
            "does not end in",
            &["3f9a2c7", "7", "db7", "db-", "db-+7", "db.a-1", "10.0.3.7", "web-5d4f-x2", ""][..],
        ),
        ("does not fit", &["db-32", "db-4294967297"]),
        ("is an address", &["ip-10-0-3-7", "10-0-3-7.pod", "ec2-54-1-2-3.compute"]),
    ] {
        for hostname in hostnames {
            assert!(on(hostname).unwrap_err().message.contains(problem), "{hostname}");
        }
    }
}

#[test]
fn a_list_gives_each_host_its_worker_or_is_refused() {
    let on = |hosts, hostname| {
        with(&[(WorkerId::NAME, "hostname"), (Hosts::NAME, hosts)], hostname).map(|it| it.source)
    };
    for (hosts, hostname, number) in [
        (" DB-A = 1 ,db-b=2, ", "db-a", 1),
        ("db-a=1, db-b=2", "DB-B.Staging", 2),
        ("db.east=1, db.west.=2", "db.west", 2),
        ("db-7=1", "db-7", 1),
        (" ", "db-7", 7),
    ] {
        assert_eq!(on(hosts, hostname), Ok(worker(number)), "{hosts}");
    }
    for (hosts, hostname, problem) in [
        ("db-a=1", "db-7", "is not in"),
        ("db-a.east=1", "db-a", "is not in"),
        ("db-a.east=1", "db-a.east.staging", "is not in"),
        ("db-a=1, db-a.east=2", "db-a.east", "twice"),
        ("db-a=1, DB-A=2", "db-a", "twice"),
        ("db-a=1, db-b=2, db-c=02", "db-a", "given to both"),
        ("db-a=32", "db-a", "does not fit"),
        ("db-a=1 db-b=2", "db-a", "is not a host's name"),
        ("db-a", "db-a", "is not a host's name"),
        ("db-a=-1", "db-a", "is not a host's name"),
        ("*.east=1", "a.east", "is not a host's name"),
        ("=1", "", "is not a host's name"),
        (",", "db-7", "is not a host's name"),
    ] {
        assert!(on(hosts, hostname).unwrap_err().message.contains(problem), "{hosts}");
    }
}

#[test]
fn leasing_needs_a_registry_and_keeps_to_a_datacenter_only_if_one_is_set() {
    let leasing = |more: (&'static str, &str)| {
        with(&[(WorkerId::NAME, "LEASE"), (Registry::NAME, "host=a"), more], "").map(|it| it.source)
    };
    assert_eq!(leasing((LeaseDuration::NAME, "1s")), Ok(NodeSource::Leased { datacenter: None }));
    assert_eq!(leasing((DatacenterId::NAME, "0")), Ok(NodeSource::Leased { datacenter: Some(0) }));
    for (name, value) in [
        (Registry::NAME, " "),
        (SecondRegistry::NAME, "password=sesame"),
        (LeaseDuration::NAME, "999ms"),
        (LeaseDuration::NAME, "29d"),
        (DatacenterId::NAME, "32"),
    ] {
        assert!(leasing((name, value)).unwrap_err().message.contains(name));
    }
}

#[test]
fn a_password_is_refused_and_never_repeated() {
    for text in [
        "host=a password=sesame",
        "password = 'sesame' host=a",
        "host='a'password=sesame",
        "host=a\tSSLpassword=sesame",
        "postgres://me:sesame@a/db",
        "postgresql://a/db?user=me&password=sesame",
        "postgresql://a?pass%77ord=sesame",
    ] {
        let error = format!("{:?}", Registry::parse(text).unwrap_err());
        assert!(error.contains("passfile") && !error.contains("sesame"), "{text}");
    }
    for text in [
        "host=a passfile=/etc/password user=password",
        "postgres://me@a:5432,b:5433/password",
        "service=ids",
    ] {
        assert_eq!(Registry::parse(text), Ok(Some(text.into())));
    }
}

#[test]
fn a_misspelt_name_is_matched_with_the_likely_one() {
    let known: Vec<_> = NAMES.iter().map(|&name| name.into()).collect();
    for (typed, meant) in [
        ("pg_snowflake.datacenter", DatacenterId::NAME),
        ("PG_SNOWFLAKE.WorkerID", WorkerId::NAME),
        ("pg_snowflake.layuot", Layout::NAME),
        ("pgsnowflake.datacenter_id", DatacenterId::NAME),
        ("pg_snowflakes.max_drift", MaxDrift::NAME),
    ] {
        let error = check_name(typed, "here", &known).unwrap_err();
        assert!(error.message.contains(typed) && error.hint.unwrap().contains(meant), "{typed}");
    }
    for name in ["PG_Snowflake.Worker_ID", "snowflake.node", "pg_snowid.node", "work_mem", ""] {
        assert_eq!(check_name(name, "here", &known), Ok(()));
    }
}
