import type { JsonSchema } from "@valibot/to-json-schema";
import { SETTINGS } from "../../src/editor/settings-schema.ts";
import { getDocumentedArguments } from "./arguments.ts";

type DocumentedSchema = Pick<JsonSchema, "type"> & {
  enum?: readonly unknown[];
  default?: unknown;
  markdownDescription: string;
};

const formatInlineCode = (value: unknown): string => `\`${JSON.stringify(value)}\``;

function formatCells({
  type,
  enum: choices,
  default: defaultValue,
  markdownDescription,
}: DocumentedSchema): string[] {
  return [
    choices?.map(formatInlineCode).join(", ") ?? String(type),
    defaultValue === undefined ? "" : formatInlineCode(defaultValue),
    markdownDescription,
  ];
}

/** Replaces the body of the table in `page` whose first column header is `heading`. */
function replaceTableRows(page: string, heading: string, rows: string[][]): string {
  const tablePattern = new RegExp(String.raw`^(\| ${heading} .*\n\| -.*\n)(\|.*\n)*`, "m");
  if (!tablePattern.test(page))
    throw new Error(
      `No table has the first column header "${heading}". Restore it in docs/configuration.md.`,
    );
  return page.replace(
    tablePattern,
    (_, header: string) => header + rows.map((row) => `| ${row.join(" | ")} |\n`).join(""),
  );
}

/** Returns `page`, the contents of `docs/configuration.md`, with its tables regenerated. */
export function updateTables(page: string): string {
  const settings = Object.entries(SETTINGS).map(([name, schema]) => [
    `\`hotdart.${name}\``,
    ...formatCells(schema),
  ]);
  const launchArguments = getDocumentedArguments().map(({ name, requests, schema }) => [
    `\`${name}\``,
    requests.join(", "),
    ...formatCells(schema),
  ]);
  return replaceTableRows(replaceTableRows(page, "Setting", settings), "Argument", launchArguments);
}
