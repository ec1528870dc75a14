// The session's ExtensionRunner, which holds every extension's hooks. pi exports the class, but
// hands no extension the instance.

import { type ExtensionContext, ExtensionRunner } from "@earendil-works/pi-coding-agent";

const NEEDED = ["emitContext", "emitBeforeProviderRequest", "emitBeforeProviderHeaders"] as const;

/**
 * Each getter of a context asks its runner whether it is still active, so the runner shows itself
 * to whoever stands in for that check. The check is back in place before any other code runs.
 */
export function findRunner(ctx: ExtensionContext): ExtensionRunner | undefined {
  const prototype = ExtensionRunner?.prototype as unknown as { assertActive?: unknown } | undefined;
  const check = prototype?.assertActive;
  if (!prototype || typeof check !== "function") return undefined;
  const callers: ExtensionRunner[] = [];
  function noteCaller(this: ExtensionRunner): void {
    callers.push(this);
  }
  if (!Reflect.set(prototype, "assertActive", noteCaller)) return undefined;
  try {
    void ctx.cwd;
  } finally {
    prototype.assertActive = check;
  }
  return callers.find((runner) => Object.isExtensible(runner) && NEEDED.every((name) => name in runner));
}
