# Turns `mpirun --help=all` into the source of roster-settings(7), so that both come from the one
# table of settings.

function escaped(text) {
  gsub(/[\\*_]/, "\\\\&", text)
  return text
}

BEGIN {
  print "roster-settings(7)\n\n# NAME\n"
  print "roster-settings - the settings of mpirun and of Roster's MPI library\n"
  print "# DESCRIPTION\n"
  print "Each setting is a variable, and most are options of *mpirun*(1) too. An option beats the"
  print "config file, which beats a variable. A setting's own variable beats its aliases, and an"
  print "empty one counts as unset. A bad value is refused. Defaults are in brackets.\n"
  print "TIME is in seconds, or ends in s, m or h. BYTES may end in K, M or G.\n"
  print "*mpirun --settings* shows each value in force, and where it came from."
}

/^Placement:$/ { has_begun = 1 }
!has_begun || /^$/ { next }
/^[^ ]/ { print "\n# " toupper(substr($0, 1, length($0) - 1)); next }
/^  -/ { options = "*" escaped(substr($0, 3)) "*++\n"; next }
/^  [^ ]/ { print "\n" options "*" escaped(substr($0, 3)) "*"; options = ""; next }
{ print "\t" escaped(substr($0, 7)) }

END { print "\n# SEE ALSO\n\n*mpirun*(1), *poe*(1), *roster-placement*(5)" }
