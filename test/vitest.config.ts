import { defineConfig } from 'vitest/config';

export default defineConfig({
  define: { VERSION: '"test"', BUILD: '"test"' },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/harness/**', '**/node_modules/**'],
    globalSetup: 'test/support/build.ts',
    // Some tests start hundreds of processes, and some builds of Node start four times slower than others.
    testTimeout: 900_000,
    hookTimeout: 120_000,
    pool: 'forks',
    maxWorkers: 3,
  },
});
