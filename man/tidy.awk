# Rewrites scdoc's output so that `mandoc -Tlint` has nothing to say, and puts the version in the
# footer. scdoc writes paragraph macros where they have no effect, and lines of any length.

function print_folded(line,    cut) {
  while (length(line) > 78 && match(substr(line, 1, 79), /^.*[^ \\] /)) {
    cut = RLENGTH
    print substr(line, 1, cut - 1)
    line = substr(line, cut + 1)
    sub(/^ +/, "", line)
    if (line ~ /^[.']/) line = "\\&" line
  }
  print line
}

/^\.TH / { print $1, toupper($2), $3, $4, "\"Roster " version "\""; next }
/^\.PP?$/ { is_paragraph_due = !is_after_heading; next }
/^\.S[HS] / { is_paragraph_due = 0; is_after_heading = 1; print; next }
/^\.RE$/ { print; next }
{
  if (is_paragraph_due) print ".PP"
  is_paragraph_due = is_after_heading = 0
}
/^\.nf$/ { is_literal = 1 }
/^\.fi$/ { is_literal = 0 }
is_literal || /^\./ { print; next }
{ print_folded($0) }
