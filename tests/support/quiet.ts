// What the product writes to standard error goes through the console, which vitest shows only for a test that fails.
process.stderr.write = (text) => {
  console.error(String(text).trimEnd());
  return true;
};
