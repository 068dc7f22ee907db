import type { Syntax } from "./kinds.ts";
import { type SecretSpan, spansOf } from "./spans.ts";

/** A value that a text gives to a name. */
export interface Setting extends SecretSpan {
  name: string;
  /** Whether it only follows the name, as a second argument or a next word does, and may be about something else. */
  isLoose: boolean;
}

const KEYWORD = /(?:pass|pw|secret|key|token|credential|auth|salt|pepper)[\w.-]{0,40}/gi;
const NAME = new RegExp(String.raw`(?<![\w$.-])[\w$.-]{0,80}?${KEYWORD.source}`, "gi");
const ASSIGNED = new RegExp(String.raw`${KEYWORD.source}["']?[ \t]{0,9}[:=][ \t]{0,9}["']?([^\s"']{4,200})`, "dgi");
const MOST_NAMES = 10_000;
const GAP = String.raw`[ \t]{0,40}`;
const NEXT_LINE = String.raw`${GAP}\r?\n${GAP}`;
const TYPE = String.raw`(?:: ?| )(?:\w{1,10}\[|&(?:'static )?)?(?:secret)?str(?:ing)?(?:[\]?]| \| None)?`;
const sticky = (forms: string[]) => new RegExp(`["'\\])]{0,3}(?:${forms.join("|")})${GAP}`, "iy");

