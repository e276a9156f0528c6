# shellcheck shell=sh disable=SC2086,SC2154
# The start of the watchdog's input. Assignments to owner_started, mark_N, group_N and directory_N follow, and then,
# only if the process that wrote them has died, the end of input.

slots=0
use() { [ "$1" -lt "$slots" ] || slots=$(($1 + 1)); }
forget() { unset "mark_$1" "group_$1" "directory_$1"; }

# each NAME COMMAND: runs the command with each value of NAME_N.
each() {
  slot=0
  while [ "$slot" -lt "$slots" ]; do
    eval "value=\${$1_$slot-}"
    [ -z "$value" ] || "$2" "$value"
    slot=$((slot + 1))
  done
}

# A line for each process, which starts with its id, state, parent and group. Those older than the owner are
# not its descendants, and their environment is none of our business.
table() {
  if [ -n "$owner_started" ]; then
    cat /proc/[0-9]*/stat | sed 's/ (.*) / /' | awk -v since="$owner_started" '$21 >= since + 0'
  else
    ps -A -o pid= -o state= -o ppid= -o pgid=
  fi
}

# The processes of the groups, those with a mark, those found before, and the descendants of all these.
find_members() {
  environments=$(table | awk '{ print "/proc/" $1 "/environ" }')
  # The first pattern is there because not every grep takes an empty list to match nothing.
  marked=$({ echo XMD_PROCESS_NONE; each mark echo; } | grep -lF -f - /dev/null $environments | cut -d / -f 3)
  members=$(table | GROUP_IDS=$groups IDS="$members $marked" awk '
    BEGIN {
      for (n = split(ENVIRON["GROUP_IDS"], list); n; n--) groups[list[n]] = 1
      for (n = split(ENVIRON["IDS"], list); n; n--) found[list[n]] = 1
    }
    $2 !~ /^Z/ { parent[$1] = $3; if ($4 in groups) found[$1] = 1 }
    END {
      do {
        grew = 0
        for (id in parent) if (!(id in found) && (parent[id] in found)) grew = found[id] = 1
      } while (grew)
      for (id in found) if (id in parent) print id
    }')
}

signal() {
  for group in $groups; do kill -s "$1" -- "-$group"; done
  [ -z "$members" ] || kill -s "$1" $members
}

# Some tools leave their caches read-only.
remove() { rm -rf -- "$1" || { chmod -R u+rwx "$1"; rm -rf -- "$1"; }; }

clean_up() {
  groups=$(each group echo) members=
  find_members
  signal TERM
  signal CONT
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    [ -n "$members" ] || break
    sleep 0.2
    find_members
  done
  signal KILL
  each directory remove
}

trap '' HUP INT TERM
trap clean_up EXIT
