//! The query, metrics and alerts of docs/guides/monitoring.md.

use harness::{HOUR_MS, Server, Session, documented, eventually};
use postgres::SimpleQueryMessage;
use std::collections::BTreeMap;

const PAGE: &str = "docs/guides/monitoring.md";

/// The query, and the names of the labels and metrics that the file declares.
fn parts_of(file: &str) -> (&str, Vec<&str>) {
    let (query, metrics) = file.split_once("query: |").unwrap().1.split_once("metrics:").unwrap();
    let names = metrics.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split_once(':'));
    (query, names.map(|(name, _)| name).collect())
}

/// Any node, and the metrics. As for an exporter, each declared one must be a number.
fn scrape_with(file: &str, exporter: &mut Session) -> (String, BTreeMap<String, f64>) {
    let (query, names) = parts_of(file);
    let messages = exporter.client.simple_query(query).unwrap();
    let [_, SimpleQueryMessage::Row(row), _] = &messages[..] else { panic!("not one row") };
    assert_eq!(row.len(), names.len());
    let text = |name: &str| row.get(name).expect(name);
    let (labels, metrics): (Vec<_>, _) = names.into_iter().partition(|&name| name == "node");
    let metrics = metrics.into_iter().map(|name| (name.into(), text(name).parse().expect(name)));
    (labels.into_iter().map(text).collect(), metrics.collect())
}

fn scrape(exporter: &mut Session) -> (String, BTreeMap<String, f64>) {
    let [file] = documented(PAGE, "Metrics", "yaml");
    scrape_with(&file, exporter)
}

fn exporter_on(server: &Server) -> Session {
    let [create_role] = documented(PAGE, "Monitoring", "sql");
    server.connect().run(&create_role);
    server.connect_with("user=exporter")
}

#[test]
fn the_metrics_are_numbers_in_health_and_in_trouble() {
    let server = Server::with_clock(0, "");
    let mut exporter = exporter_on(&server);
    server.connect().next_id();
    let (node, well) = scrape(&mut exporter);
    assert_eq!(node, "0/1");
    let counts = ["errors", "warnings", "ids_issued", "is_primary", "has_lease"];
    assert_eq!(counts.map(|name| well[name]), [0.0, 0.0, 1.0, 1.0, 0.0]);
    assert!(well["layout_seconds_left"] > 5.0 * 365.0 * 86400.0);

    server.set_clock(-HOUR_MS);
    server.connect().next_id();
    let (_, behind) = scrape(&mut exporter);
    assert_eq!(["errors", "warnings", "clock_rollbacks"].map(|name| behind[name]), [0.0, 1.0, 1.0]);
    assert!((3000.0..3700.0).contains(&behind["ahead_seconds"]));

    server.reload("pg_snowflake.worker_id = ''");
    let (node, unset) = scrape(&mut exporter);
    assert_eq!((node.as_str(), unset["errors"]), ("none", 1.0));
}

#[test]
fn a_lease_and_a_standby_show() {
    let mut registry = Server::registry();
    let server = Server::with(&registry.lease_settings());
    let mut exporter = exporter_on(&server);
    server.connect().next_id();
    let (_, leasing) = scrape(&mut exporter);
    assert_eq!(["errors", "has_lease"].map(|name| leasing[name]), [0.0, 1.0]);
    assert!(leasing["lease_seconds_left"] > 0.0);

    let mut standby = server.standby();
    standby.start();
    let mut standbys = standby.connect_with("user=exporter");
    assert_eq!(scrape(&mut standbys).1["is_primary"], 0.0);

    // The two conditions that page.
    registry.stop("fast");
    server.reload("");
    standby.reload("");
    eventually("the stuck lease", || scrape(&mut exporter).1["lease_is_stuck"] == 1.0);
    eventually("the standby's error", || scrape(&mut standbys).1["errors"] == 1.0);
}

#[test]
fn a_registry_shows_its_free_nodes_and_a_loss() {
    let [file, _] = documented(PAGE, "The registries", "yaml");
    let registry = Server::registry_of("twitter", "[0,0]", "[0,2]");
    let mut exporter = exporter_on(&registry);
    let mut metrics = || {
        let (_, metrics) = scrape_with(&file, &mut exporter);
        ["free_nodes", "leased_nodes", "lost_commits"].map(|name| metrics[name])
    };
    let server = Server::with(&registry.lease_settings());
    server.connect().next_id();
    assert_eq!(metrics(), [2.0, 1.0, 0.0]);
    registry.connect().run("UPDATE snowflake_registry._nodes SET granted_until_ms = 0");
    server.reload("");
    eventually("the loss to show", || metrics() == [2.0, 1.0, 1.0]);
}

#[test]
fn the_check_gives_the_documented_row() {
    let [check] = documented(PAGE, "The health check", "sql");
    let [shown] = documented(PAGE, "The health check", "text");
    let row: Vec<_> = shown.lines().map(|line| line.split_once("| ").unwrap().1).collect();
    let server = Server::with("pg_snowflake.worker_id = 99");
    exporter_on(&server).gives(&check, &row.join("|"));
}

#[test]
fn the_alerts_use_only_declared_metrics() {
    let ([file], [rules]) =
        (documented(PAGE, "Metrics", "yaml"), documented(PAGE, "Alerts", "yaml"));
    for [file, rules] in [[file, rules], documented(PAGE, "The registries", "yaml")] {
        let prefix = format!("{}_", file.split(':').next().unwrap());
        let words = rules.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        let used: Vec<_> = words.filter_map(|word| word.strip_prefix(&prefix)).collect();
        assert!(!used.is_empty());
        for name in used {
            assert!(parts_of(&file).1.contains(&name), "{name}");
        }
    }
}
