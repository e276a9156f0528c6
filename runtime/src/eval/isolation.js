// Undoes what a scope did to the globals, and what a test did to any object. `isolation.rs` says which scopes are open.

/**
 * @typedef {Map<any, () => void>} Snapshot For each object, how to put it back as it was.
 * @typedef {{ id: number, kind: "round" | "test" | "component" | "content", component?: number }} OpenScope
 * @typedef {OpenScope & { globals?: Snapshot, objects?: Snapshot }} Frame
 */

(() => {
  "use strict";
  // Authored code may replace any global or method, and this is what puts them back.
  const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
  const [root, RealMap, RealSet, RealDate, Bytes, { isView }] = [globalThis, Map, Set, Date, Uint8Array, ArrayBuffer];
  const { forEach, has, set } = Map.prototype;

  /** @type {(object: any, reach: (value: unknown) => void) => () => void} */
  function saveMembers(object, reach) {
    const [keys, prototype] = [ownKeys(object), getPrototypeOf(object)];
    /** @type {Record<PropertyKey, any>} */
    const members = { __proto__: null };
    for (let index = 0; index < keys.length; index++) {
      const member = (members[keys[index]] = getOwnPropertyDescriptor(object, keys[index]) ?? {});
      setPrototypeOf(member, null);
      reach(member.value);
    }
    return () => {
      const now = ownKeys(object);
      // A member that is put back goes last, so those after it are put back too.
      let kept = 0;
      while (kept < now.length && now[kept] === keys[kept]) kept++;
      for (let index = kept; index < now.length; index++) deleteProperty(object, now[index]);
      for (let index = 0; index < keys.length; index++) defineProperty(object, keys[index], members[keys[index]]);
      setPrototypeOf(object, prototype);
    };
  }

  /** @type {(object: any, reach: (value: unknown) => void) => () => void} */
  function saveObject(object, reach) {
    if (isView(object)) {
      const bytes = new Bytes(object.buffer, object.byteOffset, object.byteLength);
      const copy = bytes.slice();
      return () => bytes.set(copy);
    }
    const restoreMembers = saveMembers(object, reach);
    /** @type {(() => void) | undefined} */
    let restoreContents;
    try {
      restoreContents = saveContents(object, reach);
    } catch {
      // It has the prototype of a Map, a Set or a Date without being one.
    }
    return () => {
      restoreMembers();
      restoreContents?.();
    };
  }

  /** @type {(object: any, reach: (value: unknown) => void) => (() => void) | undefined} */
  function saveContents(object, reach) {
    if (object instanceof RealDate) {
      const time = object.getTime();
      return () => object.setTime(time);
    }
    if (!(object instanceof RealMap || object instanceof RealSet)) return undefined;
    const entries = [...object.entries()];
    entries.flat().forEach(reach);
    return () => {
      object.clear();
      entries.forEach(([key, value]) => (object instanceof RealMap ? object.set(key, value) : object.add(key)));
    };
  }

  /** @type {(snapshot: Snapshot, value: unknown) => Snapshot} */
  function save(snapshot, value) {
    /** @type {{ value: unknown, next: any } | undefined} */
    let pending;
    /** @param {unknown} value */
    const reach = (value) => {
      // Leaving out methods, which have no `prototype`, leaves out most of the standard library's objects.
      const hasState = typeof value === "function" ? "prototype" in value : typeof value === "object" && value !== null;
      if (hasState) pending = { value, next: pending };
    };
    reach(value);
    while (pending) {
      const { value: object, next } = /** @type {{ value: unknown, next: any }} */ (pending);
      pending = next;
      if (!apply(has, snapshot, [object])) apply(set, snapshot, [object, saveObject(object, reach)]);
    }
    return snapshot;
  }

  /**
   * What authored code has hung on the built-ins is an object like any other, and is not looked into.
   * @param {Snapshot} builtIns
   */
  function saveBuiltIns(builtIns) {
    /** @type {Snapshot} */
    const snapshot = new RealMap();
    /** @type {(_: unknown, object: unknown) => unknown} */
    const saveOne = (_, object) => apply(set, snapshot, [object, saveMembers(object, () => {})]);
    apply(forEach, builtIns, [saveOne]);
    return snapshot;
  }

  /** @param {Snapshot | undefined} snapshot */
  function restore(snapshot) {
    if (snapshot) apply(forEach, snapshot, [(/** @type {() => void} */ putBack) => putBack()]);
  }

  /** @type {Frame[]} */
  const frames = [];
  /**
   * The globals before any code changed them. It is taken when code first might.
   * @type {Snapshot | undefined}
   */
  let pristine;

  /** @type {(scope: OpenScope, held: Map<number, unknown>) => void} */
  function enter(scope, held) {
    /** @type {Frame} */
    const frame = { ...scope, globals: pristine && saveBuiltIns(pristine), objects: undefined };
    if (scope.kind === "test") {
      const objects = (frame.objects = new RealMap());
      apply(forEach, held, [(/** @type {unknown} */ value) => save(objects, value)]);
      if (pristine) save(objects, root);
    }
    frames[frames.length] = frame;
    if (scope.kind === "component") restore(pristine);
    // Content has the globals of its caller, which are those that the component found.
    if (scope.kind === "content") restore(frames.find(({ id }) => id === scope.component)?.globals ?? pristine);
  }

  function leave() {
    const { globals, objects } = frames[frames.length - 1];
    restore(globals ?? pristine);
    restore(objects);
    frames.length--;
  }

  return {
    /** @type {(open: OpenScope[], held: Map<number, unknown>, mayChangeGlobals: boolean) => void} */
    moveTo(open, held, mayChangeGlobals) {
      while (frames.length > 0 && frames[frames.length - 1].id !== open[frames.length - 1]?.id) leave();
      while (frames.length < open.length) enter(open[frames.length], held);
      if (mayChangeGlobals) pristine ??= save(new RealMap(), root);
    },

    /**
     * A value that reaches the engine during a test may be older than the test.
     * @param {unknown} value
     */
    receive(value) {
      for (let index = 0; index < frames.length; index++) {
        const { objects } = frames[index];
        if (objects) save(objects, value);
      }
    },
  };
})();
