import type { AsideReason, Tests } from "./schema.ts";

export function asideFor(tests: Tests, reason: AsideReason): string[] {
  return tests.setAside.filter((id) => tests.asideBecause?.[id] === reason);
}

/** The tests with these, and no others, set aside for this reason. */
export function withAside(tests: Tests, reason: AsideReason, ids: string[]): Tests {
  const others = tests.setAside.filter((id) => tests.asideBecause?.[id] !== reason);
  const isOther = new Set(others);
  const added = [...new Set(ids)].filter((id) => !isOther.has(id));
  const kept = Object.entries(tests.asideBecause ?? {}).filter(([id]) => isOther.has(id));
  return {
    ...tests,
    setAside: [...others, ...added],
    asideBecause: Object.fromEntries([...kept, ...added.map((id) => [id, reason] as const)]),
  };
}

/**
 * A test that existing work skipped is excused only while it is still skipped. One that an empty program passes earns
 * nothing, but its failure counts.
 */
export function isAside(tests: Tests): (test: { id: string; status: string }) => boolean {
  const ids = new Set(tests.setAside);
  return ({ id, status }) => {
    const reason = tests.asideBecause?.[id];
    return ids.has(id) && (reason === "skipped" ? status === "skipped" : reason !== "vacuous" || status !== "failed");
  };
}

/** Whole files that are set aside. They are not run, since they may hang or take others down with them. */
export function filesAside(tests: Tests): string[] {
  const ids = new Set(
    tests.setAside.filter((id) => ["unrelated", "upstream"].includes(tests.asideBecause?.[id] ?? "unrelated")),
  );
  return tests.files.map(({ path }) => path).filter((path) => ids.has(path));
}
