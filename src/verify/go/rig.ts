import { field, namedChildren } from "../../syntax/parse.ts";
import { insertion } from "../../syntax/splice.ts";
import type { Rig } from "../proof/rigging.ts";

/** Each test fails as it begins. No Go value can choose what it equals. */
export const rig: Rig = (root) => {
  const tests = namedChildren(root).flatMap((each) => {
    const [name = "", body] = [field(each, "name")?.text, field(each, "body")];
    const given = /^\(\s*([A-Za-z]\w*)\s+\*testing\.T\s*\)$/.exec(field(each, "parameters")?.text ?? "")?.[1];
    return name.startsWith("Test") && body && given ? { name, at: body.startIndex + 1, given } : [];
  });
  return {
    splices: tests.map(({ at, given }) => insertion(at, ` ${given}.Errorf("got %v, want %v", 1, 2);`)),
    doomed: tests.map(({ name }) => name),
  };
};
