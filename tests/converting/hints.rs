//! Every hint of a finding is followed. `hints.txt` has the cases, and says how they are written.

use harness::{Server, Session};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/converting/hints.txt");

const FRESH_START: &str = "
    RESET SESSION AUTHORIZATION; RESET ALL; SET snowflake_convert.accept = 'column order';
    SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots;
    DROP PUBLICATION IF EXISTS p; DROP FOREIGN DATA WRAPPER IF EXISTS w CASCADE; DROP SCHEMA IF EXISTS s CASCADE;
    DROP OWNED BY clerk, deputy; DROP ROLE clerk, deputy; CREATE ROLE clerk; CREATE ROLE deputy;
    CREATE SCHEMA s; GRANT ALL ON SCHEMA s TO clerk, deputy;
    CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (7); ALTER TABLE t OWNER TO clerk";

/// The check leaves out the one finding that is about the caller's transaction.
const FINDINGS: &str = "
    SELECT problem || ' ' || hint FROM (
        SELECT problem, hint FROM snowflake_convert_check('t', 'id', $1)
        UNION SELECT problem, hint FROM snowflake_internal.find_old_snapshot(snowflake_internal.scope_of('{t}', '{id}'))
    ) found WHERE problem || ' ' || hint ~ $2";

/// Each sentence in the source of a function that gives findings needs as many cases as it has
/// copies. Citus, pglogical and a small lock table need other servers, whose tests follow their hints.
const UNCOVERED: &str = r"
    SELECT format('%s, in %s', sentence, string_agg(proname, ' and '))
    FROM pg_proc, regexp_matches(prosrc, '--[^\n]*|''((?:[^'']|'''')*)''', 'g') literal, replace(literal[1], '''''', '''') sentence
    WHERE pronamespace = 'snowflake_internal'::regnamespace
      AND ('snowflake_internal.finding'::regtype = ANY (proallargtypes || prorettype) OR proargnames @> '{scope,hint}')
      AND proname !~ 'citus|pglogical|lock_shortage'
      AND CASE WHEN current_setting('server_version_num') >= '18' THEN sentence !~ 'and disable them again'
               ELSE sentence !~ 'and attach it again' END
      AND sentence ~ '^(%s )?[A-Z][a-z]+\M'
    GROUP BY sentence HAVING count(*) > (
        SELECT count(*) FROM unnest($1::text[]) told WHERE told LIKE regexp_replace('%s' || sentence || '%s', '%[\d$]*[sIL]', '%', 'g'))";

struct Follower {
    db: Session,
    other: Session,
    is_online: bool,
    /// The problem and the hint that the current case is about.
    told: String,
}

impl Follower {
    fn follow(&mut self, line: &str) -> Result<(), String> {
        let line = &self.with_quotation(line)?;
        let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
        match command {
            "\\told" => self.told = self.finding(rest).ok_or("there is no such finding")?,
            "\\gone" if self.finding(rest).is_some() => return Err("it is still found".into()),
            "\\gone" => {}
            "\\convert" => {
                self.convert(if rest.is_empty() { "t" } else { rest }, self.is_online)?
            }
            "\\rewrite" => self.convert("t", false)?,
            "\\steps" => self.run_steps(rest)?,
            "\\other" => drop(self.other.attempt(rest)?),
            "\\fails" => drop(self.db.attempt(rest).err().ok_or("it did not fail")?),
            "\\holds" if self.db.attempt(&format!("SELECT {rest}"))? == "t" => {}
            "\\holds" => return Err("it does not hold".into()),
            _ => drop(self.db.attempt(line)?),
        }
        Ok(())
    }

    fn with_quotation(&mut self, line: &str) -> Result<String, String> {
        let [before, pattern, after] = line.split('`').collect::<Vec<_>>()[..] else {
            return Ok(line.into());
        };
        let row =
            self.other.client.query_one("SELECT substring($1, $2::text)", &[&self.told, &pattern]);
        let quoted: Option<String> = row.unwrap().get(0);
        Ok(format!("{before}{}{after}", quoted.ok_or(format!("it is not in: {}", self.told))?))
    }

    fn finding(&mut self, pattern: &str) -> Option<String> {
        let rows = self.db.client.query(FINDINGS, &[&self.is_online, &pattern]).unwrap();
        rows.first().map(|row| row.get(0))
    }

    fn run_steps(&mut self, plan: &str) -> Result<(), String> {
        let steps = self.db.attempt(&format!("SELECT sql FROM {plan} ORDER BY step"))?;
        steps.lines().try_for_each(|step| self.db.attempt(step).map(drop))
    }

    fn convert(&mut self, table: &str, is_online: bool) -> Result<(), String> {
        if is_online {
            self.run_steps(&format!("snowflake_convert_plan('{table}', 'id')"))?;
        } else {
            self.db.attempt(&super::convert(table))?;
        }
        self.db
            .attempt(&format!("RESET SESSION AUTHORIZATION; INSERT INTO {table} DEFAULT VALUES"))?;
        self.follow(&format!("\\holds max(id) = snowflake_current() FROM {table}"))
    }
}

#[test]
fn every_hint_works_when_it_is_followed() {
    let server = Server::with("wal_level = logical\nsearch_path = 's, public'");
    let (db, other) = (server.connect(), server.connect());
    let mut follower = Follower { db, other, is_online: false, told: String::new() };
    follower.db.run("CREATE ROLE clerk; CREATE ROLE deputy");
    let is_18_or_later = follower.db.major_version() >= 18;
    let (mut followed, mut failures) = (Vec::new(), Vec::new());

    for case in std::fs::read_to_string(CASES).unwrap().split("\n\n== ").skip(1) {
        let (heading, script) = case.split_once('\n').unwrap();
        let ways: &[bool] = match heading.split_once(':').unwrap().0 {
            "in place" => &[false],
            "online" => &[true],
            "both" => &[false, true],
            "from 18" if is_18_or_later => &[false, true],
            "online before 18" if !is_18_or_later => &[true],
            "from 18" | "online before 18" => &[],
            unknown => panic!("{unknown} is not a way to convert"),
        };
        assert!(script.contains("\\convert") || script.contains("\\rewrite"), "{heading}");
        for &is_online in ways {
            follower.is_online = is_online;
            follower.db.run("ROLLBACK");
            follower.db.run(FRESH_START);
            for line in script.replace("\n ", " ").replace("$SERVER", &server.conninfo()).lines() {
                if let Err(error) = follower.follow(line) {
                    failures.push(format!("{heading} (online: {is_online})\n{line}\n{error}"));
                    break;
                }
            }
        }
        followed.push(std::mem::take(&mut follower.told));
    }
    for row in follower.other.client.query(UNCOVERED, &[&followed]).unwrap() {
        failures.push(format!("No case follows: {}", row.get::<_, &str>(0)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
