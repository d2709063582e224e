# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Reads our declarations, then pahole's description of cxgb3's, and writes C that compiles only if
# they agree.

function claim(condition, subject) {
	claims = claims sprintf("_Static_assert(%s, \"%s\");\n", condition, subject)
}

# We write the members of tp_mib_stats in the kernel's usual style.
function our_name(name) {
	while (match(name, /[a-z][A-Z]/))
		name = substr(name, 1, RSTART) "_" substr(name, RSTART + 1)
	return tolower(name)
}

function member_name(declaration) {
	if (match(declaration, /\(\*[A-Za-z0-9_]+\)/))
		return substr(declaration, RSTART + 2, RLENGTH - 3)
	sub(/ *(__attribute__|\[|;).*/, "", declaration)
	sub(/.*[ *]/, "", declaration)
	return declaration
}

BEGIN { print "#include \"include/cxgb3_if.h\"" }

NR == FNR {
	if (/^(struct|union) [a-z0-9_]+ \{$/)
		missing[$1 " " $2] = 1
	else if (/^\t[A-Z][A-Z0-9_]*[ \t]*=/)
		missing[$1] = 1
	next
}

/^(struct|union) / {
	type = $1 " " $2
	twin = $1 " theirs_" $2
	delete missing[type]
	print twin " {"
	next
}

type != "" && /^}/ {
	print "};"
	type = ""
	next
}

type != "" && /\/\* size: / {
	claim("sizeof(" type ") == " ($3 + 0), type " has another size")
	next
}

type != "" && /;.*\/\* +[0-9]+ +[0-9]+ \*\// {
	print
	theirs = member_name($0)
	ours = our_name(theirs)
	claim("offsetof(" type ", " ours ") == " $(NF - 2), type ": " theirs " has moved")
	claim("__same_type(((" type " *)0)->" ours ", ((" twin " *)0)->" theirs ")",
	      type ": " theirs " has another type")
	next
}

$2 == "=" && ($1 in missing) {
	delete missing[$1]
	claim($1 " == " ($3 + 0), $1 " has another value")
}

END {
	for (name in missing)
		claim(0, name " does not exist")
	printf "%s", claims
}
