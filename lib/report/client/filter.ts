/** What a row has under a name. A list equals each of its entries. */
export type FieldValue = string | number | null | readonly string[];

/**
 * Reads a table's filter: text to look for, or conditions such as `ssim < 0.5`, joined by `and` and `or`. Text is
 * matched in any case, unless it is the quoted value of a condition. Throws an error that says what it can't read.
 *
 * @param fields for each name, every row's value
 * @param texts every row's text, in lower case
 */
export function parseFilter(
  query: string,
  fields: ReadonlyMap<string, readonly FieldValue[]>,
  texts: readonly string[],
): (row: number) => boolean {
  const signs: Record<string, string> = { "==": "=", "≠": "!=", "≤": "<=", "≥": ">=" };
  const isSign = (token: string) => /^([<>=≤≥≠]|!=)/.test(token);
  const isQuoted = (tokens: string[]) => tokens.length === 1 && tokens[0][0] === '"';
  const unquoted = (token: string) => {
    try {
      return token[0] === '"' ? JSON.parse(token) as string : token;
    } catch {
      return token.slice(1, -1);
    }
  };
  const textOf = (tokens: string[]) => tokens.map(unquoted).join(" ");
  const splitAt = (tokens: string[], word: RegExp) => {
    const parts: string[][] = [[]];
    for (const token of tokens) word.test(token) ? parts.push([]) : parts.at(-1)!.push(token);
    return parts;
  };

  const valuesOf = (name: string) => {
    const names = [...fields.keys()];
    const found = fields.get(name) ?? fields.get(names.find((one) => one.toLowerCase() === name.toLowerCase()) ?? name);
    if (found) return found;
    const near = names.filter((one) => one.toLowerCase().includes(name.toLowerCase().slice(0, 3)));
    throw new Error(`there is no field “${name}”. Try ${(near.length > 0 ? near : names).join(", ")}`);
  };

  const condition = (tokens: string[]): (row: number) => boolean => {
    if (tokens.length === 0) throw new Error("“and” and “or” need something on both sides");
    const at = tokens.findIndex(isSign);
    if (at < 0) {
      const text = textOf(tokens).toLowerCase();
      return (row) => texts[row].includes(text);
    }
    const [name, sign, rest] = [textOf(tokens.slice(0, at)), signs[tokens[at]] ?? tokens[at], tokens.slice(at + 1)];
    if (!/^([<>]=?|!?=)$/.test(sign)) throw new Error(`“${sign}” is none of <, <=, >, >=, = and !=`);
    if (at === 0) throw new Error(`“${sign}” needs a field before it. To look for it as text, put it in quotes`);
    if (rest.some(isSign)) throw new Error("join conditions with “and” or “or”");
    const [values, wanted] = [valuesOf(name), textOf(rest)];
    if (rest.length === 0) throw new Error(`“${name} ${sign}” needs a value`);

    const isEquality = sign === "=" || sign === "!=";
    const isNumeric = values.some((value) => typeof value === "number");
    const number = wanted.trim() === "" ? NaN : Number(wanted.replace("−", "-"));
    if (!isEquality && !isNumeric && values.some((value) => value !== null)) {
      throw new Error(`${name} holds text, so test it with = or !=`);
    }
    if (Number.isNaN(number) && (!isEquality || isNumeric && wanted !== "")) {
      throw new Error(`“${wanted}” is not a number`);
    }
    const isWanted = (text: string) => isQuoted(rest) ? text === wanted : text.toLowerCase() === wanted.toLowerCase();
    return (row) => {
      const value = values[row];
      if (isEquality) {
        const isEqual = typeof value === "number" ? value === number : [value ?? ""].flat().some(isWanted);
        return isEqual === (sign === "=");
      }
      if (typeof value !== "number") return false;
      return value === number ? sign.endsWith("=") : value < number === sign.startsWith("<");
    };
  };

  // A phone's keyboard curls its quotes.
  const tokens: string[] = (query.includes('"') ? query : query.replace(/[“”]/g, '"'))
    .match(/"(?:[^"\\]|\\.)*"|"|(?:[<>=≤≥≠]|!=)[<>=]*|(?:[^\s"<>=≤≥≠!]|!(?!=))+/g) ?? [];
  if (tokens.length === 0) return () => true;
  if (tokens.includes('"')) throw new Error("a quote is not closed");
  const alternatives = splitAt(tokens, /^(or|\|\|)$/i).map((part) => splitAt(part, /^(and|&&)$/i).map(condition));
  return (row) => alternatives.some((tests) => tests.every((test) => test(row)));
}
