import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionToolContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { pack } from "../pack.ts";
import type { Tools, Waiting } from "../wit.ts";
import type { Work } from "./waiting.ts";

type Call = (
  id: string,
  name: string,
  args: unknown,
  signal: AbortSignal | undefined,
  ctx: ExtensionToolContext,
) => Promise<Waiting.Reply>;

/** Our declarations outlive an instance, so this is kept across traps. */
export class Toolbox {
  readonly #pi: ExtensionAPI;
  readonly #call: Call;
  readonly #descriptions = new Map<string, string>();

  constructor(pi: ExtensionAPI, call: Call) {
    this.#pi = pi;
    this.#call = call;
  }

  port(work: Work): typeof Tools {
    const pi = this.#pi;
    return {
      registered: () => {
        const active = pi.getActiveTools();
        return pi.getAllTools().map(({ name, description }) => ({
          name,
          ours: this.#descriptions.get(name) === description,
          active: active.includes(name),
        }));
      },
      declare: ({ name, description, parameters, modelOnly }) => {
        if (this.#descriptions.has(name)) return;
        this.#descriptions.set(name, description);
        pi.registerTool({
          name,
          label: name,
          description,
          parameters: JSON.parse(parameters) as ToolDefinition["parameters"],
          exposure: modelOnly ? "model-only" : "direct",
          execute: async (id, args, signal, _onUpdate, ctx) =>
            toolResult(await this.#call(id, name, args, signal, ctx)),
        });
      },
      setActive: (names, active) => {
        const others = pi.getActiveTools().filter((name) => !names.includes(name));
        pi.setActiveTools(active ? [...others, ...names] : others);
      },
      callable: (job) => work.jobs.get(job)?.tool?.tools.map((tool) => tool.name) ?? [],
      execute: (job, name, args) =>
        work.ticket(async (signal) => {
          const { result, isError } = await work.jobs.get(job)!.tool!.executeTool(name, JSON.parse(args), { signal });
          return { tag: "tool", val: pack({ content: result.content, isError }) };
        }),
    };
  }
}

function toolResult({ content, details, usage, isError, terminate }: Waiting.Reply): AgentToolResult<unknown> {
  return {
    content: content.map(({ tag, val }) =>
      tag === "text" ? { type: tag, text: val } : { type: tag, mimeType: val[0], data: val[1] },
    ),
    details: details && JSON.parse(details),
    ...(usage && { usage: JSON.parse(usage) }),
    isError,
    terminate,
  };
}
