setup_suite() {
  PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
  # The tests change HOME, and npm must still find its settings and cache.
  npm_config_userconfig=$(npm config get userconfig)
  npm_config_cache=$(npm config get cache)
  unset npm_config_prefix npm_config_local_prefix
  export npm_config_userconfig npm_config_cache npm_config_prefer_offline=true npm_config_audit=false npm_config_fund=false
  (cd "$PROJECT" && npm pack --silent --pack-destination "$BATS_SUITE_TMPDIR" >/dev/null)
  TARBALL=$(echo "$BATS_SUITE_TMPDIR"/turnkeeper-*.tgz)
  PREFIX="$BATS_SUITE_TMPDIR/global"
  npm install --silent --global --prefix "$PREFIX" "$TARBALL"
  export PROJECT TARBALL PREFIX
}
