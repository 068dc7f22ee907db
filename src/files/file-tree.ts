import { type Files, type Mode, type Modes, toBytes, toText } from "./files.ts";

/** What a folder was found to hold. `changedAt` is the last write to any file. */
export interface Census {
  files: number;
  bytes: number;
  changedAt: number;
}

/** A host folder that a sandbox copies, less the paths to omit. */
export interface Base {
  folder: string;
  omit: string[];
  /** Throws if the folder is no longer what was written. */
  check?(found: Census): void;
}

/** Where both have a hash, two files are compared without being read. */
type Entry = { mode?: Mode; hash?: string };

/** Files that lie on this machine's disk already. The folder is never written to. */
export interface Checkout {
  folder: string;
  files: ReadonlyMap<string, Entry>;
  /** For a link, its target. */
  read(path: string): Uint8Array;
  check?: Base["check"];
}

/** Null stands for a removed file. */
type Changes = ReadonlyMap<string, (Entry & { bytes: Uint8Array }) | null>;

const listings = new WeakMap<Checkout, readonly string[]>();

/** A project's files as a checkout and the changes to it, so that work on a large one costs only what it touches. */
export class FileTree {
  private readonly changes: Changes;
  private readonly checkout: Checkout | undefined;
  private listed: readonly string[] | undefined;

  constructor(checkout?: Checkout, changes: Changes = new Map()) {
    this.checkout = checkout;
    this.changes = changes;
  }

  static of(files: Files, modes?: Modes): FileTree {
    return new FileTree().with(files, modes);
  }

  get paths(): readonly string[] {
    if (!this.listed) {
      const all = this.checkout ? listingOf(this.checkout) : [];
      const moved = [...this.changes.keys()].filter((path) => this.has(path) !== !!this.checkout?.files.has(path));
      const [gone, added] = [new Set(moved), moved.filter((path) => this.has(path))];
      const kept = added.length === moved.length ? all : all.filter((path) => !gone.has(path));
      this.listed = added.length === 0 ? kept : kept.concat(added).sort();
    }
    return this.listed;
  }

  has(path: string): boolean {
    return this.entry(path) !== undefined;
  }

  mode(path: string): Mode | undefined {
    return this.entry(path)?.mode;
  }

  /** For a link, its target. */
  bytes(path: string): Uint8Array | undefined {
    return this.has(path) ? (this.changes.get(path)?.bytes ?? this.checkout?.read(path)) : undefined;
  }

  /** Undefined for a link, and for anything but UTF-8. */
  text(path: string): string | undefined {
    const bytes = this.mode(path) === "link" ? undefined : this.bytes(path);
    return bytes && toText(bytes);
  }

  /** With these files written, or removed for null. Unless `modes` is given, an executable stays one. */
  with(written: Iterable<readonly [string, Uint8Array | string | null]>, modes?: Modes): FileTree {
    const changes = new Map(this.changes);
    for (const [path, content] of written) {
      const mode = modes ? modes.get(path) : this.mode(path) === "executable" ? "executable" : undefined;
      const bytes = typeof content === "string" ? toBytes(content) : content;
      changes.set(path, bytes && { bytes, mode });
    }
    return new FileTree(this.checkout, changes);
  }

  /** With these paths as `other` has or lacks them. */
  withFrom(other: FileTree, paths: readonly string[]): FileTree {
    const modes = new Map<string, Mode>();
    for (const path of paths) {
      const mode = other.mode(path);
      if (mode) modes.set(path, mode);
    }
    return this.with(
      paths.map((path) => [path, other.bytes(path) ?? null]),
      modes,
    );
  }

  without(paths: readonly string[]): FileTree {
    return this.with(paths.map((path) => [path, null]));
  }

  /** The paths that were added, changed or removed since `before`. */
  changedSince(before: FileTree): string[] {
    const suspects =
      this.checkout === before.checkout
        ? [...this.changes.keys(), ...before.changes.keys()]
        : [...this.paths, ...before.paths];
    const differs = (path: string) => {
      const [now, then] = [this.entry(path), before.entry(path)];
      if (!now || !then) return now !== then;
      if (now.mode !== then.mode) return true;
      return now.hash && then.hash ? now.hash !== then.hash : !sameBytes(this.bytes(path), before.bytes(path));
    };
    return [...new Set(suspects)].filter(differs).sort();
  }

  /** As a sandbox takes it. */
  layers(): { files: Files; modes: Modes; base?: Base } {
    const files = new Map<string, Uint8Array>();
    const modes = new Map<string, Mode>();
    for (const [path, file] of this.changes) {
      if (file) files.set(path, file.bytes);
      if (file?.mode) modes.set(path, file.mode);
    }
    const { checkout } = this;
    const omit = [...this.changes.keys()].filter((path) => checkout?.files.has(path));
    return { files, modes, ...(checkout && { base: { folder: checkout.folder, omit, check: checkout.check } }) };
  }

  private entry(path: string): Entry | undefined {
    return (this.changes.has(path) ? this.changes.get(path) : this.checkout?.files.get(path)) ?? undefined;
  }
}

function listingOf(checkout: Checkout): readonly string[] {
  const paths = listings.get(checkout) ?? [...checkout.files.keys()].sort();
  listings.set(checkout, paths);
  return paths;
}

export function staysInside(path: string): boolean {
  const isName = (part: string) => !["", ".", ".."].includes(part) && Buffer.byteLength(part) <= 255;
  return !path.includes("\0") && path.split("/").every(isName);
}

function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && Buffer.compare(a, b) === 0);
}
