// Tells the guest which session files this project has.

import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Guest } from "./guest.ts";
import { tell } from "./ports/user.ts";
import { newestFirst, sessionsIn } from "./session-files.js";

/** Projects may share a session folder, so the guest also checks where each was recorded. */
export function offerSessions(guest: Pick<Guest, "call">, ctx: ExtensionContext): void {
  const folder = ctx.sessionManager.getSessionDir();
  let files: string[] = [];
  try {
    if (existsSync(folder)) files = newestFirst(sessionsIn(folder, { recursive: false }));
  } catch (error) {
    tell(ctx, "warning", `pi-pleat could not list this project's sessions: ${(error as Error).message}`);
  }
  guest.call((root) => root.project.offer(files, ctx.cwd));
}
