// The language of a table's filter. The report's writer uses it to build links, and the page's script to filter rows.

/** A row's value for one field. A list is equal to each of its entries. */
export type FieldValue = string | number | null | readonly string[];

/** A test such as `ssim < 0.5` or, without `field` and `operator`, a text to search for. */
export interface Condition {
  /** The condition as it is written in a filter. */
  source: string;
  field?: string;
  operator?: string;
  value: string;
  /** A quoted value must match exactly. Any other text matches in either case. */
  isQuoted: boolean;
}

/** Alternatives that are joined by `or`, each a list of conditions that are joined by `and`. */
export type Filter = Condition[][];

/** The rows of a table, which are identified by their indexes. */
export interface Rows {
  fields: ReadonlyMap<string, readonly FieldValue[]>;
  /** Returns all of a row's text, in lower case. */
  textAt(row: number): string;
}

/** A quoted string, an unclosed quote, an operator or a word. */
const TOKEN = /"(?:[^"\\]|\\.)*"|"|(?:[<>=≤≥≠]|!=)[<>=]*|(?:[^\s"<>=≤≥≠!]|!(?!=))+/g;
const OPERATOR_SYNONYMS: Record<string, string> = { "==": "=", "≠": "!=", "≤": "<=", "≥": ">=" };

/** Writes a condition in the filter's syntax. A null value matches the rows that have no value. */
export function condition(field: string, value: string | number | null, operator = "="): string {
  const isPlainName = /^[\p{L}\p{N}_.-]+$/u.test(field) && !/^(and|or)$/i.test(field);
  return `${isPlainName ? field : JSON.stringify(field)} ${operator} ${JSON.stringify(value ?? "")}`;
}

/** Parses a filter such as `ssim < 0.5 and clipped`. Throws an error that explains any mistake in its syntax. */
export function parseFilter(query: string): Filter {
  // A phone's keyboard types curly quotes.
  const tokens: string[] = (query.includes('"') ? query : query.replace(/[“”]/g, '"')).match(TOKEN) ?? [];
  if (tokens.length === 0) return [[]];
  if (tokens.includes('"')) throw new Error("a quote is not closed");
  return splitAt(tokens, /^(or|\|\|)$/i).map((alternative) => splitAt(alternative, /^(and|&&)$/i).map(parseCondition));
}

function splitAt(tokens: string[], separator: RegExp): string[][] {
  const parts: string[][] = [[]];
  for (const token of tokens) separator.test(token) ? parts.push([]) : parts.at(-1)!.push(token);
  return parts;
}

function parseCondition(tokens: string[]): Condition {
  if (tokens.length === 0) throw new Error("“and” and “or” need something on both sides");
  const isOperator = (token: string) => /^([<>=≤≥≠]|!=)/.test(token);
  const operatorAt = tokens.findIndex(isOperator);
  const valueTokens = tokens.slice(operatorAt + 1);
  const isQuoted = valueTokens.length === 1 && valueTokens[0][0] === '"';
  const search = { source: tokens.join(" "), value: valueTokens.map(unquote).join(" "), isQuoted };
  if (operatorAt < 0) return search;

  const field = tokens.slice(0, operatorAt).map(unquote).join(" ");
  const operator = OPERATOR_SYNONYMS[tokens[operatorAt]] ?? tokens[operatorAt];
  if (!/^([<>]=?|!?=)$/.test(operator)) throw new Error(`“${operator}” is not one of <, <=, >, >=, = and !=`);
  if (operatorAt === 0) throw new Error(`“${operator}” needs a field before it. To search for it, put it in quotes`);
  if (valueTokens.some(isOperator)) throw new Error("join conditions with “and” or “or”");
  if (valueTokens.length === 0) throw new Error(`“${field} ${operator}” needs a value`);
  return { ...search, field, operator };
}

function unquote(token: string): string {
  try {
    return token[0] === '"' ? JSON.parse(token) : token;
  } catch {
    return token.slice(1, -1);
  }
}

/** Returns a function that tests a row. Throws an error if a field is unknown or is compared with the wrong type. */
export function compileFilter(filter: Filter, rows: Rows): (row: number) => boolean {
  const alternatives = filter.map((conditions) => conditions.map((condition) => compileCondition(condition, rows)));
  return (row) => alternatives.some((tests) => tests.every((test) => test(row)));
}

function compileCondition(condition: Condition, { fields, textAt }: Rows): (row: number) => boolean {
  const { field, operator, value: operand } = condition;
  if (field === undefined || !operator) return (row) => textAt(row).includes(operand.toLowerCase());
  const values = findField(fields, field);
  const isEquality = operator === "=" || operator === "!=";
  const isNumeric = values.some((value) => typeof value === "number");
  const number = operand.trim() === "" ? NaN : Number(operand.replace("−", "-"));
  if (!isEquality && !isNumeric && values.some((value) => value !== null)) {
    throw new Error(`${field} holds text, so test it with = or !=`);
  }
  const needsNumber = !isEquality || isNumeric && operand !== "";
  if (needsNumber && Number.isNaN(number)) throw new Error(`“${operand}” is not a number`);
  return (row) => {
    const value = values[row];
    if (isEquality) {
      const isEqual = typeof value === "number"
        ? value === number
        : [value ?? ""].flat().some((text) => matchesText(condition, text));
      return isEqual === (operator === "=");
    }
    if (typeof value !== "number") return false;
    if (value === number) return operator.endsWith("=");
    return operator.startsWith("<") ? value < number : value > number;
  };
}

function matchesText({ value, isQuoted }: Condition, text: string): boolean {
  return isQuoted ? text === value : text.toLowerCase() === value.toLowerCase();
}

/** Finds a field by its exact name, or else in either case. */
function findField(fields: Rows["fields"], name: string): readonly FieldValue[] {
  const names = [...fields.keys()];
  const match = fields.has(name) ? name : names.find((known) => known.toLowerCase() === name.toLowerCase());
  if (match !== undefined) return fields.get(match)!;
  const similar = names.filter((known) => known.toLowerCase().includes(name.toLowerCase().slice(0, 3)));
  throw new Error(`there is no field “${name}”. Try ${(similar.length > 0 ? similar : names).join(", ")}`);
}

/** Returns each alternative's last `field = …` condition, which is what a menu edits, or null if one has none. */
function menuConditions(filter: Filter, field: string): Condition[] | null {
  const isOnField = (test: Condition) => test.operator === "=" && test.field!.toLowerCase() === field.toLowerCase();
  const conditions = filter.flatMap((alternative) => alternative.findLast(isOnField) ?? []);
  return conditions.length === filter.length ? conditions : null;
}

/** Returns whether the whole filter requires `field` to equal `value`. */
export function requiresValue(filter: Filter, field: string, value: string): boolean {
  return menuConditions(filter, field)?.every((condition) => matchesText(condition, value)) ?? false;
}

/** Returns the text of a filter that requires `field` to equal `value` instead of any earlier value. "" allows any. */
export function withValue(filter: Filter, field: string, value: string): string {
  const replaced = menuConditions(filter, field) ?? [];
  const alternatives = filter.map((conditions) => {
    const kept = conditions.filter((condition) => !replaced.includes(condition)).map(({ source }) => source);
    return (value ? [...kept, condition(field, value)] : kept).join(" and ");
  });
  // An alternative without conditions matches every row.
  return alternatives.includes("") ? "" : [...new Set(alternatives)].join(" or ");
}
