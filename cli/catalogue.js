// The models that an installed pi knows, with their windows and prices. Without a pi there are none.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { agentFolder } from "./sessions.js";
import { complain } from "./terminal.js";

/**
 * @typedef {import("../dist/interfaces/pleat-core-savings.js").ListedModel} ListedModel
 *
 * @typedef {object} Entry A model in pi's shape.
 * @property {string} provider
 * @property {string} id
 * @property {string} [baseUrl]
 * @property {number} [contextWindow]
 * @property {{ input?: number, output?: number, cacheRead?: number, cacheWrite?: number }} [cost]
 *
 * @typedef {{ baseUrl?: string, models?: Entry[], modelOverrides?: Record<string, Partial<Entry>> }} Provider
 */

const PI_MODELS = "@earendil-works/pi-ai/dist/providers/all.js";
/** pi allows comments and trailing commas. Strings are matched so that they can be kept. */
const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*/g;
const STRING_OR_LAST_COMMA = /("(?:\\.|[^"\\])*")|,(?=\s*[}\]])/g;

/** The user's own models come first. @returns {Promise<ListedModel[]>} */
export async function readCatalogue() {
  const builtIn = await builtInModels().catch((error) => {
    complain(`pi's list of models cannot be read, and is not used: ${error.message}`);
    return [];
  });
  const file = join(agentFolder(), "models.json");
  try {
    return [...ownModels(file, builtIn), ...builtIn].map(listed);
  } catch (error) {
    complain(`${file} cannot be read, and is not used: ${/** @type {Error} */ (error).message}`);
    return builtIn.map(listed);
  }
}

/** From the pi on PATH, or else one that is installed beside us. @returns {Promise<Entry[]>} */
async function builtInModels() {
  const commands = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "pi"));
  const starts = [...commands.filter(existsSync).map((pi) => realpathSync(pi)), fileURLToPath(import.meta.url)];
  const folders = starts.flatMap((start) => createRequire(start).resolve.paths(PI_MODELS) ?? []);
  const found = folders.map((folder) => join(folder, PI_MODELS)).find(existsSync);
  if (!found) return [];
  const { getBuiltinProviders, getBuiltinModels } = await import(pathToFileURL(found).href);
  return getBuiltinProviders().flatMap((/** @type {string} */ provider) => getBuiltinModels(provider));
}

/** @param {string} file @param {Entry[]} builtIn @returns {Entry[]} */
function ownModels(file, builtIn) {
  if (!existsSync(file)) return [];
  const text = new TextDecoder().decode(readFileSync(file));
  /** @type {{ providers?: Record<string, Provider> }} */
  const { providers = {} } = JSON.parse(text.replace(STRING_OR_COMMENT, "$1").replace(STRING_OR_LAST_COMMA, "$1"));
  return Object.entries(providers).flatMap(([provider, { baseUrl, models = [], modelOverrides = {} }]) => {
    const added = models.map((model) => ({ baseUrl, ...model, provider }));
    return [...added, ...builtIn.filter((model) => model.provider === provider)].map((model) => {
      const override = modelOverrides[model.id];
      return { ...model, ...override, cost: { ...model.cost, ...override?.cost } };
    });
  });
}

/** @param {Entry} model @returns {ListedModel} */
const listed = ({ provider, id, baseUrl, contextWindow, cost }) => ({
  provider,
  id: String(id),
  baseUrl: String(baseUrl ?? ""),
  window: Number(contextWindow ?? 0),
  input: Number(cost?.input ?? 0),
  output: Number(cost?.output ?? 0),
  cacheRead: Number(cost?.cacheRead ?? 0),
  cacheWrite: Number(cost?.cacheWrite ?? 0),
});
