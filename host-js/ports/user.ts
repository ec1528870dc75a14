import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { pack } from "../pack.ts";
import type { User } from "../wit.ts";
import { modelTerms } from "./model.ts";

/** pi shows no notifications in print and JSON mode, so there they go to standard error. */
export function tell(ctx: ExtensionContext, level: User.Level, text: string): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

export function userPort(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  notify: typeof User.notify,
  redraw: () => void,
): typeof User {
  return { settings: () => pack({ ...pi.getSettings(), answeringModel: modelTerms(ctx) }), notify, redraw };
}
