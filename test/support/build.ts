import { execFileSync } from 'node:child_process';

// Tests run against the build, as users do.
export default function build() {
  execFileSync(process.execPath, ['.build/build.mjs'], { stdio: 'inherit' });
}
