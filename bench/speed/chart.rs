//! The manual's chart: a row for each generator, and a column of bars for each comparison.

use crate::measure::Contender;
use std::sync::Mutex;

/// A title, and each contender's time as a ratio to the first one's.
type Column = (&'static str, Vec<(&'static str, f64)>);

static COLUMNS: Mutex<Vec<Column>> = Mutex::new(Vec::new());

const OURS: &str = "snowflake_next";
const NAMES_WIDTH: usize = 190;
const COLUMN_WIDTH: usize = 210;
const LONGEST_BAR: f64 = 150.0;
const TOP: usize = 82;
const ROW_HEIGHT: usize = 26;

/// The chart has its own background, as a page's theme need not be the one that the browser prefers.
const STYLE: &str = "
  text { font: 13px sans-serif; fill: #1f2328 } .strong { font-weight: bold }
  .page { fill: #fff; stroke: #d1d9e0 } .bar { fill: #afb8c1 } .bar.strong { fill: #0969da }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .page { fill: #0d1117; stroke: #3d444d }
    .bar { fill: #656c76 } .bar.strong { fill: #4493f8 }
  }";

pub fn add(title: &'static str, contenders: &[Contender], figures: &[f64]) {
    let ratios = contenders.iter().zip(figures).map(|((name, _), it)| (*name, it / figures[0]));
    COLUMNS.lock().unwrap().push((title, ratios.collect()));
}

pub fn draw(version: &str) -> String {
    let columns = COLUMNS.lock().unwrap();
    let fullest = columns.iter().rev().map(|(_, bars)| bars).max_by_key(|bars| bars.len());
    let mut rows = fullest.expect("CHART needs the sections \"loops\" or \"burst\"").clone();
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (width, height) =
        (NAMES_WIDTH + columns.len() * COLUMN_WIDTH, TOP + rows.len() * ROW_HEIGHT);
    let title = format!("Time as a ratio to nextval on PostgreSQL {version}. Shorter is faster.");
    let text = |x: usize, y: usize, class: &str, text: &str| {
        format!(r#"<text x="{x}" y="{y}" class="{class}">{text}</text>"#)
    };
    let class = |name: &str| if name == OURS { "strong" } else { "plain" };
    let baseline = |name: &str| TOP + ROW_HEIGHT * rows.iter().position(|it| it.0 == name).unwrap();

    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img">"#
        ),
        format!("<title>{title}</title>\n<style>{STYLE}\n</style>"),
        format!(r#"<rect class="page" width="{width}" height="{height}" rx="6"/>"#),
        text(16, 26, "plain", &title),
    ];
    svg.extend(rows.iter().map(|(name, _)| text(16, baseline(name), class(name), name)));
    // One scale for all columns, so that equal bars are equal ratios.
    let greatest = columns.iter().flat_map(|it| &it.1).map(|it| it.1).fold(1.0, f64::max);
    for (index, (heading, bars)) in columns.iter().enumerate() {
        let x = NAMES_WIDTH + index * COLUMN_WIDTH;
        svg.push(text(x, TOP - ROW_HEIGHT, "strong", heading));
        for &(name, ratio) in bars {
            let (y, class) = (baseline(name), class(name));
            let length = (ratio / greatest * LONGEST_BAR).round() as usize;
            svg.push(format!(
                r#"<rect class="bar {class}" x="{x}" y="{}" width="{length}" height="16"/>"#,
                y - 13
            ));
            svg.push(text(x + length + 6, y, class, &format!("{ratio:.2}")));
        }
    }
    svg.join("\n") + "\n</svg>\n"
}
