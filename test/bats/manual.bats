# The commands in the README and the recipes, run as they are written.
load support

# Prints the code blocks in language $2 of the page $1, or only those under the heading $3.
blocks() {
  awk -v fence="\`\`\`$2" -v heading="$3" '
    /^```/ { inside = !inside; wanted = inside && $0 == fence && (heading == "" || section == "## " heading); next }
    !inside && /^## / { section = $0 }
    wanted' "$PROJECT/$1"
}

recipe() {
  use_package
  blocks docs/recipes.md sh "$1" >"$TOP/recipe"
  run -0 bash -e "$TOP/recipe"
}

with_origin() {
  git clone -q --bare . "$TOP/origin.git"
  git remote add origin "$TOP/origin.git"
}

# An agent under the name that the recipes use, which does its item and says so.
with_agent() {
  mkdir "$TOP/agent"
  printf '#!/bin/sh\ncat > "${TURNKEEPER_ITEM#*:}.txt" && turnkeeper complete "$TURNKEEPER_ITEM"\n' >"$TOP/agent/claude"
  chmod +x "$TOP/agent/claude"
  PATH="$TOP/agent:$PATH"
}

@test "the README's commands try, install and wire it, and the demo prints the README's blocked turn" {
  copy_source "$TOP/source"
  blocks README.md sh | grep '^npm' | grep -vx 'npm test' >"$TOP/set-up"
  run -0 env npm_config_prefix="$TOP/global" bash -ec "cd '$TOP/source'; . '$TOP/set-up'"
  while read -r line; do assert_output --partial "${line% \[…\]}"; done < <(blocks README.md text | grep .)
  PATH="$TOP/global/bin:$PATH" run -0 bash -ec "$(blocks README.md sh | grep -v '^npm')"
  assert_line 'Nothing is waiting for you.'
}

@test "recipe: one agent" {
  recipe 'One agent'
  assert_line 'Answered db: Postgres'
  assert_line 'Idle.'
}

@test "recipe: parallel worktrees" {
  recipe 'Parallel worktrees'
  assert_line 'Idle.'
  assert [ -f report.csv -a -f work/tasks/done/export-csv.md -a ! -e ../export-csv ]
}

@test "recipe: several machines" {
  with_origin
  recipe 'Several machines'
  assert_line '  Answer: Semicolon'
}

@test "recipe: a supervisor, whose example type-checks and runs against the packed package" {
  with_agent
  recipe 'A supervisor'
  assert_output --partial '"outcome":"completed"'
  mkdir "$TOP/supervisor"
  blocks docs/recipes.md ts >"$TOP/supervisor/main.mts"
  npm install --silent --prefix "$TOP/supervisor" "$TARBALL"
  (cd "$TOP/supervisor" && "$PROJECT/node_modules/.bin/tsc" --strict --module nodenext --target es2023 \
    --typeRoots "$PROJECT/node_modules/@types" --types node main.mts)
  run -0 node "$TOP/supervisor/main.mjs"
  assert_line 'task:import-csv: completed'
  assert_line 'Nothing is waiting for you.'
  assert_regex "$(git show turnkeeper/integration:import-csv.txt)" 'Add a CSV import'
}

@test "recipe: CI" {
  use_package
  turnkeeper item add tidy --ready
  with_origin
  git clone -q "$TOP/origin.git" ../developer
  (cd ../developer && turnkeeper init --arbiter origin && turnkeeper claim tidy && turnkeeper complete tidy && git push -q origin HEAD:main)
  recipe CI
  assert_line 'Released task:tidy'
}
