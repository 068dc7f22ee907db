import { isTestFile } from "../verify/conventions.ts";
import { isProse, isSecretsFile, syntaxOf } from "./kinds.ts";
import { type Setting, settingsIn, unnamedPasswords, valuesIn } from "./places.ts";
import { type SecretSpan, spansOf } from "./spans.ts";

interface FileKind {
  /** The passwords of tests are examples, and a Coder needs to see them. */
  isTest: boolean;
  isProse: boolean;
}

const PASSWORD_IN_ADDRESS = /:\/\/[^\s:/"']{0,64}:([^\s/"']{3,200})@/dg;
const BEARER = /\b(?:Bearer|Basic|[Tt]oken) ([\w.+/=-]{16,500})|:\/\/(\w{16,200})@/dg;

/** These match a name's words, in lower case and joined by spaces. */
const SUFFIX = /(?: (?:\d+|prod|production|live|dev|staging|local|old|new|base|fallbacks|value)){1,3}$/;
const TELLING_NAME =
  /(?:pass(?: ?word|wd| ?phrase)|\b(?:db|smtp|mail|ftp|user|admin|root|require)?(?:pass|pw)|pwd|secret|(?:secret|api|access|private|signing|encryption|auth|master|license|account|app|bot|refresh|jwt) ?(?:key|token))$/;
const TOKEN_NAME = /(?:token|salt|pepper)$/;
const VAGUE_NAME = /(?:key|credentials?|auth)$/;
/** A name for something to do with a secret, such as a page, a message or a header. */
const ABOUT =
  /\b(?:forgot|reset|change|confirm|enter|show|hide|generate|existing|invalid|wrong|err|error|label|msg|header|first|second|render|tls|password secret)\b/;

/** A variable, a blank to fill in, or a mask. A random key may start with any of their signs. */
const TEMPLATE =
  /^(?:\$[a-z_][a-z_]*\d?|\$[A-Z_\d]+|\$\(.*|%\w+%|(?:%(?:\(\w+\))?s\W?)+|<[^<>]*>|\[[\w ]*\]|\([\w ]*\)|[*.:]+|[&*][a-z_]+|![A-Za-z]+ .*|@[a-z.]+@|ENC\(.*|`.*)$|^(?:\.\.\.|[xX]{3}|[yY](?:our|OUR)[-_ A-Z]|MASKED_|<%|\{[a-zA-Z_][\w.[\]'"()]*(?:\}(?:\W|$)|$))|[$#]\{[\w.]+(?:[}:[(]|$)|\{\{[ .\w]/;
/** With the defaults that everyone knows, which code also uses as plain words. */
const NO_VALUE =
  /^(?:none|null|nil|true|false|required(?:\|.*)?|optional|string|undefined|password|secret|changeme|admin|root|user|test|guest|example|postgres|mysql|hashed|latest|workspace:.*|[~^]?\d{1,4}\.\d{1,4}\.\d{1,4}|[~^]\d{1,4}\.\d{1,4})\W{0,3}$/i;
const VARIABLE_OR_PATH = /^[A-Z]+(?:_[A-Z]+)+$|^(?:[.~]{0,2}|https?:\/)(?:\/[a-z_.-]+)+\/?$/;
const DISPLAY = /^(?:pass|green|success|#[\da-f]{3,8}$|\P{ASCII})/iu;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const SHORTEST = 4;

const wordsOf = (text: string) =>
  (text.match(/[A-Z]?[a-z]+|[A-Z]{1,60}(?![a-z])|\d+/g) ?? []).map((it) => it.toLowerCase());
const isValue = (value: string) => value.length >= SHORTEST && !TEMPLATE.test(value) && !NO_VALUE.test(value);
const hasBoth = (value: string) => /\d/.test(value) && /[a-z]/i.test(value);
/** As people make passwords, and seldom words. */
const isMixed = (value: string) => value.length >= 7 && hasBoth(value) && !/\s|\]\(|:\/\//.test(value);
const isNoise = (value: string) => value.length >= 24 && new Set(value.match(/[^\w\s]/g)).size >= 7;

export const looksRandom = (value: string) =>
  !value.includes(" ") && (UUID.test(value) || (value.match(/[a-z\d+/]{16,}/gi) ?? []).some(hasBoth));

/** The name once more, the name of something else, or a sentence for people. */
function isWording(value: string, name: string): boolean {
  if (VARIABLE_OR_PATH.test(value)) return true;
  const words = wordsOf(value);
  if (/^[a-z_. -]+$/i.test(value) && words.every((word) => name.includes(word))) return true;
  return (
    /^[\p{L}\d ,.:'?!]+$/u.test(value) &&
    value.includes(" ") &&
    /\b(?:[Pp]assword|[Tt]oken|[Kk]ey)\b|^\p{Lu}\p{Ll}+ \D+$/u.test(value)
  );
}

function isSecret(text: string, { start, end, name, isLoose }: Setting, file: FileKind): boolean {
  const value = text.slice(start, end);
  if (name === "$PWD" || (isLoose && !hasBoth(value)) || !isValue(value)) return false;
  // .NET keeps its signing key as `"Jwt": { "Key": ... }`.
  const section = name === "Key" && /jwt/i.test(text.slice(Math.max(0, start - 200), start)) ? "jwt " : "";
  const words = section + wordsOf(name).join(" ").replace(SUFFIX, "");
  const isTelling = TELLING_NAME.test(words);
  if (!isTelling && !TOKEN_NAME.test(words) && !VAGUE_NAME.test(words)) return false;
  if (looksRandom(value)) return true;
  // As in `// @securitydefinitions.oauth2.password OAuth2Password`, which names a scheme.
  if (isLoose && wordsOf(name).join("").endsWith(value.toLowerCase())) return false;
  if (file.isTest || ABOUT.test(words)) return false;
  // A lone "pass" is as often the opposite of "fail", and a lone "token" a part of a theme.
  if (/^(?:pass|token)$/.test(words) && !name.startsWith("$") && DISPLAY.test(value)) return false;
  if (!isTelling)
    return (name === name.toUpperCase() && isNoise(value)) || (TOKEN_NAME.test(words) && isMixed(value) && !isLoose);
  return isLoose || file.isProse ? isMixed(value) : !isWording(value, words);
}

export function addressPasswords(text: string): SecretSpan[] {
  return spansOf(text, PASSWORD_IN_ADDRESS, (value) => !TEMPLATE.test(value));
}

/**
 * A pasted constant, variable or connection string. A message is masked for good, so `password = "Passw0rd"` stays:
 * it may be the example that a request is about.
 */
export function pastedSecrets(text: string): SecretSpan[] {
  return settingsIn(text, "shell").filter((setting) => {
    const { name, start, isLoose } = setting;
    const isPasted = name === name.toUpperCase() || text.endsWith(`;${name}=`, start);
    return isPasted && !isLoose && isSecret(text, setting, { isTest: false, isProse: true });
  });
}

/** Every place where a secret would stand, whatever is there. */
export function secretPlaces(text: string): SecretSpan[] {
  return [
    ...settingsIn(text, "shell"),
    ...settingsIn(text, "settings"),
    ...unnamedPasswords(text),
    ...[PASSWORD_IN_ADDRESS, BEARER].flatMap((pattern) => spansOf(text, pattern)),
  ];
}

/** The values that are secret for the file that they are in. */
export function allValues(text: string, path: string): SecretSpan[] {
  return valuesIn(text, isSecretsFile(path)).filter(({ start, end }) => {
    const value = text.slice(start, end);
    const isEmptySetting = /^[A-Z_\d]+=$|^[a-z_.]+=$|:$/.test(value);
    return isValue(value) && !value.startsWith("#") && !isEmptySetting;
  });
}

/** What the name before it, or its place in an address or a call, marks as a secret. */
export function guessSecrets(text: string, path: string): SecretSpan[] {
  const kind = { isTest: isTestFile(path), isProse: isProse(path) };
  const fits = (value: string) =>
    isValue(value) && (looksRandom(value) || (!kind.isTest && (!kind.isProse || isMixed(value))));
  return [
    ...settingsIn(text, syntaxOf(path)).filter((setting) => isSecret(text, setting, kind)),
    ...unnamedPasswords(text).filter(({ start, end }) => fits(text.slice(start, end))),
    ...spansOf(text, PASSWORD_IN_ADDRESS, fits),
    ...spansOf(text, BEARER, looksRandom),
  ];
}
