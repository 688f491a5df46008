// What the plugin files load.
export { openCodePlugin as opencode } from '../opencode.ts';
export { piExtension as pi } from '../pi.ts';
