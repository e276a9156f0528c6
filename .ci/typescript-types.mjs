// Prints TypeScript types for the JSON Schema on standard input, under the comment that is its argument.
import { text } from "node:stream/consumers";

import { compile } from "json-schema-to-typescript";

/**
 * Rewrites two shapes that the generator misreads.
 * @type {(key: string, value: unknown) => unknown}
 */
function adapt(_key, value) {
  if (typeof value !== "object" || value === null || !("description" in value)) return value;
  // It would copy the type that is referred to, and not name it.
  if ("$ref" in value) return { description: value.description, allOf: [{ $ref: value.$ref }] };
  // It would take any value for any object.
  return Object.keys(value).length === 1 ? { ...value, tsType: "unknown" } : value;
}

const schema = JSON.parse(await text(process.stdin), adapt);
const options = { additionalProperties: false, bannerComment: `// ${process.argv[2]}`, style: { printWidth: 120 } };
process.stdout.write(await compile(schema, "Message", options));
