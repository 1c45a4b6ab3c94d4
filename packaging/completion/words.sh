# shellcheck shell=bash disable=SC2034,SC2154 # the fronts and the table use and set these variables

# Sets values, offer and choices for an option as it was typed.
_roster_look_up() {
  local name=${1%%=*}
  name=${name#-}
  typeset -l lower=${name#-}
  _roster_option "${name#-}" || _roster_option "$lower"
}

# _roster_read CURRENT COMMAND WORD...: what may stand at CURRENT, after those words. Sets
#   offer     words, options, files, directories, hosts, interfaces, variables, program, arguments
#   choices   the words
#   listed    NAME:HELP for each option
#   lead      the start of CURRENT that stays, such as --explain=
#   depth     for arguments, the words so far from the program on
_roster_read() {
  local current=$1 poe='' word values=0 ended=''
  [[ ${2##*/} != poe* ]] || poe=yes
  shift 2
  lead='' depth=0
  for word in "$@"; do
    if ((values > 0)); then
      [[ $offer == variables && $word == *=* ]] && values=1
      values=$((values - 1)) offer=files
    elif [[ $word == : && ! $poe ]]; then
      depth=0 ended=''
    elif [[ $word == -- && ! $ended ]]; then
      ended=yes
    elif [[ $word == -* && ! $ended ]] &&
      [[ $depth == 0 || ($poe && " ${_roster_poe_flags[*]}" == *" ${word#-}:"*) ]]; then
      _roster_look_up "$word"
      [[ $word != *=* ]] || values=$((values > 1 ? 1 : 0))
    else
      depth=$((depth + 1))
    fi
  done

  if ((values > 0)); then
    :
  elif [[ $current != -* || $ended ]] || [[ $depth != 0 && ! $poe ]]; then
    ((depth == 0)) && offer=program || offer=arguments
  elif [[ $current == *=* ]]; then
    lead=${current%%=*}=
    _roster_look_up "$current"
  elif ((depth == 0)); then
    offer=options listed=("${_roster_options[@]}")
    [[ $current == --* ]] && lead=-- || lead=-
  else
    offer=options listed=("${_roster_poe_flags[@]}") lead=-
  fi
  # The last entry of a list.
  [[ $offer != hosts || $current != *[,@]* ]] || lead=${current%"${current##*[,@]}"}
  [[ $offer != interfaces ]] || offer=words choices=$(command ls /sys/class/net | tr '\n' ' ')
}
