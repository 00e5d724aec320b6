# shellcheck shell=bash
# Completes sysprof, sysprof-cli and sysprof-agent. Commands and flags come from their --help.

_sysprof_help() {
  "$@" --help-all 2>/dev/null || "$@" --help 2>/dev/null
}

_sysprof_commands() {
  _sysprof_help "$@" | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'
}

_sysprof_values() {
  case $1 in
    --format) echo html folded svg pprof speedscope chrome firefox syscap ;;
    --metric)
      echo cpu off-cpu wall blocking critical-path trace allocated allocations leaked unreachable \
        temporary peak resident ;;
    --view) echo functions lines locks tree bottom-up modules processes process-tree threads marks ;;
    --sort) echo self total ;;
    --normalize) echo auto none time total ;;
    --when-full) echo drop skip ;;
    --sampler) echo auto perf timer suspend none ;;
    --unwind) echo auto fp ;;
    -p | --pid) (cd /proc && echo [0-9]*) ;;
  esac
}

_sysprof() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=("$1") choices i

  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [ "${COMP_WORDS[i]}" = -- ] || continue
    ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  done

  # Bash makes "=" a word of its own.
  if [ "$word" = = ]; then
    word=
  elif [ "$before" = = ]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  # Only known commands are asked for help, since any other word would start a recording.
  for ((i = 1; i < COMP_CWORD; i++)); do
    _sysprof_commands "${command[@]}" | grep -qxF -- "${COMP_WORDS[i]}" || break
    command+=("${COMP_WORDS[i]}")
  done

  choices=$(_sysprof_values "$before")
  if [ -z "$choices" ] && [[ $word == -* ]]; then
    choices=$(_sysprof_help "${command[@]}" | grep -oE -- ' --[a-z][a-z-]*' | sort -u)
  elif [ -z "$choices" ] && [ ${#command[@]} = "$COMP_CWORD" ]; then
    choices=$(_sysprof_commands "${command[@]}")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _sysprof sysprof sysprof-cli sysprof-agent
