// Finds this platform's xmd binary, for the client and for bin/xmd.

import { createRequire } from "node:module";

import { XmdError } from "./errors.mjs";

const FROM_SOURCE = "build xmd with `cargo install`, as its docs/install.md shows";

interface Manifest {
  version: string;
  optionalDependencies: Record<string, string>;
}

const require = createRequire(import.meta.url);

export function locate(): string {
  const { version, optionalDependencies } = require("../package.json") as Manifest;
  const name = `xmd-${process.platform}-${process.arch}`;
  if (!Object.hasOwn(optionalDependencies, name)) {
    throw new XmdError(`there is no binary for ${process.platform} on ${process.arch}. Instead, ${FROM_SOURCE}.`);
  }
  const found = installedVersion(name);
  if (found === undefined) {
    throw new XmdError(
      `the package ${name}, which holds the binary, is not installed.\n` +
        "npm leaves it out under --omit=optional, on a Linux without glibc, and where it cannot fetch it. " +
        "A node_modules copied from another platform lacks it too.\n" +
        `Install ${name}-${version}.tgz beside xmd, or ${FROM_SOURCE}.`,
    );
  }
  if (found !== version) {
    throw new XmdError(`this is xmd ${version}, but its binary comes from ${name} ${found}. Install the same version of both.`);
  }
  return require.resolve(`${name}/bin/xmd`);
}

function installedVersion(name: string): string | undefined {
  try {
    return (require(`${name}/package.json`) as Manifest).version;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}
