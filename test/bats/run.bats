# In a bare process nothing but turnkeeper's own timers keeps Node alive.
load support

@test "run stops a grandchild that ignores SIGTERM, and exits only once the outcome is recorded" {
  use_package
  run -1 --separate-stderr turnkeeper run issue:1 --deadline 3s --json -- \
    sh -c 'echo half > file; (trap "" TERM; sh -c "echo \$PPID" > "$0"; while :; do sleep 1; done) >/dev/null 2>&1 & wait' "$TOP/pid"
  assert_output --partial '"outcome":"timed-out"'
  refute_regex "$(ps -o state= -p "$(cat "$TOP/pid")")" '[RS]'
  assert_equal "$(git show work/issue-1:file)" half
  assert_equal "$(git for-each-ref refs/turnkeeper/lock)" ''
  grep -q timed-out .git/turnkeeper/jobs/ended/*.json
}

@test "run passes SIGTERM on, saves the work and releases the lock" {
  use_package
  turnkeeper run issue:1 -- sh -c 'echo half > file; touch "$0"; sleep 60' "$TOP/started" 3>&- &
  until [ -e "$TOP/started" ]; do kill -0 $!; sleep 0.1; done
  kill $!
  wait $! || code=$?
  assert_equal "$code" 1
  assert_equal "$(git show work/issue-1:file)" half
  assert_equal "$(git for-each-ref refs/turnkeeper/lock)" ''
}
