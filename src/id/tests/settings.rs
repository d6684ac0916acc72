use crate::id::error::Result;
use crate::id::layout::Node;
use crate::id::rules::{Policy, Rules};
use crate::id::settings::{Setting, Settings};

/// With worker 1, and the defaults for the rest.
fn with(changed: Setting, value: &str) -> Result<(Rules, Node)> {
    let value_of = |setting| match setting {
        _ if setting == changed => value.into(),
        Setting::WorkerId => "1".into(),
        _ => setting.definition().default.to_string_lossy().into(),
    };
    Settings::parse(value_of).for_generating()
}

#[test]
fn typed_values_are_understood() {
    for (text, ms) in
        [("0", 0), (" 250 ", 250), ("1.5S", 1500), ("2 min", 120_000), ("1d", 86_400_000)]
    {
        assert_eq!(with(Setting::MaxDrift, text).unwrap().0.max_drift_ms, ms);
    }
    assert_eq!(with(Setting::OnClockRollback, " WAIT ").unwrap().0.on_clock_rollback, Policy::Wait);
    assert!(!with(Setting::SequenceStart, "Zero").unwrap().0.spread);
    assert_eq!(with(Setting::WorkerId, " 31 ").unwrap().1.worker, 31);
}

#[test]
fn a_bad_value_is_refused_with_the_name_of_its_setting() {
    for (setting, value) in [
        (Setting::WorkerId, ""),
        (Setting::WorkerId, "32"),
        (Setting::WorkerId, "-1"),
        (Setting::WorkerId, "4294967297"),
        (Setting::DatacenterId, ""),
        (Setting::DatacenterId, "99"),
        (Setting::Layout, "twiter"),
        (Setting::MaxDrift, "-1s"),
        (Setting::MaxDrift, "1 month"),
        (Setting::MaxClockRollback, "3651d"),
        (Setting::OnClockRollback, "ignore"),
        (Setting::SequenceStart, "1"),
    ] {
        let error = with(setting, value).unwrap_err();
        assert!(error.message.contains(setting.name()), "{}", error.message);
        assert!(error.message.contains(value), "{}", error.message);
    }
}
