const SECRET = "may hold secrets";
const VIRTUAL_ENVIRONMENT = "a virtual environment";

/** The files by which an unwanted folder of any name is known, with the reasons. Cargo's `target` holds the tag. */
export const MARKERS = new Map([
  ["CACHEDIR.TAG", "a cache"],
  ["pyvenv.cfg", VIRTUAL_ENVIRONMENT],
]);

const TEST_FOLDER = /(^|\/)(__)?(tests?|specs?|e2e|testing|fixtures?|test[-_]?(data|fixtures))(__)?\//i;
const FIXTURE_FOLDER = /(^|\/)(__)?(fixtures?|test[-_]?(data|fixtures))(__)?\//i;
const TEST_SETTINGS = /(^|\/)(\.env[.-](test|testing|ci)|test\.env)$/i;

/** Whether git tracks a path. Undefined where the files came without that knowledge. */
export type Tracked = boolean | undefined;
type Exception = (path: string, tracked: Tracked) => boolean;

/** What a repository has committed beside its tests is made for them. */
export const isCommittedFixture: Exception = (path, tracked) => tracked === true && TEST_FOLDER.test(path);
const isFixture: Exception = (path, tracked) =>
  tracked === undefined ? FIXTURE_FOLDER.test(path) : isCommittedFixture(path, tracked);
const isTestSetting: Exception = (path, tracked) =>
  isFixture(path, tracked) || (tracked === true && TEST_SETTINGS.test(path));
/** Packages at the root are installed afresh, even if they were committed. */
const isOwnPackage: Exception = (path, tracked) => isFixture(path, tracked) || (tracked === true && path.includes("/"));
const never: Exception = () => false;

const UNWANTED_NAMES: [RegExp, string, Exception][] = [
  [/^\.(git|hg|svn)$/i, "version control", never],
  [/^node_modules$/i, "installed packages", isOwnPackage],
  [/^(__MACOSX|\.DS_Store|\._.+|Thumbs\.db|desktop\.ini|~\$.+|\.~lock\..+#)$/i, "system clutter", isCommittedFixture],
  [
    /^(__pycache__|\.(pytest_|mypy_|ruff_|screened-)?cache|\.ipynb_checkpoints|.+\.pyc)$/i,
    "a cache",
    isCommittedFixture,
  ],
  [/^(\.?venv|\.tox|\.nox)$/i, VIRTUAL_ENVIRONMENT, isOwnPackage],
  [/^(?!.*(example|sample|template))(\.env([.-].+)?|.+\.env)$/i, SECRET, isTestSetting],
  [/^\.(envrc|ssh|aws|gnupg|netrc|pypirc|pgpass|git-credentials)$/i, SECRET, isCommittedFixture],
  [/^(id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|jks|keystore|ppk))$/i, SECRET, isCommittedFixture],
];

// The key's body must follow, so that code which only mentions the heading is kept.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]){1,40}(?:Proc-Type|[\w+/]{20})/;
const PACKAGE_SETTINGS = /(^|\/)\.(npmrc|yarnrc(\.yml)?)$/i;
/** A login that is written out, and not taken from a variable. */
const LOGIN =
  /(auth(token|ident)?|password|token|\bkey)["']?[ \t=:]{1,20}["']?(?!\$\{|true\b|false\b)[^\s"'=:]|:\/\/(?!\$\{)[^\s/@]{1,300}@/i;

/** Why the last part of this path is unwanted, if it is. `marked` is the reason of a marker in that folder. */
export function whyUnwanted(path: string, tracked: Tracked, marked?: string): string | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const reason = UNWANTED_NAMES.find(([pattern, , isKept]) => pattern.test(name) && !isKept(path, tracked))?.[1];
  return reason ?? (isCommittedFixture(path, tracked) ? undefined : marked);
}

/** The outermost part of a path that is unwanted by its name alone, as "name (reason)". */
export function unwantedPart(path: string): string | undefined {
  let prefix = "";
  for (const name of path.split("/")) {
    prefix = prefix ? `${prefix}/${name}` : name;
    const reason = PACKAGE_SETTINGS.test(name) ? SECRET : whyUnwanted(prefix, false);
    if (reason) return `${prefix} (${reason})`;
  }
  return undefined;
}

/** A package manager's settings matter to the tests, so they are judged by what they hold. */
export function holdsLogin(path: string, bytes: Uint8Array): boolean {
  return PACKAGE_SETTINGS.test(path) && LOGIN.test(new TextDecoder().decode(bytes));
}

export function holdsPrivateKey(bytes: Uint8Array): boolean {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.includes("PRIVATE KEY") && PRIVATE_KEY.test(new TextDecoder().decode(bytes));
}
