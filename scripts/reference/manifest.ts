import { SETTINGS } from "../../src/editor/settings-schema.ts";
import { FLUTTER_ACTIONS } from "../../src/reload/flutter/action-table.ts";
import { ARTIFACT_KINDS } from "../../src/targets/modes.ts";
import { getDocumentedArguments, DEBUG_REQUESTS } from "./arguments.ts";

type Manifest = typeof import("../../package.json");

const FLUTTER_COMMAND_PREFIX = "hotdart.flutter.";

/** Returns `text`, the contents of `package.json`, with its generated contributions regenerated. */
export function updateManifest(text: string): string {
  const manifest = JSON.parse(text) as Manifest;
  const { configuration, debuggers, commands, menus, taskDefinitions } = manifest.contributes;

  const properties = Object.entries(SETTINGS).map(([name, schema]) => [`hotdart.${name}`, schema] as const);
  Object.assign(configuration, { properties: Object.fromEntries(properties) });

  const attributes = DEBUG_REQUESTS.map((request) => {
    const accepted = getDocumentedArguments().filter(({ requests }) => requests.includes(request));
    return [
      request,
      { properties: Object.fromEntries(accepted.map(({ name, schema }) => [name, schema])) },
    ] as const;
  });
  for (const contribution of debuggers)
    Object.assign(contribution, { configurationAttributes: Object.fromEntries(attributes) });
  for (const { properties } of taskDefinitions) properties.kind.enum = [...ARTIFACT_KINDS];

  const isNonFlutterCommand = ({ command }: { command: string }): boolean =>
    !command.startsWith(FLUTTER_COMMAND_PREFIX);
  const flutterCommands = FLUTTER_ACTIONS.map(({ id, title }) => ({
    command: FLUTTER_COMMAND_PREFIX + id,
    title,
    category: "Hotdart (Flutter)",
  }));
  const flutterPaletteItems = FLUTTER_ACTIONS.map(({ id }) => ({
    command: FLUTTER_COMMAND_PREFIX + id,
    when: `hotdart.flutter.${id}`,
  }));
  Object.assign(manifest.contributes, {
    commands: [...commands.filter(isNonFlutterCommand), ...flutterCommands],
  });
  menus.commandPalette = [...menus.commandPalette.filter(isNonFlutterCommand), ...flutterPaletteItems];
  return `${JSON.stringify(manifest, null, 2)}\n`;
}
