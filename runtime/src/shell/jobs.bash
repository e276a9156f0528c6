# Evaluated after each `&` and each `trap` of a script, with `xmd_tries` and `xmd_message` set. It must suit bash 3.2.
# shellcheck disable=SC2154 # Those two are set ahead of this text, and `xmd_status` by the trap.
xmd_jobs[${!:-0}]=1

# A job that was just killed takes a moment to end.
xmd_check_jobs() {
  while [ "$xmd_status" = 0 ] && [ -n "$(jobs -pr)" ]; do
    if [ $((xmd_tries -= 1)) -lt 0 ]; then
      echo "$xmd_message" >&2
      exit 1
    fi
    sleep 0.1
  done
}

# The script's own trap comes first, since it may kill the jobs. It sees the status that the script ended with.
xmd_watch_jobs() {
  case ${3-} in
    *xmd_check_jobs) ;;
    *) trap 'xmd_status=$?; (exit $xmd_status) && :'$'\n'"${3-}"$'\n'xmd_check_jobs EXIT ;;
  esac
}

# The builtin, given no job, gives status 0 whatever became of them. A job that a signal ended was stopped on purpose.
wait() {
  local xmd_id xmd_ended xmd_failed=0
  if [ $# != 0 ]; then
    for xmd_id; do [[ $xmd_id == *[!0-9]* ]] || unset "xmd_jobs[${xmd_id:-0}]"; done
    builtin wait "$@"
    return
  fi
  for xmd_id in "${!xmd_jobs[@]}"; do
    builtin wait "$xmd_id" 2>/dev/null && xmd_ended=0 || xmd_ended=$?
    if [ $xmd_ended != 0 ] && [ $xmd_ended -lt 127 ] && [[ $- == *e* ]]; then xmd_failed=$xmd_ended; fi
  done
  xmd_jobs=([0]=1)
  builtin wait
  return $xmd_failed
}

# A disowned job would still be ended with the script, so it stays on the list.
disown() { :; }

# A subshell lists its parent's trap as its own, and may start a job for its parent to kill.
if [ "$BASH_SUBSHELL" = 0 ]; then
  eval "xmd_watch_jobs $(trap -p EXIT)"
elif [ "$xmd_tries" = 1 ]; then
  xmd_watch_jobs
fi
