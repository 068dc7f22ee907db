import { z } from "zod";

/** Compiling a head's schema takes as long as some hundred checks, so a short command does without. */
export const USES_UNCOMPILED = 100;

const inUse = new WeakMap<z.ZodType, { schema: z.ZodType; uses: number }>();

/** `safeParse` for stored records. A turn checks its head a dozen times, so a schema in steady use is compiled. */
export function check<T>(schema: z.ZodType<T>, data: unknown): z.ZodSafeParseResult<T> {
  const known = inUse.get(schema) ?? { schema, uses: 0 };
  if (known.uses++ === USES_UNCOMPILED) known.schema = z.compile(schema);
  inUse.set(schema, known);
  return (known.schema as z.ZodType<T>).safeParse(data);
}
