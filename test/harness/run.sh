#!/bin/sh
# Installs the pinned CLIs and drives them, in a network namespace with only loopback where one can be made.
set -eu
cd "$(dirname "$0")/../.."
[ -d node_modules ] || npm ci
[ -d test/harness/clis/node_modules ] || npm ci --prefix test/harness/clis
command -v tmux >/dev/null || { echo 'These tests need tmux.' >&2; exit 1; }
if ! "${PI_NODE_DIR:+$PI_NODE_DIR/}node" -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; then
  echo 'Pi needs Node 22 or later. Run this with one, or set PI_NODE_DIR to the folder that has one.' >&2
  exit 1
fi
set -- node_modules/.bin/vitest run --config test/harness/vitest.config.ts "$@"
# Python can bring loopback up where `ip` is not installed.
up='ip link set lo up 2>/dev/null || python3 -c "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack(\"16sH14x\", b\"lo\", 0x41))"'
for flags in -n -rn; do
  if unshare $flags sh -c "$up" 2>/dev/null; then exec unshare $flags sh -c "$up; exec \"\$@\"" sh "$@"; fi
done
exec "$@"
