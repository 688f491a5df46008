// Stands in for vitest, so that the demo and the benchmark can use the tests' scratch repositories.
export const onTestFinished = (action) => process.setMaxListeners(0).on('exit', action);
