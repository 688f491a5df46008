/** The package's version, filled in by the build. */
declare const VERSION: string;

/** The names of the scripts in bin/, filled in by the build. */
declare const COMMANDS: string[];

/** A hash of the source that was built. */
declare const BUILD: string;
