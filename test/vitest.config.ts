import { defineConfig } from 'vitest/config';

export default defineConfig({
  define: { VERSION: '"test"', BUILD: '"test"' },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/harness/**', '**/node_modules/**'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    pool: 'forks',
    maxWorkers: 3,
  },
});
