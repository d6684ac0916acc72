#!/bin/sh
# code-blocks.sh PAGE HEADING LANGUAGE [N]
# Prints the fenced blocks of one language between a heading and the next "##" heading, or only the
# Nth. Without N, a line with a form feed ends each. It fails if there is none.
cd "$(dirname "$0")/../.." || exit
exec awk -v heading="$2" -v fence="\`\`\`$3" -v only="${4:-0}" '
    /^```/ {
        if (is_wanted && !only) print "\f"
        is_fenced = !is_fenced
        is_wanted = is_fenced && is_under && $0 == fence && (++seen == only || !only)
        has_found += is_wanted
        next
    }
    is_wanted { print }
    !is_fenced && /^## / { is_under = 0 }
    !is_fenced && sub(/^#+ /, "") && $0 == heading { is_under = 1 }
    END { if (!has_found) { print FILENAME " has no such block under " heading >"/dev/stderr"; exit 1 } }
' "$1"
