import { defineConfig } from 'vitest/config';
import base from '../vitest.config.ts';

export default defineConfig({
  ...base,
  test: { ...base.test, include: ['test/harness/*.test.ts'], exclude: [], maxWorkers: 2, testTimeout: 180_000 },
});
