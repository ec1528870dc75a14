// pi works out the branch and the model's context from the first entry on, several times a request.
// Its compactions keep that short, but folds put them off, so here the last answer is extended.

import {
  buildSessionProjection,
  type ExtensionContext,
  type SessionEntry,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";

type Projection = ReturnType<SessionManager["buildSessionProjection"]>;
type Log = ExtensionContext["sessionManager"];

/** These change nothing that came before them. After any other entry, pi starts over. */
const ADDITIVE = new Set<string>(["message", "custom", "custom_message"]);
/** A projection with any other part is not one that we know how to extend. */
const KNOWN_PARTS = new Set(["entries", "messages", "thinkingLevel", "model"]);

/** Returns what undoes it. */
export function reuseProjections(log: Log): () => void {
  const { getBranch, buildSessionProjection: project } = log;
  let isOn = true;
  let branch: SessionEntry[] = [];
  let last: { leaf: SessionEntry | undefined; projection: Projection } | undefined;

  // Callers own the lists that they get, so each gets a copy.
  const faster = {
    getBranch(fromId?: string): SessionEntry[] {
      if (!isOn || fromId !== undefined) return getBranch.call(log, fromId);
      const added = addedSince(log, branch.at(-1));
      if (added) for (const entry of added) branch.push(entry);
      else branch = getBranch.call(log);
      return branch.slice();
    },
    buildSessionProjection(): Projection {
      if (!isOn) return project.call(log);
      const added = addedSince(log, last?.leaf);
      const projection = (last && added && extend(last.projection, added)) ?? project.call(log);
      last = { leaf: log.getLeafEntry(), projection };
      return { ...projection, entries: projection.entries.slice(), messages: projection.messages.slice() };
    },
  };
  Reflect.set(log, "getBranch", faster.getBranch);
  Reflect.set(log, "buildSessionProjection", faster.buildSessionProjection);

  return () => {
    // Another extension may have wrapped ours since, and then it stays, passing each call on.
    isOn = false;
    if (log.getBranch === faster.getBranch) log.getBranch = getBranch;
    if (log.buildSessionProjection === faster.buildSessionProjection) log.buildSessionProjection = project;
  };
}

/** The entries from after `known` to the leaf. Undefined if `known` is not on the branch. */
function addedSince(log: Log, known: SessionEntry | undefined): SessionEntry[] | undefined {
  if (!known) return undefined;
  const added: SessionEntry[] = [];
  for (let entry = log.getLeafEntry(); entry; entry = entry.parentId ? log.getEntry(entry.parentId) : undefined) {
    if (entry === known) return added.toReversed();
    added.push(entry);
  }
  return undefined;
}

function extend(projection: Projection, added: SessionEntry[]): Projection | undefined {
  if (!Object.keys(projection).every((part) => KNOWN_PARTS.has(part))) return undefined;
  if (!added.every((entry) => ADDITIVE.has(entry.type))) return undefined;
  if (added.length === 0) return projection;
  const rest = buildSessionProjection(added);
  return {
    entries: projection.entries.concat(rest.entries),
    messages: projection.messages.concat(rest.messages),
    thinkingLevel: projection.thinkingLevel,
    model: rest.model ?? projection.model,
  };
}
