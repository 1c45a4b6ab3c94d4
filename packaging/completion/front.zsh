#compdef mpirun mpiexec poe
# Zsh completion for Roster's launcher.

# Both shells share what follows, up to _roster.

_roster() {
  local offer choices lead depth expl earlier=$compstate[nmatches]
  local -a listed
  _roster_read "$PREFIX" "${(@Q)words[1,CURRENT-1]}"
  [[ $offer == options ]] || compset -p $#lead
  case $offer in
    words)
      local -a all=(${=choices})
      _wanted values expl value compadd -- ${all:#*:}
      _wanted values expl value compadd -S '' -- ${(M)all:#*:}
      ;;
    options)
      listed=("$lead${(@)^listed}")
      _describe -t options option listed
      ;;
    hosts) _hosts ;;
    variables) _parameters -g '*export*' ;;
    files) _files ;;
    directories) _directories ;;
    program) _command_names -e ;;
    arguments)
      words=("${(@)words[CURRENT-depth,-1]}")
      CURRENT=$((depth + 1))
      _normal
      ;;
  esac
  # After a failure zsh would go on to other completers.
  ((compstate[nmatches] > earlier))
}

_roster "$@"
