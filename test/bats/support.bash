# Each test gets a fresh repository, a HOME of its own, and the packed tarball in $TARBALL.
bats_require_minimum_version 1.5.0
load ../../node_modules/bats-support/load
load ../../node_modules/bats-assert/load

setup() {
  TOP=$(cd "$BATS_TEST_TMPDIR" && pwd -P)
  export HOME="$TOP/home" GIT_CONFIG_NOSYSTEM=1
  unset "${!TURNKEEPER@}" "${!CLAUDE@}" "${!CODEX@}"
  mkdir "$HOME" "$TOP/my repo"
  git config --global user.name Test
  git config --global user.email test@example.com
  git config --global init.defaultBranch main
  cd "$TOP/my repo" || return
  git init -q
  git commit -q --allow-empty -m 'First commit'
}

# Puts the executables that `npm install --global` made on PATH.
use_package() { export PATH="$PREFIX/bin:$PATH"; }

# Makes a repository at $1 that is like a fresh clone of the project.
copy_source() {
  git init -q "$1"
  (cd "$PROJECT" && git ls-files -z --cached --others --exclude-standard | tar -c --null -T -) | tar -x -C "$1"
  git -C "$1" add -A
  git -C "$1" commit -qm Source
}

ask() {
  "${1:-turnkeeper}" ask db --title Database --choice 'Which database should hold the orders?' \
    --why-now 'The schema is next' --cost-of-waiting 'Checkout work is stalled' \
    --option Postgres --option SQLite --recommend 'Postgres, for concurrent writes'
}

# Ends a turn with this reply, through the installed line, as Claude Code does.
stop() {
  local line
  line=$(node -p 'require("./.claude/settings.local.json").hooks.Stop[0].hooks[0].command')
  node -p 'JSON.stringify({ session_id: "one", last_assistant_message: process.argv[1] })' "$1" | sh -c "$line"
}

# Ask, blocked turn, relay, answer, clear.
main_job() {
  ask "$1"
  run stop 'All done.'
  assert_output --partial '"decision":"block"'
  run stop "$("$1")"
  assert_output --partial '1 decision open for you'
  "$1" answer db --option 1
  run "$1" attention --status
  assert_output 'attention=0 decisions=0 waits=0 new=false decisions_new=false'
}
