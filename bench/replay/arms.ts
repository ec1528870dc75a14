// The ways of managing context that a replay compares.

/** The values of `episodes.autoFoldKeep`, in order. */
export const KEEPS = ["less", "normal", "more"] as const;
export type Keep = (typeof KEEPS)[number];

export type Arm =
  | { kind: "plain" }
  /** Without `keep`, the settings are the defaults. */
  | { kind: "pleat"; keep?: Keep }
  /** Plain pi behind CliffCompaction. The threshold is in tokens, as the proxy estimates them. */
  | { kind: "cliff"; threshold: number };

export const PLAIN: Arm = { kind: "plain" };
export const PLEAT: Arm = { kind: "pleat" };

export const KIND_NAMES = { plain: "plain pi", pleat: "pi-pleat", cliff: "CliffCompaction" };

/** What tells an arm from the others of its kind, unless it has the defaults. */
export function settingOf(arm: Arm): string | undefined {
  if (arm.kind === "cliff") return `${arm.threshold / 1000}k`;
  return arm.kind === "pleat" && arm.keep ? `keep ${arm.keep}` : undefined;
}

export function nameOf(arm: Arm): string {
  const setting = settingOf(arm);
  return setting ? `${KIND_NAMES[arm.kind]}, ${setting}` : KIND_NAMES[arm.kind];
}

/** Among arms of one kind, one that keeps more has a higher rank. */
export function rankOf(arm: Arm): number {
  if (arm.kind === "cliff") return arm.threshold;
  return arm.kind === "pleat" ? KEEPS.indexOf(arm.keep ?? "normal") : 0;
}
