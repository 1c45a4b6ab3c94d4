# shellcheck shell=bash
# Bash completion for Roster's launcher. It works with or without the bash-completion package.

# Both shells share what follows, up to _roster.

_roster() {
  # Bash cuts words at each = and : and @, so join the pieces that no blank stood between.
  local words=() piece rest=${COMP_LINE:0:COMP_POINT} index
  for ((index = 0; index <= COMP_CWORD; index++)); do
    piece=${COMP_WORDS[index]}
    [[ $index != "$COMP_CWORD" || ! $rest ]] || piece=${rest#"${rest%%[![:space:]]*}"}
    if [[ $index != 0 && $rest == [![:space:]]* ]]; then
      words[-1]+=$piece
    else
      words+=("$piece")
    fi
    rest=${rest#*"$piece"}
  done

  # shellcheck disable=SC2034 # only zsh has a use for depth
  local current=${words[-1]} offer choices listed lead depth found
  _roster_read "$current" "${words[@]:0:${#words[@]}-1}"
  local stem=${current#"$lead"}
  case $offer in
    words) found=$(compgen -W "$choices" -- "$stem") ;;
    options) found=$(compgen -W "${listed[*]%%:*}" -- "$stem") ;;
    hosts) found=$(compgen -A hostname -- "$stem") ;;
    variables) found=$(compgen -e -- "$stem") ;;
    *)
      # Readline itself is best at the names of files, and at quoting them.
      COMPREPLY=()
      if [[ $offer == directories ]]; then
        compopt -o dirnames
      else
        compopt -o default
        [[ $offer != program || $stem == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$stem")
      fi
      return 0
      ;;
  esac

  # Readline replaces only $2, the end of the word.
  local kept=${current%"${2-$current}"}
  mapfile -t COMPREPLY < <(printf %s "$found")
  COMPREPLY=("${COMPREPLY[@]/#/"$lead"}")
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
  [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace
}

complete -F _roster mpirun mpiexec poe
