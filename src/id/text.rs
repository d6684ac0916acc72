//! IDs as text whose byte order is their numeric order.

use super::error::{Code, Error, Result, invalid, quoted};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Base62,
    Base32,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |format: &Self| format.name().eq_ignore_ascii_case(name.trim());
        [Self::Base62, Self::Base32].into_iter().find(is_named).ok_or_else(|| {
            invalid(format!("unknown snowflake text format {}", quoted(name)))
                .hint("Use base62 or base32.")
        })
    }
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Base62 => "base62",
            Self::Base32 => "base32",
        }
    }

    /// The digits, and how many of them the largest bigint takes.
    fn alphabet_and_width(self) -> (&'static [u8], usize) {
        match self {
            Self::Base62 => (b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 11),
            Self::Base32 => (b"0123456789ABCDEFGHJKMNPQRSTVWXYZ", 13),
        }
    }

    pub fn encode(self, id: i64) -> Result<String> {
        let mut rest = u64::try_from(id).map_err(|_| {
            Code::NumericValueOutOfRange
                .error(format!("snowflake ID {id} is negative"))
                .hint("Check that the value is an ID.")
        })?;
        let (alphabet, width) = self.alphabet_and_width();
        let mut digits = vec![0; width];
        for digit in digits.iter_mut().rev() {
            *digit = alphabet[(rest % alphabet.len() as u64) as usize];
            rest /= alphabet.len() as u64;
        }
        Ok(digits.into_iter().map(char::from).collect())
    }

    pub fn decode(self, text: &str) -> Result<i64> {
        let (alphabet, _) = self.alphabet_and_width();
        let subject = || format!("{} snowflake ID {}", self.name(), quoted(text));
        let malformed = |detail: String| {
            Code::InvalidTextRepresentation
                .error(format!("invalid {}", subject()))
                .detail(detail)
                .hint("Pass the format that snowflake_to_text() was given.")
        };
        let mut id = None;
        for typed in text.trim().chars() {
            let meant = match (self, typed.to_ascii_uppercase()) {
                (Self::Base62, _) => typed,
                (Self::Base32, '-') => continue,
                (Self::Base32, 'O') => '0',
                (Self::Base32, 'I' | 'L') => '1',
                (Self::Base32, upper) => upper,
            };
            let digit = alphabet.iter().position(|&d| char::from(d) == meant).ok_or_else(|| {
                malformed(format!("{} is not a digit.", quoted(&typed.to_string())))
            })?;
            let shifted = id.unwrap_or(0_i64).checked_mul(alphabet.len() as i64);
            id = Some(shifted.and_then(|id| id.checked_add(digit as i64)).ok_or_else(|| {
                Code::NumericValueOutOfRange
                    .error(format!("{} is out of range for type bigint", subject()))
                    .hint("Pass the format that snowflake_to_text() was given.")
            })?);
        }
        id.ok_or_else(|| malformed("It has no digits.".into()))
    }
}
