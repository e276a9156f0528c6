// The engine's side of `engine.rs`: given `isolation.js`, a function from a JSON request to a JSON reply.

/**
 * A value on the wire. With neither `json` nor `held` it is `undefined`.
 * @typedef {{ json?: unknown, held?: number, truthy?: boolean }} Wire
 * @typedef {{ held: number, json: unknown } | { held: number, whole: number, key: string }} Twin
 * @typedef {[value: number, times: number]} Draw
 * @typedef {{ open: unknown[], mayChangeGlobals: boolean }} Scopes
 * @typedef {{ helper: string, twins: Twin[], values: Wire[], released: number[], draws: Draw[], scopes: Scopes }} Call
 * @typedef {{ moveTo(open: unknown[], held: unknown, mayChangeGlobals: boolean): void, receive(value: unknown): void }} Isolation
 */

(/** @type {Isolation} */ isolation) => {
  "use strict";
  // Authored code may replace any global, so the ones that carry replies are taken first.
  const { parse, stringify } = JSON;
  const { apply } = Reflect;
  const [Compile, RealDate, realNow, realRandom] = [Function, Date, Date.now, Math.random];

  const LONG_TEXT = 1024;

  /** @type {Map<number, any>} */
  const held = new Map();
  let lastHeld = 0;

  /** @param {Wire} wire */
  function decode(wire) {
    return wire.held === undefined ? wire.json : held.get(wire.held);
  }

  /** @type {(value: unknown) => Wire} */
  function encode(value) {
    const isPlainNumber = Number.isFinite(value) && !Object.is(value, -0);
    if (value === undefined) return {};
    const isShortText = typeof value === "string" && value.length <= LONG_TEXT;
    if (value === null || isPlainNumber || isShortText || typeof value === "boolean") return { json: value };
    held.set(++lastHeld, value);
    return { held: lastHeld, truthy: Boolean(value) };
  }

  // The clock and chance are all that can differ between two runs. Each draw is noted, and a replay gives them back.
  /** @type {Draw[]} */
  let recalled = [];
  /** @type {Draw[]} */
  let draws = [];
  /** @type {number | undefined} */
  let seed;

  /** @param {() => number} live */
  function draw(live) {
    const next = recalled[recalled.length - 1];
    if (next && --next[1] === 0) recalled.pop();
    const value = next ? next[0] : live();
    const last = draws[draws.length - 1];
    if (last?.[0] === value) last[1]++;
    else draws.push([value, 1]);
    return value;
  }

  // Histories hold seeds, so this generator (a Weyl sequence through a 32-bit mixer) can never change.
  function nextBits() {
    seed = ((seed ?? draw(() => Math.floor(realRandom() * 2 ** 32))) + 0x9e3779b9) | 0;
    const once = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return (twice ^ (twice >>> 16)) >>> 0;
  }

  Math.random = () => ((nextBits() >>> 5) * 2 ** 26 + (nextBits() >>> 6)) / 2 ** 53;
  Date.now = () => draw(realNow);
  globalThis.Date = Date.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(draw(realNow)).toString(),
    construct: (target, given, derived) => Reflect.construct(target, given.length ? given : [draw(realNow)], derived),
  });
  const started = realNow();
  Object.assign(globalThis, { performance: { now: () => draw(() => realNow() - started) } });

  // What this call has put in place of the real thing, for `altered.rs`.
  /** @type {Set<string>} */
  const made = new Set();

  /** @type {<T>(operand: T) => T} */
  function watch(operand) {
    if (operand === undefined || operand === null) made.add(`${operand}`);
    return operand;
  }

  /** @type {<T>(operand: T) => T} */
  watch.replacement = (operand) => {
    const pattern = typeof operand === "string" && /\$[$&`']/.exec(operand)?.[0];
    if (!pattern) return watch(operand);
    throw new TypeError(
      `the replacement holds ${pattern}, which is a pattern and would not be inserted as it stands. To insert the text ` +
        "itself, pass a function, as in `replace(old, () => text)`. A pattern that is meant goes in the call itself",
    );
  };

  Object.prototype.toString = new Proxy(Object.prototype.toString, {
    apply(target, value) {
      const text = apply(target, value, []);
      if (text === "[object Object]") made.add(text);
      return text;
    },
  });
  JSON.parse = new Proxy(parse, {
    apply(target, _, given) {
      if (typeof given[0] === "string") given[0].match(/\d{16,}/g)?.forEach((digits) => made.add(digits));
      return apply(target, undefined, given);
    },
  });

  /** @type {Map<string, Function>} */
  const compiled = new Map();

  /** @type {(names: string, body: string) => Function} */
  function compile(names, body) {
    const key = `${names}|${body}`;
    const code = compiled.get(key) ?? Compile("$xmd", `return function (${names}) {"use strict";${body}\n}`)(watch);
    compiled.set(key, code);
    return code;
  }

  /** @type {(a: any, b: any, seen: Map<unknown, unknown>) => boolean} */
  function deeplyEqual(a, b, seen) {
    if (a === b || Object.is(a, b) || (seen.has(a) && seen.get(a) === b)) return true;
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
    if (Object.prototype.toString.call(a) !== Object.prototype.toString.call(b)) return false;
    seen.set(a, b);
    const equal = haveEqualMembers(a, b, seen);
    if (!equal) seen.delete(a);
    return equal;
  }

  /** @type {typeof deeplyEqual} */
  function haveEqualMembers(a, b, seen) {
    if (a instanceof RealDate) return Object.is(a.getTime(), b.getTime());
    if (a instanceof RegExp || a instanceof Error) return String(a) === String(b);
    if (a instanceof Map || a instanceof Set) {
      return a.size === b.size && [...a].every((one) => [...b].some((other) => deeplyEqual(one, other, seen)));
    }
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length || a.length !== b.length && Array.isArray(a)) return false;
    return keys.every((key) => Object.hasOwn(b, key) && deeplyEqual(a[key], b[key], seen));
  }

  /** @type {(value: unknown) => string} */
  function describe(value) {
    const isData = typeof value === "string" || Array.isArray(value) || Object(value).constructor === Object;
    try {
      return (isData && stringify(value)) || String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  /** @type {(value: any, members: string[]) => { value: unknown } | undefined} */
  function descend(value, members) {
    for (const member of members) {
      if (typeof value !== "object" || value === null) return undefined;
      value = member in Object.prototype && !Object.hasOwn(value, member) ? undefined : value[member];
    }
    return { value };
  }

  /** @type {(value: any) => string} */
  function textOf(value) {
    const hasNoText = typeof value === "object" && value !== null && typeof value.toString !== "function";
    return hasNoText ? "[object Object]" : String(value);
  }

  /** @type {Record<string, (...values: any[]) => Wire[] | Promise<Wire[]>>} */
  const helpers = {
    expression: (code, names, ...values) => [encode(compile(names, `return (${code}\n)`)(...values))],

    // Gives what the block prints, then the final value of each kept name.
    async block(code, names, kept, ...values) {
      const readers = kept ? kept.split(",").map((/** @type {string} */ name) => `() => ${name}`) : [];
      const body = `return async (output) => (async () => { this([${readers}]); ${code}\n})()`;
      /** @type {(() => unknown)[]} */
      let read = [];
      /** @type {string | undefined} */
      let printed;
      const start = compile(names, body).call((/** @type {typeof read} */ given) => (read = given), ...values);
      const returned = await start((/** @type {unknown} */ text) => void (printed = String(text)));
      const finalValues = read.map((reader) => {
        try {
          return reader();
        } catch {
          return undefined; // An early `return` came before its declaration.
        }
      });
      return [{ json: printed ?? String(returned ?? "") }, ...finalValues.map(encode)];
    },

    interpolate(root, ...members) {
      const found = descend(root, members);
      return [found ? { json: textOf(found.value) } : {}];
    },

    interpolateExactly(root, ...members) {
      const value = descend(root, members)?.value;
      if (value === undefined || value === null || typeof value === "function") return [{}];
      const text = textOf(value);
      return [typeof value === "object" && /\[object \w+\]/.test(text) ? {} : { json: text }];
    },

    isList: (root, ...members) => [{ json: Array.isArray(descend(root, members)?.value) }],

    copy(value) {
      if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`a ${typeof value} has no JSON form`);
      if (typeof value === "string") return [{ json: value }];
      const text = stringify(value);
      return [text === undefined ? {} : { json: parse(text) }];
    },

    items(value) {
      if (!Array.isArray(value)) throw new TypeError(`\`in\` must be an array, not ${describe(value).slice(0, 60)}`);
      return Array.from(value, encode);
    },

    deeplyEqual: (a, b) => [{ json: deeplyEqual(a, b, new Map()) }],
    describe: (value) => [{ json: describe(value) }],
  };

  /** @type {(outcome: { values: Wire[] } | { thrown: string }) => string} */
  function reply(outcome) {
    const text = stringify({ ...outcome, draws, made: [...made] });
    // Half of a surrogate pair is no character, and Rust would refuse it.
    if (!text.includes("\\ud")) return text;
    return text.replace(/\\\\|\\ud[89a-f]../g, (found) => (found.length === 2 ? found : "\ufffd"));
  }

  return async (/** @type {string} */ request) => {
    /** @type {Call} */
    const call = parse(request);
    [recalled, draws, seed] = [call.draws.reverse(), [], undefined];
    made.clear();
    for (const id of call.released) held.delete(id);
    isolation.moveTo(call.scopes.open, held, call.scopes.mayChangeGlobals);
    for (const twin of call.twins) held.set(twin.held, "whole" in twin ? held.get(twin.whole)[twin.key] : twin.json);
    try {
      for (const twin of call.twins) isolation.receive(held.get(twin.held));
      return reply({ values: await helpers[call.helper](...call.values.map(decode)) });
    } catch (thrown) {
      // The engine throws `null` when it has no memory left to make an error.
      return reply({ thrown: thrown === null ? "out of memory, or null was thrown" : describe(thrown) });
    }
  };
};
