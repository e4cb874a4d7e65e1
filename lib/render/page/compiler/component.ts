import { parse } from "@babel/parser";
import { transform } from "sucrase";
import type { CompiledComponent, ComponentJob } from "../protocol.ts";
import { withPlainCalls } from "./plain-calls.ts";

type Statement = ReturnType<typeof parse>["program"]["body"][number];

const USUAL_NAMES = ["App", "Widget"];
type Dialect = ("jsx" | "typescript")[];

/** Tried in order. A `.ts` file may have casts and generics that JSX would parse as tags. */
const DIALECTS: Dialect[] = [["jsx", "typescript"], ["jsx"], ["typescript"]];
const BARE_CSS = /<style>(?!\s*\{)([^]*?)<\/style>/g;

/**
 * Compiles JSX or TSX. Babel parses it, because Babel is strict and locates mistakes. Sucrase then transforms it,
 * because Sucrase is many times faster.
 */
export function component({ text, line, takesBareCss }: ComponentJob): CompiledComponent | { error: string } {
  const quoted = text.replace(BARE_CSS, (_, css: string) => `<style>{\`${css.replace(/`/g, "\\`")}\`}</style>`);
  let failure: unknown;
  for (const source of takesBareCss && quoted !== text ? [text, quoted] : [text]) {
    for (const dialect of DIALECTS) {
      try {
        return compile(source, line, dialect);
      } catch (error) {
        if (dialect === DIALECTS[0]) failure = error;
      }
    }
  }
  const message = failure instanceof Error ? failure.message : String(failure);
  return {
    error: message.replace(
      /^([^]*?)\.? \((\d+):(\d+)\)$/,
      (_, what, at, column) => `line ${at}, column ${Number(column) + 1}: ${what}`,
    ),
  };
}

function compile(source: string, startLine: number, plugins: Dialect): CompiledComponent {
  const { body } = parse(source, { sourceType: "module", plugins, startLine, startIndex: 0, startColumn: 0 }).program;
  const last = body.at(-1);
  const isExpression = last?.type === "ExpressionStatement" && /^(JSX|ArrowFunction)/.test(last.expression.type);
  const hasDefault = body.some((statement) =>
    statement.type === "ExportDefaultDeclaration" || exportedBy(statement).includes("default")
  );
  const withDefault = isExpression && !hasDefault
    ? `${source.slice(0, last.start!)};export default ${source.slice(last.start!)}`
    : source;
  const { code } = transform(withDefault, {
    transforms: [...plugins, "imports"],
    jsxRuntime: "automatic",
    production: true,
    disableESTransforms: true,
  });
  const [declares, exported] = [body.flatMap(declaredBy), body.flatMap(exportedBy)].map((names) =>
    names.filter((name) => /^[A-Z](?![A-Z_\d]+$)/.test(name))
  );
  const usual = (names: string[]) => names.find((name) => USUAL_NAMES.includes(name));
  const named = usual(exported) ?? exported.at(-1) ??
    (body.flatMap(exportedBy).length === 1 ? body.flatMap(exportedBy)[0] : undefined);
  return {
    script: withPlainCalls(code),
    imports: body.flatMap(importedBy),
    importedNames: body.flatMap(namesImportedBy),
    declares,
    hasDefault,
    root: hasDefault || isExpression
      ? "exports.default"
      : named
      ? `exports[${JSON.stringify(named)}]`
      : usual(declares) ?? declares.at(-1) ?? null,
    mountsItself: body.some((statement) =>
      /^(Expression|If|Variable)/.test(statement.type) &&
      /\b(createRoot|createApp|ReactDOM\.render)\(/.test(source.slice(statement.start!, statement.end!))
    ) || !hasDefault && /\bcreateRoot\(/.test(source) && last?.type === "ExpressionStatement" && !isExpression,
  };
}

function importedBy(statement: Statement): string[] {
  if (statement.type !== "ImportDeclaration") {
    return "source" in statement && statement.source ? [statement.source.value] : [];
  }
  const { importKind, specifiers, source } = statement;
  const isTypeOnly = importKind === "type" ||
    specifiers.length > 0 &&
      specifiers.every((specifier) => "importKind" in specifier && specifier.importKind === "type");
  return isTypeOnly ? [] : [source.value];
}

function namesImportedBy(statement: Statement): [specifier: string, name: string][] {
  if (statement.type !== "ImportDeclaration") return [];
  return statement.specifiers.map((specifier) => {
    const { imported = specifier.local } = specifier as { imported?: { name?: string } };
    return [statement.source.value, imported.name ?? specifier.local.name];
  });
}

/** Returns the names of the functions and classes that a statement declares, including results of calls like `memo`. */
function declaredBy(statement: Statement): string[] {
  const declaration = "declaration" in statement ? statement.declaration : statement;
  if (declaration?.type === "FunctionDeclaration" || declaration?.type === "ClassDeclaration") {
    return declaration.id ? [declaration.id.name] : [];
  }
  if (declaration?.type !== "VariableDeclaration") return [];
  return declaration.declarations.flatMap(({ id, init }) =>
    id.type === "Identifier" && /Function|Call|Class|JSX/.test(init?.type ?? "") ? [id.name] : []
  );
}

function exportedBy(statement: Statement): string[] {
  if (statement.type !== "ExportNamedDeclaration" || statement.exportKind === "type") return [];
  return [
    ...declaredBy(statement),
    ...statement.specifiers.map(({ exported }) => "name" in exported ? exported.name : exported.value),
  ];
}
