use super::for_seeds;
use crate::id::error::Code;
use crate::id::text::Format::{Base32, Base62};

#[test]
fn text_round_trips_and_keeps_order() {
    for_seeds(5000, |rng| {
        let [a, b] = [(); 2].map(|()| rng.i64(0..) >> rng.u32(..63));
        for (format, width) in [(Base62, 11), (Base32, 13)] {
            let [text_a, text_b] = [a, b].map(|id| format.encode(id).unwrap());
            assert_eq!(text_a.len(), width);
            assert_eq!(format.decode(&text_a), Ok(a));
            assert_eq!(text_a.cmp(&text_b), a.cmp(&b));
        }
    });
}

#[test]
fn typed_text_is_understood() {
    // The ID in pg_snowid's README.
    assert_eq!(Base62.decode(" BDKpYLONVK\n"), Ok(151_819_733_950_271_234));
    assert_eq!(Base32.decode("o-Il-z"), Base32.decode("011Z"));
    assert_eq!(Base32.decode("7ZZZZZZZZZZZZ"), Ok(i64::MAX));
    assert_eq!(Base62.decode("AzL8n0Y58m7"), Ok(i64::MAX));
    assert_eq!(" BASE32 ".parse(), Ok(Base32));
}

#[test]
fn bad_text_is_refused() {
    for (format, text, code) in [
        (Base62, "AzL8n0Y58m8", Code::NumericValueOutOfRange),
        (Base32, "8000000000000", Code::NumericValueOutOfRange),
        (Base62, " ", Code::InvalidTextRepresentation),
        (Base32, "--", Code::InvalidTextRepresentation),
        (Base62, "-1", Code::InvalidTextRepresentation),
        (Base62, "a b", Code::InvalidTextRepresentation),
        (Base32, "U", Code::InvalidTextRepresentation),
        (Base32, "é", Code::InvalidTextRepresentation),
    ] {
        assert_eq!(format.decode(text).unwrap_err().code, code, "{text}");
    }
    assert_eq!(Base62.encode(-1).unwrap_err().code, Code::NumericValueOutOfRange);
}
