/** Loads one of the bundles that lie beside this one. */
export const load = <Exports>(name: string): Exports => module.require(`${__dirname}/${name}.cjs`);
