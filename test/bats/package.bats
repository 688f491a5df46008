load support

@test "from a tarball through npx, the main job runs with the npx cache gone" {
  npm_config_cache="$TOP/cache" npx --yes --package "$TARBALL" turnkeeper init --harness claude
  rm -r "$TOP/cache"
  main_job .git/turnkeeper/bin/turnkeeper
}

@test "from a git URL through npx, the main job runs" {
  copy_source "$TOP/source"
  npx --yes --allow-git=all "git+file://$TOP/source" init --harness claude
  main_job .git/turnkeeper/bin/turnkeeper
}

@test "the four executables for supervisors are the commands of their names" {
  use_package
  for name in attention sweep handoff cleanup; do
    run "turnkeeper-$name" --help
    assert_success
    assert_output --partial "Usage: turnkeeper $name"
  done
}

@test "init from a newer version upgrades in place, and keeps the hook lines and the records" {
  use_package
  turnkeeper init --harness claude
  ask
  cp .claude/settings.local.json "$TOP/before"
  cp -R "$PREFIX/lib/node_modules/turnkeeper" "$TOP/newer"
  perl -pi -e "s/\"$(turnkeeper --version)\"/\"99.0.0\"/g" "$TOP"/newer/dist/*.cjs
  rm -f "$TOP"/newer/dist/*.cache
  run -1 "$TOP/newer/dist/turnkeeper.cjs" doctor
  "$TOP/newer/dist/turnkeeper.cjs" init
  assert_equal "$(.git/turnkeeper/bin/turnkeeper --version)" 99.0.0
  cmp .claude/settings.local.json "$TOP/before"
  run stop 'All done.'
  assert_output --partial 'Which database should hold the orders?'
}
