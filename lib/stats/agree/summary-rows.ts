// Sheets of ratings often end in rows such as `Sum` and `Average score`, which would pass for two more ids.
type Row = { where: string; value: Record<string, unknown> };

const STATISTIC =
  /^((sub)?totals?|sums?|means?|averages?|avg|medians?|std|stde?v|stddev|sd|deviation|variance|count|min(imum)?|max(imum)?|overall)$/;
const FILLER =
  /^(grand|standard|dev|weighted|of|the|all|per|across|over|(score|rating|rater|value|column|item|row|point|result|vote)s?)$/;
/** How many of the last rows may be a summary that goes by another name. */
const TAIL = 8;
const MIN_RATINGS = 3;

/**
 * Leaves out the rows that are named as a summary is: at the end of the table or, where ids have numbers, anywhere.
 * The caveats name those, and the rows that are kept although they look like one.
 */
export function withoutSummaries(all: Row[], idOf: (row: Row) => unknown): { rows: Row[]; caveats: string[] } {
  const ids = all.map((row) => String(idOf(row) ?? ""));
  const isNamed = ids.map(isSummaryName);
  const lastOrdinary = ids.findLastIndex((id, place) => id !== "" && !isNamed[place]);
  const ordinary = ids.filter((id, place) => id !== "" && !isNamed[place]);
  const areNumbered = ordinary.filter(hasDigit).length >= Math.max(MIN_RATINGS, 0.8 * ordinary.length);
  const isLeftOut = (place: number) => isNamed[place] && lastOrdinary >= 0 && (areNumbered || place > lastOrdinary);
  const rows = all.filter((_, place) => !isLeftOut(place));
  const lastNumbered = ids.findLastIndex(hasDigit);
  const wordsAtEnd = ids.length - 1 - lastNumbered;
  const areWordsOnlyAtEnd = areNumbered && wordsAtEnd <= TAIL &&
    ordinary.length - ordinary.filter(hasDigit).length <= wordsAtEnd;
  const isOdd = (place: number) => areWordsOnlyAtEnd && place > lastNumbered;

  const isSuspect = (row: Row, place: number) =>
    ids[place] !== "" && place >= all.length - TAIL && !hasDigit(ids[place]) &&
    (isOdd(place) || isSumOf(rows.slice(0, rows.indexOf(row)), row));
  const caveats = all.flatMap((row, place) => {
    if (isLeftOut(place)) return `${row.where} is called ${ids[place]}, and is left out as a summary of the others`;
    if (!isNamed[place] && !isSuspect(row, place)) return [];
    return `${row.where} is called ${
      ids[place]
    }, and looks like a summary of the others. It is counted: remove it if it is one`;
  });
  return { rows, caveats };
}

function hasDigit(id: string): boolean {
  return /\d/.test(id);
}

function isSummaryName(id: string): boolean {
  if (hasDigit(id)) return false;
  const words = id.toLowerCase().match(/\p{L}+/gu) ?? [];
  return words.some((word) => STATISTIC.test(word)) && words.every((word) => STATISTIC.test(word) || FILLER.test(word));
}

/** Whether each of a row's numbers is the sum of its column so far, and one of them exceeds all its terms. */
function isSumOf(above: Row[], { value }: Row): boolean {
  const numberOf = (cell: unknown) => parseFloat(String(cell).replace(",", "."));
  const columns = Object.keys(value).filter((title) => !Number.isNaN(numberOf(value[title]))).map((title) => ({
    cell: numberOf(value[title]),
    terms: above.map((row) => numberOf(row.value[title]) || 0),
  }));
  return above.length >= MIN_RATINGS &&
    columns.every(({ cell, terms }) => Math.abs(terms.reduce((sum, term) => sum + term, 0) - cell) < 0.01) &&
    columns.some(({ cell, terms }) => terms.every((term) => term < cell));
}