/** What stands between a name and its value. */
const SIGN = sticky([
  `,?(?:${NEXT_LINE}|${GAP})"?value"?${GAP}[:=]`, // XML attributes, and Kubernetes' variables
  String.raw` \{[^{}]{0,300}?\bdefault${GAP}=`, // Terraform
  `,${GAP}default${GAP}[:=]`,
  `:${GAP}[|>]-?${NEXT_LINE}`,
  String.raw`(?:${TYPE}| \{ get; (?:set; |init; )?\})?${GAP}=(?![=>~])(?:${GAP}[\w.]{1,30}\(default=|${GAP}[([](?:${NEXT_LINE})?(?=["']))?`,
  String.raw`${GAP}(?::=|=>|:(?!:)-?|\|\||\?[?:]|or )`,
  String.raw`(?<=\)) \{`, // Ruby's `fetch`
]);
const LOOSE_SIGN = sticky([`${GAP},`, String.raw`\(`, String.raw`[ \t](?:is )?`]);
const ELEMENT =
  /["']?(?: [^<>\n]{0,80})?>(?:<!\[CDATA\[|\s{0,40}<(?:value|string)>)?([^<>\]\s][^<>\]\n]{0,500})[<\]]/dy;
const OPENS_ELEMENT = /(?:<|<\w{1,20}:|<(?:property|setting|param|entry|string|item) (?:name|key)=["'])$/;
const QUOTED =
  /[bruf@]?(?:"""|''')?(?:(?<=["']{3})([^\n]{1,500}?)["']{3}|\\"([^"\\\n]{1,500})\\"|"((?:[^"\\\n]|\\.){1,500})"|'((?:[^'\\\n]|\\.){1,500})'|`([^`\s]{1,500})`)/dy;
const REST_OF_LINE = /([^\s"'#](?:[^\s]|[ \t](?![ \t]{0,40}(?:#|\r?\n|$))){0,500})/dy;
const WORD = /([^\s"'`=;&,}](?:[^\s"'`;&,}<\\]|,(?![\s"']|\w{1,30}=|$)){0,200})/dy;
/** Code that a comment or a query quotes. */
const EXPRESSION = /^[\w.]*[([\]]|^[:@][a-z_]+\)?$|^[a-z_]+\.[a-z_]+(?:$|[.,:)[(])/i;
/** The start of a connection string or a query, or a notebook's `%env`. */
const AMONG_SETTINGS = /["'](?:\w{1,20}(?: \w{1,20})?=[^"']{1,200}[; ]|[^"'\s]{1,200}[?&])$|^%env $/;
const LONGEST_LINE = 300;

/** Passwords that are known by their place in a call or a command. */
const USER = String.raw`(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w$.]{1,60}), ?`;
const PASSWORD = String.raw`(?:"([^"\n]{1,200})"|'([^'\n]{1,200})')`;
const UNNAMED = [
  new RegExp(String.raw`(?:auth ?= ?|(?:Basic|Digest)Auth|\.login|NetworkCredential)\(${USER}${PASSWORD}`, "dg"),
  new RegExp(String.raw`(?:getConnection|new PDO|new mysqli|mysqli?_connect)\(${USER}${USER}${PASSWORD}`, "dg"),
  new RegExp(String.raw`\b(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?:WITH|LOGIN|ENCRYPTED) PASSWORD) ${PASSWORD}`, "dgi"),
  /\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,64}:([^\s"']{1,200})/dg,
  /\b(?:mysql|mariadb)[^\n]{0,200}? -p["']?([^\s"']{1,200})/dg,
  /["'=]\w{1,64}:([^\s"']{1,200})@(?:tcp|unix)\(/dg, // Go's MySQL driver
  /\b(?:store|key)Password ["']([^"'\n]{1,200})["']/dg, // Gradle
  /<add value="([^"\n]{1,200})" key="[\w.:]{0,60}(?:Password|Secret|ApiKey)"/dg,
  /\bjdbc:oracle:\w{1,8}:\w{1,64}\/([^\s@]{1,200})@/dg,
];

const ANY_VALUE =
  /(?:[:=]|^)[ \t]{0,40}(?:[bru]?"((?:[^"\\\n]|\\.){1,500})"|[bru]?'((?:[^'\\\n]|\\.){1,500})'|([^\s"'=][^\s"']{0,500}))(?=,?[ \t]{0,40}(?:[#}\r]|$)|,)/dgm;
const KUBERNETES_SECRET = /^kind: ["']?Secret["']?\r?$/m;
const KUBERNETES_DATA = /^(?:data|stringData):[^\n]*((?:\n[ \t][^\n]*)+)/dgm;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function valueAt(pattern: RegExp, text: string, at: number): SecretSpan | undefined {
  const [start, end] = matchAt(pattern, text, at)?.indices?.findLast(Boolean) ?? [];
  return start === undefined || end === undefined ? undefined : { start, end };
}

/** Whether a line that starts so is inside a string or a comment, or is a notebook's command. */
function isText(lineStart: string): boolean {
  return /["'`]|(?:^|\s)(?:#|\/\/|--)|^\s*[%!*]/.test(lineStart.replace(/"[^"]*"|'[^']*'|`[^`]*`/g, "_"));
}

function settingAt(text: string, name: string, from: number, syntax: Syntax): Setting | undefined {
  const after = from + name.length;
  const before = text.slice(Math.max(0, from - LONGEST_LINE), from);
  const lineStart = before.slice(before.lastIndexOf("\n") + 1);
  const element = OPENS_ELEMENT.test(lineStart.slice(-30)) && valueAt(ELEMENT, text, after);
  if (element) return { ...element, name, isLoose: false };

  const firm = matchAt(SIGN, text, after)?.[0];
  const sign = firm ?? matchAt(LOOSE_SIGN, text, after)?.[0];
  if (sign === undefined || /\? ?["']$/.test(lineStart.slice(-3))) return undefined;
  const at = after + sign.length;
  // The default in `getenv("NAME", "default")`, and a setter's argument.
  const isArgument = sign === "(" ? /set[A-Z]\w*$/.test(name) : /\( ?["']$/.test(lineStart.slice(-3));
  const isLoose = firm === undefined && !(isArgument && /[A-Z]/.test(name));
  if (firm === undefined && /[,(]/.test(sign) && !isArgument) return undefined;

  const quoted = valueAt(QUOTED, text, at);
  if (quoted) {
    // In `"password=" + given + ";"` the quote ends a string.
    const isBetweenStrings = /^(?:\s|[+.,)%][\s\w$)])/.test(text.slice(quoted.start, quoted.start + 2));
    return isBetweenStrings && !/^["']/.test(sign) && isText(lineStart) ? undefined : { ...quoted, name, isLoose };
  }
  if (syntax === "code" && (/^["']/.test(sign) || !(/[;?&]/.test(lineStart.slice(-1)) || isText(lineStart))))
    return undefined;
  const ownsLine = syntax === "settings" && firm !== undefined && /^[\s#-]*(?:name: )?$/.test(lineStart);
  const bare = valueAt(ownsLine ? REST_OF_LINE : WORD, text, at);
  if (!bare || (!ownsLine && EXPRESSION.test(text.slice(bare.start, bare.end)))) return undefined;
  const isAssigned =
    sign === "=" &&
    (syntax !== "code" || AMONG_SETTINGS.test(lineStart) || /^;\w/.test(text.slice(bare.end, bare.end + 2)));
  return { ...bare, name, isLoose: firm === undefined || !(ownsLine || isAssigned) };
}

/** Each value that is given to a name with "password", "key" or the like in it. */
export function settingsIn(text: string, syntax: Syntax): Setting[] {
  return Array.from(text.matchAll(NAME)).flatMap(({ 0: name, index }) => settingAt(text, name, index, syntax) ?? []);
}

export function unnamedPasswords(text: string): SecretSpan[] {
  return UNNAMED.flatMap((pattern) => spansOf(text, pattern));
}

/** What is secret for where it stands: the data of a Kubernetes Secret, or else all values of a secrets file. */
export function valuesIn(text: string, isSecretsFile: boolean): SecretSpan[] {
  const isManifest = KUBERNETES_SECRET.test(text);
  if (!isManifest) return isSecretsFile ? spansOf(text, ANY_VALUE) : [];
  let from = 0;
  return text.split(/^(?=---)/m).flatMap((document) => {
    const offset = from;
    from += document.length;
    const sections = KUBERNETES_SECRET.test(document) ? spansOf(document, KUBERNETES_DATA) : [];
    return sections.flatMap(({ start, end }) =>
      spansOf(document.slice(start, end), ANY_VALUE).map((span) => ({
        start: offset + start + span.start,
        end: offset + start + span.end,
      })),
    );
  });
}

/** Whether a text holds so many such names that a close look at each would hold up the bot. */
export function isCrowded(text: string): boolean {
  let names = 0;
  for (const _ of text.matchAll(KEYWORD)) if (++names > MOST_NAMES) return true;
  return false;
}

/** The quick and rough way, for a crowded text: whatever is assigned to any such name. */
export function assignedValues(text: string): SecretSpan[] {
  return spansOf(text, ASSIGNED);
}
