// Turns text into the terms that carry its meaning, so that form, order and word endings do not matter.

const FILLER = new Set(
  `a an the and or but so if then than that this these those there here it its we our ours us you your i me my they their
  them he she is are was were be been being am do does did done will would shall should can could may might must to of in
  on at by for from with as into onto about over via per which what who whom whose when where whether how why either also
  just very really quite still yet s t d ll re ve m has have had having because since while each every any some please
  get gets got one up out now let use using used need needs needed go going instead rather currently already`.split(
    /\s+/,
  ),
);

/** Words that a light rewording swaps for each other. */
const ALIKE = [
  'not no never cannot without nothing nobody none neither nor dont nicht kein keine pas não non не',
  'remove delete drop discard purge',
  'keep retain stay remain leave preserve',
  'choose pick select decide',
  'block stall stuck halt',
  'wait delay postpone defer',
  'start begin',
  'stop cease',
  'move switch migrate',
  'ship release launch',
  'allow permit',
  'fix repair',
  'big large',
  'quick fast',
  'easy simple',
  'buy purchase',
  'raise increase',
  'lower reduce decrease',
  'show display',
  'store save',
  'until till',
  'day daily',
  'week weekly',
  'month monthly',
  'user customer people',
  'config configuration',
  'repo repository',
  'app application',
  'db database',
  'doc documentation',
  ...'two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen'
    .split(' ')
    .map((word, index) => `${index + 2} ${word}`),
];

/** Scripts without spaces between words. Each pair of neighbouring characters stands for a word there. */
const UNSPACED = '\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3040-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7af';
const SPACED = '0-9a-z\\u00c0-\\u02af\\u0300-\\u0963\\u0966-\\u0dff\\u10a0-\\u177f\\u1e00-\\u1fff';
// Ranges, because Unicode property classes take longer to compile than a hook has to spare.
const WORD = new RegExp(`([${UNSPACED}]+)|\\d+(?:\\.\\d+)+|\\d+|[${SPACED.slice(3)}][${SPACED}]*(?:\\+\\+|#)?`, 'g');

const WRAPPED = new RegExp(`(?<=[${UNSPACED}])\\n(?:> )?(?=[${UNSPACED}])`, 'g');
const known = new Map<string, string>();
/** With many decisions open, the same words come by again and again. */
const stemmed = new Map<string, string>();

export function termsOf(text: string, { keepFiller = false } = {}): string[] {
  const clean = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\b(?:ca|wo)?n['’]t\b|n['’]t\b/g, ' not')
    .replace(/(?<=\d)[,.](?=\d{3}(?!\d))|[*`\u200b\u00ad]/g, '')
    .replace(WRAPPED, '');
  const terms: string[] = [];
  for (const [word, run] of clean.matchAll(WORD)) {
    if (run) for (let at = 0; at < Math.max(run.length - 1, 1); at++) terms.push(run.slice(at, at + 2));
    else if (keepFiller || !FILLER.has(word)) terms.push(termOf(word));
  }
  return terms;
}

/** A part's distinct terms. One made of nothing but small words, such as "Do it", is matched on those. */
export function partTerms(text: string): string[] {
  const terms = termsOf(text);
  return [...new Set(terms.length ? terms : termsOf(text, { keepFiller: true }))];
}

/** Where terms are pairs of characters, one changed character costs two of them. */
export const slack = (text: string): number => (new RegExp(`[${UNSPACED}]`).test(text) ? 0.8 : 1);

export const isWholeWord = (term: string): boolean => slack(term) === 1;

/** The terms that tell an option from the others. */
export function keyTerms(option: string, options: string[]): string[] {
  const elsewhere = new Set(options.filter((each) => each !== option).flatMap(partTerms));
  return partTerms(option).filter((term) => !elsewhere.has(term));
}

/** Numbers and names, which no rewording changes. */
export function exactTerms(text: string): string[] {
  const names = text.match(/[!-~]*\d[!-~]*|(?<=[a-z,] )[A-Z]\w*|\w*[a-z][A-Z]\w*|\b[A-Z]{2,}\w*|\w+_\w+/g) ?? [];
  // German gives every noun a capital, and so do headlines.
  return termsOf((names.length > 4 ? names.filter((name) => /\d/.test(name)) : names).join(' '));
}

/** What the human sees of a reply: no HTML comment, closed or not, and nothing else that Markdown hides. */
export const visibleText = (reply: string): string =>
  reply
    .replace(/<!--[\s\S]*?(?:-->|$)/g, ' ')
    .replace(/<(script|style|template|think|thinking)\b[\s\S]*?(?:<\/\1>|$)/gi, ' ')
    .replace(/^ {0,3}\[[^\]\n]{1,40}\]: *(?:#|<>) .*$/gm, ' ');

function termOf(word: string): string {
  if (known.size === 0) {
    for (const words of ALIKE.map((line) => line.split(' ').map(stem)))
      for (const each of words) known.set(each, words[0] as string);
  }
  if (stemmed.size > 10_000) stemmed.clear();
  const root = stemmed.get(word) ?? stem(word);
  stemmed.set(word, root);
  return known.get(root) ?? root;
}

function stem(word: string): string {
  if (word.length < 4 || word === 'nothing') return word;
  return (
    word
      .replace(/(?<=..)ies$|(?<=..)ied$/, 'y')
      .replace(/(?<=[^su])s$/, '')
      .replace(/(?<=..)(?:enc(?=e$)|iz(?=[aei])|our)/, (spelling) => ({ enc: 'ens', iz: 'is' })[spelling] ?? 'or')
      .replace(/(?<=...)(?:ation|ating|ated|ate|ment|ing|ion|ed|ly|er|est|al)$/, '')
      .replace(/(?<=..)e$/, '')
      .replace(/([^aeiou\d])\1$/, '$1')
      // Cutting a long word short stands in for the endings of every other language.
      .replace(/^(\D{7})\D+$/, '$1')
  );
}
