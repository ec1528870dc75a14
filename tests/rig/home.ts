// A scratch place for pi: an agent folder whose only model is a loopback provider, and a project.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Json } from "./blocks.ts";
import type { Provider } from "./provider.ts";
import type { Service } from "./services.ts";

export const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
export const PI_CLI = join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");

/** Overrides for a model that costs nothing. */
export const FREE = { cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };

export interface HomeOptions {
  settings?: Json;
  /** With a model from pi's catalogue, that model is the default. */
  service?: Service;
  /** Overrides for the model's entry in models.json. */
  model?: Json;
  apiKey?: string;
  rollover?: boolean;
}

export class Home {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "pleat-")));
  readonly agent = join(this.root, "agent");
  cwd = join(this.root, "project");
  readonly #url: string;

  constructor(
    provider: Pick<Provider, "url" | "api">,
    { settings, service, model, apiKey = "key", rollover }: HomeOptions = {},
  ) {
    this.#url = provider.url;
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
    const first = {
      id: "main",
      reasoning: true,
      input: ["text", "image"],
      contextWindow: 200_000,
      maxTokens: 8192,
      cost,
      ...model,
    };
    const mock = { baseUrl: provider.url, api: provider.api, apiKey, models: [first, { ...first, id: "other" }] };
    const providers: Json = { mock };
    const catalogue = service?.catalogue;
    if (catalogue) {
      const modelOverrides = { [catalogue.id]: model ?? {} };
      providers[catalogue.provider] = { baseUrl: provider.url, apiKey, modelOverrides, ...service.credentials };
    }
    const defaults = {
      defaultProvider: catalogue?.provider ?? "mock",
      defaultModel: catalogue?.id ?? first.id,
      transport: "sse",
      cacheWarming: "off",
      retry: { enabled: false },
      quietStartup: true,
    };
    mkdirSync(this.cwd);
    this.write("../agent/models.json", JSON.stringify({ providers }));
    this.write("../agent/settings.json", JSON.stringify({ ...defaults, ...settings }));
    if (rollover) this.write("../agent/pi-context-management.json", '{ "enabled": true }');
  }

  get env(): NodeJS.ProcessEnv {
    const nowhere = join(this.root, "no-credentials");
    return {
      ...process.env,
      PI_OFFLINE: "1",
      PI_CODING_AGENT_DIR: this.agent,
      // The clouds' SDKs must not turn to the developer's accounts or to a metadata server.
      AWS_PROFILE: "",
      AWS_CONFIG_FILE: nowhere,
      AWS_SHARED_CREDENTIALS_FILE: nowhere,
      AWS_EC2_METADATA_DISABLED: "true",
      GOOGLE_APPLICATION_CREDENTIALS: nowhere,
      METADATA_SERVER_DETECTION: "none",
      AZURE_OPENAI_BASE_URL: this.#url,
      // The loopback server does not speak HTTP/2.
      AWS_BEDROCK_FORCE_HTTP1: "1",
    };
  }

  write(path: string, content: string | Uint8Array): string {
    const file = join(this.cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 });
  }

  /** Makes the project a repository with these files committed. */
  repository(files: Record<string, string> = {}): void {
    this.git("init", "--quiet", "--initial-branch=main");
    const config = {
      "user.name": "test",
      "user.email": "test@example.invalid",
      "commit.gpgsign": "false",
      "gc.auto": "0",
    };
    for (const [key, value] of Object.entries(config)) this.git("config", key, value);
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    if (Object.keys(files).length === 0) return;
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message=start");
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
