import { normalise, plain } from '../base/text.ts';

/** Someone's text, made safe to put in a Markdown file: it can open no heading, comment or fence of its own. */
export const asText = (text: string): string =>
  plain(normalise(text))
    .trim()
    .replace(/^( {0,3})(#{1,6}(?=\s|$)|`{3}|~{3}|-{3,}$|={3,}$)/gm, '$1\\$2')
    .replaceAll('<!--', '<\\!--');

/** Undoes `asText`. */
export const fromText = (text: string): string =>
  text.replace(/^( {0,3})\\(?=[#`~=-])/gm, '$1').replaceAll('<\\!--', '<!--');

/** The text under each `## ` heading that `title` matches, up to the next one. */
export const sections = (text: string, title: RegExp): string[] =>
  normalise(text)
    .split(/^ *## +/m)
    .slice(1)
    .filter((part) => title.test(part.split('\n', 1)[0]?.trim() ?? ''))
    .map((part) => part.replace(/^.*/, '').trim());
