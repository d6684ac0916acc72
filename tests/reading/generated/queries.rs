//! Fills the shapes of `shapes.txt` at random.

use super::world::World;
use fastrand::Rng;

const WRITABLE: [&str; 6] = ["plain", "sliced", "by_time", "parent", "indexed", "guarded"];
/// These have the time as a column, `t`.
const VIEWS: [&str; 6] = ["dated", "fenced", "twice", "halves", "mixed", "padded"];

pub struct Query {
    pub shape: &'static str,
    pub is_sorted: bool,
    pub is_script: bool,
    /// `$1` is a time, and `$2` the layout.
    pub arguments: [String; 2],
    text: String,
    times: [String; 2],
}

impl Query {
    pub fn any(rng: &mut Rng, world: &World) -> Self {
        let shapes = include_str!("shapes.txt").lines().filter(|it| !it.starts_with('#'));
        let (shape, sql) = pick(rng, &Vec::from_iter(shapes.filter_map(|it| it.split_once(": "))));
        let (kind, sql) = sql.split_once(": ").unwrap_or(("", sql));
        let [first, second, parameter] =
            [(); 3].map(|_| rng.choice(&world.moments).unwrap().as_str());
        let odd = pick(rng, &["NULL", "'infinity'", "'-infinity'", "'0001-01-01'", "now()"]);
        let moments = [first, first, second, second, "$1", "$1", odd];

        let mut text = sql.replace("TABLE_A", pick(rng, &WRITABLE));
        let layout = format!("'{}'", world.layout);
        let times = ["a", "b"].map(|alias| {
            let sources = [&WRITABLE[..], &VIEWS, &["plain", "far"]].concat();
            let (place, source) = (format!(" {} ", alias.to_uppercase()), pick(rng, &sources));
            let has_column = text.contains(&place) && VIEWS.contains(&source);
            text = text.replace(&place, &format!(" {source} "));
            match rng.u32(..5) {
                _ if has_column && rng.u32(..3) > 0 => format!("{alias}.t"),
                0 => format!("made({alias}.id)"),
                1 => format!("snowflake_time({alias}.id, {layout})"),
                2 => format!("snowflake_time({alias}.id, $2)"),
                _ => format!("snowflake_time({alias}.id)"),
            }
        });
        let equalities = ["@a = b.at", "@b = @a", "b.at::date = @a::date"];
        text = text.replace("=ab", pick(rng, &equalities));
        while let Some((before, rest)) = text.split_once('?') {
            let (aliases, after) =
                rest.split_at(rest.find(|it| !"ab".contains(it)).unwrap_or(rest.len()));
            let (own, other) = aliases.split_at(1);
            let of_other =
                [format!("{other}.at"), format!("@{other}"), format!("{other}.at + '1h'")];
            let mut moments = moments.to_vec();
            if !other.is_empty() {
                moments.extend(of_other.iter().cycle().take(9).map(String::as_str));
            }
            text = format!("{before}({}){after}", any_condition(rng, own, &moments));
        }
        let arguments = [format!("{parameter}::timestamptz"), layout];
        Self {
            shape,
            is_sorted: kind == "sorted",
            is_script: kind == "script",
            arguments,
            text,
            times,
        }
    }

    pub fn on_computed_times(&self) -> String {
        self.text.replace("@a", &self.times[0]).replace("@b", &self.times[1])
    }

    pub fn on_stored_times(&self) -> String {
        self.text.replace("@a", "a.at").replace("@b", "b.at")
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn any_condition(rng: &mut Rng, alias: &str, moments: &[&str]) -> String {
    let (time, types): (_, &[&str]) = match rng.u32(..15) {
        0 => return format!("NOT ({})", any_condition(rng, alias, moments)),
        kind @ 1..=4 => {
            let joint = if kind < 3 { "AND" } else { "OR" };
            let [left, right] = [(); 2].map(|_| any_condition(rng, alias, moments));
            return format!("({left} {joint} {right})");
        }
        5 => {
            return pick(rng, &["#.k = 0", "#.k > 2", "#.id > 1", "@# IS NOT NULL"])
                .replace('#', alias);
        }
        6..=8 => (format!("@{alias}::date"), &["date"]),
        _ => (format!("@{alias}"), &["timestamptz", "timestamptz", "timestamp", "date"]),
    };
    let [one, other] = [(); 2].map(|_| {
        let (moment, type_) = (pick(rng, moments), pick(rng, types));
        // A literal is read straight into its type, so that it is a constant.
        let cast = if moment.starts_with('\'') { "" } else { "::timestamptz" };
        format!("({moment}){cast}::{type_}")
    });
    let operator = pick(rng, &["<", "<=", "=", ">=", ">"]);
    match rng.u32(..5) {
        0 => format!("{time} BETWEEN {one} AND {other}"),
        1 | 2 => format!("{one} {operator} {time}"),
        _ => format!("{time} {operator} {one}"),
    }
}
