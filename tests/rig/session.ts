// The real pi in this process, through its SDK.

import { join } from "node:path";
import {
  type AgentSession,
  createAgentSession,
  DefaultResourceLoader,
  type ExtensionFactory,
  type ExtensionUIContext,
} from "@earendil-works/pi-coding-agent";
import { SessionManager, SettingsManager, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Json } from "./blocks.ts";
import { type Home, PACKAGE } from "./home.ts";

export interface SessionOptions {
  /** Plain pi. */
  without?: boolean;
  extensions?: ExtensionFactory[];
  tools?: ToolDefinition[];
  manager?: SessionManager;
}

export interface Running {
  session: AgentSession;
  /** What the user has been told. */
  notices: { level: string; text: string }[];
  /** Errors that pi has caught from extensions. */
  errors: string[];
  /** The last status, the widgets shown, and answers to give to menus. */
  screen: { status?: string | undefined; widgets: string[]; choices: RegExp[] };
  stop(): Promise<void>;
}

export async function startPi(
  home: Home,
  { without, extensions = [], tools = [], manager }: SessionOptions = {},
): Promise<Running> {
  Object.assign(process.env, home.env);
  const place = { cwd: home.cwd, agentDir: home.agent, settingsManager: SettingsManager.create(home.cwd, home.agent) };
  const resourceLoader = new DefaultResourceLoader({
    ...place,
    additionalExtensionPaths: without ? [] : [PACKAGE],
    extensionFactories: extensions,
    noSkills: true,
    noContextFiles: true,
  });
  await resourceLoader.reload();
  const sessionManager = manager ?? SessionManager.create(home.cwd, join(home.root, "sessions"));
  const { session, extensionsResult } = await createAgentSession({
    ...place,
    resourceLoader,
    sessionManager,
    customTools: tools,
  });

  const notices: Running["notices"] = [];
  const errors = extensionsResult.errors.map((failure) => failure.error);
  const screen: Running["screen"] = { widgets: [], choices: [] };
  const ui: Partial<ExtensionUIContext> = {
    notify: (text, level = "info") => void notices.push({ level, text }),
    setStatus: (_key, text) => void (screen.status = text),
    setWidget: (_key: string, lines: Json) => void screen.widgets.push(...(lines ?? [])),
    async select(_title, options) {
      const wanted = screen.choices.shift();
      return options.find((option) => wanted?.test(option));
    },
  };
  await session.bindExtensions({
    mode: "rpc",
    uiContext: ui as ExtensionUIContext,
    onError: ({ event, error }) => errors.push(`${event}: ${error}`),
  });

  async function stop(): Promise<void> {
    await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    session.dispose();
  }
  return { session, notices, errors, screen, stop };
}

/** A tool that takes any arguments. Its result is what `answer` gives. */
export function tool(name: string, answer: (args: Json, id: string, signal?: AbortSignal) => Json): ToolDefinition {
  return {
    name,
    label: name,
    description: `The ${name} tool.`,
    parameters: { type: "object", properties: {} },
    async execute(id, args, signal) {
      const result = await answer(args, id, signal);
      return {
        details: undefined,
        ...(typeof result === "string" ? { content: [{ type: "text", text: result }] } : result),
      };
    },
  };
}
