# Reads the scripts that have been run, in order, and then, after is_current=1, what a fresh install
# runs. Prints the statements that lead from the one to the other:
#
# - A routine or view that has changed is replaced. A new one is created, which adopts nobody's.
# - A helper or type in snowflake_internal is dropped if it has gone. If it can't be replaced, it is
#   dropped and created, and so is whatever is bound to it. Nothing else may go.
# - A comment is set if it has changed, or if its object was created.
# - Any other statement runs once: it is printed unless a script has had the very same text.

# Splits the input at each semicolon outside quotes and comments.
statement == "" && /^[ \t]*(--|\\|$)/ { next }
{
    rest = $0
    while (rest != "") {
        if (quote != "") {
            if (!index(rest, quote)) break
            consume(index(rest, quote) + length(quote) - 1)
            quote = ""
        } else if (match(rest, /--|[;'"]|\$[A-Za-z_]*\$/)) {
            token = substr(rest, RSTART, RLENGTH)
            if (token == "--") {
                statement = statement substr(rest, 1, RSTART - 1)
                rest = ""
            } else {
                consume(RSTART + RLENGTH - 1)
                if (token == ";") end_statement(); else quote = token
            }
        } else break
    }
    statement = statement rest "\n"
    if (statement ~ /^[ \t]*\n$/) statement = ""
}

function consume(count) {
    statement = statement substr(rest, 1, count)
    rest = substr(rest, count + 1)
}

function end_statement() {
    sub(/^[ \t]+/, "", statement)
    sub(/^CREATE OR REPLACE /, "CREATE ", statement)
    if (is_current) compare(statement); else replay(statement)
    statement = ""
}

function before(text, pattern) {
    return match(text, pattern) ? substr(text, 1, RSTART - 1) : text
}

function on_one_line(text) {
    gsub(/[ \t\n]+/, " ", text)
    gsub(/\( /, "(", text)
    gsub(/ \)/, ")", text)
    return text
}

# What a CREATE or DROP is about, as DROP takes it: "TYPE t", or "FUNCTION f(a integer)".
function object_of(text,    words, object, depth, in_default, in_string, i, c) {
    text = on_one_line(text)
    split(text, words, /[ (;]/)
    object = words[2] " " words[3]
    if (words[2] !~ /^(FUNCTION|PROCEDURE)$/) return object
    for (i = index(text, "("); i <= length(text); i++) {
        c = substr(text, i, 1)
        if (c == "'") in_string = !in_string
        if (in_string) continue
        depth += (c == "(" || c == "[") - (c == ")" || c == "]")
        if (depth == 0) break
        if (substr(text, i) ~ /^ (DEFAULT|=) /) in_default = 1
        else if (c == "," && depth == 1) in_default = 0
        if (!in_default) object = object c
    }
    return object ")"
}

function name_in(object,    words) {
    split(object, words, /[ (]/)
    return words[2]
}

function is_helper(object) { return name_in(object) ~ /^snowflake_internal\./ }
function is_type(object) { return object ~ /^(TYPE|DOMAIN) / }
function is_definition(text) { return text ~ /^CREATE (FUNCTION|PROCEDURE|VIEW|TYPE|DOMAIN) / }
function subject_of_comment(text) { return substr(before(on_one_line(text), " IS "), length("COMMENT ON ") + 1) }

# The arguments, defaults and result, which OR REPLACE can't change at will.
function signature(text) { return before(on_one_line(text), " LANGUAGE ") }

function names_any(text, names,    name) {
    for (name in names) if (text ~ (name "[^a-z0-9_]")) return 1
    return 0
}

function replay(text,    object) {
    if (is_definition(text)) {
        object = object_of(text)
        if (!(object in released)) creation_order[place[object] = ++creations] = object
        released[object] = text
    } else if (text ~ /^DROP /) delete released[object_of(text)]
    else if (text ~ /^COMMENT /) released_comment[subject_of_comment(text)] = text
    else has_run[text] = 1
}

function compare(text,    subject) {
    if (is_definition(text)) compare_definition(object_of(text), text)
    else if (text ~ /^COMMENT /) {
        subject = subject_of_comment(text)
        if (name_in(subject) in created || released_comment[subject] != text) emit(text)
    } else if (!(text in has_run)) emit(text)
}

function compare_definition(object, text) {
    if (before(text, "[$]") ~ /BEGIN ATOMIC/) fail(object " has a BEGIN ATOMIC body; use RETURN or quotes")
    if (object in released && !must_be_remade(object, text)) {
        kept[object] = 1
        # A session's compiled copy of a body holds on to the types that it names.
        if (text != released[object] || names_any(text, remade_types))
            emit("CREATE OR REPLACE" substr(text, length("CREATE") + 1))
        return
    }
    if (object in released) remade[name_in(object)] = 1
    if (object in released && is_type(object)) remade_types[name_in(object)] = 1
    created[name_in(object)] = 1
    emit(text)
    if (is_helper(object) && object ~ /^(FUNCTION|PROCEDURE) /) emit("GRANT EXECUTE ON " object " TO PUBLIC;")
}

function must_be_remade(object, text) {
    if (is_type(object) && text != released[object]) return 1
    return is_helper(object) && (signature(text) != signature(released[object]) || is_bound_to_remade(object, text))
}

# All but a body in quotes is bound when it is created. The object's own name doesn't count.
function is_bound_to_remade(object, text) {
    return names_any(substr(before(text, "[$]"), index(text, name_in(object)) + 1), remade)
}

function emit(text) { output = output (text ~ /^CREATE / ? "\n" : "") text "\n" }

function fail(message) {
    print "error: " message >"/dev/stderr"
    has_failed = 1
}

END {
    if (statement != "") fail("this statement has no end: " before(statement, "\n"))
    for (i = creations; i > 0; i--) {
        object = creation_order[i]
        if (!(object in released) || place[object] != i || object in kept) continue
        if (!is_helper(object)) fail(object " is released, and must stay: users' objects or dumps may name it")
        print "DROP " object ";"
    }
    printf "%s", output
    exit has_failed
}
